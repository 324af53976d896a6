//! The names of this machine's users and groups.
//!
//! They are read from `/etc`, since a static binary cannot load the C library's name services.

use std::sync::LazyLock;

/// One of the two tables of names.
pub(crate) struct Accounts(Vec<(String, u32)>);

pub(crate) static USERS: LazyLock<Accounts> = LazyLock::new(|| {
    let mut users = Accounts::read("/etc/passwd");
    // macOS and directory services keep people out of that file.
    let me = rustix::process::geteuid().as_raw();
    users.0.extend(std::env::var("USER").ok().map(|name| (name, me)));
    users
});

pub(crate) static GROUPS: LazyLock<Accounts> = LazyLock::new(|| Accounts::read("/etc/group"));

impl Accounts {
    fn read(file: &str) -> Self {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let entry = |line: &str| {
            let mut fields = line.split(':');
            Some((fields.next()?.to_owned(), fields.nth(1)?.parse().ok()?))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    /// The name of `id`, or the number itself if it has none.
    pub(crate) fn name(&self, id: u32) -> String {
        let entry = self.0.iter().find(|entry| entry.1 == id);
        entry.map_or_else(|| id.to_string(), |entry| entry.0.clone())
    }

    pub(crate) fn id(&self, name: &str) -> Option<u32> {
        let entry = self.0.iter().find(|entry| entry.0 == name);
        entry.map(|entry| entry.1).or_else(|| name.parse().ok())
    }
}

/// The user as whom this process runs.
pub(crate) fn current_user() -> String {
    USERS.name(rustix::process::geteuid().as_raw())
}

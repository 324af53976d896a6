//! Who is calling, and the vocabulary of permissions.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use serde::{Deserialize, Serialize};

/// The user on whose behalf a command or query runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// The name that the transport has established.
    pub user: String,
    /// The user's groups at the time of the call.
    pub groups: Vec<String>,
    /// Passes every check: the superuser, its group, or anyone when permissions are off.
    pub superuser: bool,
}

impl Caller {
    /// A caller that passes every check.
    pub fn superuser(user: impl Into<String>) -> Self {
        Self { user: user.into(), groups: Vec::new(), superuser: true }
    }

    pub(crate) fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }
}

/// A set of read, write and execute rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access(u8);

impl Access {
    /// `---`
    pub const NONE: Self = Self(0);
    /// `--x`
    pub const EXECUTE: Self = Self(1);
    /// `-w-`
    pub const WRITE: Self = Self(2);
    /// `r--`
    pub const READ: Self = Self(4);
    /// `r-x`
    pub const READ_EXECUTE: Self = Self(5);
    /// `rwx`
    pub const ALL: Self = Self(7);

    /// From the low three bits, which are also the numbers of Hadoop's `FsAction`.
    pub fn from_bits(bits: u32) -> Self {
        Self((bits & 7) as u8)
    }

    /// The octal digit.
    pub fn bits(self) -> u8 {
        self.0 & 7
    }

    pub(crate) fn implies(self, other: Self) -> bool {
        self & other == other
    }

    pub(crate) fn symbol(self) -> &'static str {
        ["---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"][usize::from(self.bits())]
    }
}

impl BitAnd for Access {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 8] = [
            "NONE",
            "EXECUTE",
            "WRITE",
            "WRITE_EXECUTE",
            "READ",
            "READ_EXECUTE",
            "READ_WRITE",
            "ALL",
        ];
        f.write_str(NAMES[usize::from(self.bits())])
    }
}

/// Permission bits and the sticky bit. HDFS has no setuid or setgid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mode(u16);

impl Mode {
    const STICKY: u16 = 0o1000;

    /// Keeps the bits of `0o1777`.
    pub const fn new(bits: u32) -> Self {
        Self((bits & 0o1777) as u16)
    }

    /// The mode as a number.
    pub fn bits(self) -> u16 {
        self.0
    }

    /// Whether only owners may remove this directory's entries.
    pub fn is_sticky(self) -> bool {
        self.0 & Self::STICKY != 0
    }

    pub(crate) fn user(self) -> Access {
        Access::from_bits(u32::from(self.0) >> 6)
    }

    pub(crate) fn group(self) -> Access {
        Access::from_bits(u32::from(self.0) >> 3)
    }

    pub(crate) fn other(self) -> Access {
        Access::from_bits(u32::from(self.0))
    }

    /// Replaces the rights and keeps the sticky bit.
    pub(crate) fn with_rights(self, user: Access, group: Access, other: Access) -> Self {
        let [user, group, other] = [user, group, other].map(|access| u16::from(access.bits()));
        Self(self.0 & Self::STICKY | user << 6 | group << 3 | other)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other = self.other().symbol();
        let last = match (self.is_sticky(), &other[2..]) {
            (true, "x") => "t",
            (true, _) => "T",
            (false, execute) => execute,
        };
        write!(f, "{}{}{}{last}", self.user().symbol(), self.group().symbol(), &other[..2])
    }
}

/// The mode that a client asks for a new file or directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CreateMode {
    /// With the client's umask applied.
    pub masked: Mode,
    /// Without it: a default ACL takes the umask's place. Hadoop 2 clients do not send it.
    pub unmasked: Option<Mode>,
}

impl From<Mode> for CreateMode {
    fn from(masked: Mode) -> Self {
        Self { masked, unmasked: None }
    }
}

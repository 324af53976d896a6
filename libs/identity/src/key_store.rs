//! A cluster's secrets in a private directory, for clusters of local processes.

use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use howdah_config::{Configuration, keys::node};
use howdah_hadoop_wire::token::Token;

use crate::{Authority, IdentityError, Role, SigningKey, UserDirectory};

const CA_CERTIFICATE: &str = "ca.crt";
const CA_KEY: &str = "ca.key";
const SIGNING_KEY: &str = "signing.key";
const USERS: &str = "users.json";
/// Written last, so a directory that has it is whole.
const CLUSTER_ID: &str = "cluster-id";

/// Replaces a file atomically and durably with one that only its owner can read.
pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), IdentityError> {
    let write = || {
        let dir = path.parent().unwrap_or(path);
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(contents.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        std::fs::File::open(dir)?.sync_all()
    };
    write().map_err(IdentityError::file(path))
}

/// One cluster's id, authority, signing key and users.
pub struct KeyStore {
    dir: PathBuf,
    cluster_id: String,
    authority: Authority,
    key: SigningKey,
    users: UserDirectory,
}

impl KeyStore {
    /// Opens the store in `dir`, making new secrets if it has none.
    pub fn open(dir: &Path) -> Result<Self, IdentityError> {
        std::fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .map_err(IdentityError::file(dir))?;
        if !dir.join(CLUSTER_ID).exists() {
            let authority = Authority::generate()?;
            write_private(&dir.join(CA_CERTIFICATE), authority.certificate_pem())?;
            write_private(&dir.join(CA_KEY), authority.key_pem())?;
            write_private(&dir.join(SIGNING_KEY), SigningKey::generate().to_text())?;
            write_private(&dir.join(USERS), UserDirectory::default().to_json())?;
            write_private(&dir.join(CLUSTER_ID), format!("CID-{:032x}", rand::random::<u128>()))?;
        }
        let read = |name| crate::error::read(&dir.join(name));
        Ok(Self {
            dir: dir.to_owned(),
            cluster_id: read(CLUSTER_ID)?,
            authority: Authority::from_pem(&read(CA_CERTIFICATE)?, &read(CA_KEY)?)?,
            key: SigningKey::from_text(&read(SIGNING_KEY)?)?,
            users: UserDirectory::from_json(&read(USERS)?)?,
        })
    }

    /// The cluster's id.
    pub fn cluster_id(&self) -> &str {
        &self.cluster_id
    }

    /// The cluster's authority.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// The cluster's signing key.
    pub fn key(&self) -> &SigningKey {
        &self.key
    }

    /// The cluster's users.
    pub fn users(&self) -> &UserDirectory {
        &self.users
    }

    /// Replaces the users. Running daemons notice within a second.
    pub fn set_users(&mut self, users: UserDirectory) -> Result<(), IdentityError> {
        if users != self.users {
            write_private(&self.dir.join(USERS), users.to_json())?;
            self.users = users;
        }
        Ok(())
    }

    /// A user's token, for HDFS and with no service yet.
    pub fn token(&self, user: &str) -> Result<Token, IdentityError> {
        self.users.token(user, &self.key)
    }

    /// Certifies a daemon, and gives the properties that name it and the secrets due to its role.
    pub fn daemon_conf(&self, role: Role, name: &str) -> Result<Configuration, IdentityError> {
        let identity = self.dir.join(format!("{role}-{name}.pem"));
        if !identity.exists() {
            write_private(&identity, self.authority.issue(role, name)?)?;
        }
        let mut conf = Configuration::new()
            .with(node::INSTANCE_NAME, name)
            .with(node::CLUSTER_ID, &self.cluster_id)
            .with(node::TLS_IDENTITY_FILE, identity.display())
            .with(node::TLS_CA_FILE, self.dir.join(CA_CERTIFICATE).display());
        if !matches!(role, Role::NodeManager | Role::Task) {
            conf.set(node::SIGNING_KEY_FILE, self.dir.join(SIGNING_KEY).display());
            conf.set(node::USERS_FILE, self.dir.join(USERS).display());
        }
        Ok(conf)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_store_opens_again_with_the_same_secrets_and_keeps_them_private() {
        let dir = tempfile::tempdir().unwrap();
        let (first, second) =
            (KeyStore::open(dir.path()).unwrap(), KeyStore::open(dir.path()).unwrap());
        assert_eq!(first.token("hadoop").unwrap(), second.token("hadoop").unwrap());
        assert_eq!(first.cluster_id(), second.cluster_id());
        let mode = dir.path().join(SIGNING_KEY).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }
}

//! Checks the tokens that callers show.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_config::{Authentication, Configuration, keys};
use howdah_hadoop_wire::token::{DelegationTokenIdentifier, Token};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use crate::signing_key::{JOB_KEY_ID, USER_KEY_ID};
use crate::{IdentityError, Refusal, SigningKey, UserDirectory};

/// How long the list of users is trusted before its file is read again.
const RELOAD_AFTER: Duration = Duration::from_secs(1);

/// Whom a token stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bearer {
    /// The user as whom its holder acts.
    pub user: String,
    /// The application, if it is a job's token.
    pub application: Option<String>,
}

/// An identifier that is in force. Its sender has yet to prove that they know the password.
pub struct Claim {
    /// Who the sender is, if they do.
    pub bearer: Bearer,
    /// The password.
    pub password: Vec<u8>,
}

/// A daemon's view of who may call it.
pub struct Authenticator {
    mode: Authentication,
    key: SigningKey,
    users_file: PathBuf,
    users: Mutex<(Instant, Arc<UserDirectory>)>,
}

impl Authenticator {
    /// Loads the signing key and the users that the configuration names.
    pub fn from_conf(conf: &Configuration) -> Result<Self, IdentityError> {
        let users_file = conf.get(keys::node::USERS_FILE)?;
        let users = UserDirectory::from_json(&crate::error::read(&users_file)?)?;
        Ok(Self {
            mode: conf.get(keys::node::AUTHENTICATION)?,
            key: SigningKey::from_conf(conf)?,
            users_file,
            users: Mutex::new((Instant::now(), Arc::new(users))),
        })
    }

    /// Whether callers need a token.
    pub fn mode(&self) -> Authentication {
        self.mode
    }

    /// The cluster's signing key.
    pub fn key(&self) -> &SigningKey {
        &self.key
    }

    /// The users as their file had them within the last second. The `Arc` changes only with them.
    pub fn users(&self) -> Arc<UserDirectory> {
        self.users_as_of(Instant::now())
    }

    fn users_as_of(&self, now: Instant) -> Arc<UserDirectory> {
        let (read_at, users) = &mut *self.users.lock();
        if now.saturating_duration_since(*read_at) >= RELOAD_AFTER {
            *read_at = now;
            match crate::error::read(&self.users_file)
                .and_then(|text| UserDirectory::from_json(&text))
            {
                Ok(current) if current == **users => {}
                Ok(current) => *users = Arc::new(current),
                Err(error) => tracing::warn!(%error, "keeping the last list of users"),
            }
        }
        users.clone()
    }

    /// Checks an identifier alone, as SASL needs. For a job's token, `is_running` is given the
    /// user and the application, and says whether that application still runs.
    pub fn claim(
        &self,
        identifier: &[u8],
        is_running: impl FnOnce(&str, &str) -> bool,
    ) -> Result<Claim, Refusal> {
        let fields =
            DelegationTokenIdentifier::from_bytes(identifier).map_err(|_| Refusal::Foreign)?;
        let serial = self.users().get(&fields.owner).map(|user| user.serial);
        let application = match fields.key_id {
            USER_KEY_ID if serial == Some(fields.sequence) => None,
            USER_KEY_ID => return Err(Refusal::Revoked),
            JOB_KEY_ID if serial.is_none() && self.mode == Authentication::Token => {
                return Err(Refusal::Revoked);
            }
            JOB_KEY_ID if is_running(&fields.owner, &fields.renewer) => Some(fields.renewer),
            JOB_KEY_ID => return Err(Refusal::JobEnded),
            _ => return Err(Refusal::Foreign),
        };
        let bearer = Bearer { user: fields.owner, application };
        Ok(Claim { bearer, password: self.key.password(identifier) })
    }

    /// Checks a whole token, as HTTP and gRPC carry it. See [`claim`](Self::claim).
    pub fn verify(
        &self,
        token: &Token,
        is_running: impl FnOnce(&str, &str) -> bool,
    ) -> Result<Bearer, Refusal> {
        if !bool::from(self.key.password(&token.identifier).ct_eq(&token.password)) {
            return Err(Refusal::Foreign);
        }
        Ok(self.claim(&token.identifier, is_running)?.bearer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{KeyStore, Role};

    fn cluster() -> (tempfile::TempDir, KeyStore, Authenticator) {
        let dir = tempfile::tempdir().unwrap();
        let store = KeyStore::open(dir.path()).unwrap();
        let conf = store.daemon_conf(Role::NameNode, "nn").unwrap();
        (dir, store, Authenticator::from_conf(&conf).unwrap())
    }

    #[test]
    fn only_this_clusters_unchanged_token_is_accepted() {
        let (_dir, store, authenticator) = cluster();
        let token = store.token("hadoop").unwrap();
        let bearer = authenticator.verify(&token, |_, _| false).unwrap();
        assert_eq!(bearer, Bearer { user: "hadoop".into(), application: None });

        let promoted =
            Token { identifier: store.token("hdfs").unwrap().identifier, ..token.clone() };
        let bare = Token { password: Vec::new(), ..token };
        for token in [promoted, bare, cluster().1.token("hadoop").unwrap()] {
            assert_eq!(authenticator.verify(&token, |_, _| true), Err(Refusal::Foreign));
        }
    }

    #[test]
    fn a_user_who_is_removed_and_added_again_needs_a_new_token() {
        let (_dir, mut store, authenticator) = cluster();
        let old = store.token("hadoop").unwrap();
        let mut users = store.users().clone();
        users.retain(|name| name != "hadoop");
        users.put("hadoop", Vec::new());
        store.set_users(users).unwrap();
        authenticator.users_as_of(Instant::now() + RELOAD_AFTER);
        assert_eq!(authenticator.verify(&old, |_, _| true), Err(Refusal::Revoked));
        assert!(authenticator.verify(&store.token("hadoop").unwrap(), |_, _| false).is_ok());
    }

    #[test]
    fn a_jobs_token_ends_with_its_application() {
        let (_dir, _store, authenticator) = cluster();
        let token = authenticator.key().job_token("hadoop", "application_1_0001");
        let bearer =
            authenticator.verify(&token, |user, id| (user, id) == ("hadoop", "application_1_0001"));
        assert_eq!(bearer.unwrap().application.as_deref(), Some("application_1_0001"));
        assert_eq!(authenticator.verify(&token, |_, _| false), Err(Refusal::JobEnded));
    }
}

//! Who a client says it is, and the tokens that prove it.

use std::env;

use howdah_hadoop_wire::token::{
    Credentials, DelegationTokenIdentifier, HDFS_DELEGATION_KIND, Token,
};

use crate::local::accounts::current_user;
use crate::{Error, Result};

/// A user and their tokens.
#[derive(Clone)]
pub struct Identity {
    user: String,
    credentials: Credentials,
}

impl Identity {
    /// `user`, whom a cluster that requires tokens believes only if `credentials` has theirs.
    pub fn new(user: impl Into<String>, credentials: Credentials) -> Self {
        Self { user: user.into(), credentials }
    }

    /// The tokens in the files of `HADOOP_TOKEN_FILE_LOCATION`. The user is `HADOOP_USER_NAME`,
    /// or else the tokens' owner, or else whoever runs this process.
    pub fn from_environment() -> Result<Self> {
        let mut credentials = Credentials::default();
        let files = env::var("HADOOP_TOKEN_FILE_LOCATION").unwrap_or_default();
        for file in files.split(',').map(str::trim).filter(|file| !file.is_empty()) {
            let unusable = |cause: String| {
                Error::Unauthenticated(format!(
                    "cannot use {file}, which HADOOP_TOKEN_FILE_LOCATION names: {cause}"
                ))
            };
            let bytes = std::fs::read(file).map_err(|e| unusable(e.to_string()))?;
            let more = Credentials::from_bytes(&bytes).map_err(|e| unusable(e.to_string()))?;
            credentials.tokens.extend(more.tokens);
            credentials.secrets.extend(more.secrets);
        }
        let named = env::var("HADOOP_USER_NAME").ok().map(|name| name.trim().to_owned());
        let owner = || {
            let token = credentials.of_kind(HDFS_DELEGATION_KIND).next()?;
            Some(DelegationTokenIdentifier::from_bytes(&token.identifier).ok()?.owner)
        };
        let user =
            named.filter(|name| !name.is_empty()).or_else(owner).unwrap_or_else(current_user);
        Ok(Self { user, credentials })
    }

    /// The user's name.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The user's tokens.
    pub fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// The HDFS token that was issued for one of `services`.
    pub(crate) fn token_for(&self, services: &[String]) -> Option<&Token> {
        services.iter().find_map(|service| self.credentials.find(HDFS_DELEGATION_KIND, service))
    }

    /// The HDFS token, if there is just one, under however many names.
    pub(crate) fn only_token(&self) -> Option<&Token> {
        let mut all = self.credentials.of_kind(HDFS_DELEGATION_KIND);
        all.next().filter(|first| all.all(|other| other.identifier == first.identifier))
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Identity").field("user", &self.user).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_told_apart_by_identifier_and_chosen_by_service() {
        let token = |id: u8, service: &str| Token {
            identifier: vec![id],
            password: vec![],
            kind: HDFS_DELEGATION_KIND.into(),
            service: service.into(),
        };
        let mut identity = Identity::new("ann", Credentials::default());
        identity.credentials.add(token(1, "ha-hdfs:a"));
        identity.credentials.add(token(1, "a:8020"));
        assert!(identity.only_token().is_some());
        identity.credentials.add(token(2, "b:8020"));
        assert!(identity.only_token().is_none());
        assert_eq!(identity.token_for(&["b:8020".into()]).unwrap().identifier, [2]);
    }
}

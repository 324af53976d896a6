//! The tokens of Hadoop's masters. Their calls name no application, so the token must.
//!
//! A password derives from the application's secret, which the ResourceManager and the
//! application's nodes know, so no key has to be handed out or rolled.

use hmac::{Hmac, KeyInit, Mac};
use howdah_hadoop_wire::ipc::{Caller, Verified};
use howdah_hadoop_wire::token::Token;
use howdah_hadoop_wire::{RemoteError, exception};
use howdah_yarn::{AttemptId, ContainerId};
use prost::Message;
use sha2::Sha256;

use crate::proto::{self, ContainerTokenIdentifier, MasterTokenIdentifier};

/// The kind with which a master calls the ResourceManager.
pub const RESOURCE_MANAGER_KIND: &str = "YARN_AM_RM_TOKEN";
/// The kind with which a master calls a NodeManager.
pub const NODE_MANAGER_KIND: &str = "NMToken";

/// A master's token. The master fills in the service.
pub fn master_token(kind: &str, attempt: AttemptId, secret: &str) -> Token {
    let identifier = MasterTokenIdentifier { attempt_id: attempt.into() }.encode_to_vec();
    Token {
        password: password(secret, &identifier),
        identifier,
        kind: kind.into(),
        service: String::new(),
    }
}

/// Checks the identifier of a [`master_token`]. `secret` knows the secrets of live applications.
pub fn verify(
    identifier: &[u8],
    secret: impl FnOnce(AttemptId) -> Option<String>,
) -> Result<Verified, RemoteError> {
    let attempt = attempt(identifier)?;
    let unknown =
        || RemoteError::new(exception::INVALID_TOKEN, format!("{attempt} is not running here"));
    let password = password(&secret(attempt).ok_or_else(unknown)?, identifier);
    Ok(Verified { user: attempt.to_string(), password })
}

/// The attempt whose [`master_token`] the caller has shown.
pub fn calling_attempt(caller: &Caller) -> Result<AttemptId, RemoteError> {
    attempt(caller.token.as_deref().unwrap_or_default())
}

fn attempt(identifier: &[u8]) -> Result<AttemptId, RemoteError> {
    let decoded = MasterTokenIdentifier::decode(identifier).map_err(|_| not_ours("master"))?;
    Ok(decoded.attempt_id.into())
}

/// Names a container to its node. It proves nothing: the node has the grant from the
/// ResourceManager, and knows the caller by its [`master_token`].
pub fn container_token(id: ContainerId, node: &proto::NodeId) -> proto::Token {
    proto::Token {
        identifier: ContainerTokenIdentifier { container_id: id.into() }.encode_to_vec(),
        password: Vec::new(),
        kind: "ContainerToken".into(),
        service: format!("{}:{}", node.host, node.port),
    }
}

/// The container that a [`container_token`] names.
pub fn container(token: &proto::Token) -> Result<ContainerId, RemoteError> {
    let decoded = ContainerTokenIdentifier::decode(&token.identifier[..]);
    Ok(decoded.map_err(|_| not_ours("container"))?.container_id.into())
}

impl From<Token> for proto::Token {
    fn from(Token { identifier, password, kind, service }: Token) -> Self {
        Self { identifier, password, kind, service }
    }
}

fn not_ours(what: &str) -> RemoteError {
    RemoteError::new(exception::INVALID_TOKEN, format!("this is not the token of a {what}"))
}

fn password(secret: &str, identifier: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes());
    mac.expect("HMAC takes a key of any length")
        .chain_update(identifier)
        .finalize()
        .into_bytes()
        .to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_masters_token_needs_its_own_applications_secret() {
        let attempt = AttemptId { application: "application_1_0002".parse().unwrap(), number: 3 };
        let token = master_token(NODE_MANAGER_KIND, attempt, "secret");
        let verified = verify(&token.identifier, |_| Some("secret".into())).unwrap();
        assert_eq!(
            (verified.user.as_str(), &verified.password),
            ("appattempt_1_0002_000003", &token.password)
        );
        assert_ne!(
            verify(&token.identifier, |_| Some("other".into())).unwrap().password,
            token.password
        );
        assert!(verify(&token.identifier, |_| None).is_err());
    }
}

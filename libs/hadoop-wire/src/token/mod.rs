//! Hadoop's tokens: the [`Token`] envelope, the identifiers inside it, and [`Credentials`], the
//! file that carries a user's tokens.

mod block;
mod credentials;
mod delegation;

use std::fmt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
pub use block::{AccessMode, BlockTokenError, BlockTokenIdentifier, BlockTokenKey};
pub use credentials::Credentials;
pub use delegation::DelegationTokenIdentifier;

use crate::proto::common::TokenProto;
use crate::writable::{self, DecodeError};

/// The kind of token that the NameNode's IPC port takes.
pub const HDFS_DELEGATION_KIND: &str = "HDFS_DELEGATION_TOKEN";
/// The kind of token that WebHDFS takes.
pub const WEBHDFS_DELEGATION_KIND: &str = "WEBHDFS delegation";
/// The kind of token that DataNodes take.
pub const BLOCK_KIND: &str = "HDFS_BLOCK_TOKEN";

/// A credential: a public identifier, and the password that proves that its issuer made it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Token {
    /// Who and what the token is for, in the layout of its kind.
    pub identifier: Vec<u8>,
    /// The secret. `Debug` leaves it out.
    pub password: Vec<u8>,
    /// Which sort of server takes the token.
    pub kind: String,
    /// Which server takes the token: `host:port`, or `ha-hdfs:NAMESERVICE`.
    pub service: String,
}

impl Token {
    /// Appends the token in its `Writable` form.
    pub fn write(&self, out: &mut Vec<u8>) {
        writable::write_bytes(out, &self.identifier);
        writable::write_bytes(out, &self.password);
        writable::write_text(out, &self.kind);
        writable::write_text(out, &self.service);
    }

    /// Reads what [`Token::write`] wrote.
    pub fn read(input: &mut &[u8]) -> Result<Self, DecodeError> {
        Ok(Self {
            identifier: writable::read_bytes(input)?.to_vec(),
            password: writable::read_bytes(input)?.to_vec(),
            kind: writable::read_text(input)?.to_owned(),
            service: writable::read_text(input)?.to_owned(),
        })
    }

    /// The form that goes in a URL, a header or `HADOOP_TOKEN`. It includes the password.
    pub fn to_url_string(&self) -> String {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    /// Reads what [`Token::to_url_string`] wrote, with or without padding.
    pub fn from_url_string(text: &str) -> Result<Self, DecodeError> {
        let bytes = BASE64_URL_SAFE_NO_PAD
            .decode(text.trim().trim_end_matches('='))
            .map_err(|_| DecodeError::Malformed("the token is not URL-safe base64".into()))?;
        Self::read(&mut &bytes[..])
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token")
            .field("kind", &self.kind)
            .field("service", &self.service)
            .finish_non_exhaustive()
    }
}

impl From<TokenProto> for Token {
    fn from(TokenProto { identifier, password, kind, service }: TokenProto) -> Self {
        Self { identifier, password, kind, service }
    }
}

impl From<Token> for TokenProto {
    fn from(Token { identifier, password, kind, service }: Token) -> Self {
        Self { identifier, password, kind, service }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn sample() -> Token {
        Token {
            identifier: vec![0xfb, 0xff, 1],
            password: b"secret".to_vec(),
            kind: HDFS_DELEGATION_KIND.into(),
            service: "master:9000".into(),
        }
    }

    #[test]
    fn a_token_survives_its_url_form() {
        let text = sample().to_url_string();
        assert!(text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_'));
        assert_eq!(Token::from_url_string(&text), Ok(sample()));
        assert!(Token::from_url_string("not a token").is_err());
    }

    #[test]
    fn debug_output_leaves_the_password_out() {
        assert_eq!(
            format!("{:?}", sample()),
            r#"Token { kind: "HDFS_DELEGATION_TOKEN", service: "master:9000", .. }"#
        );
    }
}

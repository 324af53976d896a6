//! Token files, as named by `HADOOP_TOKEN_FILE_LOCATION`.

use std::collections::BTreeMap;
use std::fmt;

use prost::Message;

use super::Token;
use crate::proto::common::CredentialsProto;
use crate::writable::{self, DecodeError};

const MAGIC: &[u8] = b"HDTS";
const WRITABLE_FORMAT: u8 = 0;
const PROTOBUF_FORMAT: u8 = 1;

/// A user's tokens and secret keys, each under an alias.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credentials {
    /// The tokens. Clients choose by kind and service, so an alias only has to be unique.
    pub tokens: BTreeMap<String, Token>,
    /// The secret keys.
    pub secrets: BTreeMap<String, Vec<u8>>,
}

impl Credentials {
    /// Adds a token, in place of any other with its kind and service that was added this way.
    pub fn add(&mut self, token: Token) {
        self.tokens.insert(format!("{}@{}", token.kind, token.service), token);
    }

    /// The token of this kind for this service.
    pub fn find(&self, kind: &str, service: &str) -> Option<&Token> {
        self.tokens.values().find(|token| token.kind == kind && token.service == service)
    }

    /// The tokens of this kind, whatever their service.
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Token> {
        self.tokens.values().filter(move |token| token.kind == kind)
    }

    /// A token file in the `Writable` format, which every Hadoop version reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = [MAGIC, &[WRITABLE_FORMAT]].concat();
        writable::write_vlong(&mut out, self.tokens.len() as i64);
        for (alias, token) in &self.tokens {
            writable::write_text(&mut out, alias);
            token.write(&mut out);
        }
        writable::write_vlong(&mut out, self.secrets.len() as i64);
        for (alias, secret) in &self.secrets {
            writable::write_text(&mut out, alias);
            writable::write_bytes(&mut out, secret);
        }
        out
    }

    /// Reads a token file in the `Writable` or the protobuf format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut input = bytes.strip_prefix(MAGIC).ok_or_else(|| {
            DecodeError::Malformed("this is not a Hadoop token file: those start with HDTS".into())
        })?;
        match writable::read_u8(&mut input)? {
            WRITABLE_FORMAT => Self::read_writable(&mut input),
            PROTOBUF_FORMAT => Self::read_protobuf(input),
            other => {
                Err(DecodeError::Malformed(format!("token file format {other} is not supported")))
            }
        }
    }

    fn read_writable(input: &mut &[u8]) -> Result<Self, DecodeError> {
        let mut credentials = Self::default();
        for _ in 0..writable::read_count(input)? {
            let alias = writable::read_text(input)?.to_owned();
            credentials.tokens.insert(alias, Token::read(input)?);
        }
        for _ in 0..writable::read_count(input)? {
            let alias = writable::read_text(input)?.to_owned();
            credentials.secrets.insert(alias, writable::read_bytes(input)?.to_vec());
        }
        Ok(credentials)
    }

    fn read_protobuf(input: &[u8]) -> Result<Self, DecodeError> {
        let CredentialsProto { tokens, secrets } = Message::decode_length_delimited(input)
            .map_err(|error| DecodeError::Malformed(error.to_string()))?;
        Ok(Self {
            tokens: tokens.into_iter().filter_map(|e| Some((e.alias, e.token?.into()))).collect(),
            secrets: secrets.into_iter().filter_map(|e| Some((e.alias, e.secret?))).collect(),
        })
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials")
            .field("tokens", &self.tokens)
            .field("secrets", &self.secrets.keys())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::common::CredentialsKvProto;
    use crate::token::tests::sample;

    #[test]
    fn a_token_file_comes_back_and_a_cut_one_is_refused() {
        let mut credentials = Credentials::default();
        credentials.add(sample());
        credentials.secrets.insert("shuffle".into(), vec![1, 2]);
        let bytes = credentials.to_bytes();
        assert_eq!(Credentials::from_bytes(&bytes), Ok(credentials));
        for len in 0..bytes.len() {
            assert!(Credentials::from_bytes(&bytes[..len]).is_err());
        }
    }

    #[test]
    fn the_protobuf_format_is_read() {
        let entry =
            CredentialsKvProto { alias: "a".into(), token: Some(sample().into()), secret: None };
        let mut bytes = b"HDTS\x01".to_vec();
        let file = CredentialsProto { tokens: vec![entry], secrets: vec![] };
        file.encode_length_delimited(&mut bytes).unwrap();
        let credentials = Credentials::from_bytes(&bytes).unwrap();
        assert_eq!(credentials.find(&sample().kind, "master:9000"), Some(&sample()));
        assert_eq!(credentials.find(&sample().kind, "other:9000"), None);
    }
}

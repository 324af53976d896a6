//! SASL DIGEST-MD5 (RFC 2831), for authentication only: each side proves that it knows a token's
//! password without sending it.

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use subtle::ConstantTimeEq;

pub(super) const METHOD: &str = "TOKEN";
pub(super) const MECHANISM: &str = "DIGEST-MD5";
pub(super) const REALM: &str = "default";
const FIRST_USE: &str = "00000001";

pub(super) fn nonce() -> String {
    BASE64_STANDARD.encode(rand::random::<[u8; 24]>())
}

/// The server's first message.
pub(super) fn challenge(nonce: &str) -> String {
    format!(r#"realm="{REALM}",nonce="{nonce}",qop="auth",charset=utf-8,algorithm=md5-sess"#)
}

/// The value of `name` in a list of `name=value` and `name="value"`.
fn directive<'a>(mut message: &'a str, name: &str) -> Option<&'a str> {
    loop {
        let (key, rest) = message.split_once('=')?;
        let (value, rest) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        if key.trim_matches([',', ' ']).eq_ignore_ascii_case(name) {
            return Some(value);
        }
        message = rest;
    }
}

/// All that goes into the two proofs, but the password.
pub(super) struct Exchange<'a> {
    username: &'a str,
    realm: &'a str,
    nonce: &'a str,
    client_nonce: &'a str,
    uri: &'a str,
}

impl<'a> Exchange<'a> {
    /// The client's side. `None` if the server insists on integrity or privacy.
    pub fn from_challenge(
        challenge: &'a str,
        username: &'a str,
        client_nonce: &'a str,
    ) -> Option<Self> {
        directive(challenge, "qop")
            .unwrap_or("auth")
            .split(',')
            .find(|qop| qop.trim() == "auth")?;
        Some(Self {
            username,
            realm: directive(challenge, "realm").unwrap_or(REALM),
            nonce: directive(challenge, "nonce")?,
            client_nonce,
            uri: "/default",
        })
    }

    /// The server's side, with the client's proof. The nonce is the one that the server sent, so
    /// a proof from another connection fails.
    pub fn from_response(response: &'a str, nonce: &'a str) -> Option<(Self, &'a str)> {
        let exchange = Self {
            username: directive(response, "username")?,
            realm: directive(response, "realm").unwrap_or_default(),
            nonce,
            client_nonce: directive(response, "cnonce")?,
            uri: directive(response, "digest-uri")?,
        };
        Some((exchange, directive(response, "response")?))
    }

    /// The identifier of the token that the client claims to hold.
    pub fn identifier(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.username).ok()
    }

    /// The client's message.
    pub fn response(&self, password: &str) -> String {
        let Self { username, realm, nonce, client_nonce, uri } = self;
        let proof = self.proof(password, "AUTHENTICATE");
        format!(
            "charset=utf-8,username=\"{username}\",realm=\"{realm}\",nonce=\"{nonce}\",\
             nc={FIRST_USE},cnonce=\"{client_nonce}\",digest-uri=\"{uri}\",maxbuf=65536,\
             response={proof},qop=auth"
        )
    }

    pub fn accepts(&self, password: &str, proof: &str) -> bool {
        self.proof(password, "AUTHENTICATE").as_bytes().ct_eq(proof.as_bytes()).into()
    }

    /// The server's last message.
    pub fn confirmation(&self, password: &str) -> String {
        format!("rspauth={}", self.proof(password, ""))
    }

    fn proof(&self, password: &str, verb: &str) -> String {
        let Self { username, realm, nonce, client_nonce, uri } = self;
        let secret = Md5::digest(format!("{username}:{realm}:{password}"));
        let session = Md5::new_with_prefix(secret).chain_update(format!(":{nonce}:{client_nonce}"));
        let session = hex::encode(session.finalize());
        let target = hex::encode(Md5::digest(format!("{verb}:{uri}")));
        hex::encode(Md5::digest(format!(
            "{session}:{nonce}:{FIRST_USE}:{client_nonce}:auth:{target}"
        )))
    }
}

/// How a token's identifier becomes a user name, and its password a password.
pub(super) fn as_text(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proofs_match_the_example_in_rfc_2831() {
        let response = r#"charset=utf-8,username="chris",realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",nc=00000001,cnonce="OA6MHXh6VqTrRk",digest-uri="imap/elwood.innosoft.com",response=d388dad90d4bbd760a152321f2143af7,qop=auth"#;
        let (exchange, proof) = Exchange::from_response(response, "OA6MG9tEQGm2hh").unwrap();
        assert!(exchange.accepts("secret", proof));
        assert!(!exchange.accepts("guess", proof));
        assert_eq!(exchange.confirmation("secret"), "rspauth=ea40f60335c427b5527b84dbabcdfffd");

        let (replayed, proof) = Exchange::from_response(response, "another").unwrap();
        assert!(!replayed.accepts("secret", proof));
    }

    #[test]
    fn quoted_values_may_hold_commas_and_equals_signs() {
        let message = r#"a="x,b=y==", b=z"#;
        assert_eq!(directive(message, "a"), Some("x,b=y=="));
        assert_eq!(directive(message, "b"), Some("z"));
        assert_eq!(directive(message, "c"), None);
    }
}

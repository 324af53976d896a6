//! Block tokens: what the NameNode gives a client to show to DataNodes.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{BLOCK_KIND, Token};
use crate::writable::{self, DecodeError};

/// Keeps a password for one kind of token from ever being valid for another under the same key.
const DOMAIN: &[u8] = b"howdah block token\0";

/// What a block token allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccessMode {
    /// Reading the block, its checksum and its length.
    Read,
    /// Writing the block through a pipeline.
    Write,
    /// Having a DataNode copy its replica to another.
    Copy,
    /// Replacing a replica.
    Replace,
}

impl AccessMode {
    const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Copy, Self::Replace];

    fn name(self) -> &'static str {
        match self {
            Self::Read => "READ",
            Self::Write => "WRITE",
            Self::Copy => "COPY",
            Self::Replace => "REPLACE",
        }
    }
}

/// The claims of a block token, in the `Writable` layout that every Hadoop client can parse.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BlockTokenIdentifier {
    /// When the token ends, in milliseconds since the epoch.
    pub expiry_date: i64,
    /// Which of the issuer's keys signed the token.
    pub key_id: i32,
    /// To whom the token was given.
    pub user: String,
    /// The file system of the block.
    pub pool_id: String,
    /// The block.
    pub block_id: u64,
    /// The newest generation stamp that the holder may give a replica. Hadoop has no such claim. A
    /// stamp that the NameNode never issued would tell it that it has lost part of its log.
    pub stamp: u64,
    /// What the holder may do with it.
    pub modes: Vec<AccessMode>,
}

impl BlockTokenIdentifier {
    /// The bytes of [`Token::identifier`].
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(128);
        writable::write_vlong(&mut out, self.expiry_date);
        writable::write_vint(&mut out, self.key_id);
        write_string(&mut out, &self.user);
        write_string(&mut out, &self.pool_id);
        writable::write_vlong(&mut out, self.block_id as i64);
        writable::write_vlong(&mut out, self.modes.len() as i64);
        for mode in &self.modes {
            writable::write_text(&mut out, mode.name());
        }
        // No storage types, and the stamp as the one storage id, which clients pass over.
        out.extend([0, 1]);
        write_string(&mut out, &self.stamp.to_string());
        out
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, DecodeError> {
        let input = &mut bytes;
        Ok(Self {
            expiry_date: writable::read_vlong(input)?,
            key_id: writable::read_vint(input)?,
            user: read_string(input)?,
            pool_id: read_string(input)?,
            block_id: writable::read_vlong(input)? as u64,
            modes: (0..writable::read_count(input)?)
                .map(|_| read_mode(input))
                .collect::<Result<_, _>>()?,
            stamp: read_stamp(input)?,
        })
    }
}

fn write_string(out: &mut Vec<u8>, text: &str) {
    out.extend((text.len() as u32).to_be_bytes());
    out.extend(text.as_bytes());
}

fn read_string(input: &mut &[u8]) -> Result<String, DecodeError> {
    let (len, rest) = input.split_first_chunk().ok_or(DecodeError::Truncated)?;
    *input = rest;
    let bytes = writable::read_exact(input, u32::from_be_bytes(*len) as usize)?;
    String::from_utf8(bytes.to_vec()).map_err(|_| DecodeError::NotUtf8)
}

fn read_stamp(input: &mut &[u8]) -> Result<u64, DecodeError> {
    let malformed = || DecodeError::Malformed("the token names no generation stamp".into());
    *input = input.strip_prefix(&[0, 1]).ok_or_else(malformed)?;
    read_string(input)?.parse().map_err(|_| malformed())
}

fn read_mode(input: &mut &[u8]) -> Result<AccessMode, DecodeError> {
    let name = writable::read_text(input)?;
    let mode = AccessMode::ALL.into_iter().find(|mode| mode.name() == name);
    mode.ok_or_else(|| DecodeError::Malformed(format!("{name:?} is not an access mode")))
}

/// Why a block token was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BlockTokenError {
    /// The password does not belong to the identifier.
    #[error("the block token is missing, or was not issued by this cluster")]
    NotOurs,
    /// The token's time is over.
    #[error("the block token has expired; ask the NameNode for a new one")]
    Expired,
    /// The token was issued before the generation stamp that is to be written.
    #[error("the block token does not cover generation stamp {0}")]
    StampNotIssued(u64),
    /// The token is good, but for something else.
    #[error("the block token does not allow {} on block {block_id}", mode.name())]
    NotAllowed {
        /// The block that was asked for.
        block_id: u64,
        /// The access that was asked for.
        mode: AccessMode,
    },
}

/// Signs and checks block tokens. The NameNode and its DataNodes hold the same key.
#[derive(Clone)]
pub struct BlockTokenKey(Hmac<Sha256>);

impl BlockTokenKey {
    /// Prepares the cluster's signing key for block tokens.
    pub fn new(key: &[u8]) -> Self {
        let mac = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
        Self(Mac::chain_update(mac, DOMAIN))
    }

    /// A token with these claims.
    pub fn sign(&self, identifier: &BlockTokenIdentifier) -> Token {
        let identifier = identifier.to_bytes();
        let password = self.password(&identifier);
        Token { identifier, password, kind: BLOCK_KIND.into(), service: String::new() }
    }

    /// The password that belongs to an identifier, for SASL.
    pub fn password(&self, identifier: &[u8]) -> Vec<u8> {
        self.0.clone().chain_update(identifier).finalize().into_bytes().to_vec()
    }

    /// The claims of a token that this key signed and that holds at `now_millis`.
    pub fn verify(
        &self,
        token: &Token,
        now_millis: i64,
    ) -> Result<BlockTokenIdentifier, BlockTokenError> {
        let mac = self.0.clone().chain_update(&token.identifier);
        mac.verify_slice(&token.password).map_err(|_| BlockTokenError::NotOurs)?;
        let claims = BlockTokenIdentifier::from_bytes(&token.identifier)
            .map_err(|_| BlockTokenError::NotOurs)?;
        if claims.expiry_date < now_millis {
            return Err(BlockTokenError::Expired);
        }
        Ok(claims)
    }
}

impl BlockTokenIdentifier {
    /// Checks that the claims cover this access to this block.
    pub fn allows(
        &self,
        pool_id: &str,
        block_id: u64,
        mode: AccessMode,
    ) -> Result<(), BlockTokenError> {
        if self.pool_id == pool_id && self.block_id == block_id && self.modes.contains(&mode) {
            return Ok(());
        }
        Err(BlockTokenError::NotAllowed { block_id, mode })
    }
}

impl fmt::Debug for BlockTokenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockTokenKey").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims() -> BlockTokenIdentifier {
        BlockTokenIdentifier {
            expiry_date: 1000,
            key_id: 1,
            user: "al".into(),
            pool_id: "BP".into(),
            block_id: 7,
            stamp: 42,
            modes: vec![AccessMode::Read],
        }
    }

    #[test]
    fn the_layout_is_hadoops() {
        assert_eq!(
            claims().to_bytes(),
            b"\x8e\x03\xe8\x01\0\0\0\x02al\0\0\0\x02BP\x07\x01\x04READ\0\x01\0\0\0\x0242"
        );
    }

    #[test]
    fn a_token_holds_under_its_key_until_it_expires() {
        let key = BlockTokenKey::new(b"one");
        let token = key.sign(&claims());
        assert_eq!(key.verify(&token, 1000), Ok(claims()));
        assert_eq!(key.verify(&token, 1001), Err(BlockTokenError::Expired));
        assert_eq!(BlockTokenKey::new(b"two").verify(&token, 0), Err(BlockTokenError::NotOurs));
        assert_eq!(key.verify(&Token::default(), 0), Err(BlockTokenError::NotOurs));
        let identifier = BlockTokenIdentifier { block_id: 8, ..claims() }.to_bytes();
        assert_eq!(key.verify(&Token { identifier, ..token }, 0), Err(BlockTokenError::NotOurs));
    }

    #[test]
    fn claims_cover_one_block_and_their_modes() {
        assert!(claims().allows("BP", 7, AccessMode::Read).is_ok());
        assert!(claims().allows("BP", 7, AccessMode::Write).is_err());
        assert!(claims().allows("BP", 8, AccessMode::Read).is_err());
        assert!(claims().allows("other", 7, AccessMode::Read).is_err());
    }
}

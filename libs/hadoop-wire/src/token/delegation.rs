//! The identifier of a delegation token.

use crate::writable::{self, DecodeError};

const VERSION: u8 = 0;

/// Whom a delegation token stands for. Clients parse this layout, so it is exactly Hadoop's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct DelegationTokenIdentifier {
    /// The user as whom the holder acts.
    pub owner: String,
    /// The user who may renew the token, or empty.
    pub renewer: String,
    /// The user who asked for the token on the owner's behalf, or empty.
    pub real_user: String,
    /// When the token was issued, in milliseconds since the epoch.
    pub issue_date: i64,
    /// When the token ends, in milliseconds since the epoch.
    pub max_date: i64,
    /// The issuer's serial number for the token.
    pub sequence: i32,
    /// Which of the issuer's keys signed the token.
    pub key_id: i32,
}

impl DelegationTokenIdentifier {
    /// The bytes of [`Token::identifier`](super::Token::identifier).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = vec![VERSION];
        writable::write_text(&mut out, &self.owner);
        writable::write_text(&mut out, &self.renewer);
        writable::write_text(&mut out, &self.real_user);
        writable::write_vlong(&mut out, self.issue_date);
        writable::write_vlong(&mut out, self.max_date);
        writable::write_vint(&mut out, self.sequence);
        writable::write_vint(&mut out, self.key_id);
        out
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, DecodeError> {
        let input = &mut bytes;
        let version = writable::read_u8(input)?;
        if version != VERSION {
            return Err(DecodeError::Malformed(format!(
                "delegation tokens of version {version} are not supported"
            )));
        }
        Ok(Self {
            owner: writable::read_text(input)?.to_owned(),
            renewer: writable::read_text(input)?.to_owned(),
            real_user: writable::read_text(input)?.to_owned(),
            issue_date: writable::read_vlong(input)?,
            max_date: writable::read_vlong(input)?,
            sequence: writable::read_vint(input)?,
            key_id: writable::read_vint(input)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_is_hadoops_and_a_cut_one_is_refused() {
        let identifier = DelegationTokenIdentifier {
            owner: "al".into(),
            renewer: "y".into(),
            issue_date: 1,
            max_date: 256,
            sequence: 3,
            key_id: 4,
            ..Default::default()
        };
        let bytes = identifier.to_bytes();
        assert_eq!(bytes, b"\0\x02al\x01y\0\x01\x8e\x01\0\x03\x04");
        assert_eq!(DelegationTokenIdentifier::from_bytes(&bytes), Ok(identifier));
        for len in 0..bytes.len() {
            assert!(DelegationTokenIdentifier::from_bytes(&bytes[..len]).is_err());
        }
    }
}

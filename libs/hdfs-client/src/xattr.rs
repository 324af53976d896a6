//! Extended attributes, and the text forms of their values.

use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use crate::{Error, Result};

/// An extended attribute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct XAttr {
    /// The name with its namespace, such as `user.origin`.
    pub name: String,
    /// The value, which may be empty.
    pub value: Vec<u8>,
}

/// What setting an attribute requires of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum XAttrMode {
    /// It must not exist yet.
    Create,
    /// It must exist already.
    Replace,
    /// Nothing.
    Either,
}

/// A way to write a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum XAttrEncoding {
    /// In double quotes.
    Text,
    /// After `0x`.
    Hex,
    /// After `0s`.
    Base64,
}

impl XAttrEncoding {
    /// Writes a value.
    pub fn encode(self, value: &[u8]) -> String {
        match self {
            Self::Text => format!("\"{}\"", String::from_utf8_lossy(value)),
            Self::Hex => format!("0x{}", hex::encode(value)),
            Self::Base64 => format!("0s{}", STANDARD.encode(value)),
        }
    }

    /// Reads a value in any encoding. Text needs no quotes.
    pub fn decode(text: &str) -> Result<Vec<u8>> {
        let invalid = |what| Error::other(format!("the value {text} is not valid {what}"));
        match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => hex::decode(digits).map_err(|_| invalid("hex")),
            Some(("0s" | "0S", digits)) => {
                STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).map_err(|_| invalid("base64"))
            }
            _ => {
                Ok(text.strip_prefix('"').and_then(|t| t.strip_suffix('"')).unwrap_or(text).into())
            }
        }
    }
}

impl FromStr for XAttrEncoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "hex" => Ok(Self::Hex),
            "base64" => Ok(Self::Base64),
            _ => Err(Error::InvalidArgument(format!(
                "Invalid/unsupported encoding option specified: {name}"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_is_read_back() {
        for encoding in [XAttrEncoding::Text, XAttrEncoding::Hex, XAttrEncoding::Base64] {
            assert_eq!(
                XAttrEncoding::decode(&encoding.encode("é!?\"".as_bytes())).unwrap(),
                "é!?\"".as_bytes()
            );
        }
        assert_eq!(XAttrEncoding::decode("aé").unwrap(), "aé".as_bytes());
        assert!(XAttrEncoding::decode("0xz").is_err());
    }
}

//! Extended attributes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The prefix of an extended attribute's name, which decides who may use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum XattrNamespace {
    /// Governed by the file's permissions.
    User,
    /// For the superuser.
    Trusted,
    /// Reserved.
    Security,
    /// Reserved.
    System,
    /// Reached only through `/.reserved/raw`.
    Raw,
}

/// An extended attribute's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct XattrName {
    /// The part before the first dot.
    pub namespace: XattrNamespace,
    /// The part after it.
    pub name: String,
}

impl fmt::Display for XattrName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.namespace {
            XattrNamespace::User => "user",
            XattrNamespace::Trusted => "trusted",
            XattrNamespace::Security => "security",
            XattrNamespace::System => "system",
            XattrNamespace::Raw => "raw",
        };
        write!(f, "{prefix}.{}", self.name)
    }
}

/// An extended attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Xattr {
    /// Its name.
    pub name: XattrName,
    /// Its value. HDFS does not tell an empty value from none.
    pub value: Vec<u8>,
}

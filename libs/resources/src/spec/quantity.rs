//! Kubernetes quantities, such as `10Gi` and `500m`.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// An amount in Kubernetes's notation, kept as the manifest wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Quantity {
    /// A bare whole number.
    Whole(u64),
    /// A number with an optional suffix.
    Text(String),
}

const SUFFIXES: [(&str, f64); 11] = [
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
];

impl Quantity {
    /// The amount in its base unit, bytes or cores, if it is well formed.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Whole(value) => Some(*value as f64),
            Self::Text(text) => {
                let suffixed = SUFFIXES
                    .iter()
                    .find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?, *scale)));
                let (number, scale) = suffixed.unwrap_or((text, 1.0));
                number.parse::<f64>().ok().map(|number| number * scale)
            }
        }
    }
}

impl From<&str> for Quantity {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "pattern": r"^[0-9]+(\.[0-9]+)?([KMGTP]i|[mkMGTP])?$",
            "maxLength": 24,
            "minimum": 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_scale_the_number() {
        assert_eq!(Quantity::from("1.5Gi").value(), Some(1_610_612_736.0));
        assert_eq!(Quantity::from("500m").value(), Some(0.5));
        assert_eq!(Quantity::from("2G").value(), Some(2e9));
        assert_eq!(Quantity::Whole(3).value(), Some(3.0));
        assert_eq!(Quantity::from("10GB").value(), None);
    }
}

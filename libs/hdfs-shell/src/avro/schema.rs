//! An Avro schema, as far as it says how values are laid out.

use std::collections::HashMap;
use std::io;

use serde_json::Value;

use super::damaged;

pub(super) enum Type {
    /// A primitive, or the full name of a record, an enum or a fixed.
    Named(String),
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
}

pub(super) enum Definition {
    Record(Vec<(String, Type)>),
    Enum(Vec<String>),
    Fixed(u64),
}

pub(super) struct Schema {
    pub(super) root: Type,
    pub(super) definitions: HashMap<String, Definition>,
}

const PRIMITIVES: [&str; 8] =
    ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];

impl Schema {
    pub(super) fn parse(text: &[u8]) -> io::Result<Self> {
        // The JSON parser limits how deeply the schema nests.
        let (json, mut definitions) =
            (serde_json::from_slice(text).map_err(damaged)?, HashMap::new());
        let root = parse_type(&json, "", &mut definitions)
            .ok_or_else(|| damaged("its schema is invalid"))?;
        Ok(Self { root, definitions })
    }
}

fn full_name(name: &str, namespace: &str) -> String {
    let is_full = namespace.is_empty() || name.contains('.') || PRIMITIVES.contains(&name);
    if is_full { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn parse_type(
    json: &Value,
    namespace: &str,
    definitions: &mut HashMap<String, Definition>,
) -> Option<Type> {
    let mut inner = |json| parse_type(json, namespace, definitions);
    Some(match (json, json["type"].as_str()) {
        (Value::String(name), _) => Type::Named(full_name(name, namespace)),
        (Value::Array(branches), _) => {
            Type::Union(branches.iter().map(inner).collect::<Option<_>>()?)
        }
        (_, Some("array")) => Type::Array(inner(&json["items"])?.into()),
        (_, Some("map")) => Type::Map(inner(&json["values"])?.into()),
        (_, Some(kind @ ("record" | "error" | "enum" | "fixed"))) => {
            let name =
                full_name(json["name"].as_str()?, json["namespace"].as_str().unwrap_or(namespace));
            let namespace = name.rsplit_once('.').map_or("", |(namespace, _)| namespace);
            let text = |json: &Value| json.as_str().map(String::from);
            let field = |json: &Value| {
                Some((text(&json["name"])?, parse_type(&json["type"], namespace, definitions)?))
            };
            let definition = match kind {
                "enum" => Definition::Enum(
                    json["symbols"].as_array()?.iter().map(text).collect::<Option<_>>()?,
                ),
                "fixed" => Definition::Fixed(json["size"].as_u64()?),
                _ => Definition::Record(
                    json["fields"].as_array()?.iter().map(field).collect::<Option<_>>()?,
                ),
            };
            definitions.insert(name.clone(), definition);
            Type::Named(name)
        }
        (_, name) => Type::Named(full_name(name?, namespace)),
    })
}

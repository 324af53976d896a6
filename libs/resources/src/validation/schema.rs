//! The part of OpenAPI validation that the definitions use, with unknown fields refused as
//! `kubectl` refuses them.

use serde_json::{Map, Value};

use super::Violation;

/// Removes the fields whose value is null, except inside objects that are passed on as they are.
pub(super) fn drop_nulls(schema: &Value, value: &mut Value) {
    match value {
        Value::Object(fields) if !is_opaque(schema) => {
            fields.retain(|_, field| !field.is_null());
            for (name, field) in fields {
                drop_nulls(
                    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]),
                    field,
                );
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| drop_nulls(&schema["items"], item)),
        _ => {}
    }
}

/// Checks a whole resource. Its type and metadata are not the schema's business.
pub(super) fn check_resource(schema: &Value, resource: &Value) -> Vec<Violation> {
    let mut own = resource.clone();
    if let Some(fields) = own.as_object_mut() {
        fields.retain(|name, _| !["apiVersion", "kind", "metadata"].contains(&name.as_str()));
    }
    let mut violations = Vec::new();
    check(schema, &own, "", &mut violations);
    violations
}

fn is_opaque(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
}

fn check(schema: &Value, value: &Value, path: &str, violations: &mut Vec<Violation>) {
    if let Some(message) = wrong_type(schema, value).or_else(|| out_of_range(schema, value)) {
        violations.push(Violation::new(path, message));
        return;
    }
    match value {
        Value::Object(fields) if !is_opaque(schema) => {
            check_fields(schema, fields, path, violations)
        }
        Value::Array(items) => check_items(schema, items, path, violations),
        _ => {}
    }
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let (fits, expected) = match schema["type"].as_str() {
        Some("object") => (value.is_object(), "a mapping"),
        Some("array") => (value.is_array(), "a list"),
        Some("string") => (value.is_string(), "a string (put it in quotes)"),
        Some("integer") => (value.is_i64(), "a whole number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        _ => (value.is_i64() || value.is_string(), "a whole number or a string"),
    };
    (!fits).then(|| format!("must be {expected}"))
}

fn out_of_range(schema: &Value, value: &Value) -> Option<String> {
    if let Some(allowed) = schema["enum"].as_array().filter(|allowed| !allowed.contains(value)) {
        let names: Vec<_> = allowed.iter().map(|one| one.to_string().replace('"', "")).collect();
        return Some(format!("{value} is not one of {}", names.join(", ")));
    }
    let (size, least, most, verb, unit) = match value {
        Value::Number(number) => (number.as_i64()?, "minimum", "maximum", "be", ""),
        Value::String(text) => {
            (text.chars().count() as i64, "minLength", "maxLength", "have", " characters")
        }
        Value::Array(items) => (items.len() as i64, "minItems", "maxItems", "have", " items"),
        Value::Object(fields) => {
            (fields.len() as i64, "minProperties", "maxProperties", "have", " entries")
        }
        _ => return None,
    };
    if let Some(least) = schema[least].as_i64().filter(|least| size < *least) {
        return Some(format!("must {verb} at least {least}{unit}"));
    }
    if let Some(most) = schema[most].as_i64().filter(|most| size > *most) {
        return Some(format!("must {verb} at most {most}{unit}"));
    }
    let (text, pattern) = (value.as_str()?, schema["pattern"].as_str()?);
    let matches = regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text));
    (!matches).then(|| format!("{value} must match {pattern}"))
}

fn check_fields(
    schema: &Value,
    fields: &Map<String, Value>,
    path: &str,
    violations: &mut Vec<Violation>,
) {
    let path_of =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    for required in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        if !fields.contains_key(required) {
            violations.push(Violation::new(path_of(required), "is required"));
        }
    }
    for (name, field) in fields {
        match schema["properties"].get(name).or(schema.get("additionalProperties")) {
            Some(field_schema) => check(field_schema, field, &path_of(name), violations),
            None => violations.push(Violation::new(path_of(name), unknown_field(schema, name))),
        }
    }
}

fn unknown_field(schema: &Value, name: &str) -> String {
    let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    match known.map(|known| (strsim::damerau_levenshtein(known, name), known)).min() {
        Some((distance, nearest)) if distance <= 2 => {
            format!("unknown field; did you mean {nearest}?")
        }
        _ => "unknown field".to_owned(),
    }
}

fn check_items(schema: &Value, items: &[Value], path: &str, violations: &mut Vec<Violation>) {
    let mut seen = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let path = format!("{path}[{index}]");
        check(&schema["items"], item, &path, violations);
        let identity = match schema["x-kubernetes-list-type"].as_str() {
            Some("set") => item,
            Some("map") => {
                &item[schema["x-kubernetes-list-map-keys"][0].as_str().unwrap_or_default()]
            }
            _ => continue,
        };
        if seen.contains(&identity) {
            violations.push(Violation::new(path, format!("{identity} is listed twice")));
        }
        seen.push(identity);
    }
}

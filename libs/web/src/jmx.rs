//! `/jmx`: figures under the names of Hadoop's beans, for the scripts that read those.

use std::sync::Arc;

use axum::Router;
use axum::extract::Query;
use axum::http::{StatusCode, header};
use axum::routing::get;
use howdah_platform::clock::now_millis;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use crate::metrics::start_millis;

/// A named set of attributes.
#[derive(Debug)]
pub struct Bean {
    name: String,
    attributes: Map<String, Value>,
}

impl Bean {
    /// `attributes` is a JSON object. Its `modelerType` defaults to the name's `name` key.
    pub fn new(name: impl Into<String>, attributes: Value) -> Self {
        let name = name.into();
        let mut attributes = if let Value::Object(map) = attributes { map } else { Map::new() };
        let short = name.split([':', ',']).find_map(|pair| pair.strip_prefix("name="));
        attributes.entry("modelerType").or_insert_with(|| short.unwrap_or(&name).into());
        attributes.insert("name".into(), name.as_str().into());
        Self { name, attributes }
    }
}

/// The route `/jmx`, with the parameters `qry` and `get`. It belongs behind sign-in.
pub fn routes(beans: impl Fn() -> Vec<Bean> + Send + Sync + 'static) -> Router {
    let beans = Arc::new(beans);
    let handler = async move |Query(choice): Query<Choice>| {
        let (status, body) = answer(beans().into_iter().chain([runtime()]), &choice);
        // Scripts cut lines such as `"State" : "active",` at the spaces that Hadoop writes.
        let lines = format!("{body:#}");
        let lines = lines.lines().map(|line| line.replacen("\": ", "\" : ", 1) + "\n");
        let content_type = [(header::CONTENT_TYPE, "application/json; charset=utf8")];
        (status, content_type, lines.collect::<String>())
    };
    Router::new().route("/jmx", get(handler))
}

fn runtime() -> Bean {
    let uptime = now_millis().saturating_sub(start_millis());
    Bean::new("java.lang:type=Runtime", json!({"StartTime": start_millis(), "Uptime": uptime}))
}

#[derive(Deserialize)]
struct Choice {
    qry: Option<String>,
    get: Option<String>,
}

fn answer(beans: impl Iterator<Item = Bean>, choice: &Choice) -> (StatusCode, Value) {
    let error = |message: &str| {
        Map::from_iter([("result".into(), "ERROR".into()), ("message".into(), message.into())])
    };
    let (pattern, attribute) = match &choice.get {
        Some(get) => get.split_once("::").map_or(("?", None), |(bean, name)| (bean, Some(name))),
        None => (choice.qry.as_deref().filter(|text| !text.is_empty()).unwrap_or("*:*"), None),
    };
    let Some(pattern) = ObjectName::parse(pattern) else {
        return (StatusCode::BAD_REQUEST, error("query format is not as expected.").into());
    };
    let mut chosen = Vec::new();
    for Bean { name, mut attributes } in beans {
        if !ObjectName::parse(&name).is_some_and(|name| pattern.matches(&name)) {
            continue;
        }
        if let Some(wanted) = attribute {
            attributes.retain(|key, _| [wanted, "name", "modelerType"].contains(&key.as_str()));
            // Hadoop says so in the bean, with status 200.
            if !attributes.contains_key(wanted) {
                attributes.extend(error(&format!("No attribute with name {wanted} was found.")));
            }
        }
        chosen.push(attributes);
    }
    (StatusCode::OK, json!({"beans": chosen}))
}

/// `domain:key=value,...`. As a pattern it may have wildcards, and `*` for any further keys.
struct ObjectName<'a> {
    domain: &'a str,
    pairs: Vec<(&'a str, &'a str)>,
    allows_more: bool,
}

impl<'a> ObjectName<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (domain, list) = text.split_once(':')?;
        let pairs = list.split(',').filter(|pair| *pair != "*").map(|pair| pair.split_once('='));
        let allows_more = list.split(',').any(|pair| pair == "*");
        Some(Self { domain, pairs: pairs.collect::<Option<_>>()?, allows_more })
    }

    fn matches(&self, name: &ObjectName<'_>) -> bool {
        let has = |(key, pattern): &(&str, &str)| {
            name.pairs
                .iter()
                .any(|(known, value)| known == key && WildMatch::new(pattern).matches(value))
        };
        WildMatch::new(self.domain).matches(name.domain)
            && self.pairs.iter().all(has)
            && (self.allows_more || self.pairs.len() == name.pairs.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(choice: Choice) -> (StatusCode, Value) {
        let names = ["FSNamesystem", "FSNamesystemState"];
        let bean = |name| {
            Bean::new(format!("Hadoop:service=NameNode,name={name}"), json!({"A": 1, "B": 2}))
        };
        answer(names.into_iter().map(bean), &choice)
    }

    #[test]
    fn a_query_is_a_pattern_of_object_names() {
        for (query, count) in [
            ("", 2),
            ("Hadoop:*", 2),
            ("Hadoop:name=FSNamesystem,service=NameNode", 1),
            ("Hadoop:service=NameNode,name=FSName*", 2),
            ("*:name=FSNamesystem????e,*", 1),
            ("Hadoop:service=NameNode", 0),
            ("java.lang:*", 0),
        ] {
            let (_, body) = ask(Choice { qry: Some(query.into()), get: None });
            assert_eq!(body["beans"].as_array().unwrap().len(), count, "{query}");
        }
        assert_eq!(
            ask(Choice { qry: Some("Hadoop".into()), get: None }).0,
            StatusCode::BAD_REQUEST
        );
    }

    #[test]
    fn get_picks_one_attribute() {
        let get = |text: &str| ask(Choice { qry: None, get: Some(text.into()) });
        let name = "Hadoop:service=NameNode,name=FSNamesystem";
        let expected = json!({"beans": [{"name": name, "modelerType": "FSNamesystem", "B": 2}]});
        assert_eq!(get(&format!("{name}::B")), (StatusCode::OK, expected));
        assert_eq!(get(&format!("{name}::C")).1["beans"][0]["result"], "ERROR");
        assert_eq!(get(name).0, StatusCode::BAD_REQUEST);
    }
}

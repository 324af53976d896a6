//! Resources and options for the builders' tests.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Options;
use crate::build::{Kind, Namespace, Object};
use crate::context::Namespaced;

pub static NETWORK: Namespace = Namespace { name: "team", cluster_domain: "cluster.local" };

pub fn options() -> Options {
    Options {
        image: "howdah:1".into(),
        java_image: "howdah-java:1".into(),
        image_pull_policy: "Never".into(),
        image_pull_secrets: vec!["registry".into()],
        run_as_user: Some(1000),
        namespaces: Vec::new(),
        cluster_domain: NETWORK.cluster_domain.into(),
        bind_host: "0.0.0.0".into(),
        http_port: 0,
    }
}

/// A resource named `demo`.
pub fn resource<K: Namespaced>(spec: Value) -> K {
    let metadata =
        json!({"name": "demo", "namespace": NETWORK.name, "uid": "1234-ab", "generation": 1});
    serde_json::from_value(json!({"apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata, "spec": spec})).unwrap()
}

pub fn find<'a>(objects: &'a [Object], kind: Kind, name: &str) -> &'a Value {
    &objects.iter().find(|object| object.kind == kind && object.name() == name).unwrap().json
}

pub fn secret(objects: &[Object], name: &str) -> BTreeMap<String, String> {
    crate::keys::secret_text(
        &serde_json::from_value(find(objects, Kind::Secret, name).clone()).unwrap(),
    )
}

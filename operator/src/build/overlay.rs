//! A `podTemplate` merged over a generated one.

use serde_json::Value;

/// The field by which the items of a pod's lists are matched, as in `kubectl patch`. Other lists
/// are replaced.
fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "containers" | "initContainers" | "volumes" | "env" | "imagePullSecrets" => Some("name"),
        "volumeMounts" => Some("mountPath"),
        "ports" => Some("containerPort"),
        _ => None,
    }
}

/// Merges `patch` into `base`. A null removes a field.
pub fn overlay(base: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (base.as_object_mut(), patch.as_object()) else {
        return base.clone_from(patch);
    };
    for (name, change) in changes {
        match (fields.get_mut(name), change, merge_key(name)) {
            (_, Value::Null, _) => drop(fields.remove(name)),
            (Some(Value::Array(items)), Value::Array(changes), Some(key)) => {
                overlay_items(items, changes, key)
            }
            (Some(field), ..) => overlay(field, change),
            (None, ..) => drop(fields.insert(name.clone(), change.clone())),
        }
    }
}

fn overlay_items(items: &mut Vec<Value>, changes: &[Value], key: &str) {
    for change in changes {
        match items.iter_mut().find(|item| item[key] == change[key]) {
            Some(item) => overlay(item, change),
            None => items.push(change.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn named_items_merge_other_lists_are_replaced_and_null_removes() {
        let mut base = json!({"fsGroup": 1, "containers": [{"name": "a", "args": [1], "env": [{"name": "X"}]}]});
        let patch = json!({"fsGroup": null, "containers": [{"name": "b"}, {"name": "a", "args": [2], "env": [{"name": "Y"}]}]});
        overlay(&mut base, &patch);
        let merged = json!({"name": "a", "args": [2], "env": [{"name": "X"}, {"name": "Y"}]});
        assert_eq!(base, json!({"containers": [merged, {"name": "b"}]}));
    }
}

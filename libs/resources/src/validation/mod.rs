//! What the API server does to a resource at `kubectl apply`, done without one: defaults, the
//! schema and the CEL rules, all read from the same definition.

mod schema;

use std::fmt;

use kube::core::cel::{Validator, apply_defaults};
use serde_json::Value;

use crate::Definition;

/// One reason to refuse a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The field's path, such as `spec.dataNodes.replicas`. Empty for the resource as a whole.
    pub field: String,
    /// What is wrong with it.
    pub message: String,
}

impl Violation {
    pub(crate) fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }

    /// All the violations as one line.
    pub fn join(violations: &[Self]) -> String {
        violations.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.field.is_empty() {
            self.message.fmt(f)
        } else {
            write!(f, "{}: {}", self.field, self.message)
        }
    }
}

impl Definition {
    /// Checks a resource, as an update of `old` if that is given, and returns it with its defaults.
    pub fn admit(&self, mut resource: Value, old: Option<&Value>) -> Result<Value, Vec<Violation>> {
        schema::drop_nulls(self.schema(), &mut resource);
        let resource = apply_defaults(self.schema(), &resource);
        let violations = schema::check_resource(self.schema(), &resource);
        if !violations.is_empty() {
            // The rules rely on the types being right.
            return Err(violations);
        }
        match Validator::new().validate(self.schema(), &resource, old) {
            Ok(()) => Ok(resource),
            Err(errors) => Err(errors
                .into_vec()
                .into_iter()
                .map(|error| Violation::new(error.field_path, error.message))
                .collect()),
        }
    }
}

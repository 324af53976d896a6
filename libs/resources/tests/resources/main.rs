//! The resource types as manifests meet them.
#![allow(clippy::unwrap_used)]

mod definitions;
mod manifests;
mod rendering;

use std::path::{Path, PathBuf};

use howdah_resources::{ManifestError, Manifests};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn document(kind: &str, spec: &str) -> String {
    format!(
        "apiVersion: howdah.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: demo}}\nspec: {spec}\n"
    )
}

fn parse(text: &str) -> Result<Manifests, ManifestError> {
    let mut manifests = Manifests::default();
    manifests.add(text, "test.yaml").map(|()| manifests)
}

//! Growing volume claims, which a StatefulSet cannot do itself.

use howdah_resources::{HdfsClusterSpec, Quantity};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::build::{COMPONENT, Component, Owner};
use crate::context::Context;
use crate::error::{Error, Result};

pub async fn grow(
    context: &Context,
    owner: &Owner,
    spec: &HdfsClusterSpec,
    claims: &[PersistentVolumeClaim],
) -> Result<()> {
    let api = context.api::<PersistentVolumeClaim>(&owner.namespace);
    for claim in claims {
        let Some(size) = larger_size(spec, claim) else { continue };
        let (name, patch) =
            (claim.name_any(), json!({"spec": {"resources": {"requests": {"storage": size}}}}));
        let grown = api.patch_metadata(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
        grown.map_err(Error::kubernetes(format!("grow the volume claim {name} to {size}")))?;
    }
    Ok(())
}

/// The size that the spec asks for, if the claim is bound and smaller.
fn larger_size(spec: &HdfsClusterSpec, claim: &PersistentVolumeClaim) -> Option<Quantity> {
    let wanted = match Component::from_label(claim.labels().get(COMPONENT)?)? {
        Component::NameNode => spec.name_node.volume.size(),
        Component::SecondaryNameNode => spec.secondary_name_node.volume.size(),
        Component::DataNode => spec.data_nodes.volume.size(),
        _ => return None,
    };
    let is_bound = claim.status.as_ref()?.phase.as_deref() == Some("Bound");
    let requested = claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref()?.get("storage")?;
    // The API server rounds a fraction of a byte, so a difference of less than one is none.
    (is_bound && wanted.value()? >= Quantity::from(requested.0.as_str()).value()? + 1.0)
        .then_some(wanted)
}

//! What every reconcile is given, and the reads and writes that all kinds share.

use std::fmt::Debug;
use std::sync::Arc;

use howdah_resources::render::{Hdfs, Yarn};
use howdah_resources::{Condition, HdfsCluster, MapReduceJob, ScheduledMapReduceJob, YarnCluster};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::{Patch, PatchParams};
use kube::runtime::events::{Event, EventType, Recorder};
use kube::runtime::reflector::Store;
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Options;
use crate::apply::Applier;
use crate::build::{COMPONENT, Component, INSTANCE, Issued, Namespace, OPERATOR, Owner};
use crate::conditions::abridge;
use crate::error::{Error, Result};
use crate::job::Followers;
use crate::keys::{Keys, secret_text};
use crate::watch::Cache;

/// A typed, namespaced kind.
pub trait Namespaced:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
}

impl<K> Namespaced for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

/// The operator's view of one namespace, or of all.
pub struct Context {
    pub client: Client,
    pub options: Options,
    pub applier: Applier,
    pub hdfs_clusters: Cache<HdfsCluster>,
    pub yarn_clusters: Cache<YarnCluster>,
    pub jobs: Cache<MapReduceJob>,
    pub schedules: Cache<ScheduledMapReduceJob>,
    pub pods: Store<Pod>,
    pub followers: Followers,
}

impl Context {
    pub fn api<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// Reads an object from the API server, not from a cache.
    pub async fn get<K: Namespaced>(&self, namespace: &str, name: &str) -> Result<Option<K>> {
        self.api(namespace)
            .get_opt(name)
            .await
            .map_err(Error::kubernetes(format!("read {} {name}", K::kind(&()))))
    }

    /// The resource as it is now, unless it is gone or going. The cache may not yet hold the
    /// status that the last reconcile wrote.
    pub async fn latest<K: Namespaced>(&self, cached: &K) -> Result<Option<K>> {
        let latest: Option<K> =
            self.get(&cached.namespace().unwrap_or_default(), &cached.name_any()).await?;
        Ok(latest.filter(|resource| resource.meta().deletion_timestamp.is_none()))
    }

    /// The keys of an `HdfsCluster`, once it has some.
    pub async fn keys(&self, namespace: &str, cluster: &str) -> Result<Option<Keys>> {
        self.get(namespace, &Keys::secret_name(cluster))
            .await?
            .as_ref()
            .map(Keys::from_secret)
            .transpose()
    }

    /// The credentials that roles hold now.
    pub async fn issued(&self, owner: &Owner, components: &[Component]) -> Result<Issued> {
        let mut issued = Issued::new();
        for component in components {
            let secret: Option<Secret> =
                self.get(&owner.namespace, &owner.name_of(*component)).await?;
            issued.extend(secret.map(|secret| (component.as_str(), secret_text(&secret))));
        }
        Ok(issued)
    }

    pub fn network<'a>(&'a self, namespace: &'a str) -> Namespace<'a> {
        Namespace { name: namespace, cluster_domain: &self.options.cluster_domain }
    }

    /// A YARN cluster and its file system, placed in their namespace.
    pub fn place(&self, yarn: &YarnCluster, hdfs: &HdfsCluster, keys: &Keys) -> Yarn {
        let namespace = yarn.namespace().unwrap_or_default();
        let mut network = self.network(&namespace);
        Yarn::new(
            yarn,
            Hdfs::new(hdfs, keys.authority.certificate_pem(), &mut network),
            &mut network,
        )
    }

    /// The pods of one role, in order of name.
    pub fn pods_of(&self, owner: &Owner, component: Component) -> Vec<Arc<Pod>> {
        let mut pods = self.pods.state_filter(|pod| {
            let has =
                |label, value: &str| pod.labels().get(label).is_some_and(|found| found == value);
            pod.metadata.namespace.as_ref() == Some(&owner.namespace)
                && has(INSTANCE, &owner.name)
                && has(COMPONENT, component.as_str())
        });
        pods.sort_by(|first, second| first.metadata.name.cmp(&second.metadata.name));
        pods
    }

    /// Replaces a resource's status, unless the resource has changed since it was read.
    pub async fn write_status<K: Namespaced>(
        &self,
        resource: &K,
        status: &impl Serialize,
    ) -> Result<K> {
        let owner = Owner::of(resource);
        let patch = json!({
            "apiVersion": K::api_version(&()),
            "kind": owner.kind,
            "metadata": {"name": owner.name, "resourceVersion": resource.resource_version()},
            "status": status,
        });
        let params = PatchParams::apply(OPERATOR).force();
        let written = self
            .api(&owner.namespace)
            .patch_status(&owner.name, &params, &Patch::Apply(patch))
            .await;
        written.map_err(Error::kubernetes(format!(
            "write the status of {} {}",
            owner.kind, owner.name
        )))
    }

    /// Makes an Event of a resource's first condition, if its reason has changed.
    pub async fn announce<K: Namespaced>(
        &self,
        resource: &K,
        old: &[Condition],
        new: &[Condition],
    ) {
        /// Reasons that call for someone's attention.
        const WARNINGS: [&str; 5] =
            ["NameClash", "InvalidSpec", "BadKeys", "ApiError", "PodProblem"];
        let Some(condition) = new.first() else { return };
        if Condition::find(old, &condition.type_).is_some_and(|old| old.reason == condition.reason)
        {
            return;
        }
        let Owner { kind, namespace, name, .. } = Owner::of(resource);
        tracing::info!(namespace, "{kind} {name}: {}: {}", condition.reason, condition.message);
        let is_warning = WARNINGS.contains(&condition.reason.as_str())
            || Condition::find(new, Condition::FAILED).is_some();
        let event = Event {
            type_: if is_warning { EventType::Warning } else { EventType::Normal },
            reason: condition.reason.clone(),
            note: Some(abridge(&condition.message, 1024)),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        // A namespace that is being deleted takes no Events, and nothing depends on them.
        let recorder = Recorder::new(self.client.clone(), OPERATOR.into());
        if let Err(error) = recorder.publish(&event, &resource.object_ref(&())).await {
            tracing::debug!(%error, "an Event was not recorded");
        }
    }
}

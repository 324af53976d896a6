//! Host names and ports within a namespace.

use howdah_resources::render::{Host, Network};

/// A namespace, in which every host name is a Service and every pod has all ports to itself.
#[derive(Clone)]
pub struct Namespace<'a> {
    pub name: &'a str,
    pub cluster_domain: &'a str,
}

impl Network for Namespace<'_> {
    fn host(&self, hostname: &str) -> Host {
        let Self { name: namespace, cluster_domain } = self;
        // Ending in `.svc`, the name resolves from any namespace whatever the cluster's domain.
        let name = format!("{hostname}.{namespace}.svc");
        let aliases = vec![
            hostname.to_owned(),
            format!("{hostname}.{namespace}"),
            format!("{name}.{cluster_domain}"),
            // Hadoop 3.4 completes a short name from the search domains, and keeps their final dot.
            format!("{name}.{cluster_domain}."),
        ];
        Host { name, aliases }
    }

    fn port(&mut self, set: Option<u16>, default: u16) -> u16 {
        set.unwrap_or(default)
    }
}

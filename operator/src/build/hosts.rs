//! Host names as Services.
//!
//! A master's name selects the pods that carry it as a label. A worker's selects one ordinal among
//! the pods that carry the first name of its list, because a StatefulSet's pods all have the same
//! labels. Target ports are named by role, so each port reaches only the role that has it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Kind, MANAGED_BY, OPERATOR, Object, Owner, Port, Workload};
use crate::error::{Error, Result};

pub(super) const HOST: &str = "howdah.dev/host";
pub(super) const HOST_LIST: &str = "howdah.dev/hosts";
pub(super) const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

/// The host names of one resource.
#[derive(Default)]
pub struct Hosts(BTreeMap<String, (Value, Vec<Port>)>);

impl Hosts {
    /// Adds the names of a role. Errors name `field`.
    pub fn add(&mut self, owner: &Owner, field: &str, workload: &Workload) -> Result<()> {
        let Workload { hostname, hostnames, ports, .. } = workload;
        if let Some(hostname) = hostname {
            return self.add_name(field, hostname, json!({HOST: hostname}), ports);
        }
        // The role's headless Service takes a name too.
        self.add_name(field, &owner.name_of(workload.component), Value::Null, &[])?;
        hostnames.iter().enumerate().try_for_each(|(index, hostname)| {
            self.add_name(
                field,
                hostname,
                json!({HOST_LIST: hostnames[0], POD_INDEX: index.to_string()}),
                ports,
            )
        })
    }

    /// Adds a name for the one pod that has it.
    pub fn add_pod(&mut self, field: &str, pod: &str, ports: &[Port]) -> Result<()> {
        self.add_name(
            field,
            pod,
            json!({MANAGED_BY: OPERATOR, "statefulset.kubernetes.io/pod-name": pod}),
            ports,
        )
    }

    fn add_name(
        &mut self,
        field: &str,
        hostname: &str,
        selector: Value,
        ports: &[Port],
    ) -> Result<()> {
        let (known_selector, known_ports) =
            self.0.entry(hostname.to_owned()).or_insert((selector.clone(), Vec::new()));
        if *known_selector != selector {
            return Err(Error::invalid(
                field,
                format!("the host name {hostname} is taken, and only masters can share one"),
            ));
        }
        if let Some(Port(_, taken)) =
            ports.iter().find(|port| known_ports.iter().any(|known| known.1 == port.1))
        {
            return Err(Error::invalid(
                field,
                format!("another role has port {taken} of {hostname}"),
            ));
        }
        known_ports.extend(ports);
        Ok(())
    }

    pub fn services(self, owner: &Owner) -> impl Iterator<Item = Object> {
        self.0.into_iter().filter(|(_, (selector, _))| !selector.is_null()).map(move |(hostname, (selector, ports))| {
            let ports: Vec<_> = ports
                .iter()
                .map(|Port(name, port)| json!({"name": name, "port": port, "protocol": "TCP", "targetPort": name}))
                .collect();
            // DataNodes must reach a NameNode that cannot be ready without them.
            let spec = json!({"selector": selector, "ports": ports, "publishNotReadyAddresses": true});
            Object::new(Kind::Service, owner.shared_metadata(&hostname), "spec", spec)
        })
    }
}

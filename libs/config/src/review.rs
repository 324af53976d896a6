//! Says which of the properties in a manifest's `config` would not do what their author expects.

use std::fmt;

use crate::{current_name, keys};

const VOLUME: &str = "data stays on the role's own volume: size it with";

/// Properties that the resources' own fields decide, and what to use instead.
const MANAGED: &[(&[&str], &str, &str)] = &[
    (&["fs.defaultFS", "dfs.namenode.rpc-address"], "use", "spec.nameNode.hostname and rpcPort"),
    (&["dfs.namenode.http-address"], "use", "spec.nameNode.hostname and httpPort"),
    (&["dfs.nameservices", "dfs.ha.namenodes"], "use", "spec.nameNode.replicas"),
    (
        &["dfs.namenode.secondary.http-address"],
        "use",
        "spec.secondaryNameNode.hostname and httpPort",
    ),
    (
        &["dfs.datanode.address", "dfs.datanode.ipc.address", "dfs.datanode.http.address"],
        "use",
        "the ports under spec.dataNodes",
    ),
    (&["dfs.datanode.hostname"], "use", "spec.dataNodes.hostnames"),
    (&["dfs.namenode.name.dir", "dfs.namenode.edits.dir"], VOLUME, "spec.nameNode.storage"),
    (
        &["dfs.namenode.checkpoint.dir", "dfs.namenode.checkpoint.edits.dir"],
        VOLUME,
        "spec.secondaryNameNode.storage",
    ),
    (&["howdah.backup.dir"], VOLUME, "spec.backup.storage"),
    (&["dfs.datanode.data.dir", "hadoop.tmp.dir"], VOLUME, "spec.dataNodes.storage"),
    (
        &[
            "yarn.nodemanager.local-dirs",
            "yarn.nodemanager.log-dirs",
            "mapreduce.cluster.local.dir",
        ],
        VOLUME,
        "spec.nodeManagers.scratch",
    ),
    (&["yarn.resourcemanager.hostname"], "use", "spec.resourceManager.hostname"),
    (&["yarn.resourcemanager.address"], "use", "spec.resourceManager.clientPort"),
    (&["yarn.resourcemanager.scheduler.address"], "use", "spec.resourceManager.schedulerPort"),
    (&["yarn.resourcemanager.resource-tracker.address"], "use", "spec.resourceManager.trackerPort"),
    (&["yarn.resourcemanager.webapp.address"], "use", "spec.resourceManager.httpPort"),
    (
        &["yarn.nodemanager.address", "yarn.nodemanager.webapp.address", "mapreduce.shuffle.port"],
        "use",
        "the ports under spec.nodeManagers",
    ),
    (&["mapreduce.jobhistory.address"], "use", "spec.historyServer.hostname and rpcPort"),
    (&["mapreduce.jobhistory.webapp.address"], "use", "spec.historyServer.hostname and httpPort"),
    (&["dfs.http.policy", "yarn.http.policy", "howdah.yarn.http.policy"], "use", "spec.httpTls"),
    (&["hadoop.security.authentication", "howdah.authentication"], "use", "spec.authentication"),
];

/// The first words of Hadoop's property names. Any other name is taken to be a program's own.
const HADOOP_PREFIXES: [&str; 9] =
    ["dfs", "fs", "hadoop", "howdah", "io", "ipc", "mapred", "mapreduce", "yarn"];

/// What is wrong with one property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The resource decides this property. It must not be applied.
    Managed {
        /// The name as it was written.
        key: String,
        /// What to do instead.
        advice: String,
    },
    /// The value cannot be read. It must not be applied.
    Invalid {
        /// The name as it was written.
        key: String,
        /// What the key takes.
        expected: &'static str,
    },
    /// Howdah does not read this property. Stock Hadoop clients may.
    NotHonoured {
        /// The name as it was written.
        key: String,
        /// A real key that is spelt almost alike.
        nearest: Option<&'static str>,
    },
}

impl Finding {
    /// The name as it was written.
    pub fn key(&self) -> &str {
        let (Self::Managed { key, .. } | Self::Invalid { key, .. } | Self::NotHonoured { key, .. }) =
            self;
        key
    }

    /// Whether the property must be kept out of the rendered configuration.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::NotHonoured { .. })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Managed { key, advice } => write!(f, "{key} is refused: {advice}"),
            Self::Invalid { key, expected } => write!(f, "{key} is refused: it must be {expected}"),
            Self::NotHonoured { key, nearest: Some(nearest) } => {
                write!(f, "{key} is not honoured: did you mean {nearest}?")
            }
            Self::NotHonoured { key, nearest: None } => {
                write!(f, "{key} is not honoured by Howdah, and only reaches stock Hadoop clients")
            }
        }
    }
}

/// Finds the properties that are refused or have no effect, in the order given.
pub fn review<N: AsRef<str>, V: AsRef<str>>(
    config: impl IntoIterator<Item = (N, V)>,
) -> Vec<Finding> {
    config.into_iter().filter_map(|(name, value)| finding(name.as_ref(), value.as_ref())).collect()
}

fn finding(written: &str, value: &str) -> Option<Finding> {
    let (key, name, value) = (written.to_owned(), current_name(written.trim()), value.trim());
    if let Some(advice) = advice(name) {
        return Some(Finding::Managed { key, advice });
    }
    if let Some(declared) = keys::declared(name) {
        let acceptable = value.is_empty() || value.contains("${") || (declared.accepts)(value);
        return (!acceptable).then_some(Finding::Invalid { key, expected: declared.expected });
    }
    let nearest = nearest(name);
    let is_hadoops = name.split('.').next().is_some_and(|word| HADOOP_PREFIXES.contains(&word));
    (is_hadoops || nearest.is_some()).then_some(Finding::NotHonoured { key, nearest })
}

fn advice(name: &str) -> Option<String> {
    // A nameservice or member id may follow the name.
    let is = |key: &&str| {
        name.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if let Some((_, verb, field)) = MANAGED.iter().find(|(keys, ..)| keys.iter().any(is)) {
        return Some(format!("{verb} {field}"));
    }
    let is_wiring = keys::node::ALL.iter().any(|key| key.name == name)
        || name == keys::yarn::NM_RUN.name
        || (name.starts_with("howdah.")
            && name != keys::yarn::NM_CLASS_ARCHIVE_DIR.name
            && ["address", "dir", "file"].iter().any(|end| name.ends_with(end)));
    is_wiring.then(|| "the operator sets it for each pod".into())
}

fn nearest(name: &str) -> Option<&'static str> {
    let managed = MANAGED.iter().flat_map(|(keys, ..)| keys.iter().copied());
    let candidates = keys::all().map(|key| key.name).chain(managed);
    let name = name.to_ascii_lowercase();
    let tolerance = (name.len() / 6).min(3);
    candidates
        .filter(|key| key.len().abs_diff(name.len()) <= tolerance)
        .map(|key| (strsim::osa_distance(&name, &key.to_ascii_lowercase()), key))
        .min()
        .and_then(|(distance, key)| (distance <= tolerance).then_some(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(name: &str, value: &str) -> Option<String> {
        finding(name, value).map(|finding| finding.to_string())
    }

    #[test]
    fn honoured_keys_and_a_programs_own_pass() {
        assert_eq!(review([("dfs.block.size", " 64m "), ("my.threshold", "3")]), []);
        assert_eq!(review([("howdah.nodemanager.class-archive.dir", "/archives")]), []);
    }

    #[test]
    fn a_misspelt_key_gets_the_nearest_real_one() {
        assert_eq!(
            said("dfs.dataenode.data.dir", "/x").unwrap(),
            "dfs.dataenode.data.dir is not honoured: did you mean dfs.datanode.data.dir?"
        );
        assert!(said("fs.defaultFs", "x").unwrap().ends_with("fs.defaultFS?"));
    }

    #[test]
    fn addresses_directories_and_credentials_are_refused() {
        assert_eq!(
            said("fs.default.name", "hdfs://master:9000").unwrap(),
            "fs.default.name is refused: use spec.nameNode.hostname and rpcPort"
        );
        for name in ["dfs.data.dir", "dfs.namenode.rpc-address.ns.nn1", "howdah.users.file"] {
            assert!(finding(name, "x").unwrap().is_refusal(), "{name}");
        }
    }

    #[test]
    fn an_unreadable_value_is_refused_and_an_unknown_key_reported() {
        assert!(said("dfs.replication", "two").unwrap().contains("must be a whole number"));
        assert!(!finding("dfs.namenode.gc.time.monitor.enable", "true").unwrap().is_refusal());
    }
}

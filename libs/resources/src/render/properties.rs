//! A manifest's `config` on the way in, and `*-site.xml` files on the way out.

use std::collections::BTreeMap;

use howdah_config::{Configuration, Finding, review};

use crate::Properties;

/// The most warnings that a status lists.
const MAX_WARNINGS: usize = 32;

/// The properties of a `config` that may be applied.
pub fn accepted(config: &Properties) -> Configuration {
    let refused: Vec<_> = review(config).into_iter().filter(Finding::is_refusal).collect();
    config.iter().filter(|(name, _)| refused.iter().all(|finding| finding.key() != *name)).collect()
}

/// A sentence for each property of a `config` that is refused or has no effect.
pub fn warnings(config: &Properties) -> Vec<String> {
    let mut findings = review(config);
    findings.sort_by_key(|finding| !finding.is_refusal());
    let mut warnings: Vec<_> = findings
        .iter()
        .take(MAX_WARNINGS)
        .map(|finding| format!("spec.config: {finding}"))
        .collect();
    if findings.len() > MAX_WARNINGS {
        warnings.push(format!(
            "spec.config: {} more properties have no effect",
            findings.len() - MAX_WARNINGS
        ));
    }
    warnings
}

/// The files of a `HADOOP_CONF_DIR` that holds `conf`, by name.
///
/// Java reads each part's defaults after `core-site.xml`, so a property must be in the file that
/// follows its default, or that would override it.
pub fn site_files(conf: &Configuration) -> BTreeMap<&'static str, String> {
    let files = ["core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml"];
    let part =
        |file| conf.iter().filter(|(name, _)| site_file(name) == file).collect::<Configuration>();
    files.into_iter().map(|file| (file, part(file).to_xml())).collect()
}

fn site_file(property: &str) -> &'static str {
    const BY_PREFIX: [(&str, &str); 5] = [
        ("dfs.", "hdfs-site.xml"),
        ("mapreduce.", "mapred-site.xml"),
        ("mapred.", "mapred-site.xml"),
        ("yarn.app.mapreduce.", "mapred-site.xml"),
        ("yarn.", "yarn-site.xml"),
    ];
    BY_PREFIX
        .iter()
        .find(|(prefix, _)| property.starts_with(prefix))
        .map_or("core-site.xml", |(_, file)| file)
}

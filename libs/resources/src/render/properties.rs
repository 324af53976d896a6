//! A manifest's `config`: what is applied, and what is reported.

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

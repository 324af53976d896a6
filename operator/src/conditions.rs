//! From a judgement about a resource to its conditions.

use std::time::Duration;

use howdah_resources::{Condition, ConditionStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

/// A status must stay small whatever a task wrote to its standard error.
const MAX_MESSAGE_BYTES: usize = 4096;

/// The warning of a cluster that is paused.
pub const PAUSED: &str = "spec.paused is true, so no change to the spec is applied";

/// Whether a condition holds, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub holds: bool,
    pub reason: &'static str,
    pub message: String,
}

impl Verdict {
    pub fn yes(reason: &'static str, message: impl AsRef<str>) -> Self {
        Self { holds: true, ..Self::no(reason, message) }
    }

    pub fn no(reason: &'static str, message: impl AsRef<str>) -> Self {
        Self { holds: false, reason, message: abridge(message.as_ref().trim(), MAX_MESSAGE_BYTES) }
    }

    /// The verdict on a cluster that has no pods because it is told so.
    pub fn stopped() -> Self {
        Self::no("Stopped", "The cluster is stopped: set spec.stopped to false to start it")
    }

    /// The condition of `type_`, which keeps its time from `previous` unless its status changes.
    pub fn condition(
        &self,
        type_: &str,
        previous: &[Condition],
        generation: Option<i64>,
        now: Timestamp,
    ) -> Condition {
        let unchanged =
            Condition::find(previous, type_).filter(|previous| previous.holds() == self.holds);
        Condition {
            type_: type_.to_owned(),
            status: if self.holds { ConditionStatus::True } else { ConditionStatus::False },
            reason: self.reason.to_owned(),
            message: self.message.clone(),
            observed_generation: generation,
            last_transition_time: unchanged
                .map_or(to_the_second(now), |previous| previous.last_transition_time.clone()),
        }
    }
}

/// A time as the API server stores it, so that a status equals itself after a round trip.
pub fn to_the_second(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

/// Drops the middle of a long text: a cause tends to stand first, and a log's point last.
pub fn abridge(text: &str, max_bytes: usize) -> String {
    const GAP: &str = " [...] ";
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let half = (max_bytes - GAP.len()) / 2;
    format!(
        "{}{GAP}{}",
        &text[..text.floor_char_boundary(half)],
        &text[text.ceil_char_boundary(text.len() - half)..]
    )
}

/// When to look at a cluster again. One that has just stopped being ready is looked at often, and
/// one that stays so, less and less.
pub fn recheck_after(conditions: &[Condition], now: Timestamp) -> Duration {
    const AT_REST: Duration = Duration::from_secs(30);
    match Condition::find(conditions, Condition::READY).filter(|ready| !ready.holds()) {
        Some(ready) => {
            let waited = now.duration_since(ready.last_transition_time.0).unsigned_abs();
            (waited / 10).clamp(Duration::from_millis(500), AT_REST)
        }
        None => AT_REST,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transition_time_moves_only_with_the_status() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let first = [Verdict::no("A", "a").condition("Ready", &[], Some(1), at(10))];
        assert_eq!(
            Verdict::no("B", "b")
                .condition("Ready", &first, Some(2), at(20))
                .last_transition_time
                .0,
            at(10)
        );
        assert_eq!(
            Verdict::yes("C", "c")
                .condition("Ready", &first, Some(2), at(20))
                .last_transition_time
                .0,
            at(20)
        );
        assert_eq!(recheck_after(&first, at(110)), Duration::from_secs(10));
    }

    #[test]
    fn a_long_message_keeps_both_ends() {
        let message =
            Verdict::no("Failed", format!("cause {} last line", "é".repeat(9000))).message;
        assert!(
            message.len() <= MAX_MESSAGE_BYTES
                && message.starts_with("cause")
                && message.ends_with("last line")
        );
    }
}

//! How an application stands, in the words that Hadoop's commands and REST use.

use crate::proto::ApplicationReport;

/// Every state that a user may ask for, in the order of an application's life.
pub const STATES: [&str; 8] =
    ["NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"];

impl ApplicationReport {
    /// One of [`STATES`].
    pub fn state_name(&self) -> &'static str {
        self.state().as_str_name().trim_start_matches("APPLICATION_STATE_")
    }

    /// `UNDEFINED` until it has ended.
    pub fn final_status_name(&self) -> &'static str {
        self.final_status().as_str_name().trim_start_matches("FINAL_STATUS_")
    }
}

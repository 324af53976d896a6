//! Runs MapReduce programs on a cluster: submission, the driver and its workers.

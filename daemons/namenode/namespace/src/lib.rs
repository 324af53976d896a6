//! The HDFS namespace as a deterministic state machine.

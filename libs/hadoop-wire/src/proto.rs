//! The protobuf messages of Hadoop's protocols, generated from `proto/`. Names and field numbers
//! are Hadoop's, and only what Howdah uses is declared.
#![allow(missing_docs, clippy::all)]

/// IPC framing, SASL, tokens and the HA state.
pub mod common {
    include!(concat!(env!("OUT_DIR"), "/hadoop.common.rs"));
}

/// The NameNode's and the DataNodes' protocols.
pub mod hdfs {
    include!(concat!(env!("OUT_DIR"), "/hadoop.hdfs.rs"));
}

//! The DataNode: stores and serves block replicas.

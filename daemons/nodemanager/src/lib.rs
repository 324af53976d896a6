//! The NodeManager: runs containers and serves their map output.

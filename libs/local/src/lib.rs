//! Runs a set of manifests as processes on loopback.

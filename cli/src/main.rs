//! Hadoop for Kubernetes, rebuilt in Rust.
fn main() {}

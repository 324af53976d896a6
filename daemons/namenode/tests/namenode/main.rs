//! Real NameNodes and DataNodes on loopback, driven by real clients.
#![allow(clippy::unwrap_used)]

mod access;
mod cluster;
mod failover;
mod files;
mod healing;
mod restart;
mod restore;

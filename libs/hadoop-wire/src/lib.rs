//! Hadoop's wire formats, for both ends of each connection.
//!
//! - [`writable`] has the encodings under Hadoop's older formats, and [`token`] the credentials
//!   that are written in them.
//! - [`ipc`] carries calls, whose messages are in [`proto`] and whose failures are
//!   [`RemoteError`]s. [`fields`] writes the commonest without building them.
//! - [`transfer`] carries blocks.
//! - [`socket`] opens the connections of the blocking clients.

mod error;
pub mod fields;
pub mod ipc;
pub mod proto;
pub mod shuffle;
pub mod socket;
pub mod token;
pub mod transfer;
pub mod writable;

pub use error::{RemoteError, exception};

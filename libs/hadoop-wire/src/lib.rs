//! Hadoop's wire formats: IPC, SASL, tokens, Writables and data transfer.

pub mod proto;
pub mod token;
pub mod writable;

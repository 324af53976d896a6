//! Hadoop's wire formats: IPC, SASL, tokens, Writables and data transfer.

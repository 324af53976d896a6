//! The calls that differ between operating systems and processors.

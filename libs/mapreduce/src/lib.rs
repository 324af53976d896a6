//! The MapReduce SDK and engine.

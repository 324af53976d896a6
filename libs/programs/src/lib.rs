//! The built-in MapReduce programs.

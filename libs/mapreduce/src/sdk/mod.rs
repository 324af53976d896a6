//! What a job's author writes against.

pub(crate) mod context;
pub(crate) mod emitter;
pub(crate) mod in_memory;
pub(crate) mod job;
pub(crate) mod mapper;
pub(crate) mod pipeline;
pub(crate) mod program;
pub(crate) mod reducer;
mod side_files;
pub(crate) mod tokens;

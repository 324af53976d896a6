//! The resource types, their validation and the configuration that they render.

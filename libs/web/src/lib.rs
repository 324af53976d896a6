//! The HTTP frame of every daemon: health and metrics.

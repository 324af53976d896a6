//! `-text`.

pub(super) use super::display::cat as text;

//! A property's name, type and default.

use std::marker::PhantomData;

/// A property that Howdah honours. `V` says how its text is read: see [`Value`](crate::Value).
#[derive(Debug)]
pub struct Key<V> {
    /// Hadoop's name for the property, or ours where Hadoop has none.
    pub name: &'static str,
    /// The text that applies when the property is not set.
    pub default: Option<&'static str>,
    value: PhantomData<fn() -> V>,
}

impl<V> Key<V> {
    /// Declares a key. Howdah's own are all declared in [`keys`](crate::keys).
    pub const fn new(name: &'static str, default: Option<&'static str>) -> Self {
        Self { name, default, value: PhantomData }
    }
}

impl<V> Clone for Key<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Key<V> {}

impl<V> AsRef<str> for Key<V> {
    fn as_ref(&self) -> &str {
        self.name
    }
}

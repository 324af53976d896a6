//! Hadoop's `*-site.xml` files, and the keys that Howdah honours.
//!
//! A [`Configuration`] holds properties as text. Code reads them only through the typed constants
//! in [`keys`], so [`review`] can tell a user which of their properties have no effect.

mod client_environment;
mod configuration;
mod deprecated;
mod doubts;
mod error;
mod expansion;
mod generic_options;
mod key;
pub mod keys;
mod review;
mod site_files;
mod value;
mod xml;

pub use client_environment::{client_variables, exports};
pub use configuration::Configuration;
pub use deprecated::current_name;
pub use error::ConfigError;
pub use generic_options::GENERIC_OPTIONS_HELP;
pub use key::Key;
pub use review::{Finding, review};
pub use site_files::CLIENT_LOG_SETTINGS;
pub use value::{Address, Authentication, Dirs, List, Millis, Minutes, Seconds, Size, Value};

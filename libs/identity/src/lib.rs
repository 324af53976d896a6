//! Who is calling: daemons by certificate, users and jobs by token.
//!
//! A cluster has one [`Authority`], which certifies its daemons, and one [`SigningKey`], which
//! signs its tokens. A user's token is good while its serial number stands in the
//! [`UserDirectory`], and a job's while its application runs. Daemons check both with an
//! [`Authenticator`]. On Kubernetes these secrets live in Secrets, and elsewhere in a [`KeyStore`].

mod authenticator;
mod authority;
mod error;
mod key_store;
mod role;
mod signing_key;
mod users;

pub use authenticator::{Authenticator, Bearer, Claim};
pub use authority::Authority;
pub use error::{IdentityError, Refusal};
pub use key_store::{KeyStore, write_private};
pub use role::{Daemon, Role};
pub use signing_key::SigningKey;
pub use users::{DEFAULT_USER, SUPERUSER, User, UserDirectory, YARN_USER};

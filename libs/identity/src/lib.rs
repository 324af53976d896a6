//! Who is calling: signed tokens for users and jobs, certificates for daemons.

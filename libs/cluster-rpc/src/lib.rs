//! Howdah's own gRPC services, and the TLS transport that carries them.

//! Who made a call.

use howdah_config::Authentication;
use howdah_hadoop_wire::token::Token;
use howdah_identity::{Authenticator, Bearer, Daemon, Role};
use tonic::metadata::MetadataValue;
use tonic::service::Interceptor;
use tonic::{Request, Status};

const TOKEN_HEADER: &str = "howdah-token-bin";
const USER_HEADER: &str = "howdah-user-bin";

/// What a user shows on each call. Give it to a generated client's `with_interceptor`.
#[derive(Clone, Default)]
pub struct Login {
    /// The name that counts under simple authentication.
    pub user: String,
    /// Any of the user's tokens for the cluster.
    pub token: Option<Token>,
}

impl Interceptor for Login {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let metadata = request.metadata_mut();
        metadata.insert_bin(USER_HEADER, MetadataValue::from_bytes(self.user.as_bytes()));
        if let Some(token) = &self.token {
            let mut bytes = Vec::new();
            token.write(&mut bytes);
            let mut value = MetadataValue::from_bytes(&bytes);
            value.set_sensitive(true);
            metadata.insert_bin(TOKEN_HEADER, value);
        }
        Ok(request)
    }
}

/// Someone whom the transport has identified.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    /// The holder of a certificate.
    Daemon(Daemon),
    /// A user, or one of their jobs.
    User(Bearer),
}

/// The daemon that made the call, if it showed a certificate.
pub fn peer<T>(request: &Request<T>) -> Option<Daemon> {
    Daemon::of_certificate(request.peer_certs()?.first()?)
}

/// The daemon that made the call, which must have one of `roles`.
pub fn require<T>(request: &Request<T>, roles: &[Role]) -> Result<Daemon, Status> {
    let daemon = peer(request)
        .ok_or_else(|| Status::unauthenticated("this call needs a daemon's certificate"))?;
    if !roles.contains(&daemon.role) {
        return Err(Status::permission_denied(format!("a {} may not make this call", daemon.role)));
    }
    Ok(daemon)
}

/// The daemon or user that made the call. For `is_running`, see [`Authenticator::claim`].
pub fn caller<T>(
    request: &Request<T>,
    authenticator: &Authenticator,
    is_running: impl FnOnce(&str, &str) -> bool,
) -> Result<Caller, Status> {
    if let Some(daemon) = peer(request) {
        return Ok(Caller::Daemon(daemon));
    }
    let header = |name: &str| request.metadata().get_bin(name)?.to_bytes().ok();
    let bearer = match authenticator.mode() {
        Authentication::Simple => {
            let user = header(USER_HEADER).and_then(|name| String::from_utf8(name.into()).ok());
            let user = user.filter(|name| !name.is_empty());
            let user = user.ok_or_else(|| {
                Status::unauthenticated("the call names no user: set HADOOP_USER_NAME")
            })?;
            Bearer { user, application: None }
        }
        Authentication::Token => {
            let token = header(TOKEN_HEADER).and_then(|bytes| Token::read(&mut &bytes[..]).ok());
            let token = token.ok_or_else(|| {
                Status::unauthenticated("this cluster needs a token: set HADOOP_TOKEN_FILE_LOCATION to the user's token file")
            })?;
            authenticator
                .verify(&token, is_running)
                .map_err(|refusal| Status::unauthenticated(refusal.to_string()))?
        }
    };
    Ok(Caller::User(bearer))
}

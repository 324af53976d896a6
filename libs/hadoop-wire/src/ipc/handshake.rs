//! The server's side of a connection's opening, as a state machine over frames. It ends with the
//! [`Caller`] that every later call carries.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;

use super::digest::{self, Exchange};
use super::frame::{self, Fatal};
use crate::proto::common::rpc_response_header_proto::RpcErrorCodeProto;
use crate::proto::common::rpc_sasl_proto::{SaslAuth, SaslState};
use crate::proto::common::{IpcConnectionContextProto, RpcRequestHeaderProto, RpcSaslProto};
use crate::transfer::put_message;
use crate::{RemoteError, exception};

/// How a server learns who calls.
#[derive(Clone)]
pub enum Authentication {
    /// It believes the name that the client gives.
    Simple,
    /// The client must prove that it holds a token.
    Token(Arc<dyn TokenVerifier>),
}

/// Knows which tokens are good.
pub trait TokenVerifier: Send + Sync + 'static {
    /// The user and password that belong to a token's identifier, or why it is not valid, usually
    /// as [`exception::INVALID_TOKEN`]. A connection that is in use asks again every second, so
    /// that a revocation reaches it.
    fn verify(&self, identifier: &[u8]) -> Result<Verified, RemoteError>;
}

/// What a valid token identifier stands for.
pub struct Verified {
    /// The user as whom the holder acts.
    pub user: String,
    /// The password that the holder must know.
    pub password: Vec<u8>,
}

/// Who is at the other end of a connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    /// The user's name.
    pub user: String,
    /// The identifier of the token that the caller proved to hold. `None` under
    /// [`Authentication::Simple`].
    pub token: Option<Vec<u8>>,
    /// Where the connection comes from.
    pub address: SocketAddr,
}

enum Stage {
    Negotiate,
    Prove { nonce: String },
    Context { proven: Option<Caller> },
}

pub(super) struct Handshake<'a> {
    authentication: &'a Authentication,
    address: SocketAddr,
    stage: Stage,
}

impl<'a> Handshake<'a> {
    pub fn new(
        authentication: &'a Authentication,
        address: SocketAddr,
        preamble: &[u8],
    ) -> Result<Self, Fatal> {
        let Some(&[version, _service_class, auth]) = preamble.strip_prefix(frame::MAGIC) else {
            return Err(Fatal::malformed("this port speaks Hadoop IPC, and the client does not"));
        };
        if version != frame::VERSION {
            let message = format!("this server speaks IPC version 9, and the client {version}");
            let error = RemoteError::new(exception::RPC_VERSION_MISMATCH, message);
            return Err(Fatal { code: RpcErrorCodeProto::FatalVersionMismatch, error });
        }
        let stage = match (auth, authentication) {
            (frame::AUTH_SASL, _) => Stage::Negotiate,
            (frame::AUTH_NONE, Authentication::Simple) => Stage::Context { proven: None },
            (frame::AUTH_NONE, Authentication::Token(_)) => return Err(token_required()),
            _ => return Err(Fatal::malformed(format!("auth protocol {auth} is unknown"))),
        };
        Ok(Self { authentication, address, stage })
    }

    /// Takes the client's next frame, appends any answer to `out`, and gives the caller at the end.
    pub fn step(&mut self, mut input: Bytes, out: &mut Vec<u8>) -> Result<Option<Caller>, Fatal> {
        let header: RpcRequestHeaderProto = frame::take(&mut input)?;
        match (header.call_id, &mut self.stage) {
            (frame::PING_CALL, _) => Ok(None),
            (frame::SASL_CALL, _) => {
                let answer = self.sasl(frame::take(&mut input)?)?;
                frame::write(out, |out| {
                    put_message(out, &frame::success_header(frame::SASL_CALL));
                    put_message(out, &answer);
                });
                Ok(None)
            }
            (frame::CONTEXT_CALL, Stage::Context { proven }) => {
                let context: IpcConnectionContextProto = frame::take(&mut input)?;
                let named = context.user_info.and_then(|info| info.effective_user);
                settle(proven.take(), named.filter(|name| !name.is_empty()), self.address).map(Some)
            }
            (call, _) => Err(Fatal::malformed(format!("call {call} came before authentication"))),
        }
    }

    fn sasl(&mut self, message: RpcSaslProto) -> Result<RpcSaslProto, Fatal> {
        let mut answer = RpcSaslProto { state: SaslState::Success.into(), ..Default::default() };
        self.stage = match (message.state(), &self.stage, self.authentication) {
            // A Java client tries SASL whenever it holds any token. Success at once tells it to
            // give its name instead.
            (SaslState::Negotiate, Stage::Negotiate, Authentication::Simple) => {
                Stage::Context { proven: None }
            }
            (SaslState::Negotiate, Stage::Negotiate, Authentication::Token(_)) => {
                let nonce = digest::nonce();
                answer.set_state(SaslState::Negotiate);
                answer.auths.push(SaslAuth {
                    method: digest::METHOD.into(),
                    mechanism: digest::MECHANISM.into(),
                    protocol: Some(String::new()),
                    server_id: Some(digest::REALM.into()),
                    challenge: Some(digest::challenge(&nonce).into()),
                });
                Stage::Prove { nonce }
            }
            (SaslState::Initiate, Stage::Prove { nonce }, Authentication::Token(verifier)) => {
                let (caller, confirmation) = self.prove(&**verifier, message.token(), nonce)?;
                answer.token = Some(confirmation.into());
                Stage::Context { proven: Some(caller) }
            }
            (state, ..) => {
                return Err(Fatal::malformed(format!(
                    "SASL {} is out of turn",
                    state.as_str_name()
                )));
            }
        };
        Ok(answer)
    }

    fn prove(
        &self,
        verifier: &dyn TokenVerifier,
        response: &[u8],
        nonce: &str,
    ) -> Result<(Caller, String), Fatal> {
        let response = str::from_utf8(response).map_err(|_| token_required())?;
        let (exchange, proof) =
            Exchange::from_response(response, nonce).ok_or_else(token_required)?;
        let identifier = exchange.identifier().ok_or_else(token_required)?;
        let Verified { user, password } =
            verifier.verify(&identifier).map_err(Fatal::unauthorized)?;
        let password = digest::as_text(&password);
        if !exchange.accepts(&password, proof) {
            return Err(Fatal::unauthorized(RemoteError::new(
                exception::INVALID_TOKEN,
                "the token was not issued by this cluster; get a new token file",
            )));
        }
        let caller = Caller { user, token: Some(identifier), address: self.address };
        Ok((caller, exchange.confirmation(&password)))
    }
}

/// Reconciles whom the client proved to be with whom its context names.
fn settle(
    proven: Option<Caller>,
    named: Option<String>,
    address: SocketAddr,
) -> Result<Caller, Fatal> {
    match (proven, named) {
        (Some(caller), Some(name)) if name != caller.user => {
            Err(refusal(format!("the token is for {}, who may not act as {name}", caller.user)))
        }
        (Some(caller), _) => Ok(caller),
        (None, Some(user)) => Ok(Caller { user, token: None, address }),
        (None, None) => Err(refusal("the client gave no user name; set HADOOP_USER_NAME")),
    }
}

/// People search for the first sentence, so it is Hadoop's.
pub(super) const TOKEN_REQUIRED: &str = "SIMPLE authentication is not enabled.  Available:[TOKEN]. \
     Set HADOOP_TOKEN_FILE_LOCATION to a token file of this cluster";

fn token_required() -> Fatal {
    refusal(TOKEN_REQUIRED)
}

fn refusal(message: impl Into<String>) -> Fatal {
    Fatal::unauthorized(RemoteError::new(exception::ACCESS_CONTROL, message))
}

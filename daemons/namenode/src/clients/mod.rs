//! Hadoop's ClientProtocol.
//!
//! [`methods`] lists the calls, and each is a method of a [`Context`] in one of the other modules.
//! Protobuf stops here. A standby passes calls to the active NameNode, so any address will do.

mod admin;
mod attributes;
mod context;
mod convert;
mod features;
mod listing;
mod methods;
mod names;
mod reading;
mod refusals;
mod snapshots;
mod writing;

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use howdah_cluster_rpc::hdfs::{ForwardedCall, ForwardedReply};
use howdah_config::Authentication;
use howdah_hadoop_wire::ipc::{self, Reply, Request, Service, TokenVerifier, Verified};
use howdah_hadoop_wire::{RemoteError, exception};
use howdah_identity::Refusal;
use tokio::net::TcpListener;

use self::context::Context;
use crate::audit::Answered;
use crate::node::{NameNode, Role};
use crate::state::CallKey;

type Result<T> = std::result::Result<T, RemoteError>;

/// Longer than an election takes, and short enough for a client to try another NameNode in time.
const ELECTION_PATIENCE: Duration = Duration::from_secs(3);
const RETRY_AFTER: Duration = Duration::from_millis(50);

/// A call as it arrives, from a client or through a standby.
struct Incoming<'a> {
    protocol: &'a str,
    method: &'a str,
    argument: &'a [u8],
    user: &'a str,
    ip: Option<IpAddr>,
    key: CallKey,
}

struct Clients(Arc<NameNode>);

pub(crate) async fn serve(node: Arc<NameNode>, listener: TcpListener) {
    let (stop, mode) = (node.stop.clone(), node.authenticator.mode());
    let clients = Arc::new(Clients(node));
    let authentication = match mode {
        Authentication::Simple => ipc::Authentication::Simple,
        Authentication::Token => ipc::Authentication::Token(clients.clone()),
    };
    ipc::serve(listener, clients, authentication, stop).await;
}

impl TokenVerifier for Clients {
    fn verify(&self, identifier: &[u8]) -> Result<Verified> {
        let is_running = |user: &str, application: &str| {
            self.0.state.read().ledger.has_job_token(user, application)
        };
        match self.0.authenticator.claim(identifier, is_running) {
            Ok(claim) => Ok(Verified { user: claim.bearer.user, password: claim.password }),
            // The token may be in a part of the log that has yet to get here.
            Err(Refusal::JobEnded) if !is_up_to_date(&self.0) => Err(standby()),
            Err(refusal) => Err(RemoteError::new(exception::INVALID_TOKEN, refusal.to_string())),
        }
    }
}

impl Service for Clients {
    async fn call(&self, request: Request) -> Result<Reply> {
        let node = &*self.0;
        node.calls.fetch_add(1, Ordering::Relaxed);
        let call = Incoming {
            protocol: request.protocol(),
            method: request.method(),
            argument: request.encoded(),
            user: &request.caller.user,
            ip: Some(request.caller.address.ip()),
            key: CallKey(request.id.client, request.id.number),
        };
        let answer = if methods::is_about_this_name_node(&call) {
            methods::run(node, &call).await
        } else {
            dispatch(node, &call).await
        };
        answer.map(Reply::from_encoded)
    }
}

fn is_up_to_date(node: &NameNode) -> bool {
    node.condition().role == Role::Active && node.journal.surely_leads()
}

/// Carries a call through an election. A client would retry in the same way, but it sleeps for
/// seconds in between, and one that was given a plain address does not retry at all.
async fn dispatch(node: &NameNode, call: &Incoming<'_>) -> Result<Vec<u8>> {
    let (began, mut patience) = (Instant::now(), ELECTION_PATIENCE);
    loop {
        let answer = match settled_role(node, patience).await {
            Role::Active => run_as_active(node, call).await,
            Role::Standby => Box::pin(forward(node, call)).await,
            Role::Starting | Role::Electing => Err(standby()),
        };
        if !answer.as_ref().is_err_and(|error| error.is(exception::STANDBY)) {
            return answer;
        }
        patience = ELECTION_PATIENCE.saturating_sub(began.elapsed());
        if patience.is_zero() || node.stop.is_cancelled() {
            return answer;
        }
        Box::pin(tokio::time::sleep(RETRY_AFTER)).await;
    }
}

async fn settled_role(node: &NameNode, patience: Duration) -> Role {
    let is_settled = |role| matches!(role, Role::Active | Role::Standby);
    node.until(patience, |condition| is_settled(condition.role)).await.role
}

async fn run_as_active(node: &NameNode, call: &Incoming<'_>) -> Result<Vec<u8>> {
    node.journal.confirm_leadership().await.map_err(|_| standby())?;
    let answer = methods::run(node, call).await;
    let Incoming { user, ip, method, argument, .. } = *call;
    node.audit.record(&Answered { user, ip, method, argument, answer: &answer });
    answer
}

/// What makes a client try the next NameNode, with the same call id.
fn standby() -> RemoteError {
    RemoteError::new(
        exception::STANDBY,
        "This NameNode is not active, and cannot reach one that is. Try again.",
    )
}

async fn forward(node: &NameNode, call: &Incoming<'_>) -> Result<Vec<u8>> {
    let (mut leader, lost) = node.journal.leader().ok_or_else(standby)?;
    let forwarded = leader.forward(ForwardedCall {
        protocol: call.protocol.to_owned(),
        method: call.method.to_owned(),
        request: call.argument.to_vec(),
        user: call.user.to_owned(),
        address: call.ip.map(|ip| ip.to_string()).unwrap_or_default(),
        client_id: call.key.0.to_vec(),
        call_id: call.key.1,
    });
    // A leader that froze would hold the call for much longer than it takes to replace it.
    let reply = tokio::select! {
        reply = forwarded => reply.map_err(|_| standby())?.into_inner(),
        () = lost => return Err(standby()),
    };
    if reply.exception.is_empty() {
        Ok(reply.response)
    } else {
        Err(RemoteError::new(reply.exception, reply.message))
    }
}

/// Runs a call whose user a standby has authenticated.
pub(crate) async fn run_forwarded(node: Arc<NameNode>, forwarded: ForwardedCall) -> ForwardedReply {
    let call = Incoming {
        protocol: &forwarded.protocol,
        method: &forwarded.method,
        argument: &forwarded.request,
        user: &forwarded.user,
        ip: forwarded.address.parse().ok(),
        key: CallKey(
            forwarded.client_id.as_slice().try_into().unwrap_or_default(),
            forwarded.call_id,
        ),
    };
    let answer = match settled_role(&node, ELECTION_PATIENCE).await {
        Role::Active => run_as_active(&node, &call).await,
        _ => Err(standby()),
    };
    match answer {
        Ok(response) => ForwardedReply { response, ..ForwardedReply::default() },
        Err(error) => ForwardedReply {
            response: Vec::new(),
            exception: error.class.into_owned(),
            message: error.message,
        },
    }
}

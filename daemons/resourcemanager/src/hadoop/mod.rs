//! Hadoop's own protocols: a second front door to the same scheduler.

mod client;
mod master;
mod reports;

use std::sync::Arc;

use howdah_config::Authentication as Mode;
use howdah_hadoop_wire::RemoteError;
use howdah_hadoop_wire::exception::{ACCESS_CONTROL, RETRIABLE};
use howdah_hadoop_wire::ipc::{Authentication, serve};
use howdah_yarn_wire::exception;
use tokio::net::TcpListener;

use crate::error::Refusal;
use crate::manager::Manager;

/// Serves clients and masters until the ResourceManager stops.
pub async fn serve_both(manager: &Arc<Manager>, clients: TcpListener, masters: TcpListener) {
    let for_clients = Arc::new(client::Clients(manager.clone()));
    let client_authentication = match manager.authenticator.mode() {
        Mode::Simple => Authentication::Simple,
        Mode::Token => Authentication::Token(for_clients.clone()),
    };
    let for_masters = Arc::new(master::Masters::new(manager.clone()));
    tokio::join!(
        serve(clients, for_clients, client_authentication, manager.stop.clone()),
        serve(
            masters,
            for_masters.clone(),
            Authentication::Token(for_masters),
            manager.stop.clone()
        ),
    );
}

impl From<Refusal> for RemoteError {
    fn from(refusal: Refusal) -> Self {
        let class = match refusal {
            Refusal::NotFound(_) => exception::APPLICATION_NOT_FOUND,
            Refusal::AttemptOver(_) => exception::ATTEMPT_NOT_FOUND,
            Refusal::TooLarge { .. } => exception::INVALID_RESOURCE,
            Refusal::Forbidden(_) | Refusal::RunTaken(_) => ACCESS_CONTROL,
            Refusal::Stopping => RETRIABLE,
            Refusal::Invalid(_)
            | Refusal::Launch(_)
            | Refusal::Id(_)
            | Refusal::UnknownQueue { .. }
            | Refusal::Full(_) => exception::YARN,
        };
        Self::new(class, refusal.to_string())
    }
}

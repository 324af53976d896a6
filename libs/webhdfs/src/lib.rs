//! WebHDFS, Hadoop's REST interface to the file system, as routes for the NameNode's HTTP port.
//!
//! It is an ordinary HDFS client that acts with each caller's own token, so it decides nothing
//! about access. It also carries the data itself: the redirect that clients expect leads back to
//! the same address, and one port-forward or Ingress is enough.
//!
//! `call` reads a request, and `gateway` finds a client for its caller. `queries` and `changes`
//! answer the calls on metadata, in the shapes of `json`, and `streams` those that move data.

mod call;
mod changes;
mod failure;
mod gateway;
mod json;
mod queries;
mod streams;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use howdah_config::{ConfigError, Configuration};

use crate::call::Call;
use crate::failure::Failure;
use crate::gateway::Gateway;

const PREFIX: &str = "/webhdfs/v1";

/// The routes under `/webhdfs/v1`, for the NameNode whose IPC port is bound to `name_node`.
pub fn routes(conf: &Configuration, name_node: SocketAddr) -> Result<Router, ConfigError> {
    let routes = ["", "/", "/{*path}"]
        .into_iter()
        .fold(Router::new(), |routes, tail| routes.route(&format!("{PREFIX}{tail}"), any(handle)));
    Ok(routes.with_state(Arc::new(Gateway::new(conf, name_node)?)))
}

async fn handle(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let mut response = answer(gateway, request).await.into_response();
    // Answers hold users' bytes and, in a redirect, their token.
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

async fn answer(gateway: Arc<Gateway>, request: Request) -> Result<Response, Failure> {
    let (head, body) = request.into_parts();
    let call = Call::parse(head)?;
    let session = gateway.session(&call)?;
    match (call.method(), call.op()) {
        (&Method::GET, "OPEN" | "GETFILECHECKSUM")
        | (&Method::PUT, "CREATE")
        | (&Method::POST, "APPEND")
            if !call.is_data_step()? =>
        {
            streams::redirect(session, call).await
        }
        (&Method::GET, "OPEN") => streams::download(session, call).await,
        (&Method::PUT, "CREATE") | (&Method::POST, "APPEND") => {
            streams::upload(session, call, body).await
        }
        (&Method::GET, "LISTSTATUS") => streams::listing(session, call).await,
        _ => {
            let answer =
                if call.method() == Method::GET { queries::answer } else { changes::apply };
            Ok(match session.run(move |fs| answer(fs, &call)).await? {
                serde_json::Value::Null => ().into_response(),
                answer => Json(answer).into_response(),
            })
        }
    }
}

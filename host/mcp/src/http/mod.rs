//! Stateless Streamable HTTP, uploads, the outbox, health and metrics. Nothing is kept between requests.

mod access;
mod guard;
mod jwt;
mod outbox;
mod probes;
mod rpc;
mod signatures;
mod upload;

pub use access::Access;
pub use jwt::Claims;
pub use jwt::sign;

use super::metrics::Metrics;
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use filecell_host::effects::rebuild_outbox_index;
use filecell_host::failure::{ErrorCode, ToolError};
use filecell_util::unblock;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// What all requests share.
struct Shared {
    access: watch::Receiver<Arc<Access>>,
    metrics: Arc<Metrics>,
    /// The address listened on.
    bound: IpAddr,
    /// The requests that began before the server was told to stop. It is closed then.
    before_stop: TaskTracker,
    backlog: probes::CachedBacklog,
}

impl Shared {
    fn access(&self) -> Arc<Access> {
        self.access.borrow().clone()
    }
}

/// Does what would otherwise slow the first requests. Blocks.
pub fn prepare(access: &Access) {
    for state in &access.states {
        if let Err(error) = rebuild_outbox_index(state) {
            tracing::warn!("the outbox in {state:?} could not be indexed: {error}");
        }
    }
}

/// Serves until `stop` ends, and then finishes the requests under way. Each request goes by the
/// value that `access` has when it arrives.
pub async fn serve(
    listener: TcpListener,
    access: watch::Receiver<Arc<Access>>,
    metrics: Arc<Metrics>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let shared = Arc::new(Shared {
        access,
        metrics,
        bound: listener.local_addr()?.ip(),
        before_stop: TaskTracker::new(),
        backlog: probes::CachedBacklog::default(),
    });
    let workers = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()?;
    let routes = Router::new()
        .route(
            "/mcp",
            any(rpc::handle).with_state(rpc::service(workers.handle().clone())),
        )
        .route("/ingest", post(upload::receive))
        .route("/outbox", get(outbox::list))
        .route(
            "/outbox/{id}",
            // A HEAD would otherwise be recorded as a fetch.
            get(outbox::fetch)
                .head(StatusCode::METHOD_NOT_ALLOWED)
                .delete(outbox::acknowledge),
        )
        .route_layer(axum::middleware::from_fn_with_state(
            shared.clone(),
            guard::admit,
        ))
        .route("/healthz", get(probes::health))
        .route("/readyz", get(probes::readiness))
        .route("/metrics", get(probes::metrics))
        .with_state(shared.clone());
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let closing = CancellationToken::new();
    let serving =
        axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned());
    let stopping = async {
        stop.await;
        // A call and its delivery may each take the time limit. A client that stalls gets no more.
        let grace_period = 2 * shared.access().host.limits().time() + Duration::from_secs(1);
        // It goes on listening meanwhile, so that a load balancer can learn from `/readyz` that it is stopping.
        shared.before_stop.close();
        let _ = tokio::time::timeout(grace_period, shared.before_stop.wait()).await;
        closing.cancel();
        tokio::time::sleep(grace_period).await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = stopping => {
            tracing::warn!("some connections were still open, and were closed");
            Ok(())
        }
    };
    let shut_down = shared.access().host.shutdown().await;
    unblock(move || workers.shutdown_timeout(Duration::from_millis(200))).await;
    served?;
    Ok(shut_down?)
}

fn json_response(status: StatusCode, body: &serde_json::Value) -> Response {
    (
        status,
        [(CONTENT_TYPE, "application/json")],
        body.to_string(),
    )
        .into_response()
}

fn status_of(error: &ToolError) -> StatusCode {
    match error.code {
        ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorCode::InvalidArguments => StatusCode::BAD_REQUEST,
        ErrorCode::Denied => StatusCode::FORBIDDEN,
        ErrorCode::NotFound => StatusCode::NOT_FOUND,
        ErrorCode::Overloaded | ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

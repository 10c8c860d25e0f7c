//! Stateless Streamable HTTP, uploads, health and metrics. Nothing is kept between requests.

mod guard;
mod rpc;
mod upload;

pub(crate) use guard::{Bearer, Tokens};

use super::metrics::Metrics;
use crate::config::HttpSection;
use crate::host::Host;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use guard::Guard;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// Serves until `stop` ends, and then finishes the requests under way.
pub(crate) async fn serve(
    listener: TcpListener,
    host: &Host,
    tokens: Tokens,
    metrics: Arc<Metrics>,
    allowed: HttpSection,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let guard = Arc::new(Guard::new(
        tokens,
        allowed,
        listener.local_addr()?.ip(),
        metrics.clone(),
    ));
    let render_metrics = async move || {
        (
            [(CONTENT_TYPE, "text/plain; version=0.0.4")],
            metrics.render(),
        )
    };
    let routes = Router::new()
        .route("/mcp", any(rpc::handle).with_state(rpc::service()))
        .route("/ingest", post(upload::receive))
        .route_layer(axum::middleware::from_fn_with_state(guard, guard::admit))
        .route("/healthz", get(health).with_state(host.clone()))
        .route("/metrics", get(render_metrics));
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let stopping = CancellationToken::new();
    let serving =
        axum::serve(listener, routes).with_graceful_shutdown(stopping.clone().cancelled_owned());
    // A call and its delivery may each take the time limit. A client that stalls gets no more.
    let grace_period = async {
        stop.await;
        stopping.cancel();
        tokio::time::sleep(2 * host.limits().time() + Duration::from_secs(1)).await;
    };
    tokio::select! {
        served = serving => served?,
        () = grace_period => tracing::warn!("some connections were still open, and were closed"),
    }
    Ok(host.shutdown().await?)
}

/// A server that cannot write its log refuses every call, so it is not healthy.
async fn health(State(host): State<Host>) -> (StatusCode, &'static str) {
    match host.check_logs().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(error) => {
            tracing::error!("{error}");
            (
                StatusCode::SERVICE_UNAVAILABLE,
                "the audit log cannot be written\n",
            )
        }
    }
}

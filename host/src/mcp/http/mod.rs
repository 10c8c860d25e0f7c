//! Stateless Streamable HTTP, uploads, health and metrics. Nothing is kept between requests.

mod guard;
mod metrics;
mod upload;

pub(crate) use guard::{Bearer, Tokens};
pub(crate) use metrics::Metrics;

use super::{Server, longest_request};
use crate::Host;
use crate::config::Http;
use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use guard::Guard;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub(crate) async fn serve(
    listener: TcpListener,
    host: &Host,
    tokens: Tokens,
    metrics: Arc<Metrics>,
    allowed: Http,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let limits = &host.0.limits;
    // The guard checks Host and Origin, for uploads too.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let config = config.with_max_request_body_bytes(longest_request(limits));
    let mcp = StreamableHttpService::new(
        || Ok(Server::default()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let guard = Arc::new(Guard::new(
        tokens,
        allowed,
        listener.local_addr()?.ip(),
        metrics.clone(),
    ));
    let routes = Router::new()
        .route_service("/mcp", mcp)
        .route("/ingest", post(upload::receive))
        .route_layer(axum::middleware::from_fn_with_state(guard, guard::admit))
        .route("/healthz", get(async || "ok\n"))
        .route(
            "/metrics",
            get(async move || {
                (
                    [(CONTENT_TYPE, "text/plain; version=0.0.4")],
                    metrics.render(),
                )
            }),
        );
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let stopping = CancellationToken::new();
    let serving =
        axum::serve(listener, routes).with_graceful_shutdown(stopping.clone().cancelled_owned());
    // A call and its delivery may each take the time limit. A client that stalls gets no more.
    let patience = async {
        stop.await;
        stopping.cancel();
        tokio::time::sleep(2 * limits.time() + std::time::Duration::from_secs(1)).await;
    };
    tokio::select! {
        served = serving => served?,
        () = patience => tracing::warn!("some connections were still open, and were closed"),
    }
    host.settled().await;
    Ok(())
}

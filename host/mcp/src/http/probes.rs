//! `/healthz`, `/readyz` and `/metrics`, which need no token.

use super::Shared;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use filecell_host::effects::Backlog;
use filecell_util::unblock;
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::Mutex;

/// A count of the outbox serves for so many times as long as it took. So a small outbox's is always
/// fresh, and nobody can keep a core busy by asking about a large one.
const REUSE_FACTOR: u32 = 20;

/// With the time until which it serves.
#[derive(Default)]
pub(super) struct CachedBacklog(Arc<Mutex<Option<(Backlog, Instant)>>>);

/// A server that cannot write its log refuses every call, so it is not healthy.
pub(super) async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    match shared.access().host.check_logs().await {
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

pub(super) async fn readiness(shared: State<Arc<Shared>>) -> (StatusCode, &'static str) {
    if shared.before_stop.is_closed() {
        return (StatusCode::SERVICE_UNAVAILABLE, "the server is stopping\n");
    }
    let access = shared.access();
    if !unblock(move || access.has_folders()).await {
        return (
            StatusCode::SERVICE_UNAVAILABLE,
            "a folder that calls need is missing\n",
        );
    }
    health(shared).await
}

pub(super) async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let access = shared.access();
    let waiting_calls = access.host.waiting_calls();
    // The lock goes with the count, so that a client which gives up does not let another begin.
    let mut cached = shared.backlog.0.clone().lock_owned().await;
    let count = move || {
        if cached.is_none_or(|(_, until)| until <= Instant::now()) {
            let started = Instant::now();
            let total = total_backlog(&access.states)
                .inspect_err(|error| tracing::warn!("the outbox cannot be counted: {error}"));
            *cached = total
                .ok()
                .map(|total| (total, started + REUSE_FACTOR * started.elapsed()));
        }
        cached.map(|(backlog, _)| backlog)
    };
    let backlog = unblock(count).await;
    (
        [(CONTENT_TYPE, crate::metrics::MEDIA_TYPE)],
        shared.metrics.render(waiting_calls, backlog),
    )
}

fn total_backlog(states: &BTreeSet<PathBuf>) -> io::Result<Backlog> {
    let mut total = Backlog::default();
    for state in states {
        let backlog = Backlog::of(state)?;
        total.entries += backlog.entries;
        total.bytes += backlog.bytes;
        total.oldest_seconds = total.oldest_seconds.max(backlog.oldest_seconds);
    }
    Ok(total)
}

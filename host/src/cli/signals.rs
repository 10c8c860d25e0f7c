//! Stopping at SIGTERM or SIGINT, with the record complete.

use crate::host::Host;
use anyhow::Context;
use std::io;
use tokio::signal::unix::{SignalKind, signal};

/// Ends at the first of the two signals. The handlers are in place on return, before it is polled.
pub(super) fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Runs a command's one piece of work, and shuts the host down. A signal drops the work, which
/// records it as cancelled.
pub(super) async fn run_to_shutdown<T>(
    host: &Host,
    work: impl Future<Output = T>,
) -> anyhow::Result<T> {
    let stop = stop_requested()?;
    let finished = tokio::select! {
        result = work => Some(result),
        () = stop => None,
    };
    // The work's own outcome already says if its record is missing, and must still be printed.
    if let Err(error) = host.shutdown().await {
        tracing::error!("{error}");
    }
    finished.context("stopped by a signal")
}

//! Stopping at SIGTERM or SIGINT, with the record complete.

use anyhow::Context;
use filecell_fs::process::signals::stop_requested;
use filecell_host::host::Host;

/// Runs a command's one piece of work, and shuts the host down. A signal drops the work, which
/// records it as cancelled.
pub(crate) async fn run_to_shutdown<T>(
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

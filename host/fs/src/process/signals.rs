//! The signals by which an operator stops a command, or has it read its configuration again.

use std::io;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Ends at SIGTERM or SIGINT. The handlers are in place on return, before it is polled.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Each SIGHUP.
pub struct ReloadRequests(Signal);

impl ReloadRequests {
    pub fn listen() -> io::Result<Self> {
        signal(SignalKind::hangup()).map(Self)
    }

    /// `None` when the runtime shuts down.
    pub async fn next(&mut self) -> Option<()> {
        self.0.recv().await
    }
}

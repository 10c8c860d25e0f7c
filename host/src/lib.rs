//! File tools for AI agents that cannot leave their workspace and fail honestly.
//!
//! One [`Host`] serves many [`Workspace`]s. Every call runs in a fresh WebAssembly instance, ends in
//! a [`Reply`] or a typed [`ToolError`], and leaves a record. The futures need a Tokio runtime with
//! its timer enabled.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let scratch = tempfile::tempdir()?;
//! # let (files, state) = (scratch.path(), scratch.path().join("state"));
//! let host = filecell::Host::builder().state(state).build().await?;
//! let workspace = host.workspace(files).open()?;
//!
//! let upload = workspace.ingest("chat-7", "note.txt", &b"hello"[..]).await?;
//! let reply = workspace.call("chat-7", "read", serde_json::json!({ "path": upload.path })).await?;
//! assert_eq!(reply.content[0].as_text(), Some("hello"));
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]
#![deny(unsafe_code)]
#![cfg_attr(
    not(feature = "cli"),
    allow(
        dead_code,
        unused_imports,
        reason = "some internals serve only the command line"
    )
)]

mod admission;
mod arguments;
mod audit;
mod call;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod config;
mod effects;
mod error;
#[allow(dead_code, unused_imports, reason = "the host moves onto it next")]
mod fs;
mod host;
mod ingest;
mod limits;
#[cfg(feature = "cli")]
mod mcp;
mod names;
mod outcome;
mod recent;
mod registry;
mod sandbox;
mod state;
mod tree;
mod workspace;
#[allow(dead_code, reason = "the host moves onto it next")]
mod lru;
#[allow(dead_code, reason = "the host moves onto it next")]
mod util;

pub use audit::{AuditSink, Record};
#[cfg(feature = "webhook")]
pub use effects::Webhook;
pub use effects::{Attachment, AttachmentSink, Delivery, DeliveryError, Effect, Receipt};
pub use error::Error;
pub use host::{Host, HostBuilder};
pub use ingest::{IngestStatus, Ingested};
pub use limits::Limits;
pub use outcome::{Content, ErrorCode, Reply, ToolError};
pub use registry::{Component, ToolInfo};
pub use workspace::{Workspace, WorkspaceBuilder};

/// Locks a mutex whose data is valid at every step, so that a panic elsewhere does not spread.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs blocking work off the async threads.
async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future too.
        Err(Err(_)) => std::future::pending().await,
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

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
//! let builder = filecell::Host::builder().state(state);
//! # let builder = builder.cache(scratch.path().join("cache"));
//! let host = builder.build().await?;
//! let workspace = host.workspace(files).open()?;
//!
//! let upload = workspace.ingest("chat-7", "note.txt", &b"hello"[..]).await?;
//! let reply = workspace.call("chat-7", "read", serde_json::json!({ "path": upload.path })).await?;
//! assert_eq!(reply.content[0].as_text(), Some("hello"));
//!
//! host.shutdown().await?;
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use filecell_cli as cli;

pub use filecell_host::audit::{AuditSink, Record};
#[cfg(feature = "config")]
pub use filecell_host::config::Config;
#[cfg(feature = "webhook")]
pub use filecell_host::effects::Webhook;
pub use filecell_host::effects::{
    Attachment, AttachmentSink, Delivery, DeliveryError, OutboxPage, QueuedAttachment, Receipt,
};
pub use filecell_host::error::Error;
pub use filecell_host::failure::{ErrorCode, ToolError};
pub use filecell_host::grants::Effect;
pub use filecell_host::host::{Host, HostBuilder};
pub use filecell_host::limits::Limits;
pub use filecell_host::registry::{Component, ToolInfo};
pub use filecell_host::reply::{Content, Reply};
pub use filecell_host::workspace::{IngestStatus, Ingested, Workspace, WorkspaceBuilder};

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

// From the bottom up: a module uses only those above it in this list, and a test checks that.
mod util;

mod lru;

mod names;

mod grants;

mod fs;

mod error;

mod machine;

mod limits;

mod state;

mod failure;

mod arguments;

mod audit;

mod admission;

mod host_memory;

mod effects;

mod reply;

mod sandbox;

mod registry;

mod runtime;

mod settings;

mod workspace;

mod host;

#[cfg(feature = "config")]
mod config;

#[cfg(feature = "cli")]
mod mcp;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use audit::{AuditSink, Record};
#[cfg(feature = "config")]
pub use config::Config;
#[cfg(feature = "webhook")]
pub use effects::Webhook;
pub use effects::{
    Attachment, AttachmentSink, Delivery, DeliveryError, OutboxPage, QueuedAttachment, Receipt,
};
pub use error::Error;
pub use failure::{ErrorCode, ToolError};
pub use grants::Effect;
pub use host::{Host, HostBuilder};
pub use limits::Limits;
pub use registry::{Component, ToolInfo};
pub use reply::{Content, Reply};
pub use workspace::{IngestStatus, Ingested, Workspace, WorkspaceBuilder};

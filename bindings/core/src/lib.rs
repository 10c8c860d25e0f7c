//! What the Python and Node packages share: a host on threads of its own, spoken to in JSON.
//!
//! Work that takes time is started by a method that returns at once, and ends in a callback on one
//! of the host's threads. The callback gets one of these objects:
//!
//! - `{"value": …}`: it succeeded.
//! - `{"error": {"code", "retryable", "tool", "message"}}`: it failed, and the model should be told.
//! - `{"fault": "…"}`: filecell itself failed.
//! - `{"cancelled": null}`

#![deny(unsafe_code)]

mod attachments;
mod host;
mod options;
mod outbox;
mod outcome;
mod precompiled;
mod upload;
mod workspace;

pub use attachments::{Deliver, PendingDelivery};
pub use host::Host;
pub use outcome::without_panic;
pub use tokio_util::sync::CancellationToken;
pub use upload::Upload;
pub use workspace::Workspace;

/// The error is a sentence for the gateway's developer.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs the `filecell` command, and gives its exit code. The first word is the program's name.
pub fn run_command_line(
    arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>,
) -> u8 {
    precompiled::register();
    filecell::cli::run(arguments)
}

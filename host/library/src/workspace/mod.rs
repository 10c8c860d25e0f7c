//! A directory that tools are confined to, and what is done in it: calls, ingests and the operator's undo.

mod builder;
mod call;
mod client;
mod erasure;
mod index;
mod ingest;
mod inner;
mod outbox;
mod undo;
mod upload_name;

pub use builder::TENANT_PREFIX;
pub use builder::WorkspaceBuilder;
pub use builder::check_tenant_name;
pub use client::ClientNeeds;
pub use client::Pictures;
pub use erasure::erased_at;
pub use ingest::{IngestStatus, Ingested};
pub use outbox::Reach;
pub use undo::UndoMode;

use crate::audit::{Caller, Lookup, Progress};
use crate::effects::{Destination, Outbox};
use crate::error::Error;
use crate::failure::{Failure, ToolError};
use crate::grants::Effect;
use crate::limits::{EffectiveLimits, Limit};
use crate::registry::ToolInfo;
use crate::reply::Reply;
use call::Call;
use filecell_fs::Root;
use inner::Inner;
use serde_json::Value;
use std::sync::Arc;
use tokio::io::AsyncRead;

/// One directory, with the tools and limits that hold in it. Cheap to open and to clone.
#[derive(Clone)]
pub struct Workspace(Arc<Inner>);

impl std::fmt::Debug for Workspace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Workspace")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

impl Workspace {
    /// What records and attachments call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The tools offered here. Nothing is compiled for this.
    pub async fn tools(&self) -> Result<Vec<ToolInfo>, Error> {
        Ok(self.0.tools.iter().map(|tool| tool.info()).collect())
    }

    /// Runs a tool for `caller`, in a fresh instance, and records the call.
    ///
    /// Dropping the future cancels the call, and it is recorded as cancelled. If its effect is
    /// already under way, that goes through and is recorded as what it was.
    pub async fn call(
        &self,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        self.call_for(ClientNeeds::default(), caller.into(), tool, arguments, None)
            .await
    }

    /// As [`Self::call`], with an answer that this client passes on whole.
    #[doc(hidden)]
    pub async fn call_for(
        &self,
        client: ClientNeeds,
        caller: Caller<'_>,
        tool: &str,
        arguments: Value,
        progress: Option<Arc<Progress>>,
    ) -> Result<Reply, ToolError> {
        let call = Call::new(&self.0, client, caller, tool);
        if let Some(progress) = progress {
            call.trail().report_to(progress);
        }
        call.run(arguments).await
    }

    /// Decodes and keeps what a search of `path` would. It gives what was left out: a line for each
    /// cause, followed by one for each file, which starts with a tab.
    #[doc(hidden)]
    pub async fn index(
        &self,
        caller: &str,
        path: &str,
        progress: &Arc<Progress>,
    ) -> Result<String, ToolError> {
        index::run(&self.0, caller.into(), path, progress, false).await
    }

    /// Stores a stream as `uploads/NAME`, whole or not at all. Other bytes under a name that is
    /// taken get a suffix. A document's text is then decoded in the background.
    pub async fn ingest(
        &self,
        caller: &str,
        name: &str,
        source: impl AsyncRead + Unpin,
    ) -> Result<Ingested, ToolError> {
        self.try_ingest(caller.into(), name, Ok(source)).await
    }

    /// As [`Self::ingest`]. A source that could not be opened is an attempt too, and is recorded.
    #[doc(hidden)]
    pub async fn try_ingest(
        &self,
        caller: Caller<'_>,
        name: &str,
        source: Result<impl AsyncRead + Unpin, Failure>,
    ) -> Result<Ingested, ToolError> {
        let ingested = ingest::run(&self.0, caller, name, source).await?;
        index::later(&self.0, caller.name, &ingested.path);
        Ok(ingested)
    }

    /// As [`Self::call`], and also gives every lookup that the tool made.
    #[doc(hidden)]
    pub async fn call_traced(
        &self,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> (Result<Reply, ToolError>, Vec<Lookup>) {
        let call = Call::new(&self.0, ClientNeeds::default(), caller.into(), tool);
        let trail = call.trail();
        trail.keep_lookups();
        (call.run(arguments).await, trail.take_lookups())
    }

    #[doc(hidden)]
    pub fn offers(&self, tool: &str) -> bool {
        self.0.tool(tool).is_some()
    }

    #[doc(hidden)]
    pub fn limits(&self) -> &EffectiveLimits {
        &self.0.limits
    }

    #[doc(hidden)]
    pub fn root(&self) -> Result<Arc<Root>, Failure> {
        self.0.root()
    }

    /// Whether its tools queue attachments. A caller whose tools cannot has no business with what
    /// others attached.
    #[doc(hidden)]
    pub fn queues_attachments(&self) -> bool {
        let can_attach = self
            .0
            .tools
            .iter()
            .any(|tool| tool.effects().contains(&Effect::Attach));
        can_attach && matches!(self.0.destination, Destination::Outbox(_))
    }

    #[doc(hidden)]
    pub fn outbox(&self) -> Option<&Outbox> {
        self.0.outbox.as_ref()
    }

    /// Counts an upload that an entry point has under way, until the result is dropped.
    #[doc(hidden)]
    pub fn admit_upload(&self) -> Result<impl Sized + use<'_>, Failure> {
        self.0.queue.admit_upload()
    }

    /// The longest request that an entry point need read, so that it never refuses what a tool would take.
    #[doc(hidden)]
    pub fn max_request_bytes(&self) -> usize {
        // A client that escapes everything but ASCII can triple the arguments.
        const ESCAPING: usize = 3;
        const ENVELOPE_BYTES: usize = 64 << 10;
        let allowed = |limits: &EffectiveLimits| {
            limits.as_usize(Limit::Arguments) + limits.as_usize(Limit::Write)
        };
        let largest = self
            .0
            .tools
            .iter()
            .map(|tool| allowed(&self.0.limits.with(tool.limits())))
            .max();
        ESCAPING * largest.unwrap_or(0) + ENVELOPE_BYTES
    }
}

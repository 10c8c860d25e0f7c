//! Who is calling, and in which workspace.

use crate::clients::Client;
use crate::metrics::Metrics;
use filecell_host::audit::{Caller, Progress};
use filecell_host::config::BlockChoices;
use filecell_host::failure::ToolError;
use filecell_host::reply::Reply;
use filecell_host::workspace::{ClientNeeds, Pictures, Reach, Workspace};
use serde_json::Value;
use std::sync::Arc;

/// Over stdio there is one. Over HTTP each request has its own, made from its token.
#[derive(Clone)]
pub struct Session {
    pub workspace: Workspace,
    pub caller: String,
    pub traceparent: Option<String>,
    /// Set over stdio where no caller was named. An undo with no id then takes only its own changes.
    pub connection: Option<String>,
    /// The token's own text limit.
    pub max_text_bytes: Option<u64>,
    pub blocks: BlockChoices,
    /// Whose queued attachments it may have as resources.
    pub attachments: Reach,
    pub metrics: Option<Arc<Metrics>>,
}

impl Session {
    /// With every attachment in reach.
    pub fn new(workspace: Workspace, caller: &str) -> Self {
        Self {
            workspace,
            caller: caller.into(),
            traceparent: None,
            connection: None,
            max_text_bytes: None,
            blocks: BlockChoices::default(),
            attachments: Reach::All,
            metrics: None,
        }
    }

    pub(crate) fn caller(&self) -> Caller<'_> {
        Caller {
            name: &self.caller,
            traceparent: self.traceparent.as_deref(),
            connection: self.connection.as_deref(),
        }
    }

    pub(crate) async fn call(
        &self,
        client: &Client,
        tool: &str,
        arguments: Value,
        progress: Option<Arc<Progress>>,
    ) -> Result<Reply, ToolError> {
        // A name that a client made up must not become a label.
        let label = if self.workspace.offers(tool) {
            tool
        } else {
            ""
        };
        let timer = self
            .metrics
            .as_ref()
            .map(|metrics| metrics.start_call(label));
        let needs = ClientNeeds {
            max_text_bytes: self.max_text_bytes,
            known_text_bytes: client.text_bytes,
            known_lines: client.lines,
            pictures: match self.blocks.pictures {
                Some(true) => Pictures::Arrive,
                Some(false) => Pictures::LeftOut,
                None => client.pictures,
            },
            added_arguments: client.added_arguments,
        };
        let outcome = self
            .workspace
            .call_for(needs, self.caller(), tool, arguments, progress)
            .await;
        if let Some(timer) = timer {
            timer.end(&outcome);
        }
        outcome
    }
}

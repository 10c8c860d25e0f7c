//! Who is calling, and in which workspace.

use super::clients;
use super::metrics::Metrics;
use crate::audit::Caller;
use crate::config::Omit;
use crate::failure::ToolError;
use crate::reply::Reply;
use crate::workspace::{ClientNeeds, Reach, Workspace};
use serde_json::Value;
use std::sync::Arc;

/// Over stdio there is one. Over HTTP each request has its own, made from its token.
#[derive(Clone)]
pub(crate) struct Session {
    pub workspace: Workspace,
    pub caller: String,
    pub traceparent: Option<String>,
    /// Set over stdio where no caller was named. An undo with no id then takes only its own changes.
    pub connection: Option<String>,
    /// The token's own text limit.
    pub max_text_bytes: Option<u64>,
    pub omit: Vec<Omit>,
    /// Whose queued attachments it may have as resources.
    pub attachments: Reach,
    pub metrics: Option<Arc<Metrics>>,
}

impl Session {
    /// With every attachment in reach, and nothing left out.
    pub fn new(workspace: Workspace, caller: &str) -> Self {
        Self {
            workspace,
            caller: caller.into(),
            traceparent: None,
            connection: None,
            max_text_bytes: None,
            omit: Vec::new(),
            attachments: Reach::All,
            metrics: None,
        }
    }

    pub(super) fn caller(&self) -> Caller<'_> {
        Caller {
            name: &self.caller,
            traceparent: self.traceparent.as_deref(),
            connection: self.connection.as_deref(),
        }
    }

    /// `client` is the name that the client gave, if it gave one.
    pub(super) async fn call(
        &self,
        client: Option<&str>,
        tool: &str,
        arguments: Value,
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
            known_text_bytes: client.and_then(clients::text_bytes),
            omit_pictures: self.omit.contains(&Omit::Pictures),
        };
        let outcome = self
            .workspace
            .call_for(needs, self.caller(), tool, arguments)
            .await;
        if let Some(timer) = timer {
            timer.end(&outcome);
        }
        outcome
    }
}

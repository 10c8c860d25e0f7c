//! Who is calling, and in which workspace.

use super::metrics::Metrics;
use crate::failure::ToolError;
use crate::reply::Reply;
use crate::workspace::Workspace;
use serde_json::Value;
use std::sync::Arc;

/// Over stdio there is one. Over HTTP each token has its own.
pub(crate) struct Session {
    pub workspace: Workspace,
    pub caller: String,
    pub metrics: Option<Arc<Metrics>>,
}

impl Session {
    pub(super) async fn call(&self, tool: &str, arguments: Value) -> Result<Reply, ToolError> {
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
        let outcome = self.workspace.call(&self.caller, tool, arguments).await;
        if let Some(timer) = timer {
            timer.end(&outcome);
        }
        outcome
    }
}

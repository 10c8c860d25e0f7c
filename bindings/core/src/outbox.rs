//! What a gateway can ask of a workspace's outbox.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use filecell::{ToolError, Workspace};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub(crate) enum Request {
    /// Gives `{entries, next?}`.
    List {
        cursor: Option<String>,
    },
    /// Gives the bytes, in base64.
    Fetch {
        caller: String,
        id: String,
    },
    Acknowledge {
        caller: String,
        id: String,
    },
}

impl Request {
    pub async fn run(self, workspace: Workspace) -> Result<Value, ToolError> {
        Ok(match self {
            Self::List { cursor } => json!(workspace.list_outbox(cursor.as_deref()).await?),
            Self::Fetch { caller, id } => STANDARD
                .encode(workspace.fetch_attachment(&caller, &id).await?)
                .into(),
            Self::Acknowledge { caller, id } => {
                workspace.acknowledge_attachment(&caller, &id).await?.into()
            }
        })
    }
}

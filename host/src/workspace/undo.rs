//! The operator's undo, which needs no tool and may take back anyone's change.

use super::inner::Inner;
use crate::arguments;
use crate::audit::Event;
use crate::effects::{Staged, StagedUndo};
use crate::failure::ToolError;
use crate::grants::Effect;
use serde_json::{Value, json};

/// What the record calls it.
const TOOL: &str = "undo";

/// Gives the receipt.
pub(super) async fn run(
    workspace: &Inner,
    caller: &str,
    change: Option<String>,
) -> Result<String, ToolError> {
    let recorder = workspace.start_record(Event::Call, caller.into(), TOOL);
    recorder.update(|record| {
        record.arguments = arguments::redact(&json!({ "change": change }), &Value::Null)
    });
    let outcome = async {
        workspace.check_open()?;
        let context = workspace.commit_context(
            &recorder,
            &workspace.root()?,
            caller.into(),
            workspace.limits.time(),
        );
        let undo = StagedUndo {
            change,
            is_by_operator: true,
        };
        Staged::Undo(undo).commit(context).await
    }
    .await;
    // An undo that is done is a success. Its record is kept, and written before any other work.
    let recorded = recorder.finish(outcome.as_ref().err(), 0);
    match outcome {
        Ok(committed) => Ok(committed.note),
        Err(failure) => {
            let failure = recorded.err().unwrap_or(failure);
            Err(workspace.error(TOOL, &[Effect::Undo], &workspace.limits, &failure))
        }
    }
}

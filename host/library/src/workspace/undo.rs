//! The operator's undo, which needs no tool and may take back anyone's change.

use super::Workspace;
use crate::arguments;
use crate::audit::Event;
use crate::effects::{HistoryView, ListedChange, Staged, StagedUndo, UndoSeries};
use crate::failure::{Failure, ToolError};
use serde_json::{Value, json};

/// What the record calls it.
const TOOL: &str = "undo";

#[derive(Clone, Copy)]
pub enum UndoMode<'a> {
    /// Changes nothing, and logs nothing.
    DryRun,
    /// The log says that this caller did it.
    By(&'a str),
}

impl Workspace {
    /// Takes back the chosen changes, newest first, and reports each with its receipt. One that
    /// cannot be undone does not stop the others.
    #[doc(hidden)]
    pub async fn undo_as_operator(
        &self,
        history: &HistoryView,
        mode: UndoMode<'_>,
        is_chosen: impl Fn(&ListedChange) -> bool,
        mut report: impl FnMut(&ListedChange, Result<String, ToolError>),
    ) {
        let mut series = UndoSeries::new(history);
        for listed in history
            .changes()
            .iter()
            .rev()
            .filter(|listed| !listed.is_undone)
        {
            if !is_chosen(listed) {
                series.leave(listed);
                continue;
            }
            let outcome = match mode {
                UndoMode::By(caller) => self.undo(caller, series.stage(listed)).await,
                UndoMode::DryRun => (self.root().and_then(|root| series.rehearse(&root, listed)))
                    .map(|()| format!("Would undo change {}.", listed.id())),
            };
            if outcome.is_err() {
                series.leave(listed);
            }
            let error = |failure| self.0.error(TOOL, &[], &self.0.limits, &failure);
            report(
                listed,
                outcome.map_err(|failure| error(failure).without_advice()),
            );
        }
    }

    async fn undo(&self, caller: &str, undo: StagedUndo) -> Result<String, Failure> {
        let workspace = &self.0;
        let recorder = workspace.start_record(Event::Call, caller.into(), TOOL);
        recorder.update(|record| {
            record.arguments = arguments::redact(&json!({ "change": undo.change }), &Value::Null)
        });
        let outcome = async {
            workspace.check_open()?;
            let (root, time) = (workspace.root()?, workspace.limits.time());
            let context = workspace.commit_context(&recorder, &root, caller.into(), time);
            Staged::Undo(undo).commit(context).await
        }
        .await;
        workspace.tidy_text(true);
        // An undo that is done is a success. Its record is kept, and written before any other work.
        let recorded = recorder.finish(outcome.as_ref().err(), 0);
        outcome
            .map(|committed| committed.note)
            .map_err(|failure| recorded.err().unwrap_or(failure))
    }
}

//! `undo_change`: stages an undo. Only the host sees the history.

use filecell_sdk::{Answer, Error, Tool};

/// Take back one of your writes, edits, moves or deletions. Call it again to go further back. An
/// undo cannot be undone.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct UndoChange {
    /// The change id from that change's answer. Default: your latest change.
    change: Option<String>,
}

impl Tool for UndoChange {
    const NAME: &str = "undo_change";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        filecell_sdk::undo(self.change.as_deref())?;
        Ok(Answer::default())
    }
}

filecell_sdk::export!(UndoChange);

//! What the host does for a tool once the tool has succeeded.
//!
//! A tool stages an effect, which is only data. Committing it records the intent, makes the change,
//! and notes the outcome.

mod append;
mod attach;
mod change_set;
mod commit;
mod content;
mod delete;
mod history;
mod media_type;
mod moving;
mod outbox;
mod plan;
mod quota;
mod revert;
mod seen;
mod sink;
mod undo;
mod undo_series;
#[cfg(feature = "webhook")]
mod webhook;
mod write;

pub(crate) use append::StagedAppend;
pub(crate) use attach::StagedAttach;
pub(crate) use change_set::{ChangeSet, Operation};
pub(crate) use commit::{CommitContext, Committed, Destination};
pub(crate) use content::Content;
pub(crate) use delete::StagedDelete;
pub(crate) use history::{
    History, HistoryFolder, HistoryView, ListedChange, ListedStep, Sweeper, Version,
};
pub(crate) use moving::StagedMove;
pub(crate) use outbox::{
    Backlog, Outbox, OutboxEntry, outbox_entries, outbox_entry, rebuild_outbox_index,
};
pub use outbox::{OutboxPage, QueuedAttachment};
pub(crate) use quota::{Quota, WorkspaceSizes};
pub(crate) use seen::SeenFiles;
pub use sink::{Attachment, AttachmentSink, Delivery, DeliveryError, Receipt};
pub(crate) use undo::{StagedUndo, Undoer};
pub(crate) use undo_series::UndoSeries;
#[cfg(feature = "webhook")]
pub use webhook::Webhook;
pub(crate) use write::StagedWrite;

use crate::failure::Failure;
use crate::util::unblock;

pub(crate) enum Staged {
    Attach(StagedAttach),
    Changes(ChangeSet),
    Undo(StagedUndo),
}

impl Staged {
    pub async fn commit(self, context: CommitContext) -> Result<Committed, Failure> {
        let recorder = context.recorder.clone();
        let committed = match self {
            Self::Attach(attach) => attach.commit(context).await,
            Self::Changes(set) => unblock(move || set.commit(&context)).await,
            Self::Undo(undo) => unblock(move || undo.commit(&context)).await,
        };
        committed.inspect_err(|failure| recorder.note_failure(failure))
    }
}

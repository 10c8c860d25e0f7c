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

pub use append::StagedAppend;
pub use attach::StagedAttach;
pub use change_set::ChangeSet;
pub use change_set::Operation;
pub use commit::CommitContext;
pub use commit::Committed;
pub use commit::Destination;
pub(crate) use content::Content;
pub use delete::StagedDelete;
pub use history::History;
pub use history::HistoryFolder;
pub use history::HistoryView;
pub use history::ListedChange;
pub use history::ListedStep;
pub(crate) use history::Sweeper;
pub use history::Version;
pub use moving::StagedMove;
pub use outbox::Backlog;
pub use outbox::Outbox;
pub use outbox::OutboxEntry;
pub use outbox::OutboxListings;
pub use outbox::outbox_entries;
pub use outbox::outbox_entry;
pub use outbox::rebuild_outbox_index;
pub use outbox::{OutboxPage, QueuedAttachment};
pub use quota::Quota;
pub(crate) use quota::WorkspaceSizes;
pub(crate) use seen::SeenFiles;
pub use sink::{Attachment, AttachmentSink, Delivery, DeliveryError, Receipt};
pub use undo::StagedUndo;
pub use undo::Undoer;
pub(crate) use undo_series::UndoSeries;
#[cfg(feature = "webhook")]
pub use webhook::Webhook;
pub use write::StagedWrite;

use crate::failure::Failure;
use filecell_util::unblock;

pub enum Staged {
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

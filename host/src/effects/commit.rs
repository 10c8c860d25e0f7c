//! What every effect is committed with, and what it gives back.

use super::history::{Change, History, LockedHistory, Maker};
use super::outbox::Outbox;
use super::quota::Quota;
use super::seen::Seen;
use super::sink::{AttachmentSink, Receipt};
use crate::audit::Recorder;
use crate::failure::Failure;
use crate::fs::{Root, Source};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

/// It owns everything, since a commit can outlive its caller.
#[derive(Clone)]
pub(crate) struct CommitContext {
    pub recorder: Arc<Recorder>,
    pub root: Arc<Root>,
    pub workspace: String,
    pub caller: String,
    /// As in [`Caller`](crate::audit::Caller).
    pub connection: Option<String>,
    pub destination: Destination,
    /// `None` if no tool of the host can change a file.
    pub history: Option<History>,
    pub quota: Quota,
    pub seen: Seen,
    /// What is left of the call's time, for waiting on a lock.
    pub time_left: Duration,
    /// A delivery gets the whole time limit again.
    pub time_limit: Duration,
}

/// A change to the workspace that has been checked, and not yet made.
pub(super) struct Planned<'a> {
    pub change: Change,
    /// The file whose content would be lost.
    pub replaces: Option<&'a Source>,
    /// For the audit log.
    pub effect: Value,
    /// For the model, once it is done.
    pub note: String,
}

impl CommitContext {
    /// Call it before looking at the workspace, so that changes are saved in the order in which
    /// they happen. It drops what is past `history-age`. Blocks.
    pub(super) fn lock_history(&self) -> Result<LockedHistory<'_>, Failure> {
        let mut history = self.lock_history_as_it_is()?;
        history.drop_expired()?;
        Ok(history)
    }

    /// For the operator, whose command may run under other limits than the server. Blocks.
    pub(super) fn lock_history_as_it_is(&self) -> Result<LockedHistory<'_>, Failure> {
        let missing = || Failure::CannotUndo("no history is kept here".into());
        let history = self.history.as_ref().ok_or_else(missing)?;
        history.lock(&self.root, self.time_left)
    }

    pub(super) fn maker(&self) -> Maker<'_> {
        Maker {
            caller: &self.caller,
            connection: self.connection.as_deref(),
        }
    }

    /// Saves what a change replaces, records the intent, and has `apply` make it. That may correct
    /// the change's description. Blocks.
    pub(super) fn carry_out(
        &self,
        history: LockedHistory<'_>,
        planned: Planned<'_>,
        apply: impl FnOnce(&mut Change) -> Result<(), Failure>,
    ) -> Result<Committed, Failure> {
        let Planned {
            change,
            replaces,
            mut effect,
            note,
        } = planned;
        let mut pending = history.begin_change(self.maker(), change.clone(), replaces)?;
        effect["change"] = pending.id().into();
        let note = format!("{note} Change id: {}.", pending.id());
        let applied = self.record_and_apply(effect, || {
            self.seen
                .during(&self.root, change.ends(), || apply(pending.change()))
        });
        match applied {
            Err(Failure::PartlyWritten(_)) => pending.end_as_found(),
            _ => pending.end(applied.is_ok()),
        }
        applied.map(|()| Committed {
            note,
            receipt: None,
        })
    }

    pub(super) fn record_and_apply(
        &self,
        effect: Value,
        apply: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.recorder.record_intent(effect.clone())?;
        let applied = apply();
        if matches!(applied, Ok(()) | Err(Failure::PartlyWritten(_))) {
            self.recorder.note_effect(effect);
        }
        applied
    }
}

/// Where a workspace's attachments go.
#[derive(Clone)]
pub(crate) enum Destination {
    Outbox(Outbox),
    Sink(Arc<dyn AttachmentSink>),
}

/// An effect that has happened.
pub(crate) struct Committed {
    /// Says so to the model.
    pub note: String,
    pub receipt: Option<Receipt>,
}

//! What every effect is committed with, and what it gives back.

use super::history::{Change, History, LockedHistory};
use super::outbox::Outbox;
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
    pub destination: Destination,
    /// `None` if no tool of the host can move, delete or undo.
    pub history: Option<History>,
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
    /// they happen. Blocks.
    pub(super) fn lock_history(&self) -> Result<Option<LockedHistory<'_>>, Failure> {
        let history = self.history.as_ref();
        history
            .map(|history| history.lock(&self.root, self.time_left))
            .transpose()
    }

    /// Saves what a change replaces, records the intent, and has `apply` make it. Blocks.
    pub(super) fn carry_out(
        &self,
        history: Option<LockedHistory<'_>>,
        planned: Planned<'_>,
        apply: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Committed, Failure> {
        let Planned {
            change,
            replaces,
            mut effect,
            mut note,
        } = planned;
        let pending = history
            .map(|history| history.begin_change(&self.caller, change, replaces))
            .transpose()?;
        if let Some(pending) = &pending {
            effect["change"] = pending.id().into();
            note += &format!(" Change id: {}.", pending.id());
        }
        let applied = self.record_and_apply(effect, apply);
        if let Some(pending) = pending {
            pending.end(applied.is_ok());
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
        apply()?;
        self.recorder.note_effect(effect);
        Ok(())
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

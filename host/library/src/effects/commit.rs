//! What every effect is committed with, and what it gives back.

use super::history::{History, Locked, LockedHistory, Maker, Pending};
use super::outbox::Outbox;
use super::quota::Quota;
use super::revert::Reverter;
use super::seen::Seen;
use super::sink::{AttachmentSink, Receipt};
use crate::audit::Recorder;
use crate::failure::Failure;
use filecell_fs::Root;
use std::sync::Arc;
use std::time::Duration;

/// It owns everything, since a commit can outlive its caller.
#[derive(Clone)]
pub struct CommitContext {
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
        // The second time, it is ready unless the disk has failed.
        for _ in 0..2 {
            if let Some(history) = self.lock_or_recover()? {
                return Ok(history);
            }
        }
        Err(Failure::Storage(
            "A change that was interrupted cannot be taken back.".into(),
        ))
    }

    /// Takes back a change set that a crash has interrupted, and gives whether there was one. Blocks.
    pub fn recover(&self) -> Result<bool, Failure> {
        Ok(self.lock_or_recover()?.is_none())
    }

    fn lock_or_recover(&self) -> Result<Option<LockedHistory<'_>>, Failure> {
        let missing = || Failure::CannotUndo("no history is kept here".into());
        let history = self.history.as_ref().ok_or_else(missing)?;
        let mut pending = match history.lock(&self.root, self.time_left)? {
            Locked::Ready(history) => return Ok(Some(history)),
            Locked::Interrupted(pending) => *pending,
        };
        let effects = pending.entry().undo_effects();
        self.recorder.record_intents(&effects)?;
        let found =
            Vec::from_iter((0..effects.len()).map(|index| pending.correct_from_workspace(index)));
        self.take_back(pending, |index| found[index]);
        self.recorder.note_effects(effects);
        Ok(None)
    }

    pub(super) fn maker(&self) -> Maker<'_> {
        Maker {
            caller: &self.caller,
            connection: self.connection.as_deref(),
        }
    }

    pub(super) fn reverter<'a>(&'a self, pending_id: &'a str) -> Reverter<'a> {
        Reverter {
            root: &self.root,
            id: pending_id,
            lock_timeout: self.time_left,
            time_limit: self.time_limit,
        }
    }

    /// Ends a change by taking back those of its steps that were made. Gives the ones that could not
    /// be, which stay in the history.
    pub(super) fn take_back(
        &self,
        pending: Pending<'_>,
        was_made: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut left = Vec::new();
        for (index, step) in pending
            .entry()
            .steps
            .iter()
            .enumerate()
            .rev()
            .filter(|(index, _)| was_made(*index))
        {
            let revert = || {
                self.reverter(pending.id())
                    .revert(&step.change, || pending.saved_content(step))
            };
            let (before, after) = step.change.ends();
            if let Err(failure) = self.seen.during(&self.root, (after, before), revert) {
                tracing::warn!("a part of an unfinished change stays: {}", failure.cause());
                left.push(index);
            }
        }
        left.reverse();
        pending.end(|index| left.binary_search(&index).is_ok());
        left
    }
}

/// Where a workspace's attachments go.
#[derive(Clone)]
pub enum Destination {
    Outbox(Outbox),
    Sink(Arc<dyn AttachmentSink>),
}

/// An effect that has happened.
pub struct Committed {
    /// Says so to the model.
    pub note: String,
    pub receipt: Option<Receipt>,
}

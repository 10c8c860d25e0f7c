//! A change that is being made or undone.

use super::LockedHistory;
use super::entry::{Entry, Step};
use super::store::{Status, Store};
use crate::failure::Failure;
use filecell_fs::Root;
use std::io::{self, Read};

pub(in crate::effects) struct Pending<'a> {
    locked: LockedHistory<'a>,
    entry: Entry,
    /// The steps as they were saved.
    saved: Vec<Step>,
    /// The history's size is then not known, and the next lock counts it.
    was_interrupted: bool,
    is_confirmed: bool,
}

impl<'a> Pending<'a> {
    pub(super) fn new(locked: LockedHistory<'a>, entry: Entry) -> Self {
        Self {
            saved: entry.steps.clone(),
            locked,
            entry,
            was_interrupted: false,
            is_confirmed: false,
        }
    }

    pub(super) fn interrupted(locked: LockedHistory<'a>, entry: Entry) -> Self {
        Self {
            was_interrupted: true,
            ..Self::new(locked, entry)
        }
    }

    pub fn id(&self) -> &str {
        &self.entry.id
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// For correcting what could not be known beforehand.
    pub fn steps_mut(&mut self) -> &mut [Step] {
        &mut self.entry.steps
    }

    /// For a step of which an unknown part was made. Gives whether the workspace has any of it.
    pub fn correct_from_workspace(&mut self, index: usize) -> bool {
        let step = &mut self.entry.steps[index];
        let found = step.change.as_found(self.locked.root);
        found.map(|found| step.change = found).is_some()
    }

    pub fn saved_content(&self, step: &Step) -> Result<impl Read + use<>, Failure> {
        self.locked.saved_content(&self.entry, step)
    }

    /// Records that every step was made. A set that stayed pending would be taken back by the next
    /// call, so one cannot be reported as made before this has succeeded.
    pub fn confirm(&mut self) -> Result<(), Failure> {
        let store = &self.locked.store;
        if self.entry.steps != self.saved {
            store.update_pending(&self.entry).map_err(super::failure)?;
            self.saved.clone_from(&self.entry.steps);
        }
        store
            .rename_pending(self.entry.number, Status::Done)
            .map_err(super::failure)?;
        self.is_confirmed = true;
        Ok(())
    }

    /// `is_in_place` says of each step, by its index, whether the workspace now has it.
    pub fn end(self, is_in_place: impl Fn(usize) -> bool) {
        let Self {
            mut locked,
            mut entry,
            saved,
            was_interrupted,
            is_confirmed,
        } = self;
        let steps = std::mem::replace(&mut entry.steps, saved)
            .into_iter()
            .enumerate();
        let made = steps.filter_map(|(index, step)| is_in_place(index).then_some(step));
        let settled = match is_confirmed {
            true => locked.store.tidy_after_pending(entry.number, Status::Done),
            false => settle(&locked.store, locked.root, &entry, made.collect()),
        };
        let ended = settled.and_then(|()| {
            if was_interrupted {
                return Ok(());
            }
            locked.usage.bytes += locked.store.bytes_of(entry.number);
            locked.usage.next = locked.usage.next.max(entry.number + 1);
            locked.store.save_usage(locked.usage)
        });
        // It is too late to fail the call. What is left pending is settled as after a crash.
        if let Err(error) = ended {
            tracing::warn!("the undo history could not be brought up to date: {error}");
        }
    }
}

/// Ends the pending change, of which the workspace has the steps `made`.
pub(super) fn settle(store: &Store, root: &Root, entry: &Entry, made: Vec<Step>) -> io::Result<()> {
    if made.len() < entry.steps.len() {
        // Only empty ones go, so those of the steps that stay are safe.
        entry
            .steps
            .iter()
            .rev()
            .for_each(|step| step.change.remove_new_folders(root));
    }
    if made.is_empty() {
        return store.end_pending(entry.number, Status::Undone);
    }
    if made != entry.steps {
        store.update_pending(&Entry {
            steps: made,
            ..entry.clone()
        })?;
    }
    store.end_pending(entry.number, Status::Done)
}

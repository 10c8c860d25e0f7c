//! What a call has staged so far, and the limits on that.

use crate::effects::{ChangeSet, Content, Operation, Staged};
use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use crate::sandbox::context::Files;

#[derive(Default)]
pub(super) struct Staging {
    changes: ChangeSet,
    /// An attachment or an undo, which can be no part of a change set.
    only: Option<Staged>,
    /// How many of the operations keep a file open.
    open_files: u64,
}

fn not_alone() -> Failure {
    Failure::Other("An attachment or an undo must be a call's only effect.".into())
}

fn exceeded(limit: Limit, limits: &EffectiveLimits, detail: &str) -> Failure {
    Failure::Limit {
        limit,
        value: limits.get(limit),
        detail: detail.into(),
    }
}

pub(super) fn check_write_limit(
    path: &str,
    bytes: u64,
    limits: &EffectiveLimits,
) -> Result<(), Failure> {
    let allowed = limits.get(Limit::Write);
    if bytes > allowed {
        return Err(Failure::too_large(path, Limit::Write, allowed, Some(bytes)));
    }
    Ok(())
}

impl Staging {
    pub fn set_only(&mut self, effect: Staged) -> Result<(), Failure> {
        if self.only.is_some() || !self.changes.operations.is_empty() {
            return Err(not_alone());
        }
        self.only = Some(effect);
        Ok(())
    }

    pub fn add(&mut self, operation: Operation, limits: &EffectiveLimits) -> Result<(), Failure> {
        let open_files = self.open_files + u64::from(operation.keeps_file_open());
        if self.only.is_some() {
            return Err(not_alone());
        }
        if self.changes.operations.len() >= limits.as_usize(Limit::Members).max(1) {
            return Err(exceeded(
                Limit::Members,
                limits,
                "it would change more files than that",
            ));
        }
        if open_files > limits.get(Limit::Handles) {
            return Err(exceeded(
                Limit::Handles,
                limits,
                "it would give more files than that new content",
            ));
        }
        self.open_files = open_files;
        self.changes.operations.push(operation);
        Ok(())
    }

    /// Adds bytes that the tool has made to a file's content. `path` is for messages.
    pub fn write(
        &mut self,
        content: &mut Content,
        bytes: &[u8],
        path: &str,
        files: &Files,
        limits: &EffectiveLimits,
    ) -> Result<(), Failure> {
        check_write_limit(path, content.size() + bytes.len() as u64, limits)?;
        self.store(content, bytes, path, files, limits)
    }

    /// As [`Self::write`], for bytes that are copied, which the `write` limit does not bound.
    pub fn store(
        &mut self,
        content: &mut Content,
        bytes: &[u8],
        path: &str,
        files: &Files,
        limits: &EffectiveLimits,
    ) -> Result<(), Failure> {
        let allowed = limits.get(Limit::Unpacked).max(limits.get(Limit::Write));
        if self.changes.content.size() + bytes.len() as u64 > allowed {
            return Err(exceeded(
                Limit::Unpacked,
                limits,
                "the files that it would write are larger than that together",
            ));
        }
        let stored = self
            .changes
            .content
            .extend(&files.spool_folder, content, bytes);
        stored.map_err(|error| Failure::from_fs(path, error))
    }

    pub fn finish(self) -> Option<Staged> {
        let has_changes = !self.changes.operations.is_empty();
        self.only
            .or(has_changes.then_some(Staged::Changes(self.changes)))
    }
}

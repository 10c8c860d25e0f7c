//! Taking back a change that is in the history.

use super::commit::{CommitContext, Committed};
use super::history::{Change, Entry, Item, LockedHistory, StoredPath};
use crate::failure::{Failure, quote};
use crate::fs::{Attributes, DirEntry, FsError, path};
use serde_json::json;

pub(crate) struct StagedUndo {
    /// `None` for the latest that is not yet undone.
    pub change: Option<String>,
    /// The operator may undo anyone's change, and a tool only its caller's.
    pub is_by_operator: bool,
}

/// The last step of an undo, which holds the locks that it needs.
type Apply<'a> = Box<dyn FnOnce() -> Result<(), FsError> + 'a>;

impl StagedUndo {
    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let history = context
            .lock_history()?
            .ok_or_else(|| Failure::CannotUndo("no history is kept here".into()))?;
        let caller = (!self.is_by_operator).then_some(&*context.caller);
        let entry = history.find(self.change.as_deref(), caller)?;
        let undo = Undo {
            context,
            entry: &entry,
        };
        if let Some(later) = history.later_in_the_way(&entry)? {
            let whose = if caller.is_none_or(|caller| caller == later.caller) {
                format!("change {}", later.id)
            } else {
                "someone else's change".into()
            };
            return Err(undo.refusal(&format!(
                "{} has changed since, by {whose}, which must be undone first",
                undo.quoted_path()
            )));
        }
        let (outcome, apply) = undo.prepare(&history)?;

        let mut effect =
            json!({ "kind": "undo", "change": entry.id, "path": entry.change.path().to_string() });
        if let Change::Move { to, .. } = &entry.change {
            effect["to"] = to.to_string().into();
        }
        let pending = history.begin_undo(entry.clone())?;
        let applied =
            context.record_and_apply(effect, || apply().map_err(|error| undo.failure(error)));
        pending.end(applied.is_err());
        applied.map(|()| Committed {
            note: format!(
                "Undid change {}: {} {outcome}.",
                entry.id,
                undo.quoted_path()
            ),
            receipt: None,
        })
    }
}

struct Undo<'a> {
    context: &'a CommitContext,
    entry: &'a Entry,
}

impl<'a> Undo<'a> {
    /// Checks that the workspace is still as the change left it. Gives what the undo will have done
    /// to the change's path, and its last step.
    fn prepare(&self, history: &LockedHistory<'_>) -> Result<(String, Apply<'a>), Failure> {
        Ok(match &self.entry.change {
            Change::Write {
                path,
                before: None,
                after,
                ..
            } => ("was new, and is removed".into(), self.remove(path, after)?),
            Change::Write {
                path,
                before: Some(before),
                after,
                ..
            } => (
                "has its earlier content again".into(),
                self.rewrite(history, path, before, after)?,
            ),
            Change::Move { path, to, item, .. } => (
                format!("is back from {}", quote(&to.to_string())),
                self.move_back(path, to, item)?,
            ),
            Change::Delete {
                path,
                item,
                attributes,
            } => (
                "is back".into(),
                self.restore(history, path, item, attributes.as_ref())?,
            ),
        })
    }

    fn remove(&self, path: &StoredPath, written: &Item) -> Result<Apply<'a>, Failure> {
        let file = self.unchanged(path, written)?;
        let lock = file
            .lock(self.context.time_left)
            .map_err(|error| self.failure(error))?;
        Ok(Box::new(move || {
            let _lock = lock;
            file.remove()
        }))
    }

    fn rewrite(
        &self,
        history: &LockedHistory<'_>,
        path: &StoredPath,
        before: &Item,
        written: &Item,
    ) -> Result<Apply<'a>, Failure> {
        let failure = |error: FsError| self.failure(error);
        let current = self
            .unchanged(path, written)?
            .open_file()
            .map_err(failure)?;
        let content = history.saved_content(self.entry, before)?;
        let write = self
            .context
            .root
            .prepare_write(
                path.as_bytes(),
                Some(&current),
                content,
                self.context.time_left,
            )
            .map_err(failure)?;
        Ok(Box::new(move || write.commit()))
    }

    fn move_back(
        &self,
        path: &StoredPath,
        to: &StoredPath,
        moved: &Item,
    ) -> Result<Apply<'a>, Failure> {
        let failure = |error: FsError| self.failure(error);
        let (now, before) = (self.unchanged(to, moved)?, self.free(path)?);
        let locks = now
            .lock_with(&before, self.context.time_left)
            .map_err(failure)?;
        let covered = self
            .context
            .root
            .check_move(&now, &before, self.context.time_limit)
            .map_err(failure)?;
        // A file goes back to where it was readable before, but a folder may have gained others.
        if *moved == Item::Folder
            && let Some(file) = covered.first()
        {
            return Err(Failure::CoveredContainer(path::to_text(&file.path)));
        }
        Ok(Box::new(move || {
            let _locks = locks;
            now.move_to(&before)
        }))
    }

    fn restore(
        &self,
        history: &LockedHistory<'_>,
        path: &StoredPath,
        deleted: &'a Item,
        attributes: Option<&'a Attributes>,
    ) -> Result<Apply<'a>, Failure> {
        let place = self.free(path)?;
        Ok(match (deleted, attributes) {
            (Item::Link { target }, _) => Box::new(move || place.restore_link(target.as_bytes())),
            (Item::Folder, Some(attributes)) => Box::new(move || place.restore_folder(attributes)),
            (Item::File { .. }, Some(attributes)) => {
                let content = history.saved_content(self.entry, deleted)?;
                Box::new(move || place.restore_file(content, attributes))
            }
            (_, None) => return Err(self.refusal("its record is damaged")),
        })
    }

    /// The entry at `path`, if it is still what the change left there.
    fn unchanged(&self, path: &StoredPath, item: &Item) -> Result<DirEntry, Failure> {
        let (entry, name) = (self.look_up(path)?, quote(&path.to_string()));
        if entry.kind().is_none() {
            return Err(self.refusal(&format!("{name} has been moved or deleted since")));
        }
        if !item.is_at(&entry).map_err(|error| self.failure(error))? {
            return Err(self.refusal(&format!(
                "{name} has changed since, and that later work would be lost; an earlier change can still be undone by its id"
            )));
        }
        Ok(entry)
    }

    fn free(&self, path: &StoredPath) -> Result<DirEntry, Failure> {
        let entry = self.look_up(path)?;
        if entry.kind().is_some() {
            return Err(self.refusal(&format!(
                "something else has been put at {} since",
                quote(&path.to_string())
            )));
        }
        Ok(entry)
    }

    fn look_up(&self, path: &StoredPath) -> Result<DirEntry, Failure> {
        self.context
            .root
            .stored_entry(path.as_bytes())
            .map_err(|error| match error {
                FsError::NotDirectory | FsError::Outside | FsError::LinkLoop => {
                    self.refusal(&format!(
                        "a directory above {} has been replaced since",
                        quote(&path.to_string())
                    ))
                }
                error => Failure::from_fs(&path.to_string(), error),
            })
    }

    fn refusal(&self, reason: &str) -> Failure {
        Failure::CannotUndo(format!(
            "change {} cannot be undone: {reason}",
            self.entry.id
        ))
    }

    fn failure(&self, error: FsError) -> Failure {
        // The name was free a moment ago, so the next attempt will say what has it.
        let error = if error == FsError::AlreadyExists {
            FsError::Changed
        } else {
            error
        };
        Failure::from_fs(&self.entry.change.path().to_string(), error)
    }

    fn quoted_path(&self) -> String {
        quote(&self.entry.change.path().to_string())
    }
}

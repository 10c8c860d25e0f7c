//! Taking back a change that is in the history.

use super::commit::{CommitContext, Committed};
use super::history::{Addition, Change, Entry, Item, LockedHistory, StoredPath};
use crate::failure::{Failure, quote};
use crate::fs::{Attributes, DirEntry, FileKind, FsError, NewContent, Source, path};
use serde_json::json;
use std::sync::Arc;

pub(crate) struct StagedUndo {
    /// `None` for the latest that is not yet undone.
    pub change: Option<String>,
    pub by: Undoer,
}

#[derive(Clone, Copy)]
pub(crate) enum Undoer {
    /// It may undo only its caller's changes.
    Tool,
    /// Who may undo anyone's. No change with a lower number is in the way, which spares a long series
    /// of undos a look at every later change for each.
    Operator { first_to_check: u64 },
}

/// An undo that has been checked.
struct Prepared<'a> {
    /// The file that loses its content from this offset on.
    removes: Option<(Arc<Source>, u64)>,
    /// The last step, which holds the locks that it needs.
    apply: Box<dyn FnOnce() -> Result<(), FsError> + 'a>,
}

impl<'a> Prepared<'a> {
    fn new(apply: impl FnOnce() -> Result<(), FsError> + 'a) -> Self {
        Self {
            removes: None,
            apply: Box::new(apply),
        }
    }

    fn removing(self, file: impl Into<Arc<Source>>, offset: u64) -> Self {
        Self {
            removes: Some((file.into(), offset)),
            ..self
        }
    }
}

impl StagedUndo {
    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let (history, maker, first_to_check) = match self.by {
            Undoer::Tool => (context.lock_history()?, Some(context.maker()), 0),
            Undoer::Operator { first_to_check } => {
                (context.lock_history_as_it_is()?, None, first_to_check)
            }
        };
        let entry = history.find(self.change.as_deref(), maker)?;
        let undo = Undo {
            context,
            entry: &entry,
        };
        if let Some(later) = history.later_in_the_way(&entry, first_to_check)? {
            let whose = if maker.is_none_or(|maker| maker.caller == later.caller) {
                format!("change {}", later.id)
            } else {
                "someone else's change".into()
            };
            return Err(undo.refusal(&format!(
                "{} has changed since, by {whose}, which must be undone first",
                undo.quoted_path()
            )));
        }
        let (mut outcome, Prepared { removes, apply }) = undo.prepare(&history)?;
        if entry.merged > 0 {
            let count = entry.merged + 1;
            outcome += &format!(
                ", as before the last {count} writes to it; the versions in between were dropped for room"
            );
        }

        let mut effect =
            json!({ "kind": "undo", "change": entry.id, "path": entry.change.path().to_string() });
        if let Change::Move { to, .. } = &entry.change {
            effect["to"] = to.to_string().into();
        }
        let removes = removes.as_ref().map(|(file, offset)| (&**file, *offset));
        let pending = history.begin_undo(entry.clone(), removes)?;
        let (before, after) = entry.change.ends();
        let apply = || apply().map_err(|error| undo.failure(error));
        let applied = context.record_and_apply(effect, || match entry.change {
            // The caller knows no more of it than before the deletion.
            Change::Delete { .. } => apply(),
            _ => context.seen.during(&context.root, (after, before), apply),
        });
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
    fn prepare(&self, history: &LockedHistory<'_>) -> Result<(String, Prepared<'a>), Failure> {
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
                attributes,
                ..
            } => (
                "has its earlier content again".into(),
                self.rewrite(history, path, (before, attributes.as_ref()), after)?,
            ),
            Change::Append {
                path,
                addition,
                attributes,
            } => (
                "has its earlier content again".into(),
                self.cut_back(path, addition, attributes)?,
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

    fn remove(&self, path: &StoredPath, written: &Item) -> Result<Prepared<'a>, Failure> {
        let failure = |error: FsError| self.failure(error);
        let entry = self.unchanged(path, written)?;
        let lock = entry.lock(self.context.time_left).map_err(failure)?;
        let file = entry.open_file().map_err(failure)?;
        let remove = move || {
            let _lock = lock;
            entry.remove()
        };
        Ok(Prepared::new(remove).removing(file, 0))
    }

    fn cut_back(
        &self,
        path: &StoredPath,
        addition: &'a Addition,
        earlier: &'a Attributes,
    ) -> Result<Prepared<'a>, Failure> {
        let failure = |error: FsError| self.failure(error);
        let entry = self.existing(path)?;
        if entry.kind() != Some(FileKind::File) {
            return Err(self.changed_since(path));
        }
        let opened = entry.open_file().map_err(failure)?;
        if opened.has_other_names() {
            return Err(self.changed_since(path));
        }
        let file = self
            .context
            .root
            .open_in_place(&opened, self.context.time_left);
        let file = file.map_err(failure)?;
        if !addition.ends(&file.current).map_err(failure)? {
            return Err(self.changed_since(path));
        }
        let current = file.current.clone();
        let cut = move || file.take_back(addition.offset, earlier);
        Ok(Prepared::new(cut).removing(current, addition.offset))
    }

    fn rewrite(
        &self,
        history: &LockedHistory<'_>,
        path: &StoredPath,
        (before, attributes): (&Item, Option<&Attributes>),
        written: &Item,
    ) -> Result<Prepared<'a>, Failure> {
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
                NewContent::Earlier(content, attributes),
                self.context.time_left,
            )
            .map_err(failure)?;
        Ok(Prepared::new(move || write.commit()).removing(current, 0))
    }

    fn move_back(
        &self,
        path: &StoredPath,
        to: &StoredPath,
        moved: &Item,
    ) -> Result<Prepared<'a>, Failure> {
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
        Ok(Prepared::new(move || {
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
    ) -> Result<Prepared<'a>, Failure> {
        let place = self.free(path)?;
        Ok(match (deleted, attributes) {
            (Item::Link { target }, _) => {
                Prepared::new(move || place.restore_link(target.as_bytes(), attributes))
            }
            (Item::Folder, Some(attributes)) => {
                Prepared::new(move || place.restore_folder(attributes))
            }
            (Item::File { .. }, Some(attributes)) => {
                let content = history.saved_content(self.entry, deleted)?;
                Prepared::new(move || place.restore_file(content, attributes))
            }
            (_, None) => return Err(self.refusal("its record is damaged")),
        })
    }

    /// The entry at `path`, if it is still what the change left there.
    fn unchanged(&self, path: &StoredPath, item: &Item) -> Result<DirEntry, Failure> {
        let entry = self.existing(path)?;
        if !item.is_at(&entry).map_err(|error| self.failure(error))? {
            return Err(self.changed_since(path));
        }
        Ok(entry)
    }

    fn existing(&self, path: &StoredPath) -> Result<DirEntry, Failure> {
        let (entry, name) = (self.look_up(path)?, quote(&path.to_string()));
        if entry.kind().is_none() {
            return Err(self.refusal(&format!("{name} has been moved or deleted since")));
        }
        Ok(entry)
    }

    fn changed_since(&self, path: &StoredPath) -> Failure {
        self.refusal(&format!(
            "{} has changed since, and that later work would be lost; an earlier change can still be undone by its id",
            quote(&path.to_string())
        ))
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

//! Taking back one step of a change, without losing what was done since.

use super::history::{Addition, Change, Item, SavedFile, StoredPath};
use crate::failure::{Failure, quote};
use filecell_fs::{DirEntry, FileKind, FsError, InPlace, NewContent, Root, path};
use std::io::Read;
use std::time::Duration;

pub(super) struct Reverter<'a> {
    pub root: &'a Root,
    /// Of the change.
    pub id: &'a str,
    pub lock_timeout: Duration,
    pub time_limit: Duration,
}

impl Reverter<'_> {
    /// Checks that the workspace is still as the step left it. Gives what taking it back would remove.
    pub fn check(&self, change: &Change) -> Result<Option<SavedFile>, Failure> {
        match change {
            Change::Write { path, after, .. } => {
                let file = self.unchanged(path, after)?.open_file();
                Ok(Some(SavedFile::of(
                    &file.map_err(|error| failure(path, error))?,
                )))
            }
            Change::Append { path, addition, .. } => {
                let file = self.with_addition(path, addition)?;
                Ok(Some(
                    SavedFile::of(&file.current).starting_at(addition.offset),
                ))
            }
            Change::Move { path, to, item, .. } => self.ends_of_move(path, to, item).map(|_| None),
            Change::Delete { path, .. } => self.free(path).map(|_| None),
        }
    }

    /// Checks again, under the folders' locks, and takes it back. `saved` gives what it replaced. Blocks.
    pub fn revert<R: Read>(
        &self,
        change: &Change,
        saved: impl FnOnce() -> Result<R, Failure>,
    ) -> Result<(), Failure> {
        let failure = |error| failure(change.path(), error);
        match change {
            Change::Write {
                path,
                before: None,
                after,
                ..
            } => {
                let entry = self.unchanged(path, after)?;
                let _lock = entry.lock(self.lock_timeout).map_err(failure)?;
                entry.remove()
            }
            Change::Write {
                path,
                after,
                attributes,
                ..
            } => {
                let current = self.unchanged(path, after)?.open_file().map_err(failure)?;
                let content = NewContent::Earlier(&mut saved()?, attributes.as_ref());
                self.root
                    .write(path.as_bytes(), Some(&current), content, self.lock_timeout)
            }
            Change::Append {
                path,
                addition,
                attributes,
            } => self
                .with_addition(path, addition)?
                .take_back(addition.offset, attributes),
            Change::Move { path, to, item, .. } => {
                let (now, before) = self.ends_of_move(path, to, item)?;
                let _locks = now.lock_with(&before, self.lock_timeout).map_err(failure)?;
                now.move_to(&before)
            }
            Change::Delete {
                path,
                item,
                attributes,
            } => match (self.free(path)?, item, attributes) {
                (place, Item::Link { target }, _) => {
                    place.restore_link(target.as_bytes(), attributes.as_ref())
                }
                (place, Item::Folder, Some(attributes)) => place.restore_folder(attributes),
                (place, Item::File { .. }, Some(attributes)) => {
                    place.restore_file(saved()?, attributes)
                }
                (.., None) => return Err(self.refusal("its record is damaged")),
            },
        }
        .map_err(failure)
    }

    /// The file, if it still ends in the addition.
    fn with_addition(&self, path: &StoredPath, addition: &Addition) -> Result<InPlace, Failure> {
        let failure = |error| failure(path, error);
        let entry = self.existing(path)?;
        if entry.kind() != Some(FileKind::File) {
            return Err(self.changed_since(path));
        }
        let opened = entry.open_file().map_err(failure)?;
        if opened.has_other_names() {
            return Err(self.changed_since(path));
        }
        let file = self
            .root
            .open_in_place(&opened, self.lock_timeout)
            .map_err(failure)?;
        if !addition.ends(&file.current).map_err(failure)? {
            return Err(self.changed_since(path));
        }
        Ok(file)
    }

    /// Where it is now, and where it goes back to.
    fn ends_of_move(
        &self,
        path: &StoredPath,
        to: &StoredPath,
        moved: &Item,
    ) -> Result<(DirEntry, DirEntry), Failure> {
        let (now, before) = (self.unchanged(to, moved)?, self.free(path)?);
        let covered = self.root.check_move(&now, &before, self.time_limit);
        // A file goes back to where it was readable before, but a folder may have gained others.
        match covered.map_err(|error| failure(path, error))?.first() {
            Some(file) if *moved == Item::Folder => {
                Err(Failure::CoveredContainer(path::to_text(&file.path)))
            }
            _ => Ok((now, before)),
        }
    }

    /// The entry at `path`, if it is still what the change left there.
    fn unchanged(&self, path: &StoredPath, item: &Item) -> Result<DirEntry, Failure> {
        let entry = self.existing(path)?;
        if !item.is_at(&entry).map_err(|error| failure(path, error))? {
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
        self.root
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

    pub fn refusal(&self, reason: &str) -> Failure {
        Failure::CannotUndo(format!("change {} cannot be undone: {reason}", self.id))
    }
}

fn failure(path: &StoredPath, error: FsError) -> Failure {
    // The name was free a moment ago, so the next attempt will say what has it.
    let error = if error == FsError::AlreadyExists {
        FsError::Changed
    } else {
        error
    };
    Failure::from_fs(&path.to_string(), error)
}

//! Undoing many changes, newest first, and finding out beforehand whether that would work.

use super::history::{Change, HistoryView, Item, ListedChange, Step, StoredPath};
use super::undo::{StagedUndo, Undoer};
use crate::failure::{Failure, quote};
use filecell_fs::{FsError, Root, path};
use std::collections::HashMap;
use std::path::Path;

/// Give it every change that is not undone, newest first: each is either undone or left.
pub(crate) struct UndoSeries<'a> {
    /// The number that the next change will get.
    next: u64,
    /// For each path, the latest change to it that is left.
    left: HashMap<&'a Path, &'a ListedChange>,
    /// What the undos that were rehearsed would put at each path.
    restored: HashMap<Vec<u8>, Option<Item>>,
    /// The folders that they would move back, in order: where to, and from where.
    moved_back: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a> UndoSeries<'a> {
    pub fn new(history: &HistoryView) -> Self {
        Self {
            next: history
                .changes()
                .last()
                .map_or(0, |last| last.entry.number + 1),
            left: HashMap::new(),
            restored: HashMap::new(),
            moved_back: Vec::new(),
        }
    }

    pub fn leave(&mut self, listed: &'a ListedChange) {
        for path in listed.entry.paths() {
            self.left.entry(path).or_insert(listed);
        }
    }

    /// The later change that keeps this one from being undone.
    fn in_the_way(&self, listed: &ListedChange) -> Option<&'a ListedChange> {
        let paths = listed.entry.paths().flat_map(Path::ancestors);
        let later = paths.filter_map(|path| self.left.get(path).copied());
        later.max_by_key(|later| later.entry.number)
    }

    pub fn stage(&self, listed: &ListedChange) -> StagedUndo {
        let later = self.in_the_way(listed);
        StagedUndo {
            change: Some(listed.id().into()),
            by: Undoer::Operator {
                first_to_check: later.map_or(self.next, |later| later.entry.number),
            },
        }
    }

    /// Makes an undo's checks, on the workspace as the undos rehearsed before would leave it. Blocks.
    pub fn rehearse(&mut self, root: &Root, listed: &'a ListedChange) -> Result<(), Failure> {
        let refuse = |what: String| {
            Failure::CannotUndo(format!("change {} cannot be undone: {what}", listed.id()))
        };
        if let Some(later) = self.in_the_way(listed) {
            return Err(refuse(format!(
                "change {} came after it, and must be undone first",
                later.id()
            )));
        }
        let check = |step: &Step| self.check(root, &step.change, &refuse);
        let earlier = listed
            .entry
            .steps
            .iter()
            .map(check)
            .collect::<Result<Vec<_>, _>>()?;
        for (Step { change, .. }, item) in listed.entry.steps.iter().zip(earlier) {
            if let Change::Move { path, to, item, .. } = change {
                self.move_back(path.as_bytes(), to.as_bytes(), item);
            }
            self.restored.insert(change.path().as_bytes().into(), item);
        }
        Ok(())
    }

    /// Gives what taking a step back would put at its path.
    fn check(
        &self,
        root: &Root,
        change: &Change,
        refuse: &dyn Fn(String) -> Failure,
    ) -> Result<Option<Item>, Failure> {
        let expect = |path: &StoredPath, found: Result<bool, FsError>| match found {
            Ok(true) => Ok(()),
            Ok(false) | Err(FsError::NotFound | FsError::NotDirectory | FsError::IsDirectory) => {
                Err(refuse(format!(
                    "{} is no longer as the change left it",
                    quote(&path.to_string())
                )))
            }
            Err(error) => Err(Failure::from_fs(&path.to_string(), error)),
        };
        let holds = |path: &StoredPath, item| expect(path, self.holds(root, path, item));
        Ok(match change {
            Change::Write {
                path,
                before,
                after,
                ..
            } => holds(path, Some(after)).map(|()| before.clone())?,
            Change::Delete { path, item, .. } => holds(path, None).map(|()| Some(item.clone()))?,
            Change::Append { path, addition, .. } => {
                let end = addition.offset + addition.bytes;
                expect(
                    path,
                    match self.restored.get(path.as_bytes()) {
                        Some(item) => {
                            Ok(matches!(item, Some(Item::File { bytes, .. }) if *bytes == end))
                        }
                        None => (root.stored_entry(&self.on_disk(path)))
                            .and_then(|entry| addition.ends(&entry.open_file()?)),
                    },
                )?;
                Some(Item::File {
                    bytes: addition.offset,
                    sha256: None,
                })
            }
            Change::Move { path, to, item, .. } => {
                holds(to, Some(item))?;
                holds(path, None)?;
                Some(item.clone())
            }
        })
    }

    fn move_back(&mut self, path: &'a [u8], from: &'a [u8], item: &Item) {
        if *item == Item::Folder {
            let moved =
                |(old, item): (Vec<u8>, _)| (path::rebased(&old, from, path).unwrap_or(old), item);
            self.restored = self.restored.drain().map(moved).collect();
            self.moved_back.push((path, from));
        }
        self.restored.insert(from.into(), None);
    }

    /// Whether `wanted` would be at a path. `None` asks if the name is free.
    fn holds(
        &self,
        root: &Root,
        path: &StoredPath,
        wanted: Option<&Item>,
    ) -> Result<bool, FsError> {
        if let Some(restored) = self.restored.get(path.as_bytes()) {
            return Ok(match (restored, wanted) {
                (Some(restored), Some(wanted)) => restored.may_be(wanted),
                (restored, wanted) => restored.is_none() && wanted.is_none(),
            });
        }
        let entry = root.stored_entry(&self.on_disk(path))?;
        wanted.map_or(Ok(entry.kind().is_none()), |item| item.is_at(&entry))
    }

    /// Where something really is, since the folders above it have not been moved back.
    fn on_disk(&self, path: &StoredPath) -> Vec<u8> {
        let moves = self.moved_back.iter().rev();
        moves.fold(path.as_bytes().into(), |path, (back, from)| {
            path::rebased(&path, back, from).unwrap_or(path)
        })
    }
}

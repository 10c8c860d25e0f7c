//! Moving a file or a folder, so that nothing is replaced and nothing gets past a deny pattern.

use crate::change::{check_unchanged, create_missing};
use crate::deny_patterns::Known;
use crate::dir::DirLock;
use crate::draft::is_temporary_name;
use crate::entry::DirEntry;
use crate::error::FsError;
use crate::folder::Folder;
use crate::metadata::{FileId, FileKind};
use crate::path::{MAX_PATH_BYTES, join};
use crate::policy::Access;
use crate::private_keys;
use crate::root::Root;
use std::time::{Duration, Instant};

/// A file whose members, if it has any, a deny pattern may cover before a move and not after it.
#[derive(PartialEq)]
pub struct CoveredFile {
    pub path: Vec<u8>,
    /// Tells it from another file that gets its path meanwhile.
    id: FileId,
}

impl Root {
    /// Judges both ends of a move, and everything below them. Blocks, for `time` at most.
    ///
    /// This layer cannot tell which files are containers, so the caller judges those that it gets.
    pub fn check_move(
        &self,
        from: &DirEntry,
        to: &DirEntry,
        time: Duration,
    ) -> Result<Vec<CoveredFile>, FsError> {
        let (kind, old, new) = (from.metadata()?.kind, from.path(), to.path());
        if to.kind().is_some() {
            return Err(FsError::AlreadyExists);
        }
        if new.starts_with(&join(&old, b"")) {
            return Err(FsError::IntoItself);
        }
        let mut check = MoveCheck {
            root: self,
            old_length: old.len(),
            new,
            covered: Vec::new(),
        };
        check.entry(&from.0.folder, &from.0.name, kind)?;
        if kind == FileKind::Directory {
            check.tree(from.0.folder.enter(&from.0.name)?, time)?;
        }
        Ok(check.covered)
    }
}

struct MoveCheck<'a> {
    root: &'a Root,
    /// The part of each path that `new` takes the place of.
    old_length: usize,
    new: Vec<u8>,
    covered: Vec<CoveredFile>,
}

impl MoveCheck<'_> {
    /// Goes depth first, and so holds one handle for each level.
    fn tree(&mut self, top: Folder, time: Duration) -> Result<(), FsError> {
        let deadline = Instant::now() + time;
        let mut levels = vec![(self.folder(&top, deadline)?, top)];
        while let Some((subfolders, folder)) = levels.last_mut() {
            match subfolders.pop() {
                Some(name) => {
                    let inner = folder.enter(&name)?;
                    levels.push((self.folder(&inner, deadline)?, inner));
                }
                None => drop(levels.pop()),
            }
        }
        Ok(())
    }

    /// Judges a folder's entries, and gives the names of the folders among them.
    fn folder(&mut self, folder: &Folder, deadline: Instant) -> Result<Vec<Vec<u8>>, FsError> {
        let (mut subfolders, mut outcome) = (Vec::new(), Ok(()));
        folder.dir.visit(|name, kind| {
            if kind == FileKind::Directory {
                subfolders.push(name.to_vec());
            }
            outcome = if Instant::now() < deadline {
                self.entry(folder, name, kind)
            } else {
                Err(FsError::OutOfTime)
            };
            outcome.is_ok()
        })?;
        outcome.map(|()| subfolders)
    }

    fn entry(&mut self, folder: &Folder, name: &[u8], kind: FileKind) -> Result<(), FsError> {
        // No tool can see such a leftover under any path, so it may go along.
        if is_temporary_name(name) {
            return Ok(());
        }
        let old = join(&folder.path, name);
        let new = [&self.new, &old[self.old_length..]].concat();
        if old.len().max(new.len()) > MAX_PATH_BYTES {
            return Err(FsError::NameTooLong);
        }
        let (policy, known) = (&self.root.policy, Known::of(kind));
        if policy.denies(&old, known, Access::Write) || policy.denies(&new, known, Access::Write) {
            return Err(FsError::Denied);
        }
        if kind == FileKind::File && policy.denies_content(&old) {
            return Err(FsError::Denied);
        }
        if kind == FileKind::File && policy.may_be_key(&old) {
            private_keys::check_entry(folder, name)?;
        }
        if kind == FileKind::File && policy.may_uncover_members(&old, &new) {
            let id = folder.dir.metadata_of(name)?.id;
            self.covered.push(CoveredFile { path: old, id });
        }
        Ok(())
    }
}

impl DirEntry {
    /// Takes the locks of the folders at both ends of a move. Blocks.
    pub fn lock_with(&self, other: &Self, timeout: Duration) -> Result<Vec<DirLock>, FsError> {
        let mut locks = vec![self.lock(timeout)?];
        if self.dir().metadata()?.id != other.dir().metadata()?.id {
            locks.push(other.lock(timeout)?);
        }
        Ok(locks)
    }

    /// For ends that have passed [`Root::check_move`].
    pub fn move_to(&self, to: &Self) -> Result<(), FsError> {
        check_unchanged(&self.0, Some(self.metadata()?.version()))?;
        let parent = create_missing(&to.0, None)?;
        self.dir()
            .move_entry(&self.0.name, &parent.dir, &to.0.name)?;
        parent.dir.sync_or_warn();
        self.dir().sync_or_warn();
        Ok(())
    }
}

//! Moving a file, a link or a folder.

use super::commit::CommitContext;
use super::history::{Change, Item};
use super::plan::Planned;
use crate::failure::{Failure, quote};
use filecell_fs::{CoveredFile, DirEntry, FileId, FsError, Root, Version, path};
use serde_json::json;
use std::path::Path;
use std::time::Duration;

/// A move loses no content, so it is not worth reading a larger file for its digest.
const MAX_HASHED_BYTES: u64 = 256 << 20;

pub struct StagedMove {
    /// Relative to the root, as they were asked for.
    path: String,
    to: String,
    /// The caller must find that none of these is a container, before it stages the move.
    pub covered: Vec<CoveredFile>,
    /// Of what is moved. The caller may have judged it, so the commit takes no other.
    pub id: FileId,
}

impl StagedMove {
    /// Checks early what the commit will check again, so that a tool hears of it. Blocks.
    pub fn new(root: &Root, path: String, to: String, time: Duration) -> Result<Self, Failure> {
        let ends = ends(root, &path, &to)?;
        let id = ends.0.metadata().map(|metadata| metadata.id);
        let mut staged = Self {
            id: id.map_err(|error| Failure::from_fs(&path, error))?,
            covered: Vec::new(),
            path,
            to,
        };
        let (from, to) = ends;
        staged.covered = root
            .check_move(&from, &to, time)
            .map_err(|error| staged.failure(error))?;
        Ok(staged)
    }

    /// Blocks.
    pub(super) fn plan(self, context: &CommitContext) -> Result<Planned<'_>, Failure> {
        let failure = |error: FsError| self.failure(error);
        let (from, to) = ends(&context.root, &self.path, &self.to)?;
        self.check_again(context, &from, &to).map_err(failure)?;
        let version = from.metadata().map_err(failure)?.version();
        let (old, new) = (path::to_text(&from.path()), path::to_text(&to.path()));
        let item = Item::at(&from, MAX_HASHED_BYTES).map_err(failure)?;
        let mut note = format!("Moved {} to {}.", quote(&old), quote(&new));
        if matches!(&item, Item::Link { target } if !target.as_bytes().starts_with(b"/"))
            && Path::new(&old).parent() != Path::new(&new).parent()
        {
            note += " It is a relative link, so from there it may lead somewhere else, or nowhere.";
        }
        let change = Change::Move {
            path: from.path().into(),
            to: to.path().into(),
            item,
            new_folders: to.missing_folders(),
        };
        Ok(Planned {
            change,
            replaces: None,
            added_bytes: 0,
            effect: json!({ "kind": "move", "path": old, "to": new }),
            note,
            apply: Box::new(move |change| {
                self.apply(context, change.ends(), version)
                    .map_err(|error| self.failure(error))
            }),
        })
    }

    fn check_again(
        &self,
        context: &CommitContext,
        from: &DirEntry,
        to: &DirEntry,
    ) -> Result<(), FsError> {
        let covered = context.root.check_move(from, to, context.time_limit)?;
        if covered != self.covered || from.metadata()?.id != self.id {
            return Err(FsError::Changed);
        }
        Ok(())
    }

    fn apply(
        &self,
        context: &CommitContext,
        (from, to): (&[u8], &[u8]),
        version: Version,
    ) -> Result<(), FsError> {
        let (from, to) = (
            context.root.unchanged_entry(from, version)?,
            context.root.stored_entry(to)?,
        );
        let _locks = from.lock_with(&to, context.time_left)?;
        self.check_again(context, &from, &to)?;
        from.move_to(&to)
    }

    fn failure(&self, error: FsError) -> Failure {
        let path = if error == FsError::AlreadyExists {
            &self.to
        } else {
            &self.path
        };
        Failure::from_fs(path, error)
    }
}

fn ends(root: &Root, path: &str, to: &str) -> Result<(DirEntry, DirEntry), Failure> {
    let from = root
        .entry(path.as_bytes())
        .map_err(|error| Failure::from_fs(path, error))?;
    let to = root
        .entry(to.as_bytes())
        .map_err(|error| match Failure::from_fs(to, error) {
            Failure::InvalidArgument { reason, .. } => Failure::argument("to", reason),
            other => other,
        })?;
    Ok((from, to))
}

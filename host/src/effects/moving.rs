//! Moving a file, a link or a folder.

use super::commit::{CommitContext, Committed, Planned};
use super::history::{Change, Item};
use crate::failure::{Failure, quote};
use crate::fs::{CoveredFile, DirEntry, FileId, FsError, Root, path};
use serde_json::json;
use std::path::Path;
use std::time::Duration;

/// A move loses no content, so it is not worth reading a larger file for its digest.
const MAX_HASHED_BYTES: u64 = 256 << 20;

pub(crate) struct StagedMove {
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
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let failure = |error: FsError| self.failure(error);
        let history = context.lock_history()?;
        let (from, to) = ends(&context.root, &self.path, &self.to)?;
        let _locks = from.lock_with(&to, context.time_left).map_err(failure)?;
        let covered = context
            .root
            .check_move(&from, &to, context.time_limit)
            .map_err(failure)?;
        if covered != self.covered || from.metadata().map_err(failure)?.id != self.id {
            return Err(failure(FsError::Changed));
        }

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
        let planned = Planned {
            change,
            replaces: None,
            effect: json!({ "kind": "move", "path": old, "to": new }),
            note,
        };
        context.carry_out(history, planned, |_| from.move_to(&to).map_err(failure))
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

//! Moving, deleting and undoing. Each stages an effect that has a grant of its own.

use crate::host::{delete, move_, undo};
use crate::resolve::{ResolveError, Resolved, segments};
use crate::target::{not_found, resolve_for_change};
use crate::tree::Names;
use crate::{Error, Kind, new_name};

/// A file, a link or a folder that is to be moved or deleted.
#[derive(Debug)]
pub struct Item {
    path: String,
    is_folder: bool,
}

impl Item {
    /// Resolves a path strictly, as [`crate::Target::open`] does. A link at its end is not followed.
    pub fn find(path: &str) -> Result<Self, Error> {
        match resolve_for_change(&Names, path)?.map_err(|error| Error::from_resolve(path, error))? {
            Resolved::Existing(found) => Ok(Self {
                path: found.path,
                is_folder: found.handle == Kind::Folder,
            }),
            Resolved::New(missing) => Err(not_found(&missing)),
        }
    }

    /// The workspace-relative path, spelled as it is stored.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Stages its deletion. The tool needs the `delete` grant.
    pub fn delete(&self) -> Result<(), Error> {
        delete::stage(&self.path)
    }

    /// Stages a move, and gives the path that it will have. The tool needs the `move` grant.
    ///
    /// If `to` ends in `/` or is the workspace itself, the item goes into that folder under its own name.
    pub fn move_to(&self, to: &str) -> Result<String, Error> {
        let (mut new, exists) = self.resolve_destination(to)?;
        // As for `mv`, a slash after a folder's new name does not make a second folder.
        let is_into = new == "." || (to.ends_with('/') && (exists || !self.is_folder));
        if !exists {
            new_name::check("to", &new)?;
        }
        if is_into {
            new = self
                .resolve_destination(&format!("{new}/{}", last_name(&self.path)))?
                .0;
        }
        move_::stage(&self.path, &new)?;
        Ok(new)
    }

    /// The path as it is or would be stored, and whether something is there.
    fn resolve_destination(&self, to: &str) -> Result<(String, bool), Error> {
        match resolve_for_change(&Names, to)? {
            Ok(Resolved::Existing(found)) => Ok((found.path, true)),
            Ok(Resolved::New(new)) => Ok((new, false)),
            // Its only look-alike is the item itself, whose spelling is being corrected.
            Err(ResolveError::Ambiguous(path, twins))
                if twins == [self.path.as_str()] && last_name(&path) == last_name(to) =>
            {
                Ok((path, false))
            }
            Err(error) => Err(match Error::from_resolve(to, error) {
                Error::InvalidArguments(bad) => Error::argument("to", bad.reason),
                other => other,
            }),
        }
    }
}

fn last_name(path: &str) -> &str {
    segments(path).last().unwrap_or(".")
}

/// Stages taking back one of the caller's changes: the one with this id, or else the latest that is
/// not yet undone. The tool needs the `undo` grant.
pub fn undo(change: Option<&str>) -> Result<(), Error> {
    undo::stage(change)
}

//! An open directory inside a workspace.

use super::dir::Dir;
use super::draft::Draft;
use super::error::FsError;
use super::metadata::Metadata;
use super::path::join;
use super::source::Source;

/// A directory that the walk has reached, so every name on the way to it was allowed.
#[derive(Clone)]
pub(crate) struct Folder {
    pub(super) dir: Dir,
    /// Relative to the root, and free of links. Empty for the root.
    pub(super) path: Vec<u8>,
}

impl Folder {
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    pub fn metadata(&self) -> Result<Metadata, FsError> {
        Ok(self.dir.metadata()?)
    }

    /// Starts a file that can be published here.
    pub fn draft(&self, mode_bits: u32) -> Result<Draft, FsError> {
        Ok(Draft::new(&self.dir, mode_bits)?)
    }

    /// Opens one directory by name, never through a link.
    pub(super) fn enter(&self, name: &[u8]) -> Result<Self, FsError> {
        if name == b"." {
            return Ok(self.clone());
        }
        Ok(Self {
            dir: self.dir.open_dir(name)?,
            path: join(&self.path, name),
        })
    }

    /// Opens one regular file by name, never through a link and without waiting on a pipe.
    pub(super) fn open_file(&self, name: &[u8], asked: Vec<u8>) -> Result<Source, FsError> {
        Source::new(self.dir.open_file(name)?, join(&self.path, name), asked)
    }
}

//! An open directory inside a workspace.

use crate::dir::Dir;
use crate::draft::Draft;
use crate::error::FsError;
use crate::metadata::Metadata;
use crate::path::join;
use crate::source::Source;

/// A directory that the walk has reached, so every name on the way to it was allowed.
#[derive(Clone)]
pub struct Folder {
    pub(crate) dir: Dir,
    /// Relative to the root, and free of links. Empty for the root.
    pub(crate) path: Vec<u8>,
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
    pub(crate) fn enter(&self, name: &[u8]) -> Result<Self, FsError> {
        if name == b"." {
            return Ok(self.clone());
        }
        Ok(Self {
            dir: self.dir.open_dir(name)?,
            path: join(&self.path, name),
        })
    }

    /// Opens one regular file by name, never through a link and without waiting on a pipe.
    pub(crate) fn open_file(&self, name: &[u8], asked: Vec<u8>) -> Result<Source, FsError> {
        Source::new(self.dir.open_file(name)?, join(&self.path, name), asked)
    }
}

//! Where an unpacked member is kept: in a private file with no name, outside every workspace.

use super::ambient;
use super::draft::temporary_name;
use super::error::FsError;
use super::room::{Reserve, make_room};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

/// Its room on the disk is freed when the last handle on it is dropped, also by a crash.
#[derive(Clone)]
pub(crate) struct Spool {
    pub(super) file: Arc<File>,
    size: u64,
}

impl Spool {
    /// `folder` is one of filecell's own.
    pub fn create(folder: &Path) -> Result<Self, FsError> {
        let (dir, name) = (ambient::create_private_dir(folder)?, temporary_name());
        let file = dir.create_private(&name)?;
        dir.remove_file(&name)?;
        Ok(Self {
            file: file.into(),
            size: 0,
        })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), FsError> {
        make_room(&*self.file, bytes.len() as u64, Reserve::Half)?;
        (&*self.file).write_all(bytes)?;
        self.size += bytes.len() as u64;
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.size
    }
}

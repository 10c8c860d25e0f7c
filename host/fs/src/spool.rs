//! Where an unpacked member or staged content is kept: in a private file with no name, outside every workspace.

use crate::ambient;
use crate::draft::temporary_name;
use crate::error::FsError;
use crate::read_at::ReaderAt;
use crate::room::{Reserve, make_room};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

/// Its room on the disk is freed when the last handle on it is dropped, also by a crash.
#[derive(Clone)]
pub struct Spool {
    pub(crate) file: Arc<File>,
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
        // Not at the file's end, where a write that failed may have left a part.
        self.file.write_all_at(bytes, self.size)?;
        self.size += bytes.len() as u64;
        Ok(())
    }

    pub fn reader(&self, range: Range<u64>) -> impl Read + use<> {
        ReaderAt {
            file: self.file.clone(),
            offset: range.start,
        }
        .take(range.end - range.start)
    }

    pub fn size(&self) -> u64 {
        self.size
    }
}

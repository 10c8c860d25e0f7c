//! A workspace's file whose content the history is about to save.

use crate::effects::content::Concatenated;
use filecell_fs::{FsError, Root, Source, Version};
use std::io::{self, Read};

/// It holds no descriptor, since a change may replace thousands of files.
#[derive(Clone)]
pub(in crate::effects) struct SavedFile {
    path: Vec<u8>,
    version: Version,
    offset: u64,
    pub(super) bytes: u64,
}

impl SavedFile {
    pub fn of(file: &Source) -> Self {
        Self {
            path: file.path().into(),
            version: file.version(),
            offset: 0,
            bytes: file.size(),
        }
    }

    pub fn starting_at(self, offset: u64) -> Self {
        Self {
            offset,
            bytes: self.bytes.saturating_sub(offset),
            ..self
        }
    }

    /// Their content, one after the other. `None` if there are none. It fails with
    /// [`Unsaved`] if one is no longer as it was.
    pub(super) fn read_all<'a>(files: &'a [Self], root: &'a Root) -> Option<impl Read + 'a> {
        let open = |file: &Self| {
            let opened = root
                .unchanged_entry(&file.path, file.version)
                .and_then(|entry| entry.open_file());
            opened
                .map(|source| source.reader_from(file.offset))
                .map_err(|error| io::Error::other(Unsaved(error)))
        };
        (!files.is_empty()).then(|| Concatenated::new(files.iter().map(open)))
    }
}

/// Why a file could not be opened again, on its way through `io::Error`.
#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
pub(super) struct Unsaved(pub FsError);

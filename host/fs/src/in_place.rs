//! Adding to a file, and cutting it back, without replacing it. Another program that has the file
//! open would go on writing to the replaced one, and those lines would be lost.

use crate::attributes::Attributes;
use crate::change::check_writable;
use crate::dir::DirLock;
use crate::error::FsError;
use crate::metadata::Metadata;
use crate::policy::Access;
use crate::room::{Reserve, make_room};
use crate::root::Root;
use crate::source::Source;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;
use std::time::Duration;

/// A file with one name, open for writing under its folder's lock.
pub struct InPlace {
    file: File,
    /// As it is now that the lock is held.
    pub current: Arc<Source>,
    _lock: DirLock,
}

/// Why an addition was not made.
pub enum AppendError {
    /// The file is as it was.
    Refused(FsError),
    /// A part of it was written, and could not be taken back.
    Partial,
}

impl Root {
    /// Opens the file that `opened` was opened on. Its content may have changed since. Blocks.
    pub fn open_in_place(&self, opened: &Source, timeout: Duration) -> Result<InPlace, FsError> {
        let location = self.locate(&self.top, opened.asked(), true, Access::Write)?;
        let lock = location.folder.dir.try_lock_for(timeout)?;
        let gone_as_changed = |error| match error {
            FsError::NotFound => FsError::Changed,
            other => other,
        };
        let current = location.open_file().map_err(gone_as_changed)?;
        check_writable(&location, &current)?;
        let file = location.folder.dir.open_appending(&location.name)?;
        let metadata = Metadata::of(&file)?;
        // Another name for it could lie outside the workspace.
        if metadata.id != opened.id() || current.id() != opened.id() || metadata.hard_links != 1 {
            return Err(FsError::Changed);
        }
        Ok(InPlace {
            file,
            current: current.into(),
            _lock: lock,
        })
    }
}

impl InPlace {
    pub fn make_room(&self, bytes: u64) -> Result<(), FsError> {
        Ok(make_room(&self.file, bytes, Reserve::Whole)?)
    }

    /// Gives the offset at which the bytes have landed.
    pub fn append(&self, bytes: &[u8]) -> Result<u64, AppendError> {
        let refused = |error: io::Error| AppendError::Refused(error.into());
        Attributes::clear_set_id_bits(&self.file).map_err(refused)?;
        // In one write, so that no other program's bytes can come in between.
        let written = (&self.file).write(bytes).map_err(refused)?;
        let start = match (&self.file).stream_position() {
            Ok(end) if written > 0 => end - written as u64,
            _ => self.current.size(),
        };
        let end = start + written as u64;
        if written < bytes.len() {
            return Err(match self.cut(end, start) {
                Ok(()) => AppendError::Refused(FsError::DiskFull),
                Err(_) => AppendError::Partial,
            });
        }
        match self.file.sync_data() {
            Err(error) if self.cut(end, start).is_ok() => Err(refused(error)),
            // It is there for all to see, so it can no longer be said to have failed.
            _ => Ok(start),
        }
    }

    /// Cuts it back to `length`, unless it has grown, and gives it the times that it had then.
    pub fn take_back(&self, length: u64, earlier: &Attributes) -> Result<(), FsError> {
        self.cut(self.current.size(), length)?;
        if let Err(error) = earlier.set_times(&self.file).and(self.file.sync_all()) {
            tracing::warn!("a file was cut back, but not given its times or not synced: {error}");
        }
        Ok(())
    }

    fn cut(&self, expected_size: u64, length: u64) -> Result<(), FsError> {
        if Metadata::of(&self.file)?.size != expected_size {
            return Err(FsError::Changed);
        }
        Ok(self.file.set_len(length)?)
    }
}

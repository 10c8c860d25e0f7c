//! A workspace's share of the outbox, kept in a small file that is also its lock.
//!
//! The file holds a number of bytes and the word `indexed`. While an entry is being written, a line with
//! its id follows. The first release writes the number alone, and no index.

use filecell_fs::{Metadata, ambient};
use filecell_util::sha256;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

const INDEXED: &str = " indexed";

/// Holds the lock until it is dropped, so one workspace stores one entry at a time.
pub(super) struct Usage {
    file: File,
    /// `None` if nothing has been counted yet, or the count is damaged.
    pub bytes: Option<u64>,
    /// An entry that was begun and not ended.
    pub unfinished: Option<String>,
    /// When a release that keeps no index wrote the file, in Unix seconds, if it was the last to.
    pub unindexed_at: Option<i64>,
}

impl Usage {
    pub fn lock(folder: &Path, workspace: &str) -> io::Result<Self> {
        let file = ambient::create_private_dir(folder)?
            .open_or_create_private(&sha256(workspace.as_bytes()))?;
        file.lock()?;
        let text = io::read_to_string((&file).take(128)).unwrap_or_default();
        let (count, id) = text.split_once('\n').unwrap_or((&text, ""));
        let is_unindexed = !count.is_empty() && !count.ends_with(INDEXED);
        Ok(Self {
            bytes: count.trim_end_matches(INDEXED).parse().ok(),
            unfinished: uuid::Uuid::try_parse(id).ok().map(|id| id.to_string()),
            unindexed_at: is_unindexed.then_some(Metadata::of(&file)?.modified.seconds),
            file,
        })
    }

    /// Counts an entry before any of it is written, so that a crash cannot leave it uncounted.
    pub fn begin(&mut self, total_bytes: u64, id: &str) -> io::Result<()> {
        (self.bytes, self.unfinished) = (Some(total_bytes), Some(id.into()));
        self.save()
    }

    /// Cuts the id off again. If that fails, the next store finds the entry whole and leaves it.
    pub fn end(self) {
        let _ = self.file.set_len(self.count().len() as u64);
    }

    /// Also says that all of the workspace's entries are in the index.
    pub fn save(&mut self) -> io::Result<()> {
        let text = format!(
            "{}\n{}",
            self.count(),
            self.unfinished.as_deref().unwrap_or_default()
        );
        self.file.set_len(0)?;
        self.file.write_all(text.as_bytes())
    }

    fn count(&self) -> String {
        format!(
            "{}{INDEXED}",
            self.bytes
                .map(|bytes| bytes.to_string())
                .unwrap_or_default()
        )
    }
}

//! A workspace's share of the outbox, kept in a small file that is also its lock.
//!
//! The file holds a number of bytes. While an entry is being written, a line with its id follows.

use crate::fs::ambient;
use crate::util::sha256;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// Holds the lock until it is dropped, so one workspace stores one entry at a time.
pub(super) struct Usage {
    file: File,
    /// `None` if nothing has been counted yet, or the count is damaged.
    pub bytes: Option<u64>,
    /// An entry that was begun and not ended.
    pub unfinished: Option<String>,
}

impl Usage {
    pub fn lock(folder: &Path, workspace: &str) -> io::Result<Self> {
        let file = ambient::create_private_dir(folder)?
            .open_or_create_private(&sha256(workspace.as_bytes()))?;
        file.lock()?;
        let text = io::read_to_string((&file).take(128)).unwrap_or_default();
        let (bytes, id) = text.split_once('\n').unwrap_or((&text, ""));
        Ok(Self {
            bytes: bytes.parse().ok(),
            unfinished: uuid::Uuid::try_parse(id).ok().map(|id| id.to_string()),
            file,
        })
    }

    /// Counts an entry before any of it is written, so that a crash cannot leave it uncounted.
    pub fn begin(&mut self, total_bytes: u64, id: &str) -> io::Result<()> {
        self.bytes = Some(total_bytes);
        self.file.set_len(0)?;
        self.file
            .write_all(format!("{total_bytes}\n{id}").as_bytes())
    }

    /// Cuts the id off again. If that fails, the next store finds the entry whole and leaves it.
    pub fn end(self) {
        let count = self.bytes.unwrap_or_default().to_string();
        let _ = self.file.set_len(count.len() as u64);
    }
}

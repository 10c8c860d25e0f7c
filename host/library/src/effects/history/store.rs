//! The files of one workspace's history.
//!
//! | file | holds |
//! | --- | --- |
//! | `N.json` | change number N, which can be undone |
//! | `N.data` | the content that its steps replaced or deleted, one after the other |
//! | `N.undone` | as `N.json`, for one that was undone or never made |
//! | `N.removed` | the content that its undo took out of the workspace |
//! | `pending.json` | as `N.json`, while it is being made or undone |
//! | `workspace` | the key that the folder's name is the SHA-256 of |
//! | `unfinished` | nothing. It is there while the pending change has several steps, so that a reader can tell cheaply. |
//! | `usage` | a [`Usage`], so that a change need not list the folder. It is absent during a change. |

use super::entry::Entry;
use filecell_fs::{Dir, DirLock, Draft, FsError, Reserve, ambient, is_temporary_name};
use filecell_util::unix_time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

pub(super) const VERSION: u32 = 2;
const PENDING: &str = "pending.json";
pub(super) const KEY: &str = "workspace";
pub(super) const MAX_KEY_BYTES: u64 = 8192;
pub(super) const UNFINISHED: &str = "unfinished";
const USAGE: &str = "usage";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Done,
    Undone,
}

/// The numbers from `oldest` up to `next` are in use, and their files take `bytes`.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Usage {
    pub oldest: u64,
    pub next: u64,
    pub bytes: u64,
}

/// Holds the folder's lock until it is dropped.
pub(super) struct Store {
    dir: Dir,
    lock: DirLock,
}

fn entry_name(number: u64, status: Status) -> String {
    match status {
        Status::Done => format!("{number}.json"),
        Status::Undone => format!("{number}.undone"),
    }
}

pub(super) fn data_name(number: u64) -> String {
    format!("{number}.data")
}

pub(super) fn removed_name(number: u64) -> String {
    format!("{number}.removed")
}

fn all_names(number: u64) -> [String; 4] {
    [
        entry_name(number, Status::Done),
        entry_name(number, Status::Undone),
        data_name(number),
        removed_name(number),
    ]
}

/// `None` if the file is missing, or damaged: one bad file must not stop every later change.
fn read_json<T: DeserializeOwned>(dir: &Dir, name: &str) -> io::Result<Option<T>> {
    let mut json = Vec::new();
    match dir.open_file(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?.read_to_end(&mut json)?,
    };
    Ok(serde_json::from_slice(&json).ok())
}

/// In no order, and without the lock. The pending one counts as done, since it may be.
pub fn all_entries(dir: &Dir) -> io::Result<Vec<(Entry, Status)>> {
    let mut entries = Vec::new();
    for name in dir.names()? {
        let status = match name.rsplit_once('.') {
            Some((_, "json")) => Status::Done,
            Some((_, "undone")) => Status::Undone,
            _ => continue,
        };
        entries.extend(read_json(dir, &name)?.map(|entry| (entry, status)));
    }
    Ok(entries)
}

impl Store {
    pub fn lock(folder: &Path, timeout: Duration) -> Result<Self, FsError> {
        Self::lock_dir(ambient::create_private_dir(folder)?, timeout)
    }

    /// Makes no folder, and does not wait.
    pub fn lock_if_free(folder: &Path) -> Result<Self, FsError> {
        Self::lock_dir(ambient::open_dir(folder)?, Duration::ZERO)
    }

    fn lock_dir(dir: Dir, timeout: Duration) -> Result<Self, FsError> {
        Ok(Self {
            lock: dir.try_lock_for(timeout)?,
            dir,
        })
    }

    pub fn entry(&self, number: u64, status: Status) -> io::Result<Option<Entry>> {
        self.read(&entry_name(number, status))
    }

    pub fn any_entry(&self, number: u64) -> io::Result<Option<(Entry, Status)>> {
        for status in [Status::Done, Status::Undone] {
            if let Some(entry) = self.entry(number, status)? {
                return Ok(Some((entry, status)));
            }
        }
        Ok(None)
    }

    pub fn make_room(&self, bytes: u64, reserve: Reserve) -> io::Result<()> {
        self.dir.make_room(bytes, reserve)
    }

    pub fn pending(&self) -> io::Result<Option<Entry>> {
        self.read(PENDING)
    }

    pub fn open_data(&self, number: u64) -> io::Result<File> {
        self.dir.open_file(data_name(number))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        read_json(&self.dir, name)
    }

    /// Says whose history it is, so that an operator's command can find the workspace from it.
    pub fn keep_key(&self, key: &[u8]) -> io::Result<()> {
        match self.dir.metadata_of(KEY) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.write(KEY, key),
            found => found.map(drop),
        }
    }

    /// Stores a new change as the pending one, with what it will replace.
    pub fn add_pending(&self, entry: &Entry, content: Option<impl Read>) -> io::Result<()> {
        self.remove(USAGE)?;
        if let Some(content) = content {
            self.write(&data_name(entry.number), content)?;
        }
        self.mark_unfinished(entry)?;
        self.update_pending(entry)?;
        self.lock.sync()
    }

    fn mark_unfinished(&self, entry: &Entry) -> io::Result<()> {
        if entry.steps.len() > 1 {
            self.dir.open_or_create_private(UNFINISHED)?;
        }
        Ok(())
    }

    pub fn clear_unfinished(&self) -> io::Result<()> {
        self.remove(UNFINISHED)
    }

    pub fn update_pending(&self, entry: &Entry) -> io::Result<()> {
        self.write(PENDING, &serde_json::to_vec(entry)?[..])
    }

    /// Makes a change that is done the pending one, with what its undo will remove.
    pub fn reopen(&self, entry: &Entry, removed: Option<impl Read>) -> io::Result<()> {
        let number = entry.number;
        self.remove(USAGE)?;
        self.mark_unfinished(entry)?;
        if let Some(content) = removed {
            self.write(&removed_name(number), content)?;
        }
        self.dir
            .rename(&entry_name(number, Status::Done), PENDING)?;
        // Left pending, a set would be taken back by the next call, after this one said that it was not.
        self.lock
            .sync()
            .inspect_err(|_| drop(self.rename_pending(number, Status::Done)))
    }

    /// Gives the pending change its final name.
    pub fn end_pending(&self, number: u64, status: Status) -> io::Result<()> {
        self.rename_pending(number, status)?;
        self.tidy_after_pending(number, status)
    }

    /// From here on it counts as ended.
    pub fn rename_pending(&self, number: u64, status: Status) -> io::Result<()> {
        self.dir.rename(PENDING, entry_name(number, status))
    }

    pub fn tidy_after_pending(&self, number: u64, status: Status) -> io::Result<()> {
        if self.dir.metadata_of(UNFINISHED).is_ok() {
            // If a power cut brought the pending set back, it would be taken back.
            self.lock.sync()?;
            self.clear_unfinished()?;
        }
        match status {
            Status::Done => self.remove(&removed_name(number)),
            Status::Undone => self.remove(&data_name(number)),
        }
    }

    fn write(&self, name: &str, content: impl Read) -> io::Result<()> {
        let mut draft = Draft::new(&self.dir, 0o600)?;
        draft.copy_from(content)?;
        draft.sync()?;
        draft.replace(name)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        match self.dir.remove_file(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// What a change's files take.
    pub fn bytes_of(&self, number: u64) -> u64 {
        self.total_size(&all_names(number))
    }

    /// The part of that which is saved content.
    pub fn content_bytes_of(&self, number: u64) -> u64 {
        self.total_size(&[data_name(number), removed_name(number)])
    }

    fn total_size(&self, names: &[String]) -> u64 {
        let size = |name| self.dir.metadata_of(name).map_or(0, |file| file.size);
        names.iter().map(size).sum()
    }

    /// Whether its undo removed something, no longer ago than this.
    pub fn undone_within(&self, number: u64, time: Duration) -> bool {
        let since = unix_time().saturating_sub(time).as_secs().cast_signed();
        let removed = self.dir.metadata_of(removed_name(number));
        removed.is_ok_and(|file| file.modified.seconds >= since)
    }

    /// Save the usage afterwards.
    pub fn drop_change(&self, number: u64, usage: &mut Usage) -> io::Result<()> {
        self.remove(USAGE)?;
        usage.bytes = usage.bytes.saturating_sub(self.bytes_of(number));
        all_names(number)
            .iter()
            .try_for_each(|name| self.remove(name))
    }

    /// Gives the content that `earlier` saved to a later change, in place of its own. Save the usage
    /// afterwards.
    pub fn merge(&self, earlier: u64, merged: &Entry, usage: &mut Usage) -> io::Result<()> {
        let number = merged.number;
        self.remove(USAGE)?;
        usage.bytes = usage
            .bytes
            .saturating_sub(self.bytes_of(earlier) + self.bytes_of(number));
        let record = serde_json::to_vec(merged)?;
        self.write(&entry_name(number, Status::Done), &record[..])?;
        match self.dir.rename(&data_name(earlier), data_name(number)) {
            // It made the file, and so saved nothing.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.remove(&data_name(number))
            }
            renamed => renamed,
        }?;
        self.remove(&entry_name(earlier, Status::Done))?;
        usage.bytes += self.bytes_of(number);
        Ok(())
    }

    /// Call it when no change is pending.
    pub fn usage(&self) -> io::Result<Usage> {
        match self.read::<Usage>(USAGE)? {
            // The file is not synced, so a power cut can bring an older one back.
            Some(usage) if self.bytes_of(usage.next) == 0 => Ok(usage),
            _ => self.count(),
        }
    }

    pub fn save_usage(&self, usage: Usage) -> io::Result<()> {
        self.remove(USAGE)?;
        self.dir
            .create_private(USAGE)?
            .write_all(&serde_json::to_vec(&usage)?)
    }

    /// Also clears away the drafts that a crash has left.
    fn count(&self) -> io::Result<Usage> {
        let (mut oldest, mut newest, mut bytes) = (u64::MAX, 0, 0);
        for name in self.dir.names()? {
            if is_temporary_name(name.as_bytes()) {
                self.remove(&name)?;
            } else if let Some(Ok(number)) =
                name.split_once('.').map(|(stem, _)| stem.parse::<u64>())
            {
                (oldest, newest) = (oldest.min(number), newest.max(number));
                bytes += self.dir.metadata_of(&name)?.size;
            }
        }
        let next = u64::saturating_add(newest, 1);
        Ok(Usage {
            oldest: oldest.min(next),
            next,
            bytes,
        })
    }
}

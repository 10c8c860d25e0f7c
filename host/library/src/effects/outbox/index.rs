//! Which entries are whose, so that no workspace has to read the others' entries to find its own.
//!
//! Each workspace has a folder with a file for each of its ids, which holds the entry's idempotency key.
//! `KEY.key` in turn holds the id. An id can be there whose entry a gateway has deleted.
//! The index can be made again from the outbox at any time.

use super::files;
use crate::state::OUTBOX_INDEX;
use filecell_fs::{Dir, ambient};
use filecell_util::{sha256, unix_time};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Holds the time, in Unix seconds, at which the last whole scan of the outbox began.
const SCANNED: &str = "scanned";
const KEY_SUFFIX: &str = ".key";

pub(super) struct Index {
    pub folder: PathBuf,
}

impl Index {
    pub fn new(state: &Path, workspace: &str) -> Self {
        Self {
            folder: state.join(OUTBOX_INDEX).join(sha256(workspace.as_bytes())),
        }
    }

    /// Oldest first.
    pub fn ids(&self) -> io::Result<Vec<String>> {
        let mut ids = ambient::names_in(&self.folder)?;
        ids.retain(|name| !name.ends_with(KEY_SUFFIX));
        ids.sort_unstable();
        Ok(ids)
    }

    /// Gives the folder, which is not synced yet.
    pub fn add(&self, id: &str, key: &str) -> io::Result<Dir> {
        let dir = ambient::create_private_dir(&self.folder)?;
        for (name, content) in [(id, key), (&format!("{key}{KEY_SUFFIX}"), id)] {
            if read_short(&dir, name)?.as_deref() != Some(content) {
                let mut file = dir.open_or_create_private(name)?;
                file.set_len(0)?;
                file.write_all(content.as_bytes())?;
            }
        }
        Ok(dir)
    }

    /// The id of the last entry that had this idempotency key.
    pub fn id_with_key(&self, key: &str) -> io::Result<Option<String>> {
        match ambient::open_dir_if_there(&self.folder)? {
            Some(dir) => read_short(&dir, &format!("{key}{KEY_SUFFIX}")),
            None => Ok(None),
        }
    }

    pub fn erase(&self) -> io::Result<()> {
        ambient::remove_tree(&self.folder)
    }

    /// An id that stays does no harm.
    pub fn remove(&self, id: &str) {
        let _ = ambient::open_dir(&self.folder).and_then(|dir| {
            let key_file = read_short(&dir, id)?.unwrap_or_default() + KEY_SUFFIX;
            if read_short(&dir, &key_file)?.as_deref() == Some(id) {
                dir.remove_file(key_file)?;
            }
            dir.remove_file(id)
        });
    }
}

fn read_short(dir: &Dir, name: &str) -> io::Result<Option<String>> {
    let Some(file) = files::absent_as_none(dir.open_file(name))? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    file.take(128).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into()))
}

/// Scans the outbox unless that has been done, and done since `unindexed_at`, in Unix seconds.
pub(super) fn complete(state: &Path, unindexed_at: Option<i64>) -> io::Result<()> {
    let top = ambient::create_private_dir(&state.join(OUTBOX_INDEX))?;
    let is_complete = || {
        let text = top
            .open_file(SCANNED)
            .and_then(|file| io::read_to_string(file.take(32)));
        let scanned = text.ok().and_then(|text| text.parse::<i64>().ok());
        scanned.is_some_and(|scanned| unindexed_at.is_none_or(|at| at < scanned))
    };
    if is_complete() {
        return Ok(());
    }
    // Whoever holds the lock may be making the same scan.
    let _lock = top.lock()?;
    if is_complete() {
        Ok(())
    } else {
        scan(state, &top)
    }
}

/// Adds every entry of the outbox to the index, whoever put it there. Blocks.
pub fn rebuild(state: &Path) -> io::Result<()> {
    let top = ambient::create_private_dir(&state.join(OUTBOX_INDEX))?;
    let _lock = top.lock()?;
    scan(state, &top)
}

fn scan(state: &Path, top: &Dir) -> io::Result<()> {
    let started = unix_time().as_secs();
    if let Some(dir) = files::open(state)? {
        files::remove_old_orphans(&dir)?;
        for id in files::ids(&dir)? {
            if let Some(entry) = files::read_entry(&dir, &id)? {
                Index::new(state, &entry.workspace).add(&id, &entry.attachment.idempotency_key)?;
            }
        }
    }
    let mut scanned = top.open_or_create_private(SCANNED)?;
    scanned.set_len(0)?;
    scanned.write_all(started.to_string().as_bytes())
}

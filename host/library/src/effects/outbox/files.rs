//! The outbox's folder, which all workspaces with one state folder share. `ID.bin` holds an
//! attachment's bytes, and `ID.json` appears once they are safe.

use super::QueuedAttachment;
use crate::state::OUTBOX;
use filecell_fs::{Dir, ambient};
use filecell_util::unix_time;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::time::Duration;

pub(super) const VERSION: u32 = 1;
/// No store takes this long, so an unfinished entry of this age has no writer.
const ORPHAN_AGE: Duration = Duration::from_hours(1);

/// What `ID.json` holds.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub workspace: String,
    #[serde(flatten)]
    pub attachment: QueuedAttachment,
}

/// All that is queued in one outbox, whichever workspace's it is.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Backlog {
    pub entries: u64,
    pub bytes: u64,
    /// How long the oldest has waited.
    pub oldest_seconds: u64,
}

impl Backlog {
    /// Looks at every entry. Blocks.
    pub fn of(state: &Path) -> io::Result<Self> {
        let mut backlog = Self::default();
        let Some(dir) = open(state)? else {
            return Ok(backlog);
        };
        let ids = ids(&dir)?;
        for id in &ids {
            backlog.entries += 1;
            backlog.bytes += entry_bytes(&dir, id);
        }
        let oldest = ids.iter().find_map(|id| read_entry(&dir, id).ok()?);
        if let Some(time) =
            oldest.and_then(|entry| humantime::parse_rfc3339(&entry.attachment.time).ok())
        {
            backlog.oldest_seconds = time.elapsed().unwrap_or_default().as_secs();
        }
        Ok(backlog)
    }
}

/// `None` if nothing has been queued yet.
pub(super) fn open(state: &Path) -> io::Result<Option<Dir>> {
    ambient::open_dir_if_there(&state.join(OUTBOX))
}

/// Every workspace's entries, oldest first. It takes no lock and writes nothing. Blocks.
pub fn all_entries(state: &Path) -> io::Result<Vec<Entry>> {
    let Some(dir) = open(state)? else {
        return Ok(Vec::new());
    };
    let entries = ids(&dir)?.into_iter().map(|id| read_entry(&dir, &id));
    entries.filter_map(Result::transpose).collect()
}

/// One of [`all_entries`].
pub fn entry(state: &Path, id: &str) -> io::Result<Option<Entry>> {
    open(state)?.map_or(Ok(None), |dir| read_entry(&dir, id))
}

/// Of every whole entry, oldest first.
pub(super) fn ids(dir: &Dir) -> io::Result<Vec<String>> {
    let names = dir.names()?;
    let mut ids = Vec::from_iter(
        names
            .iter()
            .filter_map(|name| name.strip_suffix(".json"))
            .map(String::from),
    );
    ids.sort_unstable();
    Ok(ids)
}

/// `id` may be anything that a request has in it.
pub(super) fn read_entry(dir: &Dir, id: &str) -> io::Result<Option<Entry>> {
    let Ok(id) = uuid::Uuid::try_parse(id).map(|id| id.to_string()) else {
        return Ok(None);
    };
    let json = match dir.open_file(format!("{id}.json")) {
        // The gateway has just taken it, or another user's server wrote it.
        Err(error) if matches!(error.kind(), NotFound | PermissionDenied) => return Ok(None),
        file => file?,
    };
    let entry = match serde_json::from_reader::<_, Entry>(BufReader::new(json)) {
        Err(error) if error.is_io() => return Err(error.into()),
        parsed => parsed.ok(),
    };
    Ok(entry.filter(|entry| entry.attachment.receipt.id == id))
}

/// 0 for one that is not whole.
pub(super) fn entry_bytes(dir: &Dir, id: &str) -> u64 {
    let size = |extension| {
        dir.metadata_of(format!("{id}.{extension}"))
            .map(|file| file.size)
    };
    size("json").map_or(0, |json| json + size("bin").unwrap_or(0))
}

pub(super) fn is_missing(dir: &Dir, id: &str, extension: &str) -> bool {
    let found = dir.metadata_of(format!("{id}.{extension}"));
    found.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

pub(super) fn write_entry(dir: &Dir, id: &str, data: &[u8], entry: &[u8]) -> io::Result<()> {
    for (extension, content) in [("bin", data), ("tmp", entry)] {
        let mut file = dir.create_private(&format!("{id}.{extension}"))?;
        file.write_all(content)?;
        file.sync_all()?;
    }
    // Opened first, so that a lack of descriptors cannot fail an entry that the gateway has seen.
    let handle = dir.open_file(".")?;
    dir.rename(&format!("{id}.tmp"), format!("{id}.json"))?;
    handle.sync_all()
}

pub(super) fn remove_entry(dir: &Dir, id: &str) {
    for extension in ["json", "tmp", "bin"] {
        let _ = dir.remove_file(format!("{id}.{extension}"));
    }
}

/// Removes unfinished entries that no usage file knows of, as after a power cut. Nothing says whose
/// they are, so only their age shows that nobody is writing them.
pub(super) fn remove_old_orphans(dir: &Dir) -> io::Result<()> {
    let names = dir.names()?;
    let mut extensions = BTreeMap::<&str, Vec<&str>>::new();
    for (id, extension) in names.iter().filter_map(|name| name.split_once('.')) {
        extensions.entry(id).or_default().push(extension);
    }
    let cutoff = unix_time()
        .saturating_sub(ORPHAN_AGE)
        .as_secs()
        .cast_signed();
    for (id, extensions) in extensions {
        // A gateway may claim an entry by renaming its `.json`, so any other extension keeps it.
        let is_old_part = |extension: &&str| {
            matches!(*extension, "bin" | "tmp")
                && dir
                    .metadata_of(format!("{id}.{extension}"))
                    .is_ok_and(|file| file.modified.seconds < cutoff)
        };
        if uuid::Uuid::try_parse(id).is_ok()
            && !extensions.contains(&"json")
            && extensions.iter().all(is_old_part)
        {
            remove_entry(dir, id);
        }
    }
    Ok(())
}

pub(super) fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

//! Where attachments go by default: `ID.bin` holds the bytes, and `ID.json` appears once they are
//! safe. The gateway deletes both.

mod usage;

use super::sink::{Attachment, Delivery, DeliveryError, Receipt};
use crate::fs::{Dir, FsError, ambient};
use crate::limits::format_size;
use crate::state::{OUTBOX, OUTBOX_USAGE};
use crate::util::timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use usage::Usage;

const VERSION: u32 = 1;
/// No store takes this long, so an unfinished entry of this age has no writer.
const ORPHAN_AGE: Duration = Duration::from_hours(1);

/// One workspace's view of an outbox, which it may share with others.
#[derive(Clone)]
pub(crate) struct Outbox {
    state: PathBuf,
    workspace: String,
    max_bytes: u64,
}

/// What `ID.json` holds.
#[derive(Serialize, Deserialize)]
struct Entry {
    v: u32,
    time: String,
    workspace: String,
    caller: String,
    idempotency_key: String,
    #[serde(flatten)]
    receipt: Receipt,
}

enum Stored {
    Queued,
    Full,
}

impl Outbox {
    pub fn new(state: PathBuf, workspace: &str, max_bytes: u64) -> Self {
        Self {
            state,
            workspace: workspace.into(),
            max_bytes,
        }
    }

    /// Blocks.
    pub(super) fn queue(&self, attachment: &Attachment) -> Result<Delivery, DeliveryError> {
        match self.store(attachment) {
            Ok(Stored::Queued) => Ok(Delivery::Queued),
            Ok(Stored::Full) => {
                let limit = format_size(self.max_bytes);
                Err(DeliveryError::permanent(format!(
                    "the outbox is full; its limit is {limit}"
                )))
            }
            Err(error) => {
                tracing::error!("cannot write to the outbox in {:?}: {error}", self.state);
                Err(match FsError::from(error) {
                    FsError::Exhausted => {
                        DeliveryError::passing("the server has too many files open")
                    }
                    FsError::DiskFull => DeliveryError::permanent("the outbox's disk is full"),
                    _ => DeliveryError::permanent("the outbox cannot be written"),
                })
            }
        }
    }

    fn store(&self, attachment: &Attachment) -> io::Result<Stored> {
        let entry = serde_json::to_vec_pretty(&Entry {
            v: VERSION,
            time: timestamp(),
            workspace: attachment.workspace.clone(),
            caller: attachment.caller.clone(),
            idempotency_key: attachment.idempotency_key.clone(),
            receipt: attachment.receipt(Delivery::Queued),
        })?;
        let bytes = (attachment.data.len() + entry.len()) as u64;
        let dir = ambient::create_private_dir(&self.state.join(OUTBOX))?;
        let mut usage = Usage::lock(&self.state.join(OUTBOX_USAGE), &self.workspace)?;

        // With the lock free, whoever was storing this has been killed.
        if let Some(id) = &usage.unfinished
            && dir
                .metadata_of(format!("{id}.json"))
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            remove_entry(&dir, id);
        }
        // The count does not see the gateway's deletions, so it can only be too high. The folder is
        // therefore measured only when the count says that it is full.
        let used = match usage.bytes {
            Some(counted) if counted.saturating_add(bytes) <= self.max_bytes => counted,
            _ => {
                remove_old_orphans(&dir)?;
                self.measure(&dir)?
            }
        };
        if used + bytes > self.max_bytes {
            return Ok(Stored::Full);
        }
        usage.begin(used + bytes, &attachment.id)?;
        write_entry(&dir, &attachment.id, &attachment.data, &entry)
            .inspect_err(|_| remove_entry(&dir, &attachment.id))?;
        usage.end();
        Ok(Stored::Queued)
    }

    /// The bytes that this workspace's entries take.
    fn measure(&self, dir: &Dir) -> io::Result<u64> {
        let mut bytes = 0;
        for receipt in self.read_receipts(dir, "", usize::MAX)? {
            for extension in ["bin", "json"] {
                bytes += dir
                    .metadata_of(format!("{}.{extension}", receipt.id))
                    .map_or(0, |file| file.size);
            }
        }
        Ok(bytes)
    }

    /// `None` if nothing has been queued yet.
    fn open(&self) -> io::Result<Option<Dir>> {
        absent_as_none(ambient::open_dir(&self.state.join(OUTBOX)))
    }

    /// A queued attachment's receipt, if it is this workspace's.
    pub fn receipt(&self, id: &str) -> io::Result<Option<Receipt>> {
        match self.open()? {
            Some(dir) => self.read_receipt(&dir, id),
            None => Ok(None),
        }
    }

    /// This workspace's receipts whose ids sort after `after`, which is oldest first.
    pub fn receipts(&self, after: &str, max_count: usize) -> io::Result<Vec<Receipt>> {
        match self.open()? {
            Some(dir) => self.read_receipts(&dir, after, max_count),
            None => Ok(Vec::new()),
        }
    }

    /// A part of a queued attachment's bytes.
    pub fn content(&self, receipt: &Receipt, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
        let dir = ambient::open_dir(&self.state.join(OUTBOX))?;
        let mut file = dir.open_file(format!("{}.bin", receipt.id))?;
        file.seek(SeekFrom::Start(offset))?;
        let mut part = Vec::new();
        file.take(max_bytes).read_to_end(&mut part)?;
        Ok(part)
    }

    fn read_receipts(&self, dir: &Dir, after: &str, max_count: usize) -> io::Result<Vec<Receipt>> {
        let names = dir.names()?;
        let mut ids: Vec<_> = names
            .iter()
            .filter_map(|name| name.strip_suffix(".json"))
            .filter(|id| *id > after)
            .collect();
        ids.sort_unstable();
        let mut receipts = Vec::new();
        for id in ids {
            if receipts.len() == max_count {
                break;
            }
            receipts.extend(self.read_receipt(dir, id)?);
        }
        Ok(receipts)
    }

    fn read_receipt(&self, dir: &Dir, id: &str) -> io::Result<Option<Receipt>> {
        let Ok(id) = uuid::Uuid::try_parse(id).map(|id| id.to_string()) else {
            return Ok(None);
        };
        let file = match dir.open_file(format!("{id}.json")) {
            Ok(file) => file,
            Err(error) if crate::fs::is_exhaustion(&error) => return Err(error),
            // The gateway has just taken it, or another user's server wrote it.
            Err(_) => return Ok(None),
        };
        let Ok(entry) = serde_json::from_reader::<_, Entry>(BufReader::new(file)) else {
            return Ok(None);
        };
        Ok((entry.workspace == self.workspace && entry.receipt.id == id).then_some(entry.receipt))
    }
}

fn write_entry(dir: &Dir, id: &str, data: &[u8], entry: &[u8]) -> io::Result<()> {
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

fn remove_entry(dir: &Dir, id: &str) {
    for extension in ["json", "tmp", "bin"] {
        let _ = dir.remove_file(format!("{id}.{extension}"));
    }
}

/// Removes unfinished entries that no usage file knows of, as after a power cut. Nothing says whose
/// they are, so only their age shows that nobody is writing them.
fn remove_old_orphans(dir: &Dir) -> io::Result<()> {
    let names = dir.names()?;
    let mut extensions = BTreeMap::<&str, Vec<&str>>::new();
    for (id, extension) in names.iter().filter_map(|name| name.split_once('.')) {
        extensions.entry(id).or_default().push(extension);
    }
    let now = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let cutoff = now.saturating_sub(ORPHAN_AGE).as_secs().cast_signed();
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

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

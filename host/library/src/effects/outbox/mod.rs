//! Where attachments go by default, until the gateway has sent them on. It then acknowledges each,
//! or deletes its two files itself.

mod files;
mod index;
mod listings;
mod usage;

pub use files::Backlog;
pub use files::Entry as OutboxEntry;
pub use files::all_entries as outbox_entries;
pub use files::entry as outbox_entry;
pub use index::rebuild as rebuild_outbox_index;
pub use listings::OutboxListings;

use super::sink::{Attachment, Delivery, DeliveryError, Receipt};
use crate::limits::format_size;
use crate::state::{OUTBOX, OUTBOX_USAGE};
use filecell_fs::{Dir, FsError, Reserve, ambient};
use filecell_util::timestamp;
use files::Entry;
use index::Index;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use usage::Usage;

const PAGE_SIZE: usize = 500;
/// About one store in so many clears the index of what a gateway has deleted itself.
const STORES_PER_SWEEP: u32 = 256;

/// One workspace's view of an outbox, which it may share with others. Every method blocks.
#[derive(Clone)]
pub struct Outbox {
    state: PathBuf,
    workspace: String,
    max_bytes: u64,
}

/// An attachment that waits in the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueuedAttachment {
    /// When it was queued: RFC 3339, in UTC.
    pub time: String,
    /// Who attached it.
    pub caller: String,
    /// As [`Attachment::idempotency_key`].
    pub idempotency_key: String,
    /// Its id, name, size and target.
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// A part of a workspace's queued attachments.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct OutboxPage {
    /// Oldest first.
    pub entries: Vec<QueuedAttachment>,
    /// The cursor that gets the rest, if there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// An entry that nobody else can acknowledge while this exists.
pub struct Claim {
    pub attachment: QueuedAttachment,
    dir: Dir,
    index: Index,
    _usage: Usage,
}

enum Stored {
    /// With its id, which is an earlier one if the same was queued already.
    Queued(String),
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

    pub fn state(&self) -> &Path {
        &self.state
    }

    /// Gives the id of the entry that holds it.
    pub(super) fn queue(&self, attachment: &Attachment) -> Result<String, DeliveryError> {
        match self.store(attachment) {
            Ok(Stored::Queued(id)) => Ok(id),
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
                    FsError::Io(_) => DeliveryError::passing("the outbox's disk did not answer"),
                    _ => DeliveryError::permanent("the outbox cannot be written"),
                })
            }
        }
    }

    fn store(&self, attachment: &Attachment) -> io::Result<Stored> {
        let entry = serde_json::to_vec_pretty(&Entry {
            v: files::VERSION,
            workspace: attachment.workspace.clone(),
            attachment: QueuedAttachment {
                time: timestamp(),
                caller: attachment.caller.clone(),
                idempotency_key: attachment.idempotency_key.clone(),
                receipt: attachment.receipt(Delivery::Queued),
            },
        })?;
        let bytes = (attachment.data.len() + entry.len()) as u64;
        let dir = ambient::create_private_dir(&self.state.join(OUTBOX))?;
        let mut usage = self.lock()?;

        // With the lock free, whoever was storing this has been killed.
        if let Some(id) = &usage.unfinished
            && files::is_missing(&dir, id, "json")
        {
            files::remove_entry(&dir, id);
        }
        let key = &attachment.idempotency_key;
        if let Some(id) = self.index().id_with_key(key)?
            && (self.read(&dir, &id)?).is_some_and(|queued| queued.idempotency_key == *key)
            && !files::is_missing(&dir, &id, "bin")
        {
            return Ok(Stored::Queued(id));
        }
        // The count does not see entries leave, so it can only be too high. They are therefore
        // measured mainly when it says that the outbox is full.
        let used = match usage.bytes {
            Some(counted)
                if counted.saturating_add(bytes) <= self.max_bytes
                    && fastrand::u32(..STORES_PER_SWEEP) > 0 =>
            {
                counted
            }
            _ => self.measure(&dir, &usage)?,
        };
        if used + bytes > self.max_bytes {
            return Ok(Stored::Full);
        }
        dir.make_room(bytes, Reserve::Whole)?;
        usage.begin(used + bytes, &attachment.id)?;
        self.index().add(&attachment.id, key)?.sync()?;
        files::write_entry(&dir, &attachment.id, &attachment.data, &entry)
            .inspect_err(|_| files::remove_entry(&dir, &attachment.id))?;
        usage.end();
        Ok(Stored::Queued(attachment.id.clone()))
    }

    /// Takes the workspace's lock, with all of its entries in the index.
    fn lock(&self) -> io::Result<Usage> {
        let mut usage = Usage::lock(&self.state.join(OUTBOX_USAGE), &self.workspace)?;
        index::complete(&self.state, usage.unindexed_at)?;
        if usage.unindexed_at.is_some() {
            usage.save()?;
        }
        Ok(usage)
    }

    fn index(&self) -> Index {
        Index::new(&self.state, &self.workspace)
    }

    /// The bytes that this workspace's entries take. The lock keeps an id that is being stored from
    /// being taken for one that is gone.
    fn measure(&self, dir: &Dir, _locked: &Usage) -> io::Result<u64> {
        let (index, mut bytes) = (self.index(), 0);
        for id in index.ids()? {
            match files::entry_bytes(dir, &id) {
                // A gateway may claim an entry by renaming its `.json`, and give it back.
                0 if files::is_missing(dir, &id, "bin") => index.remove(&id),
                size => bytes += size,
            }
        }
        Ok(bytes)
    }

    /// The share of its limit that the workspace's entries take, from 0 to 1. It writes nothing.
    pub fn fullness(&self) -> io::Result<f64> {
        let Some(dir) = files::open(&self.state)? else {
            return Ok(0.0);
        };
        let bytes: u64 = self
            .scan()?
            .iter()
            .map(|id| files::entry_bytes(&dir, id))
            .sum();
        Ok(bytes as f64 / self.max_bytes.max(1) as f64)
    }

    /// The ids of the workspace's entries, found without the index.
    fn scan(&self) -> io::Result<Vec<String>> {
        let own = files::all_entries(&self.state)?
            .into_iter()
            .filter(|entry| entry.workspace == self.workspace);
        Ok(own.map(|entry| entry.attachment.receipt.id).collect())
    }

    /// Removes all of the workspace's entries, also one that is unfinished or that a gateway has claimed.
    pub fn erase(&self) -> io::Result<()> {
        let Some(dir) = files::open(&self.state)? else {
            return Ok(());
        };
        let (_locked, index) = (self.lock()?, self.index());
        let ids: HashSet<String> = index.ids()?.into_iter().chain(self.scan()?).collect();
        for name in dir.names()? {
            if name.split_once('.').is_some_and(|(id, _)| ids.contains(id)) {
                files::absent_as_none(dir.remove_file(name))?;
            }
        }
        index.erase()
    }

    /// The entries after the one with the id `after`.
    pub fn page(&self, after: &str, listings: &OutboxListings) -> io::Result<OutboxPage> {
        let mut page = OutboxPage::default();
        let Some(dir) = files::open(&self.state)? else {
            return Ok(page);
        };
        let (_locked, index) = (self.lock()?, self.index());
        let mut after = after.to_owned();
        // Entries that have been acknowledged meanwhile can leave a page short, so it goes on after them.
        loop {
            let ids = listings.ids(&index, &after, PAGE_SIZE)?;
            let rest = &ids[ids.partition_point(|id| *id <= after)..];
            for id in rest {
                if let Some(last) = page.entries.get(PAGE_SIZE - 1) {
                    listings.keep(&index, &last.receipt.id, &ids);
                    page.next = Some(last.receipt.id.clone());
                    return Ok(page);
                }
                match self.read(&dir, id)? {
                    Some(attachment) => page.entries.push(attachment),
                    None if files::is_missing(&dir, id, "bin") => index.remove(id),
                    None => {}
                }
            }
            match rest.last() {
                Some(last) if rest.len() > PAGE_SIZE => after.clone_from(last),
                _ => break,
            }
        }
        Ok(page)
    }

    /// An entry and its bytes. `None` if it is not there, or is another workspace's.
    pub fn open(&self, id: &str) -> io::Result<Option<(QueuedAttachment, File)>> {
        let Some(dir) = files::open(&self.state)? else {
            return Ok(None);
        };
        let Some(attachment) = self.read(&dir, id)? else {
            return Ok(None);
        };
        let file = files::absent_as_none(dir.open_file(format!("{}.bin", attachment.receipt.id)))?;
        Ok(file.map(|file| (attachment, file)))
    }

    /// `None` as for [`Self::open`].
    pub fn claim(&self, id: &str) -> io::Result<Option<Claim>> {
        let Some(dir) = files::open(&self.state)? else {
            return Ok(None);
        };
        let usage = self.lock()?;
        Ok(self.read(&dir, id)?.map(|attachment| Claim {
            attachment,
            dir,
            index: self.index(),
            _usage: usage,
        }))
    }

    fn read(&self, dir: &Dir, id: &str) -> io::Result<Option<QueuedAttachment>> {
        let entry = files::read_entry(dir, id)?.filter(|entry| entry.workspace == self.workspace);
        Ok(entry.map(|entry| entry.attachment))
    }
}

impl Claim {
    pub fn remove(self) -> io::Result<()> {
        let id = &self.attachment.receipt.id;
        files::absent_as_none(self.dir.remove_file(format!("{id}.json")))?;
        files::remove_entry(&self.dir, id);
        self.index.remove(id);
        Ok(())
    }
}

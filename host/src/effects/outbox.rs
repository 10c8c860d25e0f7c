//! The default attachment sink: `ID.bin` holds the bytes, and `ID.json` appears once they are safe.

use super::{Attachment, AttachmentSink, Delivery, DeliveryError, Receipt};
use crate::limits::size;
use crate::state::{self, OUTBOX, OUTBOX_USAGE};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::pin::Pin;
use std::time::SystemTime;

const VERSION: u32 = 1;

#[derive(Clone)]
pub(crate) struct Outbox {
    pub state: PathBuf,
    pub most_bytes: u64,
}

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

impl AttachmentSink for Outbox {
    fn deliver(
        &self,
        file: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        let outbox = self.clone();
        Box::pin(crate::unblock(move || match outbox.store(&file) {
            Ok(true) => Ok(Delivery::Queued),
            Ok(false) => Err(DeliveryError::permanent(format!(
                "the outbox is full; its limit is {}",
                size(outbox.most_bytes)
            ))),
            Err(error) => {
                tracing::error!("cannot write to the outbox in {:?}: {error}", outbox.state);
                let is_full = matches!(
                    error.kind(),
                    io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
                );
                Err(DeliveryError::permanent(if is_full {
                    "the outbox's disk is full"
                } else {
                    "the outbox cannot be written"
                }))
            }
        }))
    }
}

impl Outbox {
    fn folder(&self) -> PathBuf {
        self.state.join(OUTBOX)
    }

    /// False if it is full.
    fn store(&self, file: &Attachment) -> io::Result<bool> {
        let entry = Entry {
            v: VERSION,
            time: humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            workspace: file.workspace.clone(),
            caller: file.caller.clone(),
            idempotency_key: file.idempotency_key.clone(),
            receipt: file.receipt(Delivery::Queued),
        };
        let entry = serde_json::to_vec_pretty(&entry)?;
        let folder = self.folder();
        state::make_folder(&folder)?;
        let Some(_turn) = self.reserve(&file.workspace, (file.data.len() + entry.len()) as u64)?
        else {
            return Ok(false);
        };
        let [bytes, draft, record] =
            ["bin", "tmp", "json"].map(|ending| format!("{}.{ending}", file.id));
        let write = |name: &str, content: &[u8]| {
            let mut file = state::make_file(&folder, name)?;
            file.write_all(content).and_then(|()| file.sync_all())
        };
        let stored = write(&bytes, &file.data)
            .and_then(|()| write(&draft, &entry))
            .and_then(|()| fs::rename(folder.join(&draft), folder.join(&record)))
            .and_then(|()| File::open(&folder)?.sync_all());
        if stored.is_err() {
            for name in [record, draft, bytes] {
                let _ = fs::remove_file(folder.join(name));
            }
        }
        stored.map(|()| true)
    }

    /// Adds `bytes` to a workspace's count, and gives the lock that keeps it true until they are written.
    /// The count only ever overstates, so the folder is measured only when it says "full".
    fn reserve(&self, workspace: &str, bytes: u64) -> io::Result<Option<File>> {
        let (counts, name) = (
            self.state.join(OUTBOX_USAGE),
            crate::sha256(workspace.as_bytes()),
        );
        state::make_folder(&counts)?;
        let existing = |_| {
            state::private()
                .read(true)
                .append(true)
                .open(counts.join(&name))
        };
        let mut usage = state::make_file(&counts, &name).or_else(existing)?;
        usage.lock()?;
        let counted = io::read_to_string((&usage).take(32))
            .ok()
            .and_then(|text| text.parse::<u64>().ok());
        let used = match counted.filter(|used| used.saturating_add(bytes) <= self.most_bytes) {
            Some(used) => used,
            None => self.measure(workspace),
        };
        if used + bytes > self.most_bytes {
            return Ok(None);
        }
        usage.set_len(0)?;
        usage.write_all((used + bytes).to_string().as_bytes())?;
        Ok(Some(usage))
    }

    fn measure(&self, workspace: &str) -> u64 {
        let receipts = self.receipts(workspace, "", usize::MAX);
        let names = receipts
            .iter()
            .flat_map(|receipt| ["bin", "json"].map(|ending| format!("{}.{ending}", receipt.id)));
        names
            .filter_map(|name| fs::metadata(self.folder().join(name)).ok())
            .map(|file| file.len())
            .sum()
    }

    /// A queued attachment's receipt, if it is this workspace's.
    pub fn receipt(&self, workspace: &str, id: &str) -> Option<Receipt> {
        let id = uuid::Uuid::try_parse(id).ok()?.to_string();
        let entry: Entry =
            serde_json::from_slice(&fs::read(self.folder().join(format!("{id}.json"))).ok()?)
                .ok()?;
        (entry.workspace == workspace && entry.receipt.id == id).then_some(entry.receipt)
    }

    pub fn content(&self, receipt: &Receipt, start: u64, most: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut part) = (
            File::open(self.folder().join(format!("{}.bin", receipt.id)))?,
            Vec::new(),
        );
        file.seek(io::SeekFrom::Start(start))?;
        file.take(most).read_to_end(&mut part).map(|_| part)
    }

    /// This workspace's receipts whose ids sort after `after`, which is oldest first.
    pub fn receipts(&self, workspace: &str, after: &str, most: usize) -> Vec<Receipt> {
        let names = fs::read_dir(self.folder())
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut ids: Vec<_> = names
            .filter_map(|name| {
                name.strip_suffix(".json")
                    .filter(|id| *id > after)
                    .map(String::from)
            })
            .collect();
        ids.sort_unstable();
        ids.iter()
            .filter_map(|id| self.receipt(workspace, id))
            .take(most)
            .collect()
    }
}

//! A sink, and what happens when it fails.

use super::chain::ChainWriter;
use super::record::Record;
use super::sink::AuditSink;
use crate::failure::Failure;
use filecell_fs::is_exhaustion;
use filecell_util::lock;
use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub struct Log {
    sink: Arc<dyn AuditSink>,
    /// The same as `sink`, if that is filecell's own.
    chain: Option<Arc<ChainWriter>>,
    /// Records of finished effects that the sink failed to take. Those calls cannot be failed any
    /// more, so their records wait here, and no new call starts until they are written.
    pending: Mutex<VecDeque<Record>>,
    /// Spares every call the lock on `pending`.
    has_pending: AtomicBool,
}

impl Log {
    pub fn to_sink(sink: Arc<dyn AuditSink>) -> Self {
        Self {
            sink,
            chain: None,
            pending: Mutex::default(),
            has_pending: AtomicBool::new(false),
        }
    }

    pub fn in_folder(
        folder: PathBuf,
        key: Option<Vec<u8>>,
        max_file_bytes: u64,
    ) -> io::Result<Self> {
        let chain = Arc::new(ChainWriter::open(folder, key, max_file_bytes)?);
        let mut log = Self::to_sink(chain.clone());
        log.chain = Some(chain);
        Ok(log)
    }

    pub(super) fn append(&self, record: &Record) -> Result<(), Failure> {
        self.sink.append(record).map_err(report)
    }

    pub(super) fn sync(&self) -> Result<(), Failure> {
        self.sink.sync().map_err(report)
    }

    /// For something that has happened. If this fails, the record is kept and written later.
    pub(super) fn append_or_keep(&self, record: Record) -> Result<(), Failure> {
        self.append(&record).inspect_err(|_| {
            let mut pending = lock(&self.pending);
            pending.push_back(record);
            self.has_pending.store(true, Ordering::SeqCst);
        })
    }

    /// Writes the pending records. No new work may start while this fails.
    pub fn catch_up(&self) -> Result<(), Failure> {
        self.write_pending().map_err(report)
    }

    /// Writes the pending records and syncs, for a shutdown. Blocks.
    pub fn flush(&self) -> io::Result<()> {
        self.write_pending()?;
        self.sink.sync()
    }

    /// Checks that there is a file to write to, and that nothing is pending. Blocks.
    pub fn check(&self) -> io::Result<()> {
        if let Some(chain) = &self.chain {
            chain.check()?;
        }
        self.write_pending()
    }

    fn write_pending(&self) -> io::Result<()> {
        if self.has_pending.load(Ordering::SeqCst) {
            let mut pending = lock(&self.pending);
            while let Some(record) = pending.front() {
                self.sink.append(record)?;
                pending.pop_front();
            }
            self.has_pending.store(false, Ordering::SeqCst);
        }
        Ok(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // The last chance. If the sink still refuses, the diagnostics at least have the records.
        if self.write_pending().is_err() {
            for record in lock(&self.pending).iter() {
                tracing::error!(
                    "this record is not in the audit log: {}",
                    serde_json::json!(record)
                );
            }
        }
    }
}

fn report(error: io::Error) -> Failure {
    tracing::error!("the audit log cannot be written: {error}");
    Failure::Audit {
        retryable: is_exhaustion(&error),
    }
}

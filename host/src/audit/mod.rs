//! The record of every call.

mod chain;
mod line;
mod reader;
mod record;

pub(crate) use chain::ChainFile;
pub(crate) use reader::{Merged, verify};
pub use record::Record;
pub(crate) use record::{Event, Trail};

use crate::lock;
use crate::outcome::Failure;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Where records go. The default is the chained log in the state folder.
pub trait AuditSink: Send + Sync + 'static {
    /// Stores one record. The reply waits for this, on an async thread, so it should be quick.
    /// If it fails, so does the call.
    fn append(&self, record: &Record) -> io::Result<()>;

    /// Makes what was appended survive a power cut. Called before every effect, on a thread that
    /// may block.
    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

/// A sink, and the records of finished effects that it failed to take.
pub(crate) struct Log {
    sink: Arc<dyn AuditSink>,
    owed: Mutex<Vec<Record>>,
    in_debt: AtomicBool,
}

impl Log {
    pub fn new(sink: Arc<dyn AuditSink>) -> Self {
        Self {
            sink,
            owed: Mutex::default(),
            in_debt: AtomicBool::new(false),
        }
    }

    pub fn append(&self, record: &Record) -> Result<(), Failure> {
        self.sink.append(record).map_err(report)
    }

    pub fn append_synced(&self, record: &Record) -> Result<(), Failure> {
        self.append(record)?;
        self.sink.sync().map_err(report)
    }

    /// For something that has happened and cannot be failed any more. False if it is still owed.
    pub fn append_or_owe(&self, record: Record) -> bool {
        let written = self.append(&record).is_ok();
        if !written {
            lock(&self.owed).push(record);
            self.in_debt.store(true, Ordering::SeqCst);
        }
        written
    }

    /// Refuses further work until the records that are owed are written.
    pub fn settle(&self) -> Result<(), Failure> {
        if self.in_debt.load(Ordering::SeqCst) {
            let mut owed = lock(&self.owed);
            while let Some(record) = owed.first() {
                self.append(record)?;
                owed.remove(0);
            }
            self.in_debt.store(false, Ordering::SeqCst);
        }
        Ok(())
    }
}

fn report(error: io::Error) -> Failure {
    tracing::error!("the audit log cannot be written: {error}");
    Failure::Audit
}

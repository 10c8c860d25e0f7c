//! What an embedder implements to keep the records somewhere else.

use super::record::Record;
use std::io;

/// Where records go. The default is the chained log in the state folder.
pub trait AuditSink: Send + Sync + 'static {
    /// Stores one record. The reply waits for this, on an async thread, so it should be quick.
    /// If it fails, so does the call.
    fn append(&self, record: &Record) -> io::Result<()>;

    /// Makes what was appended survive a power cut. Called before every effect and at shutdown, on
    /// a thread that may block.
    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

//! The record of every call.
//!
//! A [`Recorder`] collects one call's [`Record`] and hands it to a [`Log`]. That stores it in an
//! [`AuditSink`], which by default is a hash chain in the state folder.

mod chain;
mod line;
mod log;
mod progress;
mod reader;
mod record;
mod recorder;
mod sink;
mod trail;

pub use log::Log;
pub use progress::Progress;
pub use reader::MergedRecords;
pub use reader::verify;
pub use record::Caller;
pub(crate) use record::Event;
pub use record::Record;
pub use recorder::Recorder;
pub use sink::AuditSink;
pub use trail::Lookup;
pub use trail::Trail;

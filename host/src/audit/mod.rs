//! The record of every call.
//!
//! A [`Recorder`] collects one call's [`Record`] and hands it to a [`Log`]. That stores it in an
//! [`AuditSink`], which by default is a hash chain in the state folder.

mod chain;
mod line;
mod log;
mod reader;
mod record;
mod recorder;
mod sink;
mod trail;

pub(crate) use log::Log;
pub(crate) use reader::{MergedRecords, verify};
pub use record::Record;
pub(crate) use record::{Caller, Event};
pub(crate) use recorder::Recorder;
pub use sink::AuditSink;
pub(crate) use trail::{Lookup, Trail};

//! What every effect is committed with, and what it gives back.

use super::outbox::Outbox;
use super::sink::{AttachmentSink, Receipt};
use crate::audit::Recorder;
use crate::fs::Root;
use std::sync::Arc;
use std::time::Duration;

/// It owns everything, since a commit can outlive its caller.
#[derive(Clone)]
pub(crate) struct CommitContext {
    pub recorder: Arc<Recorder>,
    pub root: Arc<Root>,
    pub workspace: String,
    pub caller: String,
    pub destination: Destination,
    /// What is left of the call's time, for waiting on a lock.
    pub time_left: Duration,
    /// A delivery gets the whole time limit again.
    pub time_limit: Duration,
}

/// Where a workspace's attachments go.
#[derive(Clone)]
pub(crate) enum Destination {
    Outbox(Outbox),
    Sink(Arc<dyn AttachmentSink>),
}

/// An effect that has happened.
pub(crate) struct Committed {
    /// Says so to the model.
    pub note: String,
    pub receipt: Option<Receipt>,
}

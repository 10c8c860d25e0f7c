//! Emptying a workspace's outbox: listing it, fetching an attachment, and acknowledging one.

use super::Workspace;
use crate::audit::{Caller, Event, Recorder};
use crate::effects::{Outbox, OutboxPage, QueuedAttachment};
use crate::failure::{Failure, Problem, ToolError};
use filecell_fs::is_exhaustion;
use filecell_util::unblock;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

/// What records and errors call it.
const TOOL: &str = "outbox";
/// An id comes from the request, and may be of any length.
const MAX_LOGGED_ID_BYTES: usize = 64;

type RecordSuccess<'a> = &'a dyn Fn(&QueuedAttachment, u64) -> Result<(), Failure>;

/// Which of a workspace's attachments a caller may have.
#[derive(Clone, Copy)]
pub enum Reach {
    All,
    Own,
}

impl Reach {
    pub fn covers(self, caller: &str, attachment: &QueuedAttachment) -> bool {
        matches!(self, Self::All) || attachment.caller == caller
    }
}

impl Workspace {
    /// This workspace's queued attachments, oldest first. `cursor` is the `next` of the page before.
    pub async fn list_outbox(&self, cursor: Option<&str>) -> Result<OutboxPage, ToolError> {
        let after = cursor.unwrap_or_default().to_owned();
        let listings = self.0.runtime.outbox_listings.clone();
        self.with_outbox(move |outbox| outbox.page(&after, &listings).map_err(failure))
            .await
    }

    /// A queued attachment's bytes. It stays queued, and the fetch is recorded under `caller`.
    pub async fn fetch_attachment(&self, caller: &str, id: &str) -> Result<Vec<u8>, ToolError> {
        let (_, mut file) = self.open_attachment(caller.into(), Reach::All, id).await?;
        let mut bytes = Vec::new();
        self.with_outbox(move |_| file.read_to_end(&mut bytes).map(|_| bytes).map_err(failure))
            .await
    }

    /// Records under `caller` that an attachment was sent on, and frees its room. A second
    /// acknowledgement is `not_found`.
    pub async fn acknowledge_attachment(&self, caller: &str, id: &str) -> Result<(), ToolError> {
        self.acknowledge_for(caller.into(), id).await
    }

    /// As [`Self::fetch_attachment`], for an entry point that sends the bytes in parts.
    #[doc(hidden)]
    pub async fn open_attachment(
        &self,
        caller: Caller<'_>,
        reach: Reach,
        id: &str,
    ) -> Result<(QueuedAttachment, File), ToolError> {
        let (recorder, name, id) = (
            self.start_record(Event::Fetch, caller, id),
            caller.name.to_owned(),
            id.to_owned(),
        );
        self.with_logging(recorder, move |outbox, record| {
            let (attachment, file) = outbox
                .open(&id)
                .map_err(failure)?
                .filter(|(attachment, _)| reach.covers(&name, attachment))
                .ok_or(Failure::NotQueued(id))?;
            record(&attachment, attachment.receipt.bytes)?;
            Ok((attachment, file))
        })
        .await
    }

    #[doc(hidden)]
    pub async fn acknowledge_for(&self, caller: Caller<'_>, id: &str) -> Result<(), ToolError> {
        let (recorder, id) = (
            self.start_record(Event::Acknowledge, caller, id),
            id.to_owned(),
        );
        self.with_logging(recorder, move |outbox, record| {
            let claim = outbox
                .claim(&id)
                .map_err(failure)?
                .ok_or(Failure::NotQueued(id))?;
            // The record comes first, so that nothing leaves the outbox without one.
            record(&claim.attachment, 0)?;
            claim.remove().map_err(failure)
        })
        .await
    }

    fn start_record(&self, event: Event, caller: Caller<'_>, id: &str) -> Arc<Recorder> {
        let recorder = self.0.start_record(event, caller, TOOL);
        let id = &id[..id.floor_char_boundary(MAX_LOGGED_ID_BYTES)];
        recorder.update(|record| record.arguments = json!({ "id": id }));
        recorder
    }

    /// `work` gets what writes the record of its success, with the attachment and the bytes that
    /// leave. If it fails before that, the failure is recorded: it may be a try at another tenant's file.
    async fn with_logging<T: Send + 'static>(
        &self,
        recorder: Arc<Recorder>,
        work: impl FnOnce(&Outbox, RecordSuccess<'_>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, ToolError> {
        let workspace = self.0.clone();
        self.with_outbox(move |outbox| {
            let record = |QueuedAttachment { receipt, .. }: &QueuedAttachment, bytes_out: u64| {
                recorder.update(|record| {
                    record.arguments = json!({ "id": receipt.id, "name": receipt.name, "sha256": receipt.sha256, "target": receipt.target });
                });
                workspace.check_open()?;
                recorder.finish(None, bytes_out as usize)
            };
            work(outbox, &record).map_err(|failure| {
                let recorded = recorder.finish(Some(&failure), 0);
                recorded.err().unwrap_or(failure)
            })
        })
        .await
    }

    async fn with_outbox<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Outbox) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, ToolError> {
        let outcome = match self.0.outbox.clone() {
            Some(outbox) => unblock(move || work(&outbox)).await,
            None => Err(Failure::Other(
                "There is no outbox, since there is no state folder.".into(),
            )),
        };
        outcome.map_err(|failure| self.0.error(TOOL, &[], &self.0.limits, &failure))
    }
}

fn failure(error: io::Error) -> Failure {
    if is_exhaustion(&error) {
        return Failure::Exhausted;
    }
    tracing::error!("cannot use the outbox: {error}");
    Failure::Unavailable(Problem::new(TOOL, "its files cannot be read or written"))
}

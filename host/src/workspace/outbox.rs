//! Emptying a workspace's outbox: listing it, fetching an attachment, and acknowledging one.

use super::Workspace;
use crate::audit::{Caller, Event};
use crate::effects::{Outbox, OutboxPage, QueuedAttachment};
use crate::failure::{Failure, Problem, ToolError};
use crate::fs::is_exhaustion;
use crate::util::unblock;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read};

/// What records and errors call it.
const TOOL: &str = "outbox";

/// Which of a workspace's attachments a caller may have.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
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
        self.with_outbox(move |outbox| outbox.page(&after).map_err(failure))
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

    /// As [`Self::fetch_attachment`], for a door that sends the bytes in parts.
    pub(crate) async fn open_attachment(
        &self,
        caller: Caller<'_>,
        reach: Reach,
        id: &str,
    ) -> Result<(QueuedAttachment, File), ToolError> {
        let (record, name, id) = (
            self.recording(Event::Fetch, caller),
            caller.name.to_owned(),
            id.to_owned(),
        );
        self.with_outbox(move |outbox| {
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

    pub(crate) async fn acknowledge_for(
        &self,
        caller: Caller<'_>,
        id: &str,
    ) -> Result<(), ToolError> {
        let (record, id) = (self.recording(Event::Acknowledge, caller), id.to_owned());
        self.with_outbox(move |outbox| {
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

    /// Gives what writes the record, once there is an attachment to record, and the bytes that leave.
    fn recording(
        &self,
        event: Event,
        caller: Caller<'_>,
    ) -> impl FnOnce(&QueuedAttachment, u64) -> Result<(), Failure> + use<> {
        let (workspace, name, traceparent) = (
            self.0.clone(),
            caller.name.to_owned(),
            caller.traceparent.map(String::from),
        );
        move |QueuedAttachment { receipt, .. }, bytes_out| {
            let caller = Caller {
                name: &name,
                traceparent: traceparent.as_deref(),
            };
            let recorder = workspace.start_record(event, caller, TOOL);
            recorder.update(|record| {
                record.arguments = json!({ "id": receipt.id, "name": receipt.name, "sha256": receipt.sha256, "target": receipt.target });
            });
            let refusal = workspace.check_open().err();
            recorder.finish(
                refusal.as_ref(),
                if refusal.is_some() {
                    0
                } else {
                    bytes_out as usize
                },
            )?;
            refusal.map_or(Ok(()), Err)
        }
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

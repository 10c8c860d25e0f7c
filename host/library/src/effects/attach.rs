//! Handing a file to the gateway.

use super::commit::{CommitContext, Committed, Destination};
use super::media_type::media_type;
use super::sink::{Attachment, Delivery, DeliveryError, Receipt};
use crate::failure::{Failure, quote};
use crate::limits::{EffectiveLimits, Limit};
use filecell_contract::names::escape;
use filecell_fs::{Source, path};
use filecell_util::{sha256, unblock};
use serde_json::{Value, json};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

const MAX_TARGET_BYTES: usize = 1024;

pub struct StagedAttach {
    source: Arc<Source>,
    target: Option<String>,
}

impl StagedAttach {
    pub fn new(
        source: Arc<Source>,
        target: Option<String>,
        limits: &EffectiveLimits,
    ) -> Result<Self, Failure> {
        let allowed = limits.get(Limit::Attach);
        if source.size() > allowed {
            return Err(Failure::too_large(
                &source.display(),
                Limit::Attach,
                allowed,
                Some(source.size()),
            ));
        }
        if target
            .as_ref()
            .is_some_and(|target| target.len() > MAX_TARGET_BYTES)
        {
            return Err(Failure::argument(
                "target",
                format!("it is longer than {MAX_TARGET_BYTES} bytes"),
            ));
        }
        Ok(Self { source, target })
    }

    pub(super) async fn commit(self, context: CommitContext) -> Result<Committed, Failure> {
        let (attachment, effect) = unblock({
            let context = context.clone();
            move || self.prepare(&context)
        })
        .await?;
        let mut receipt = attachment.receipt(Delivery::Queued);
        // If the runtime is dropped while a sink has the file, nobody learns what became of it.
        context.recorder.note_failure(&no_answer(
            "the server stopped before an answer came".into(),
        ));
        let new_id = receipt.id.clone();
        (receipt.status, receipt.id) =
            match tokio::time::timeout(context.time_limit, deliver(attachment, effect, &context))
                .await
            {
                Ok(Ok(delivered)) => delivered,
                Ok(Err(error)) => {
                    return Err(Failure::Delivery {
                        reason: error.to_string(),
                        retryable: error.is_passing(),
                    });
                }
                Err(_) => {
                    let limit = Limit::Time.format(context.time_limit.as_millis() as u64);
                    return Err(no_answer(format!(
                        "no answer came within the {limit} time limit"
                    )));
                }
            };
        let mut note = note(&receipt);
        if receipt.id != new_id {
            note += " It was in the queue already, and will be sent once.";
        }
        Ok(Committed {
            note,
            receipt: Some(receipt),
        })
    }

    /// Reads the file and records the intent. Blocks.
    fn prepare(self, context: &CommitContext) -> Result<(Attachment, Value), Failure> {
        let Self { source, target } = self;
        let (workspace, caller) = (context.workspace.clone(), context.caller.clone());
        let asked = source.display();
        let data = source
            .read_unchanged()
            .map_err(|error| Failure::from_fs(&asked, error))?;
        let name: String = escape(source.name()).nfc().collect();
        let (id, digest) = (uuid::Uuid::now_v7().to_string(), sha256(&data));
        let media_type = media_type(&name, &data).to_owned();
        let effect = json!({
            "kind": "attach", "path": path::to_text(source.path()), "id": id, "name": name,
            "media_type": media_type, "bytes": data.len(), "sha256": digest, "target": target,
        });
        context.recorder.record_intent(effect.clone())?;
        let identity = json!([workspace, caller, target, name, digest]);
        let idempotency_key = sha256(identity.to_string().as_bytes());
        let attachment = Attachment {
            id,
            name,
            media_type,
            data,
            sha256: digest,
            target,
            workspace,
            caller,
            idempotency_key,
        };
        Ok((attachment, effect))
    }
}

/// Gives how far it got, and the id that it goes by.
async fn deliver(
    attachment: Attachment,
    mut effect: Value,
    context: &CommitContext,
) -> Result<(Delivery, String), DeliveryError> {
    let recorder = context.recorder.clone();
    let note_effect = move |(status, id): &(Delivery, String)| {
        (effect["status"], effect["id"]) = (json!(status), json!(id));
        recorder.note_effect(effect);
    };
    match context.destination.clone() {
        Destination::Sink(sink) => {
            let id = attachment.id.clone();
            let delivered = sink.deliver(attachment).await;
            delivered.map(|status| (status, id)).inspect(note_effect)
        }
        // Noted on the same thread, which finishes even if the runtime is dropped meanwhile.
        Destination::Outbox(outbox) => {
            let queue = move || outbox.queue(&attachment).map(|id| (Delivery::Queued, id));
            unblock(move || queue().inspect(note_effect)).await
        }
    }
}

fn no_answer(reason: String) -> Failure {
    Failure::Delivery {
        reason,
        retryable: true,
    }
}

fn note(receipt: &Receipt) -> String {
    let Receipt {
        name,
        media_type,
        bytes,
        sha256,
        ..
    } = receipt;
    let target = match &receipt.target {
        Some(target) => format!(" for {}", quote(&target[..target.floor_char_boundary(100)])),
        None => String::new(),
    };
    let file = format!(
        "{}{target} ({media_type}, {bytes} bytes, SHA-256 {sha256})",
        quote(name)
    );
    match receipt.status {
        // A model that reads "attached" tells the user that the file is there.
        Delivery::Queued => {
            format!("{file}: queued. It has not been sent yet. Do not say that the user has it.")
        }
        Delivery::Delivered => format!("Attached {file}: delivered."),
    }
}

//! Handing attachments to a callback in the other language.

use crate::host::lock;
use filecell::{Attachment, AttachmentSink, Delivery, DeliveryError};
use serde_json::json;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use tokio::sync::oneshot;

/// Gets what is known of the file as JSON, and its bytes. It has a thread to itself, and may block.
pub type Deliver = Arc<dyn Fn(String, Vec<u8>, PendingDelivery) + Send + Sync>;

type Verdict = Result<Delivery, DeliveryError>;

/// The call waits until one of these methods is called. Dropped without that, the delivery fails.
pub struct PendingDelivery(Mutex<Option<oneshot::Sender<Verdict>>>);

impl PendingDelivery {
    pub fn succeed(&self, is_queued: bool) {
        self.finish(Ok(if is_queued {
            Delivery::Queued
        } else {
            Delivery::Delivered
        }));
    }

    /// The model reads `reason`. Without one, it is told only that the gateway failed.
    pub fn fail(&self, reason: Option<String>, retryable: bool) {
        self.finish(Err(match (reason, retryable) {
            (Some(reason), true) => DeliveryError::passing(reason),
            (Some(reason), false) => DeliveryError::permanent(reason),
            (None, _) => unexplained(),
        }));
    }

    fn finish(&self, verdict: Verdict) {
        if let Some(sender) = lock(&self.0).take() {
            // Nobody is waiting if the time limit has passed.
            let _ = sender.send(verdict);
        }
    }
}

fn unexplained() -> DeliveryError {
    DeliveryError::permanent("the gateway met an error while sending it")
}

pub(crate) struct CallbackSink(pub Deliver);

impl AttachmentSink for CallbackSink {
    fn deliver(&self, file: Attachment) -> Pin<Box<dyn Future<Output = Verdict> + Send + '_>> {
        let description = json!({
            "id": file.id,
            "name": file.name,
            "media_type": file.media_type,
            "sha256": file.sha256,
            "target": file.target,
            "workspace": file.workspace,
            "caller": file.caller,
            "idempotency_key": file.idempotency_key,
        });
        let deliver = self.0.clone();
        Box::pin(async move {
            let (sender, verdict) = oneshot::channel();
            let pending = PendingDelivery(Mutex::new(Some(sender)));
            tokio::task::spawn_blocking(move || {
                deliver(description.to_string(), file.data, pending)
            });
            verdict.await.unwrap_or_else(|_| Err(unexplained()))
        })
    }
}

//! What a gateway implements to receive attachments.

use serde::{Deserialize, Serialize};
use std::pin::Pin;

/// Where attachments go. The default is the outbox in the state folder.
///
/// ```
/// use filecell::{Attachment, AttachmentSink, Delivery, DeliveryError};
/// use std::pin::Pin;
///
/// struct Chat;
///
/// impl AttachmentSink for Chat {
///     fn deliver(&self, file: Attachment) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
///         Box::pin(async move {
///             let chat = file.target.ok_or(DeliveryError::permanent("no chat was named"))?;
///             println!("{} bytes to {chat:?}", file.data.len());
///             Ok(Delivery::Delivered)
///         })
///     }
/// }
/// ```
pub trait AttachmentSink: Send + Sync + 'static {
    /// Takes the file, and succeeds only once it is safe. It runs on even if the caller gives up,
    /// until the time limit.
    fn deliver(
        &self,
        file: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>>;
}

/// A file on its way out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attachment {
    /// A UUID, new for each attempt.
    pub id: String,
    /// The file's name, composed, with no folder and no control characters.
    pub name: String,
    /// From the content, or else from the name.
    pub media_type: String,
    /// The content.
    pub data: Vec<u8>,
    /// The content's SHA-256, in hex.
    pub sha256: String,
    /// The reference that the model gave. Check that this caller may send there.
    pub target: Option<String>,
    /// The workspace's name, or else its path.
    pub workspace: String,
    /// Who called.
    pub caller: String,
    /// The same whenever the same caller sends the same file to the same target, as a retry does.
    pub idempotency_key: String,
}

/// How far a sink got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Delivery {
    /// It is stored, and someone else will send it on.
    Queued,
    /// The receiver has it.
    Delivered,
}

/// Why a sink did not take a file. The model reads the reason, so keep secrets out of it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct DeliveryError {
    reason: String,
    retryable: bool,
}

impl DeliveryError {
    /// A retry may help.
    pub fn passing(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            retryable: true,
        }
    }

    /// A retry will not help.
    pub fn permanent(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            retryable: false,
        }
    }

    /// Whether a retry may help.
    pub fn is_passing(&self) -> bool {
        self.retryable
    }
}

/// The host's confirmation that a sink has a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The [`Attachment`]'s id; in the outbox, the name of its files.
    pub id: String,
    /// The file's name.
    pub name: String,
    /// Its media type.
    pub media_type: String,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256, in hex.
    pub sha256: String,
    /// The reference that the model gave.
    pub target: Option<String>,
    /// How far the sink got.
    pub status: Delivery,
}

impl Attachment {
    pub(super) fn receipt(&self, status: Delivery) -> Receipt {
        let Self {
            id,
            name,
            media_type,
            sha256,
            target,
            ..
        } = self;
        let bytes = self.data.len() as u64;
        Receipt {
            id: id.clone(),
            name: name.clone(),
            media_type: media_type.clone(),
            bytes,
            sha256: sha256.clone(),
            target: target.clone(),
            status,
        }
    }
}

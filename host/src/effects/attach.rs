//! Handing a file to the gateway.

use super::Done;
use crate::limits::{Limit, Limits};
use crate::names::escape;
use crate::outcome::{Failure, Fault, quote};
use crate::tree::{OpenFile, Version};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::pin::Pin;
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

const LONGEST_TARGET: usize = 1024;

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
    passing: bool,
}

impl DeliveryError {
    /// A retry may help.
    pub fn passing(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            passing: true,
        }
    }

    /// A retry will not help.
    pub fn permanent(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            passing: false,
        }
    }

    /// Whether a retry may help.
    pub fn is_passing(&self) -> bool {
        self.passing
    }
}

/// The host's word that a sink has a file.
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

pub(crate) struct StagedAttach {
    file: Arc<OpenFile>,
    target: Option<String>,
}

impl StagedAttach {
    pub fn new(
        file: Arc<OpenFile>,
        target: Option<String>,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let allowed = limits.get(Limit::Attach);
        if file.size() > allowed {
            return Err(Fault::too_large(
                &escape(&file.asked),
                Limit::Attach,
                allowed,
                Some(file.size()),
            ));
        }
        if target
            .as_ref()
            .is_some_and(|target| target.len() > LONGEST_TARGET)
        {
            return Err(Fault::argument(
                "target",
                format!("it is longer than {LONGEST_TARGET} bytes"),
            ));
        }
        Ok(Self { file, target })
    }

    pub async fn carry_out(
        self,
        (workspace, caller): (String, String),
        sink: &dyn AttachmentSink,
        limits: &Limits,
        declare: impl FnOnce(Value) -> Result<(), Failure> + Send + 'static,
    ) -> Result<Done, Failure> {
        let path = crate::tree::as_text(&self.file.path);
        let (attachment, mut record) = crate::unblock(move || {
            let attachment = self.read(workspace, caller)?;
            let Receipt {
                id,
                name,
                media_type,
                bytes,
                sha256,
                target,
                ..
            } = attachment.receipt(Delivery::Queued);
            let record = json!({
                "kind": "attach", "path": path, "id": id, "name": name,
                "media_type": media_type, "bytes": bytes, "sha256": sha256, "target": target,
            });
            declare(record.clone()).map(|()| (attachment, record))
        })
        .await?;
        let mut receipt = attachment.receipt(Delivery::Queued);
        let late = |_| {
            DeliveryError::passing(format!(
                "no answer came within the {} time limit",
                Limit::Time.show(limits.get(Limit::Time))
            ))
        };
        let delivery = tokio::time::timeout(limits.time(), sink.deliver(attachment))
            .await
            .map_err(late)
            .flatten();
        receipt.status = delivery.map_err(Failure::Delivery)?;
        record["status"] = json!(receipt.status);
        Ok(Done {
            note: wording(&receipt),
            record,
            receipt: Some(receipt),
        })
    }

    fn read(self, workspace: String, caller: String) -> Result<Attachment, Failure> {
        let Self { file, target } = self;
        let path = escape(&file.asked);
        let data = file
            .read_at(0, file.size() as usize)
            .map_err(|error| Fault::refused(&path, error))?;
        let now = rustix::fs::fstat(&file.file).map_err(|error| Fault::refused(&path, error))?;
        if Version::from(&now) != Version::from(&file.stat) {
            return Err(Failure::Conflict { path: path.into() });
        }
        let name: String = path.rsplit('/').next().unwrap_or_default().nfc().collect();
        let sha256 = crate::sha256(&data);
        let idempotency_key = crate::sha256(
            json!([workspace, caller, target, name, sha256])
                .to_string()
                .as_bytes(),
        );
        let (id, media_type) = (
            uuid::Uuid::now_v7().to_string(),
            media_type(&name, &data).into(),
        );
        Ok(Attachment {
            id,
            name,
            media_type,
            data,
            sha256,
            target,
            workspace,
            caller,
            idempotency_key,
        })
    }
}

fn media_type(name: &str, data: &[u8]) -> &'static str {
    let start = &data[..data.len().min(8192)];
    let by_name = mime_guess::from_path(name).first_raw();
    let is_text = !start.contains(&0)
        && !str::from_utf8(start).is_err_and(|error| error.error_len().is_some());
    // Short signatures such as "BM" and "MZ" also start ordinary text.
    match infer::get(start).map(|format| format.mime_type()) {
        Some("application/pdf") => "application/pdf",
        _ if is_text => by_name
            .filter(|name| is_textual(name))
            .unwrap_or("text/plain"),
        Some(container @ ("application/zip" | "application/x-ole-storage")) => by_name
            .filter(|name| name.starts_with("application/"))
            .unwrap_or(container),
        Some(by_content) => by_content,
        None => by_name.unwrap_or("application/octet-stream"),
    }
}

fn is_textual(media_type: &str) -> bool {
    ["text/", "message/"]
        .iter()
        .any(|start| media_type.starts_with(start))
        || ["json", "xml", "yaml", "script", "rtf"]
            .iter()
            .any(|end| media_type.ends_with(end))
}

fn wording(receipt: &Receipt) -> String {
    let Receipt {
        name,
        media_type,
        bytes,
        sha256,
        ..
    } = receipt;
    let target = receipt
        .target
        .as_deref()
        .map(|target| format!(" for {}", quote(&target[..target.floor_char_boundary(100)])))
        .unwrap_or_default();
    let status = match receipt.status {
        Delivery::Queued => "queued; the gateway has yet to send it",
        Delivery::Delivered => "delivered",
    };
    format!(
        "Attached {}{target} ({media_type}, {bytes} bytes, SHA-256 {sha256}): {status}.",
        quote(name)
    )
}

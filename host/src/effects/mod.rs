//! What the host does for a tool once the tool has succeeded.

mod attach;
mod outbox;
#[cfg(feature = "webhook")]
mod webhook;
mod write;

pub(crate) use attach::StagedAttach;
pub use attach::{Attachment, AttachmentSink, Delivery, DeliveryError, Receipt};
pub(crate) use outbox::Outbox;
#[cfg(feature = "webhook")]
pub use webhook::Webhook;
pub(crate) use write::{StagedWrite, digest};

/// Something that a tool can ask the host to do, if the operator granted it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// Hand a file to the attachment sink.
    Attach,
    /// Create or replace a file.
    Write,
}

impl Effect {
    pub(crate) const ALL: [Self; 2] = [Self::Attach, Self::Write];

    /// Also the name of the interface that asks for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Attach => "attach",
            Self::Write => "write",
        }
    }

    pub(crate) fn names(effects: &[Self]) -> Vec<&'static str> {
        effects.iter().map(|effect| effect.name()).collect()
    }
}

pub(crate) enum Staged {
    Attach(StagedAttach),
    Write(StagedWrite),
}

/// An effect that has happened.
pub(crate) struct Done {
    /// The receipt, for the model.
    pub note: String,
    /// For the audit log.
    pub record: serde_json::Value,
    pub receipt: Option<Receipt>,
}

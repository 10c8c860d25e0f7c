//! How a call ends: a reply within the caps, or a typed error in the host's words.

mod caps;
mod failure;
mod wording;

pub(crate) use caps::{NEXT_WORDING, fit};
pub use failure::ErrorCode;
pub(crate) use failure::{Failure, Fault, problem};
pub(crate) use wording::{Voice, escape_line, quote, sentence};

use crate::Receipt;
use base64::Engine;
use serde::Serialize;
use serde_json::{Map, Value};

/// A successful call.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// What the model should see: the payload, then a block of notes. No block is empty.
    pub content: Vec<Content>,
    /// The arguments that get the rest from the same tool, if there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Map<String, Value>>,
    /// What the host attached. Unlike the text, a tool cannot make these up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Receipt>,
}

/// One block of a reply. It serialises as MCP content does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Content {
    /// Text.
    #[non_exhaustive]
    Text {
        /// Never empty.
        text: String,
    },
    /// A picture.
    #[non_exhaustive]
    Image {
        /// The encoded file.
        #[serde(serialize_with = "as_base64")]
        data: Vec<u8>,
        /// `image/png` or `image/jpeg`.
        #[serde(rename = "mimeType")]
        media_type: &'static str,
    },
}

impl Content {
    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text } => Some(text),
            Self::Image { .. } => None,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Text { text } => text.len(),
            Self::Image { data, .. } => data.len(),
        }
    }
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn as_base64<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&base64(bytes))
}

/// A failed call. Its `Display` is the text to give the model.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ToolError {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// Whether the same call may succeed later.
    pub retryable: bool,
    /// The tool that was called.
    pub tool: String,
    /// `error[CODE]: tool: what failed. What to do next.`
    pub message: String,
}

/// `{ok, ...}` for an outcome, with `error` on a failure.
pub(crate) fn envelope(outcome: &Result<impl Serialize, ToolError>) -> Value {
    let mut envelope = Map::from_iter([("ok".into(), outcome.is_ok().into())]);
    match outcome.as_ref().map(serde_json::to_value) {
        Ok(Ok(Value::Object(fields))) => envelope.extend(fields),
        Ok(_) => {}
        Err(error) => envelope.extend([("error".into(), serde_json::json!(error))]),
    }
    envelope.into()
}

//! What a successful call answers with.

mod caps;

pub use caps::BAD_NEXT_NOTE;
pub use caps::Block;
pub use caps::CUT_NOTE_START;
pub(crate) use caps::{NEXT_CALL_WORDING_BYTES, Output, cap};

use crate::effects::Receipt;
use crate::failure::ToolError;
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

/// [`Content`] as the command and the server match on it, so that a new kind of block is a compile error there.
pub enum BlockView<'a> {
    Text(&'a str),
    Image {
        data: &'a [u8],
        media_type: &'static str,
    },
}

impl Content {
    #[doc(hidden)]
    pub fn view(&self) -> BlockView<'_> {
        match self {
            Self::Text { text } => BlockView::Text(text),
            Self::Image { data, media_type } => BlockView::Image { data, media_type },
        }
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text } => Some(text),
            Self::Image { .. } => None,
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Text { text } => text.len(),
            Self::Image { data, .. } => data.len(),
        }
    }
}

pub fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn as_base64<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&base64(bytes))
}

impl Reply {
    /// Adds a line to the last block, which holds the notes.
    #[doc(hidden)]
    pub fn push_note(&mut self, note: &str) {
        match self.content.last_mut() {
            Some(Content::Text { text }) => *text += &format!("\n{note}"),
            _ => self.content.push(Content::Text { text: note.into() }),
        }
    }

    /// The size of the answer, for the record.
    pub(crate) fn bytes(&self) -> usize {
        self.content.iter().map(Content::bytes).sum()
    }
}

/// An outcome as the command line and HTTP give it: `ok`, and then the value's fields or `error`.
pub fn envelope(outcome: &Result<impl Serialize, ToolError>) -> Value {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        ok: bool,
        #[serde(flatten)]
        value: Option<&'a T>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a ToolError>,
    }
    serde_json::json!(Envelope {
        ok: outcome.is_ok(),
        value: outcome.as_ref().ok(),
        error: outcome.as_ref().err()
    })
}

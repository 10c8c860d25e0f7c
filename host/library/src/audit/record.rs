//! One record of the log.

use crate::failure::{ErrorCode, Failure};
use serde::Serialize;
use serde_json::Value;

pub(super) const VERSION: u32 = 1;
/// A caller's or a tool's name comes from the request, and may be of any length.
const MAX_LABEL_BYTES: usize = 256;

/// One audit record. It serialises to the documented JSON, less the fields that chain it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The format version.
    pub v: u32,
    /// A UUID.
    pub id: String,
    /// When it was written: RFC 3339, in UTC.
    pub time: String,
    /// `tool.call`, `effect.intent`, `media.ingested`, `attachment.fetched`, `attachment.delivered`
    /// or `tenant.erased`.
    pub event: &'static str,
    /// On an intent, the `id` of its call or ingest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The workspace's name, or else its path.
    pub workspace: String,
    /// Who called.
    pub caller: String,
    /// The W3C trace context of the request, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    /// The tool asked for, or `ingest`, `outbox`, `undo` or `erase`.
    pub tool: String,
    /// The SHA-256 of the component that ran.
    pub component: Option<String>,
    /// The SHA-256 of each decoder that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decoders: Vec<String>,
    /// As they were sent, but with secrets given by length and long values cut.
    pub arguments: Value,
    /// The paths really opened, after links, as stored.
    pub opened: Vec<String>,
    /// How many more were opened.
    #[serde(skip_serializing_if = "is_zero")]
    pub opened_omitted: u64,
    /// The mounts in which something was opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<String>,
    /// What was done; on an intent, what is about to be.
    pub effects: Vec<Value>,
    /// How many more were done. The call's intents list them all.
    #[serde(skip_serializing_if = "is_zero")]
    pub effects_omitted: u64,
    /// `ok` or the error code; on an intent, `pending`.
    pub outcome: &'static str,
    /// Whether the caller was told that a retry can help.
    pub retryable: bool,
    /// From the request to this record.
    pub duration_us: u64,
    /// The size of the arguments, or of an upload.
    pub bytes_in: u64,
    /// The size of the answer.
    pub bytes_out: u64,
    /// What was read from the workspace.
    pub bytes_read: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Call,
    Ingest,
    Fetch,
    Acknowledge,
    Erase,
}

/// Who a record is about.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub name: &'a str,
    /// As the request gave it. One that is malformed is left out of the record.
    pub traceparent: Option<&'a str>,
    /// Tells apart the clients that share a default name. It is not in the record.
    pub connection: Option<&'a str>,
}

impl<'a> From<&'a str> for Caller<'a> {
    fn from(name: &'a str) -> Self {
        Self {
            name,
            traceparent: None,
            connection: None,
        }
    }
}

/// The four fields that every version of the W3C header starts with, if they are valid.
fn checked_traceparent(header: &str) -> Option<String> {
    let fields = Vec::from_iter(header.trim().splitn(5, '-'));
    let [version, trace, parent, flags, more @ ..] = &fields[..] else {
        return None;
    };
    let is_hex = |field: &str, length| {
        field.len() == length
            && field
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id =
        |field: &str, length| is_hex(field, length) && field.bytes().any(|byte| byte != b'0');
    let is_version =
        is_hex(version, 2) && *version != "ff" && (*version != "00" || more.is_empty());
    (is_version && is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2))
        .then(|| fields[..4].join("-"))
}

impl Record {
    /// It starts as cancelled, which it stays if nothing else becomes known.
    pub(crate) fn new(event: Event, workspace: &str, caller: Caller<'_>, tool: &str) -> Self {
        let label = |text: &str| match text.len() {
            ..=MAX_LABEL_BYTES => text.into(),
            length => {
                format!(
                    "{}\u{2026} ({length} bytes)",
                    &text[..text.floor_char_boundary(MAX_LABEL_BYTES)]
                )
            }
        };
        Self {
            v: VERSION,
            id: uuid::Uuid::now_v7().to_string(),
            time: String::new(),
            event: match event {
                Event::Call => "tool.call",
                Event::Ingest => "media.ingested",
                Event::Fetch => "attachment.fetched",
                Event::Acknowledge => "attachment.delivered",
                Event::Erase => "tenant.erased",
            },
            call: None,
            workspace: workspace.into(),
            caller: label(caller.name),
            traceparent: caller.traceparent.and_then(checked_traceparent),
            tool: label(tool),
            component: None,
            decoders: Vec::new(),
            arguments: Value::Null,
            opened: Vec::new(),
            opened_omitted: 0,
            mounts: Vec::new(),
            effects: Vec::new(),
            effects_omitted: 0,
            outcome: ErrorCode::Cancelled.as_str(),
            retryable: false,
            duration_us: 0,
            bytes_in: 0,
            bytes_out: 0,
            bytes_read: 0,
        }
    }

    /// `None` is success.
    pub(super) fn set_outcome(&mut self, failure: Option<&Failure>) {
        (self.outcome, self.retryable) = match failure.map(Failure::classify) {
            Some((code, retryable)) => (code.as_str(), retryable),
            None => ("ok", false),
        };
    }

    /// The record that announces effects of this call.
    pub(super) fn into_intent(self, effects: Vec<Value>) -> Self {
        Self {
            call: Some(self.id),
            id: uuid::Uuid::now_v7().to_string(),
            event: "effect.intent",
            effects,
            outcome: "pending",
            retryable: false,
            ..self
        }
    }
}

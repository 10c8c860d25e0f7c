use crate::outcome::Failure;
use crate::tree::as_text;
use serde::Serialize;
use serde_json::Value;
use std::time::SystemTime;

pub(super) const VERSION: u32 = 1;
const MOST_OPENED: usize = 64;
const LONGEST_LABEL: usize = 256;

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
    /// `tool.call`, `effect.intent` or `media.ingested`.
    pub event: &'static str,
    /// On an intent, the `id` of its call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The workspace's name, or else its path.
    pub workspace: String,
    /// Who called.
    pub caller: String,
    /// The tool asked for, or `ingest`.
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
    /// What was done; on an intent, what is about to be.
    pub effects: Vec<Value>,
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
}

impl Record {
    /// It starts as cancelled, which it stays if nothing else becomes known.
    pub(crate) fn begin(event: Event, workspace: &str, caller: &str, tool: &str) -> Self {
        let label = |text: &str| match text.len() {
            ..=LONGEST_LABEL => text.into(),
            length => {
                format!(
                    "{}\u{2026} ({length} bytes)",
                    &text[..text.floor_char_boundary(LONGEST_LABEL)]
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
            },
            call: None,
            workspace: workspace.into(),
            caller: label(caller),
            tool: label(tool),
            component: None,
            decoders: Vec::new(),
            arguments: Value::Null,
            opened: Vec::new(),
            opened_omitted: 0,
            effects: Vec::new(),
            outcome: crate::ErrorCode::Cancelled.as_str(),
            retryable: false,
            duration_us: 0,
            bytes_in: 0,
            bytes_out: 0,
            bytes_read: 0,
        }
    }

    pub(crate) fn set_outcome(&mut self, failure: Option<&Failure>) {
        let classified = failure.map(Failure::classify);
        (self.outcome, self.retryable) = classified.map_or(("ok", false), |(code, retryable)| {
            (code.as_str(), retryable)
        });
    }

    pub(crate) fn stamp(&mut self, started: std::time::Instant) {
        self.time = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
        self.duration_us = started.elapsed().as_micros().try_into().unwrap_or(u64::MAX);
    }

    pub(crate) fn into_intent(self, effect: Value) -> Self {
        let id = uuid::Uuid::now_v7().to_string();
        Self {
            call: Some(self.id),
            id,
            event: "effect.intent",
            effects: vec![effect],
            outcome: "pending",
            ..self
        }
    }
}

/// What a call really touched, noted by the host as it happens.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    opened: Vec<String>,
    omitted: u64,
    pub decoders: Vec<String>,
    pub bytes_read: u64,
    /// Every lookup and its result, kept only for the doctor.
    pub lookups: Option<Vec<(&'static str, String, String)>>,
}

impl Trail {
    pub fn open(&mut self, path: &[u8]) {
        let path = as_text(path);
        if self.opened.contains(&path) {
            return;
        }
        if self.opened.len() == MOST_OPENED {
            self.omitted += 1;
        } else {
            self.opened.push(path);
        }
    }

    pub fn copy_into(&self, record: &mut Record) {
        record.opened.clone_from(&self.opened);
        record.decoders.clone_from(&self.decoders);
        (record.opened_omitted, record.bytes_read) = (self.omitted, self.bytes_read);
    }
}

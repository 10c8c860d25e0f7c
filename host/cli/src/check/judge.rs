//! What is wrong with an answer, or with a run of them, though the sandbox has held.

use filecell_host::failure::{ErrorCode, ToolError, sentence};
use filecell_host::reply::{BAD_NEXT_NOTE, CUT_NOTE_START, Reply};
use serde_json::Value;
use std::collections::HashSet;

/// What the usual languages call an operating system's error.
const RAW_ERRORS: [&str; 6] = [
    "os error",
    "Errno",
    "ENOENT",
    "EISDIR",
    "ENOTDIR",
    "Traceback",
];
/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const MAX_EXACT_NUMBER: f64 = 9_007_199_254_740_991.0;
/// The answers that a file may take beyond one for each byte, since it may be compressed.
const SPARE_ANSWERS: usize = 100;

/// A kind of fault, and its detail.
pub(super) type Fault = (&'static str, String);

/// `source` is the file that was asked for. An answer may well quote it.
pub(super) fn reply(reply: &Reply, source: &[u8]) -> Option<Fault> {
    let texts = || reply.content.iter().filter_map(|block| block.as_text());
    let notes = reply.content.last()?.as_text()?;
    if let Some(note) = notes.lines().find(|line| line.starts_with(CUT_NOTE_START)) {
        let advice = "Stay within the text budget, and give the rest through next.";
        return Some((
            "text budget overrun",
            format!("the host said \"{note}\" {advice}"),
        ));
    }
    if notes.lines().any(|line| line == BAD_NEXT_NOTE) {
        return Some(("bad next", "it is not a JSON object".into()));
    }
    if let Some(number) = reply
        .next
        .iter()
        .flat_map(|next| next.values())
        .find_map(inexact_number)
    {
        let detail =
            format!("it holds {number}, which a JavaScript client would round; put it in a string");
        return Some(("bad next", detail));
    }
    let is_own = |raw: &&str| memchr::memmem::find(source, raw.as_bytes()).is_none();
    let text = texts().find(|text| {
        RAW_ERRORS
            .iter()
            .filter(|raw| is_own(raw))
            .any(|raw| text.contains(raw))
    })?;
    Some((
        "untyped error",
        format!(
            "a raw error was passed off as an answer: {}",
            sentence(text)
        ),
    ))
}

/// `may_be_too_large` is for a damaged file, which can claim any size. A decoder is right to refuse it.
pub(super) fn error(error: &ToolError, may_be_too_large: bool) -> Option<Fault> {
    let is_raw = RAW_ERRORS.iter().any(|raw| error.message.contains(raw));
    let kind = match error.code {
        ErrorCode::ToolCrashed => "crash",
        ErrorCode::ResourceLimit if may_be_too_large => return None,
        ErrorCode::Timeout | ErrorCode::ResourceLimit => error.code.as_str(),
        code if code == ErrorCode::Other || is_raw => "untyped error",
        _ => return None,
    };
    Some((kind, error.message.clone()))
}

fn inexact_number(value: &Value) -> Option<&Value> {
    match value {
        Value::Number(number) if !number.is_f64() => number
            .as_f64()
            .filter(|near| near.abs() > MAX_EXACT_NUMBER)
            .map(|_| value),
        Value::Array(items) => items.iter().find_map(inexact_number),
        Value::Object(fields) => fields.values().find_map(inexact_number),
        _ => None,
    }
}

/// The calls that have been made by following `next` from one.
pub(super) struct Paging {
    asked: HashSet<Value>,
    max_answers: usize,
    /// How many of the latest answers had no payload.
    empty: usize,
}

impl Paging {
    pub fn new(first: &Value, max_answers: Option<usize>) -> Self {
        Self {
            asked: [first.clone()].into(),
            max_answers: max_answers.map_or(usize::MAX, |answers| answers + SPARE_ANSWERS),
            empty: 0,
        }
    }

    /// `next` is that of `reply`.
    pub fn advance(&mut self, reply: &Reply, next: &Value) -> Option<Fault> {
        self.empty = if reply.content.len() > 1 {
            0
        } else {
            self.empty + 1
        };
        let answers = self.asked.len();
        if !self.asked.insert(next.clone()) {
            return Some((
                "next does not advance",
                format!("answer {answers} leads back to {next}"),
            ));
        }
        let is_endless = answers >= self.max_answers || self.empty >= SPARE_ANSWERS;
        is_endless.then(|| {
            (
                "endless next",
                format!("after {answers} answers it still offers {next}"),
            )
        })
    }
}

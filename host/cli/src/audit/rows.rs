//! The log as a table, with one row for each call.

use super::{is_failure, text};
use crate::{print, table};
use filecell_contract::names::escape;
use serde_json::Value;
use std::collections::VecDeque;

/// Of the files opened, and of the effects.
const MAX_SHOWN: usize = 3;
/// Marks an effect that was announced, and did not happen.
const TRIED: &str = "tried";
/// An intent whose call has left no record by then is taken to have been cut off.
const MAX_WAIT: jiff::SignedDuration = jiff::SignedDuration::from_mins(10);

pub(super) fn heading() -> String {
    format!(
        "{:19}  {:14}  {:12}  {:12}  {:18}  {:>8}  ASKED -> OPENED",
        "TIME (UTC)", "WORKSPACE", "CALLER", "TOOL", "OUTCOME", "MS"
    )
}

/// Holds each intent back until its call's record comes, and folds it into that.
#[derive(Default)]
pub(super) struct Intents(VecDeque<Value>);

impl Intents {
    /// Gives the records that are ready to be shown.
    pub fn fold(&mut self, mut record: Value) -> Vec<Value> {
        let time = |record: &Value| {
            text(record, "time")
                .parse::<jiff::Timestamp>()
                .unwrap_or_default()
        };
        let is_overdue = |intent: &mut Value| time(&record).duration_since(time(intent)) > MAX_WAIT;
        let mut ready = Vec::from_iter(std::iter::from_fn(|| self.0.pop_front_if(is_overdue)));
        if record["event"] == "effect.intent" {
            self.0.push_back(record);
            return ready;
        }
        let (own, others): (VecDeque<_>, _) = self
            .0
            .drain(..)
            .partition(|intent| intent["call"] == record["id"]);
        self.0 = others;
        let mut announced = Vec::from_iter(
            own.iter()
                .filter_map(|intent| intent["effects"].as_array())
                .flatten()
                .cloned(),
        );
        if record["effects"].as_array().is_some_and(Vec::is_empty) {
            for effect in announced.iter_mut().filter_map(Value::as_object_mut) {
                effect.insert(TRIED.into(), true.into());
            }
            record["effects"] = announced.into();
        } else if record["effects_omitted"].is_u64() && record["outcome"] == "ok" {
            record["effects"] = announced.into();
        }
        ready.push(record);
        ready
    }

    /// Those whose calls have left no record, as after a crash.
    pub fn unfinished(self) -> impl Iterator<Item = Value> {
        self.0.into_iter()
    }
}

/// One line of the table. The record comes from a file, so it may have any shape.
pub(crate) fn row(record: &Value, code_points: bool) -> String {
    let safe = |text: &str| {
        if code_points {
            print::with_code_points(text)
        } else {
            escape(text.as_bytes()).into()
        }
    };
    let field = |name: &str| safe(text(record, name));
    let time = table::time(&field("time"));
    let mut outcome = if record["event"] == "effect.intent" {
        "(unfinished)".into()
    } else {
        field("outcome")
    };
    if record["retryable"] == true {
        outcome += " (retry)";
    }
    if let Some(step) = text(record, "event")
        .strip_prefix("attachment.")
        .filter(|_| !is_failure(record))
    {
        outcome = safe(step);
    }
    let milliseconds = record["duration_us"].as_f64().unwrap_or(0.0) / 1000.0;
    let [workspace, caller, tool] = ["workspace", "caller", "tool"].map(field);
    let detail = safe(&detail(record));
    format!(
        "{time:19}  {workspace:14}  {caller:12}  {tool:12}  {outcome:18}  {milliseconds:8.2}  {detail}"
    )
}

/// What was asked, what was opened, and what was done.
fn detail(record: &Value) -> String {
    let list = |field: &str| record[field].as_array().map_or(&[][..], Vec::as_slice);
    let mut detail = record["arguments"].to_string();
    let opened = list("opened");
    if !opened.is_empty() {
        let shown: Vec<_> = opened
            .iter()
            .take(MAX_SHOWN)
            .map(Value::to_string)
            .collect();
        detail += &format!(" -> {}", shown.join(", "));
        let omitted = record["opened_omitted"].as_u64().unwrap_or(0);
        let more = omitted.saturating_add((opened.len() - shown.len()) as u64);
        if more > 0 {
            detail += &format!(" and {more} more");
        }
    }
    let effects = list("effects");
    for effect in effects.iter().take(MAX_SHOWN) {
        let mut words = Vec::from_iter((effect[TRIED] == true).then(|| "tried:".into()));
        words.extend([text(effect, "kind").into(), effect["path"].to_string()]);
        words.extend(effect.get("to").map(|to| format!("to {to}")));
        words.extend(effect["status"].as_str().map(String::from));
        words.extend(effect["change"].as_str().map(|id| format!("change {id}")));
        detail += &format!(" [{}]", words.join(" "));
    }
    if effects.len() > MAX_SHOWN {
        detail += &format!(" and {} more", effects.len() - MAX_SHOWN);
    }
    detail
}

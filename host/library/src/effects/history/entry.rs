//! The record of one change in the history. It is stored as JSON.

use super::change::Change;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(Clone, Deserialize, Serialize)]
pub(in crate::effects) struct Entry {
    pub(super) v: u32,
    pub number: u64,
    /// The number, a dash, and a check that keeps a model from guessing it.
    pub id: String,
    /// RFC 3339, in UTC.
    pub(super) time: String,
    /// The `history-age` that it was made under, in milliseconds. Format version 1 has none.
    #[serde(default)]
    pub(super) kept_for: Option<u64>,
    pub caller: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) connection: Option<String>,
    /// How many earlier writes to its file were merged into it, to save room.
    #[serde(default)]
    pub merged: u64,
    /// In the order in which they were made. Format version 1 has one, as `change`.
    #[serde(alias = "change", deserialize_with = "one_or_more")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(in crate::effects) struct Step {
    #[serde(flatten)]
    pub change: Change,
    /// Where the content that it replaced starts in the change's saved data.
    #[serde(default)]
    pub(super) saved_at: u64,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Steps {
        More(Vec<Step>),
        One(Box<Step>),
    }
    Ok(match Steps::deserialize(deserializer)? {
        Steps::More(steps) => steps,
        Steps::One(step) => vec![*step],
    })
}

impl Entry {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().flat_map(|step| step.change.paths())
    }

    /// `None` for a set of several.
    pub(super) fn only_change(&self) -> Option<&Change> {
        match &self.steps[..] {
            [only] => Some(&only.change),
            _ => None,
        }
    }

    /// What the audit log says of undoing each step.
    pub fn undo_effects(&self) -> Vec<Value> {
        let effect = |Step { change, .. }: &Step| {
            let mut effect =
                json!({ "kind": "undo", "change": self.id, "path": change.path().to_string() });
            if let Change::Move { to, .. } = change {
                effect["to"] = to.to_string().into();
            }
            effect
        };
        self.steps.iter().map(effect).collect()
    }

    pub(super) fn is_older_than(&self, age: Duration) -> bool {
        let elapsed = |time| SystemTime::now().duration_since(time).unwrap_or_default();
        humantime::parse_rfc3339(&self.time).is_ok_and(|time| elapsed(time) > age)
    }

    /// `max_age` holds if the entry does not say.
    pub(super) fn is_expired(&self, max_age: Option<Duration>) -> bool {
        let max_age = self.kept_for.map(Duration::from_millis).or(max_age);
        max_age.is_some_and(|age| self.is_older_than(age))
    }

    /// `None` if undoing the result would take back someone else's work, or skip a change.
    pub(super) fn merged_with(&self, earlier: &Self) -> Option<Self> {
        let change = self.only_change()?.merged_with(earlier.only_change()?)?;
        (self.caller == earlier.caller && self.connection == earlier.connection).then(|| Self {
            merged: self.merged + earlier.merged + 1,
            steps: vec![Step {
                change,
                saved_at: earlier.steps[0].saved_at,
            }],
            ..self.clone()
        })
    }
}

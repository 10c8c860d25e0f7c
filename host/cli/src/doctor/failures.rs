//! What has been failing lately, from the audit log.

use crate::audit::{for_each_record, is_failure};
use crate::time;
use filecell_contract::names::escape;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

const MAX_KINDS: usize = 10;

#[derive(serde::Serialize)]
pub(super) struct Failures {
    pub tool: String,
    pub outcome: String,
    pub count: u64,
    /// The arguments of the latest.
    pub last: Value,
}

pub(super) fn most_common(state: &Path, workspace: &str) -> anyhow::Result<Vec<Failures>> {
    let since = time::parse("7d").map_err(anyhow::Error::msg)?;
    let mut kinds = BTreeMap::new();
    for_each_record(state, |mut record| {
        let is_recent = record["time"].as_str().is_some_and(|time| *time >= *since);
        if is_recent
            && is_failure(&record)
            && record["workspace"] == workspace
            && record["caller"] != super::CALLER
        {
            let field = |name: &str| {
                escape(record[name].as_str().unwrap_or_default().as_bytes()).into_owned()
            };
            let (count, last) = kinds
                .entry((field("tool"), field("outcome")))
                .or_insert((0, Value::Null));
            (*count, *last) = (*count + 1, record["arguments"].take());
        }
    })?;
    let mut failures: Vec<_> = kinds
        .into_iter()
        .map(|((tool, outcome), (count, last))| Failures {
            tool,
            outcome,
            count,
            last,
        })
        .collect();
    failures.sort_by_key(|failures| std::cmp::Reverse(failures.count));
    failures.truncate(MAX_KINDS);
    Ok(failures)
}

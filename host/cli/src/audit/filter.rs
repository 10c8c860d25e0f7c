//! Which records `audit show` prints.

use super::{is_failure, text};
use crate::args::Filters;
use crate::options::Options;
use crate::place::Place;
use anyhow::bail;
use filecell_contract::names::fold;
use filecell_host::failure::quote;
use filecell_host::registry::is_builtin;
use serde_json::Value;
use std::collections::BTreeSet;

/// What the log calls the work that the host does itself.
const HOST_TOOLS: [&str; 4] = ["ingest", "outbox", "undo", "erase"];
/// The arguments, and the fields of an effect, that hold a path.
const PATH_FIELDS: [&str; 4] = ["path", "to", "file_path", "filePath"];
const MAX_EXAMPLES: usize = 10;

pub(super) struct Filter<'a> {
    filters: &'a Filters,
    /// `None` if the log is this workspace's alone, or all are wanted.
    place: Option<Place>,
    tools: Vec<String>,
    /// Folded, and relative to the workspace.
    path: Option<String>,
}

/// Looks out for the value of a filter, so that a misspelt one does not pass for "nothing happened".
pub(super) struct Sought {
    field: &'static str,
    value: String,
    is_found: bool,
    examples: BTreeSet<String>,
}

impl<'a> Filter<'a> {
    pub fn new(options: &Options, filters: &'a Filters) -> anyhow::Result<Self> {
        Ok(Self {
            filters,
            place: options
                .narrowed_place()?
                .filter(|_| options.config.file.state.is_some()),
            tools: Vec::from_iter(
                options
                    .flags
                    .tool
                    .iter()
                    .map(|tool| tool.to_string_lossy().into()),
            ),
            path: filters.path.as_deref().map(plain_path),
        })
    }

    /// The values that only the log can vouch for.
    pub fn sought(&self) -> Vec<Sought> {
        let is_known = |tool: &&String| is_builtin(tool) || HOST_TOOLS.contains(&tool.as_str());
        let tools = self
            .tools
            .iter()
            .filter(|tool| !is_known(tool))
            .map(|tool| Sought::new("tool", tool));
        let caller = self
            .filters
            .caller
            .iter()
            .map(|caller| Sought::new("caller", caller));
        tools.chain(caller).collect()
    }

    pub fn is_in_workspace(&self, record: &Value) -> bool {
        (self.place.as_ref()).is_none_or(|place| place.is_called(text(record, "workspace")))
    }

    pub fn matches(&self, record: &Value) -> bool {
        let Filters {
            outcome,
            retryable,
            caller,
            period,
            ..
        } = self.filters;
        let has_outcome = |outcome: &str| {
            outcome == text(record, "outcome") || (outcome == "error" && is_failure(record))
        };
        self.is_in_workspace(record)
            && (self.tools.is_empty() || self.tools.iter().any(|tool| tool == text(record, "tool")))
            && outcome.as_deref().is_none_or(has_outcome)
            && retryable
                .is_none_or(|retryable| is_failure(record) && record["retryable"] == retryable)
            && caller
                .as_deref()
                .is_none_or(|caller| caller == text(record, "caller"))
            && period.covers(text(record, "time"))
            && self
                .path
                .as_deref()
                .is_none_or(|path| touches(record, path))
    }
}

/// Whether a record asked for, opened or changed this path, or anything inside it.
fn touches(record: &Value, wanted: &str) -> bool {
    let list = |field: &str| record[field].as_array().into_iter().flatten();
    let holders = list("effects").chain([&record["arguments"]]);
    let named = holders.flat_map(|holder| PATH_FIELDS.map(|field| &holder[field]));
    named
        .chain(list("opened"))
        .filter_map(Value::as_str)
        .any(|path| {
            let path = plain_path(path);
            let rest = path.strip_prefix(wanted);
            wanted.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
}

fn plain_path(path: &str) -> String {
    let path = fold(path.strip_prefix("/workspace/").unwrap_or(path));
    Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | "."))).join("/")
}

impl Sought {
    pub fn new(field: &'static str, value: &str) -> Self {
        Self {
            field,
            value: value.into(),
            is_found: false,
            examples: BTreeSet::new(),
        }
    }

    pub fn look_at(&mut self, record: &Value) {
        let value = text(record, self.field);
        self.is_found |= value == self.value;
        if !self.is_found && self.examples.len() < MAX_EXAMPLES {
            self.examples.insert(quote(value));
        }
    }

    /// An empty log speaks against no value.
    pub fn check(&self) -> anyhow::Result<()> {
        if self.is_found || self.examples.is_empty() {
            return Ok(());
        }
        let more = if self.examples.len() == MAX_EXAMPLES {
            ", and perhaps more"
        } else {
            ""
        };
        let examples = Vec::from_iter(self.examples.iter().map(String::as_str)).join(", ");
        bail!(
            "no record has the {} {}; the log has {examples}{more}",
            self.field,
            quote(&self.value)
        )
    }
}

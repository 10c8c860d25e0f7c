//! `filecell audit`

use super::args::Filters;
use super::options::Options;
use super::print;
use crate::audit::{self, MergedRecords};
use crate::names::escape;
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

const MAX_OPENED_SHOWN: usize = 3;
/// The log is polled, since it may be on a volume that other machines write to.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

fn text<'a>(record: &'a Value, field: &str) -> &'a str {
    record[field].as_str().unwrap_or_default()
}

pub(super) fn is_failure(record: &Value) -> bool {
    !matches!(text(record, "outcome"), "ok" | "pending")
}

fn matches_filters(record: &Value, filters: &Filters, tools: &[std::path::PathBuf]) -> bool {
    let Filters {
        outcome,
        retryable,
        caller,
        since,
        until,
        ..
    } = filters;
    (tools.is_empty()
        || tools
            .iter()
            .any(|tool| tool.as_os_str() == text(record, "tool")))
        && outcome.as_deref().is_none_or(|outcome| {
            outcome == text(record, "outcome") || (outcome == "error" && is_failure(record))
        })
        && retryable.is_none_or(|retryable| is_failure(record) && record["retryable"] == retryable)
        && caller
            .as_deref()
            .is_none_or(|caller| caller == text(record, "caller"))
        && since
            .as_deref()
            .is_none_or(|since| since <= text(record, "time"))
        && until
            .as_deref()
            .is_none_or(|until| text(record, "time") < until)
}

pub(super) fn show(options: &Options, filters: &Filters) -> anyhow::Result<()> {
    let folder = options.audit_folder()?;
    if !folder
        .try_exists()
        .with_context(|| format!("cannot read {folder:?}"))?
    {
        print::diagnostic(&format!("There is no audit log in {folder:?} yet."));
        if !filters.follow {
            return Ok(());
        }
    }
    let mut records = MergedRecords::default();
    print::ignore_closed_pipe(print_records(&folder, &mut records, options, filters))
        .with_context(|| format!("cannot read {folder:?}"))?;
    if records.unreadable > 0 {
        print::diagnostic(&format!(
            "Lines skipped: {}. {}.",
            records.unreadable,
            records.unreadable_examples.join("; ")
        ));
    }
    Ok(())
}

fn print_records(
    folder: &Path,
    records: &mut MergedRecords,
    options: &Options,
    filters: &Filters,
) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if !options.flags.json {
        writeln!(
            out,
            "{:19}  {:12}  {:12}  {:18}  {:>8}  ASKED -> OPENED",
            "TIME (UTC)", "CALLER", "TOOL", "OUTCOME", "MS"
        )?;
    }
    loop {
        match records.catch_up(folder) {
            Err(error) if filters.follow && error.kind() == io::ErrorKind::NotFound => {}
            other => other?,
        }
        while let Some(record) = records.next()? {
            if !matches_filters(&record, filters, &options.flags.tool) {
                continue;
            }
            let line = if options.flags.json {
                print::json_text(&record)
            } else {
                row(&record, filters.code_points)
            };
            writeln!(out, "{line}")?;
        }
        out.flush()?;
        if !filters.follow {
            return Ok(());
        }
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}

/// One line of the table. The record comes from a file, so it may have any shape.
pub(super) fn row(record: &Value, code_points: bool) -> String {
    let safe = |text: &str| {
        if code_points {
            print::with_code_points(text)
        } else {
            escape(text.as_bytes()).into()
        }
    };
    let field = |name: &str| safe(text(record, name));
    let time: String = field("time").replace('T', " ").chars().take(19).collect();
    let mut outcome = if record["event"] == "effect.intent" {
        "(intent)".into()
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
    let (caller, tool, detail) = (field("caller"), field("tool"), safe(&detail(record)));
    format!("{time:19}  {caller:12}  {tool:12}  {outcome:18}  {milliseconds:8.2}  {detail}")
}

/// What was asked, what was opened, and what was done.
fn detail(record: &Value) -> String {
    let list = |field: &str| record[field].as_array().map_or(&[][..], Vec::as_slice);
    let mut detail = record["arguments"].to_string();
    let opened = list("opened");
    if !opened.is_empty() {
        let shown: Vec<_> = opened
            .iter()
            .take(MAX_OPENED_SHOWN)
            .map(Value::to_string)
            .collect();
        detail += &format!(" -> {}", shown.join(", "));
        let omitted = record["opened_omitted"].as_u64().unwrap_or(0);
        let more = omitted.saturating_add((opened.len() - shown.len()) as u64);
        if more > 0 {
            detail += &format!(" and {more} more");
        }
    }
    for effect in list("effects") {
        let mut words = vec![text(effect, "kind").into(), effect["path"].to_string()];
        words.extend(effect.get("to").map(|to| format!("to {to}")));
        words.extend(effect["status"].as_str().map(String::from));
        words.extend(effect["change"].as_str().map(|id| format!("change {id}")));
        detail += &format!(" [{}]", words.join(" "));
    }
    detail
}

pub(super) fn verify(options: &Options) -> anyhow::Result<bool> {
    let folder = options.audit_folder()?;
    let absent = format!(
        "there is no audit log in {folder:?}; give the --workspace or --state that the server has"
    );
    ensure!(folder.try_exists().unwrap_or(true), absent);
    let chains = audit::verify(&folder, options.config.audit_key()?.as_deref())
        .with_context(|| format!("cannot read the audit log in {folder:?}"))?;
    ensure!(!chains.is_empty(), absent);
    let intact = chains.iter().all(|chain| chain.fault.is_none());
    if options.flags.json {
        print::json(&json!({ "ok": intact, "chains": chains }))?;
        return Ok(intact);
    }
    for chain in &chains {
        let name = escape(chain.chain.as_bytes());
        match &chain.fault {
            Some(fault) => print::line(format!(
                "chain {name}: BROKEN: {fault} (intact records before it: {})",
                chain.records
            ))?,
            None => print::line(format!(
                "chain {name}: ok, records: {}, head {}",
                chain.records, chain.head
            ))?,
        }
        chain
            .notes
            .iter()
            .try_for_each(|note| print::line(format!("  note: {note}")))?;
    }
    Ok(intact)
}

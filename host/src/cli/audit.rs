//! `filecell audit`

use super::args::Filters;
use super::{Settings, print};
use crate::audit::{self, Merged};
use crate::names::escape;
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::io::{BufWriter, Write};
use std::time::{Duration, SystemTime};

/// As records write it, so that times compare as text.
pub(super) fn parse_time(text: &str) -> Result<String, String> {
    let ago = || {
        SystemTime::now()
            .checked_sub(humantime::parse_duration(text).ok()?)
            .map(|time| time.max(SystemTime::UNIX_EPOCH))
    };
    let time = absolute_time(text)
        .or_else(ago)
        .filter(|time| *time < SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_800));
    let time = time.ok_or(
        "write a time in UTC, such as 2026-01-31 or 2026-01-31T09:00:00Z, or how long ago, such as 2h",
    )?;
    Ok(humantime::format_rfc3339_micros(time).to_string())
}

fn absolute_time(text: &str) -> Option<SystemTime> {
    ["", ":00", "T00:00:00"]
        .into_iter()
        .find_map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")).ok())
}

fn text<'a>(record: &'a Value, field: &str) -> &'a str {
    record[field].as_str().unwrap_or_default()
}

pub(super) fn is_failure(record: &Value) -> bool {
    !matches!(text(record, "outcome"), "ok" | "pending")
}

fn passes(record: &Value, filters: &Filters, tools: &[std::path::PathBuf]) -> bool {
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

pub(super) fn show(settings: &Settings, filters: &Filters) -> anyhow::Result<()> {
    let folder = settings.audit_folder()?;
    if !folder
        .try_exists()
        .with_context(|| format!("cannot read {folder:?}"))?
    {
        print::diagnostic(&format!("There is no audit log in {folder:?} yet."));
        return Ok(());
    }
    let mut records = Merged::open(&folder).with_context(|| format!("cannot read {folder:?}"))?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    if !settings.flags.json {
        writeln!(
            out,
            "{:19}  {:12}  {:12}  {:18}  {:>8}  ASKED -> OPENED",
            "TIME (UTC)", "CALLER", "TOOL", "OUTCOME", "MS"
        )?;
    }
    while let Some(record) = records.next()? {
        if passes(&record, filters, &settings.flags.tool) {
            writeln!(
                out,
                "{}",
                if settings.flags.json {
                    print::json_text(&record)
                } else {
                    row(&record, filters.code_points)
                }
            )?;
        }
    }
    out.flush()?;
    let (examples, count) = records.unreadable;
    if count > 0 {
        print::diagnostic(&format!(
            "Lines passed over: {count}. {}.",
            examples.join("; ")
        ));
    }
    Ok(())
}

pub(super) fn row(record: &Value, code_points: bool) -> String {
    let safe = |text: &str| {
        if code_points {
            print::with_code_points(text)
        } else {
            escape(text.as_bytes()).into()
        }
    };
    let field = |name: &str| safe(text(record, name));
    let mut detail = record["arguments"].to_string();
    let opened: Vec<_> = record["opened"].as_array().into_iter().flatten().collect();
    if !opened.is_empty() {
        let more = opened.len().saturating_sub(3) as u64
            + record["opened_omitted"]
                .as_u64()
                .unwrap_or(0)
                .min(u64::MAX / 2);
        detail += &format!(
            " -> {}",
            opened
                .iter()
                .take(3)
                .map(|path| path.to_string())
                .collect::<Vec<_>>()
                .join(", ")
        );
        detail += &if more > 0 {
            format!(" and {more} more")
        } else {
            String::new()
        };
    }
    for effect in record["effects"].as_array().into_iter().flatten() {
        detail += &format!(
            " [{}]",
            [
                text(effect, "kind"),
                &effect["path"].to_string(),
                text(effect, "status")
            ]
            .join(" ")
            .trim_end()
        );
    }
    let time: String = field("time")
        .chars()
        .take(19)
        .map(|c| if c == 'T' { ' ' } else { c })
        .collect();
    let outcome = if record["event"] == "effect.intent" {
        "(intent)".into()
    } else {
        field("outcome")
    };
    let outcome = outcome
        + if record["retryable"] == true {
            " (retry)"
        } else {
            ""
        };
    let milliseconds = record["duration_us"].as_f64().unwrap_or(0.0) / 1000.0;
    format!(
        "{time:19}  {:12}  {:12}  {outcome:18}  {milliseconds:8.2}  {}",
        field("caller"),
        field("tool"),
        safe(&detail)
    )
}

pub(super) fn verify(settings: &Settings) -> anyhow::Result<bool> {
    let folder = settings.audit_folder()?;
    let absent = format!(
        "there is no audit log in {folder:?}; give the --workspace or --state that the server has"
    );
    ensure!(folder.try_exists().unwrap_or(true), absent);
    let chains = audit::verify(&folder, settings.audit_key()?.as_deref())
        .with_context(|| format!("cannot read the audit log in {folder:?}"))?;
    ensure!(!chains.is_empty(), absent);
    let intact = chains.iter().all(|chain| chain.fault.is_none());
    if settings.flags.json {
        print::json(&json!({ "ok": intact, "chains": chains }))?;
        return Ok(intact);
    }
    for chain in &chains {
        let name = escape(chain.chain.as_bytes());
        match &chain.fault {
            Some(fault) => print::line(format!(
                "chain {name}: BROKEN: {fault} (records that hold before it: {})",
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

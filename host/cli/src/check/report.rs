//! What a check found, and how it is shown.

use super::trial::Finding;
use crate::{print, tools};
use filecell_contract::names::escape;
use filecell_host::grants::Effect;
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub ok: bool,
    pub kind: &'static str,
    pub name: String,
    pub sha256: String,
    pub imports: Vec<String>,
    pub grants: Vec<Effect>,
    pub formats: Vec<String>,
    pub warnings: Vec<String>,
    pub schema_problems: Vec<String>,
    pub samples: Vec<SampleReport>,
    pub calls: u64,
    pub succeeded: u64,
    pub seed: Option<u64>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub(super) struct SampleReport {
    pub name: String,
    /// In words, for the author to hold against what the file has.
    pub outcome: String,
}

/// `flags` are those that a replay needs, with their values.
pub(super) fn show(report: &Report, file: &str, flags: &[(&str, String)]) -> std::io::Result<()> {
    print::line(format!(
        "{:9}{}\n{:9}{}",
        report.kind, report.name, "sha256", report.sha256
    ))?;
    print::line(format!(
        "imports  {}",
        report
            .imports
            .iter()
            .map(|name| escape(name.as_bytes()))
            .collect::<Vec<_>>()
            .join("\n         ")
    ))?;
    match (&report.grants[..], &report.formats[..]) {
        (_, [_, ..]) => print::line(format!("formats  {}", report.formats.join(", ")))?,
        ([], _) => print::line("grants   none needed")?,
        (grants, _) => print::line(format!(
            "grants   needs --grant {}={}",
            report.name,
            tools::grants(grants)
        ))?,
    }
    report
        .warnings
        .iter()
        .try_for_each(|warning| print::line(format!("warning  {warning}")))?;
    report
        .schema_problems
        .iter()
        .try_for_each(|problem| print::line(format!("SCHEMA   {problem}")))?;
    for SampleReport { name, outcome } in &report.samples {
        print::line(print::escape_lines(&format!("sample   {name}: {outcome}")))?;
    }
    print::line(format!(
        "calls    {}, of which {} succeeded{}",
        report.calls,
        report.succeeded,
        report
            .seed
            .map(|seed| format!(", with seed {seed}"))
            .unwrap_or_default()
    ))?;
    let flags: String = flags
        .iter()
        .map(|(flag, value)| format!(" {flag} {}", shell_word(value)))
        .collect();
    for Finding {
        kind,
        detail,
        arguments,
    } in &report.findings
    {
        let replay = format!(
            "filecell tool check {} --replay {}{flags}",
            shell_word(file),
            shell_word(&print::json_text(arguments))
        );
        print::line(print::escape_lines(&format!("FOUND    {kind}: {detail}")))?;
        if !arguments.is_null() {
            print::line(print::escape_lines(&format!("         replay: {replay}")))?;
        }
    }
    print::line(if report.ok {
        "result   passed"
    } else {
        "result   FAILED"
    })
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

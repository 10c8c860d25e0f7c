//! `filecell tool check`: what a component is, and how it behaves on awkward files.

mod generate;
mod oracles;
mod schema;
mod scratch;
mod trial;

use super::options::Options;
use super::{args, print, tools};
use crate as api;
use crate::error::Error;
use crate::fs::ambient;
use crate::grants::Effect;
use crate::host::Host;
use crate::limits::Limits;
use crate::names::escape;
use crate::registry::{Component, Loaded, decoy_warning, is_reserved};
use anyhow::Context;
use serde::Serialize;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use trial::{Finding, Trial};

/// Where a tool fails alike on every path, a few examples say it all.
const MAX_FINDINGS: usize = 5;

#[derive(Default, Serialize)]
struct Report {
    ok: bool,
    kind: &'static str,
    name: String,
    sha256: String,
    imports: Vec<String>,
    grants: Vec<Effect>,
    formats: Vec<String>,
    warnings: Vec<String>,
    schema_problems: Vec<String>,
    calls: u64,
    seed: Option<u64>,
    findings: Vec<Finding>,
}

pub(super) async fn run(options: &Options, check: args::Check) -> anyhow::Result<bool> {
    let replay: Option<Value> = check
        .replay
        .as_deref()
        .map(str::parse)
        .transpose()
        .context("--replay is not valid JSON")?;
    ambient::metadata(&check.file).with_context(|| format!("cannot read {:?}", check.file))?;
    let (mut report, mut trial, schema) = match prepare(options, &check).await {
        Err(error) if error.is::<Error>() && options.flags.json => {
            return Ok(
                print::json(&json!({ "ok": false, "error": error.to_string() })).map(|()| false)?,
            );
        }
        Err(error) if error.is::<Error>() => {
            print::diagnostic(&error.to_string());
            return Ok(false);
        }
        prepared => prepared?,
    };
    let paths = trial.paths();
    let mut cases = replay.map_or_else(
        || {
            paths
                .iter()
                .map(|path| generate::plain(&schema, "", path))
                .collect()
        },
        |only| vec![only],
    );
    cases.dedup();
    // Before fuzzing, one finding is enough: it is the one that gets shrunk.
    let max_findings = if check.fuzz.is_some() {
        1
    } else {
        MAX_FINDINGS
    };
    for arguments in cases {
        if report.findings.len() < max_findings {
            report.findings.extend(trial.attempt(&arguments).await?);
        }
    }
    if let Some(seconds) = check.fuzz {
        let mut rng = fastrand::Rng::with_seed(
            *report
                .seed
                .insert(check.seed.unwrap_or_else(|| fastrand::u64(..1_000_000))),
        );
        let (mut found, started) = (report.findings.pop(), Instant::now());
        while found.is_none() && started.elapsed() < Duration::from_secs(seconds.into()) {
            found = trial
                .attempt(&generate::random(&schema, "", &paths, &mut rng))
                .await?;
        }
        if let Some(finding) = found {
            report.findings.push(trial.shrink(finding).await?);
        }
    }
    report.calls = trial.calls;
    report.ok = report.findings.is_empty() && report.schema_problems.is_empty();
    if options.flags.json {
        print::json(&report)?
    } else {
        show(&report, &check.file.to_string_lossy(), &options.flags.limit)?
    }
    Ok(report.ok)
}

/// Loads the component, and gives the schema of the tool to call: its own, or for a decoder `read`'s.
async fn prepare(options: &Options, check: &args::Check) -> anyhow::Result<(Report, Trial, Value)> {
    let file = &options.config.file;
    let limits = file.limits.over(&Limits::new().set("time", "5s")?);
    let builder = || {
        let builder = Host::builder().limits(limits.clone());
        match &file.cache {
            Some(cache) => builder.cache(cache),
            None => builder,
        }
    };
    let component = Component::file(&check.file);
    match builder().build().await?.inspect(component.clone()).await? {
        Loaded::Tool { tool, imports } => {
            let info = tool.info();
            let mut host = builder().without_builtin_tools().component(component);
            for effect in &info.effects {
                host = host.grant(&info.name, *effect);
            }
            let trial = Trial::new(host, &info.name, Vec::new()).await?;
            let taken = is_reserved(&info.name)
                .then(|| "a built-in tool has this name, so it will not load beside them".into());
            let silent = info
                .description
                .trim()
                .is_empty()
                .then(|| "it has no description, so a model cannot know when to use it".into());
            let warnings = [decoy_warning(&info.name), taken, silent]
                .into_iter()
                .flatten()
                .collect();
            let schema_problems = schema::problems(&info.schema);
            let report = Report {
                kind: "tool",
                name: info.name,
                sha256: info.sha256,
                grants: info.effects,
                imports,
                warnings,
                schema_problems,
                ..Report::default()
            };
            Ok((report, trial, info.schema))
        }
        Loaded::Decoder { decoder, imports } => {
            let trial = Trial::new(
                builder().component(component),
                "read",
                scratch::junk_for(&decoder.abilities().formats),
            )
            .await?;
            let schema = json!({ "type": "object", "required": ["path"], "properties": {
                "path": { "type": "string" }, "pages": { "type": "string" }, "password": { "type": "string" }, "view": { "enum": ["text", "image"] },
            }});
            let (sha256, formats) = (decoder.sha256().into(), tools::formats(&decoder));
            Ok((
                Report {
                    kind: "decoder",
                    name: decoder.name().into(),
                    sha256,
                    imports,
                    formats,
                    ..Report::default()
                },
                trial,
                schema,
            ))
        }
    }
}

fn show(report: &Report, file: &str, limits: &[String]) -> std::io::Result<()> {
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
    print::line(format!(
        "calls    {}{}",
        report.calls,
        report
            .seed
            .map(|seed| format!(", with seed {seed}"))
            .unwrap_or_default()
    ))?;
    let limits: String = limits
        .iter()
        .map(|limit| format!(" --limit {}", shell_word(limit)))
        .collect();
    for Finding {
        kind,
        detail,
        arguments,
    } in &report.findings
    {
        let replay = format!(
            "filecell tool check {} --replay {}{limits}",
            shell_word(file),
            shell_word(&print::json_text(arguments))
        );
        print::line(print::escape_lines(&format!(
            "FOUND    {kind}: {detail}\n         replay: {replay}"
        )))?;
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

//! `filecell tool check`: what a component is, and how it behaves on its author's files and on
//! awkward ones.

mod generate;
mod judge;
mod mutants;
mod oracles;
mod report;
mod samples;
mod schema;
mod scratch;
mod trial;

use super::options::Options;
use super::{args, print, tools};
/// What the oracles use, under the names that the `filecell` crate gives it.
mod api {
    pub use filecell_host::audit::{AuditSink, Record};
    pub use filecell_host::failure::ToolError;
    pub use filecell_host::reply::Reply;
    pub use filecell_host::workspace::Workspace;
}

use anyhow::Context;
use filecell_fs::ambient;
use filecell_host::error::Error;
use filecell_host::limits::Limits;
use filecell_host::registry::{Component, Loaded, decoy_warning, is_builtin};
use report::Report;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use trial::{Finding, Subject, Trial};

/// Where a tool fails alike on every path, a few examples say it all.
const MAX_FINDINGS: usize = 5;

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
    match replay {
        Some(arguments) => report
            .findings
            .extend(trial.attempt(&arguments).await?.finding),
        None => try_everything(&check, &mut trial, &schema, &mut report).await?,
    }
    (report.calls, report.succeeded) = (trial.calls, trial.succeeded);
    report.ok = report.findings.is_empty() && report.schema_problems.is_empty();
    if options.flags.json {
        print::json(&report)?;
    } else {
        let samples = check
            .sample
            .iter()
            .map(|path| ("--sample", path.to_string_lossy().into()));
        let limits = options
            .flags
            .limit
            .iter()
            .map(|limit| ("--limit", limit.clone()));
        report::show(
            &report,
            &check.file.to_string_lossy(),
            &Vec::from_iter(samples.chain(limits)),
        )?;
    }
    Ok(report.ok)
}

async fn try_everything(
    check: &args::Check,
    trial: &mut Trial,
    schema: &Value,
    report: &mut Report,
) -> anyhow::Result<()> {
    samples::try_whole(trial, schema, report).await?;
    let mut paths = trial.awkward_paths();
    for sample in trial.sample_names() {
        paths.extend((0..mutants::USUAL_COUNT).map(|number| mutants::name(&sample, number)));
    }
    let mut cases: Vec<_> = paths
        .iter()
        .map(|path| generate::plain(schema, "", path))
        .collect();
    cases.dedup();
    // Before fuzzing, one finding is enough: it is the one that gets shrunk.
    let max_findings = if check.fuzz.is_some() {
        1
    } else {
        MAX_FINDINGS
    };
    for arguments in cases {
        if report.findings.len() < max_findings {
            report
                .findings
                .extend(trial.attempt(&arguments).await?.finding);
        }
    }
    if let Some(seconds) = check.fuzz {
        let seed = *report
            .seed
            .insert(check.seed.unwrap_or_else(|| fastrand::u64(..1_000_000)));
        let found = match report.findings.pop() {
            Some(finding) => Some(finding),
            None => fuzz(trial, schema, seed, Duration::from_secs(seconds.into())).await?,
        };
        if let Some(finding) = found {
            report.findings.push(trial.shrink(finding).await?);
        }
    }
    if trial.is_decoder() && trial.files_opened() == 0 && report.findings.is_empty() {
        report.findings.push(Finding {
            kind: "never opened".into(),
            detail: "the decoder opened no file, so its pages were not tried; give it one with --sample FILE".into(),
            arguments: Value::Null,
        });
    }
    if !trial.is_decoder() && trial.succeeded == 0 && check.sample.is_empty() {
        report.warnings.push("no call succeeded, so little of it was tried; give it a file that it reads with --sample FILE".into());
    }
    Ok(())
}

async fn fuzz(
    trial: &mut Trial,
    schema: &Value,
    seed: u64,
    time: Duration,
) -> anyhow::Result<Option<Finding>> {
    let (mut rng, started) = (fastrand::Rng::with_seed(seed), Instant::now());
    let (awkward, samples) = (trial.awkward_paths(), trial.sample_names());
    while started.elapsed() < time {
        let paths = match rng.choice(&samples).filter(|_| rng.u8(..4) > 0) {
            Some(sample) => &vec![
                sample.clone(),
                mutants::name(sample, rng.usize(..1_000_000)),
            ],
            None => &awkward,
        };
        let attempt = trial
            .attempt(&generate::random(schema, "", paths, &mut rng))
            .await?;
        if attempt.finding.is_some() {
            return Ok(attempt.finding);
        }
    }
    Ok(None)
}

/// Loads the component, and gives the schema of the tool to call: its own, or for a decoder `read`'s.
async fn prepare(options: &Options, check: &args::Check) -> anyhow::Result<(Report, Trial, Value)> {
    let samples = samples::read(&check.sample)?;
    let limits = options
        .config
        .file
        .limits
        .over(&Limits::new().set("time", "5s")?);
    let builder = || options.bare_host().limits(limits.clone());
    let component = Component::file(&check.file);
    match builder().build().await?.inspect(component.clone()).await? {
        Loaded::Tool { tool, imports } => {
            let info = tool.info();
            let mut host = builder().without_builtin_tools().component(component);
            for effect in &info.effects {
                host = host.grant(&info.name, *effect);
            }
            let trial = Trial::new(host, Subject::Tool(info.name.clone()), samples).await?;
            let taken = is_builtin(&info.name)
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
            let junk = scratch::junk_for(&decoder.abilities().formats);
            let trial = Trial::new(
                builder().component(component),
                Subject::Decoder { junk },
                samples,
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

//! The author's own files, which a component should read to their end.

use super::report::{Report, SampleReport};
use super::trial::{Attempt, Files, Finding, Trial};
use super::{generate, scratch};
use anyhow::{Context, ensure};
use filecell_fs::ambient;
use filecell_host::reply::Reply;
use serde_json::{Value, json};
use std::path::PathBuf;

const MAX_SAMPLE_BYTES: u64 = 100 << 20;
const MAX_MEMBERS: usize = 50;

pub(super) fn read(paths: &[PathBuf]) -> anyhow::Result<Files> {
    let mut files = Files::new();
    for path in paths {
        let content = ambient::read(path, MAX_SAMPLE_BYTES + 1)
            .with_context(|| format!("cannot read the sample {path:?}"))?;
        ensure!(
            content.len() as u64 <= MAX_SAMPLE_BYTES,
            "the sample {path:?} is larger than 100 MiB"
        );
        let mut name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        // A mutant's name is longer, and must still fit.
        name.drain(..name.ceil_char_boundary(name.len().saturating_sub(200)));
        while scratch::is_taken(&name) || files.iter().any(|(other, _)| *other == name) {
            name.insert(0, '_');
        }
        files.push((name, content));
    }
    Ok(files)
}

/// Reads each sample whole, and adds to the report how that went.
pub(super) async fn try_whole(
    trial: &mut Trial,
    schema: &Value,
    report: &mut Report,
) -> anyhow::Result<()> {
    for name in trial.sample_names() {
        let (arguments, opened_before) = (generate::plain(schema, "", &name), trial.files_opened());
        let attempt = trial.attempt(&arguments).await?;
        let outcome = describe(&attempt);
        let refusal = match &attempt.outcome {
            Some(Err(error)) => Some(error.message.clone()),
            _ if trial.is_decoder() && trial.files_opened() == opened_before => Some(format!(
                "the decoder did not take {name:?}: check its signatures and extensions, and where it says not-mine"
            )),
            _ => None,
        };
        match (attempt.finding, refusal) {
            (Some(finding), _) => report.findings.push(finding),
            (None, Some(detail)) if trial.is_decoder() => {
                report.findings.push(Finding { kind: "sample not read".into(), detail, arguments });
            }
            // The check has to guess a tool's other arguments, so this may be its own fault.
            (None, Some(_)) => report.warnings.push(format!(
                "{name:?} was refused, so little was tried on it. If it needs certain arguments, give them \"examples\" in the schema"
            )),
            (None, None) if trial.is_decoder() => try_members_and_pictures(trial, &name, report).await?,
            (None, None) => {}
        }
        report.samples.push(SampleReport { name, outcome });
    }
    Ok(())
}

async fn try_members_and_pictures(
    trial: &mut Trial,
    sample: &str,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut cases = vec![json!({ "path": sample, "view": "image", "pages": "1" })];
    for member in trial.members_of(sample).await.iter().take(MAX_MEMBERS) {
        cases.push(json!({ "path": member }));
    }
    for arguments in cases {
        if let Some(finding) = trial.attempt(&arguments).await?.finding {
            report.findings.push(finding);
            break;
        }
    }
    Ok(())
}

fn describe(attempt: &Attempt) -> String {
    let ending = |reply: &Reply| {
        let text = reply
            .content
            .last()
            .and_then(|block| block.as_text())
            .unwrap_or_default();
        filecell_host::failure::sentence(&text[..text.floor_char_boundary(200)].replace('\n', " "))
    };
    match (&attempt.outcome, attempt.answers) {
        (Some(Ok(reply)), 1) => format!("1 answer: {}", ending(reply)),
        (Some(Ok(reply)), answers) => format!("{answers} answers, the last: {}", ending(reply)),
        (Some(Err(error)), 0) => error.code.to_string(),
        (Some(Err(error)), answers) => format!("{} in answer {}", error.code, answers + 1),
        (None, _) => "it did not end".into(),
    }
}

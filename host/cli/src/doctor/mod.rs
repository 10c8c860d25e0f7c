//! `filecell doctor`: is it the model or the tool?

mod failures;
mod outbox;
mod survey;
mod trace;

use super::options::Options;
use super::print;
use serde_json::json;

const CALLER: &str = "doctor";
/// Of each kind, in the text report.
const MAX_SHOWN: usize = 20;
const OCR_IS_OFF: &str = "\
OCR is off, so search cannot see into scans and photos. To turn it on, download two models:
  hf download PaddlePaddle/PP-OCRv6_small_det_onnx --local-dir models/det
  hf download PaddlePaddle/PP-OCRv6_small_rec_onnx --local-dir models/rec
Then pass --ocr models, or set ocr in the configuration. The hf command is in the Python package huggingface_hub.";

pub(super) async fn run(options: &Options, path: Option<&str>) -> anyhow::Result<bool> {
    let config = &options.config;
    if let (Some(_), Some(state), None, None) = (
        &config.file.tenants,
        &config.file.state,
        config.default_workspace(),
        path,
    ) {
        return outbox::report_alone(state, options.flags.json);
    }
    let workspace = options.open_existing(&options.host_for_looking(true).await?)?;
    if let Some(path) = path {
        // This is a real call, so it is logged.
        let (_, workspace) = options.open().await?;
        return trace::run(&workspace, path, options.flags.json).await;
    }
    let state = options.place(options.chosen_workspace()?)?.state;
    let root = workspace
        .root()
        .map_err(|failure| anyhow::anyhow!(failure.cause()))?;
    let (entries, findings) = survey::run(&root);
    let failures = failures::most_common(&state, workspace.name())?;
    let outbox = match workspace.outbox() {
        Some(own) => outbox::problem(own.state(), Some(own))?,
        None => None,
    };
    let is_well = findings.is_empty() && outbox.is_none();
    if options.flags.json {
        print::json(
            &json!({ "ok": is_well, "entries": entries, "findings": findings, "outbox": outbox, "failures": failures, "ocr": config.file.ocr.is_some() }),
        )?;
        return Ok(is_well);
    }
    print::line(format!(
        "Entries looked at: {entries}. Findings: {}.",
        findings.len()
    ))?;
    for group in findings.chunk_by(|a, b| a.kind == b.kind) {
        print::line(format!(
            "\n{} ({}):",
            group[0].kind.description(),
            group.len()
        ))?;
        for finding in group.iter().take(MAX_SHOWN) {
            print::line(format!(
                "  {}",
                finding
                    .paths
                    .iter()
                    .map(|path| spelled(path))
                    .collect::<Vec<_>>()
                    .join("  and  ")
            ))?;
        }
        if group.len() > MAX_SHOWN {
            print::line("  and more; --json gives all")?;
        }
    }
    if let Some(problem) = outbox {
        print::line(format!("\n{problem}"))?;
    }
    print::line(match &config.file.ocr {
        Some(folder) => format!("\nOCR is on, with the models in {folder:?}."),
        None => format!("\n{OCR_IS_OFF}"),
    })?;
    print::line(if failures.is_empty() {
        "\nNo call failed in the last 7 days."
    } else {
        "\nThe most common failures of the last 7 days:"
    })?;
    for failure in &failures {
        print::line(print::escape_lines(&format!(
            "  {:5}  {} {}, last with {}",
            failure.count,
            failure.tool,
            failure.outcome,
            print::json_text(&failure.last)
        )))?;
    }
    Ok(is_well)
}

/// A name, and its code points if it is not plain ASCII.
fn spelled(name: &str) -> String {
    let shown = filecell_contract::names::escape(name.as_bytes());
    if name.is_ascii() {
        format!("\"{shown}\"")
    } else {
        format!("\"{shown}\" ({})", print::with_code_points(name))
    }
}

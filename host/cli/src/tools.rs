//! `filecell tool list`

use crate::options::Options;
use crate::print;
use filecell_contract::names::escape;
use filecell_host::grants::Effect;
use filecell_host::sandbox::Decoder;
use serde_json::json;

pub(crate) async fn list(options: &Options) -> anyhow::Result<()> {
    let host = options.host_for_looking(true).await?;
    let workspace = options.open_existing(&host)?;
    let (tools, decoders) = (workspace.tools().await?, host.decoders());
    if options.flags.json {
        let decoder = |decoder: &Decoder| json!({ "name": decoder.name(), "formats": formats(decoder), "sha256": decoder.sha256() });
        return Ok(print::json(
            &json!({ "tools": tools, "decoders": decoders.iter().map(decoder).collect::<Vec<_>>() }),
        )?);
    }
    let width = tools
        .iter()
        .map(|tool| tool.name.len())
        .max()
        .unwrap_or(0)
        .max(8);
    print::line(format!(
        "{:width$}  {:12}  {:12}  DESCRIPTION",
        "TOOL", "GRANTS", "SHA-256"
    ))?;
    for tool in &tools {
        let summary = tool
            .description
            .split_inclusive(". ")
            .next()
            .unwrap_or_default()
            .trim_end();
        print::line(format!(
            "{:width$}  {:12}  {:.12}  {}",
            tool.name,
            grants(&tool.effects),
            tool.sha256,
            escape(summary.as_bytes())
        ))?;
    }
    print::line("\nBehind read and search:")?;
    for decoder in decoders.iter() {
        print::line(format!(
            "  {:.12}  {} decoder: {}",
            decoder.sha256(),
            decoder.name(),
            formats(decoder).join(", ")
        ))?;
    }
    Ok(())
}

pub(crate) fn grants(effects: &[Effect]) -> String {
    if effects.is_empty() {
        "none".into()
    } else {
        Effect::names(effects).join(",")
    }
}

pub(crate) fn formats(decoder: &Decoder) -> Vec<String> {
    decoder
        .abilities()
        .formats
        .iter()
        .map(|format| escape(format.name.as_bytes()).into())
        .collect()
}

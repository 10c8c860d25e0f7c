//! `filecell undo`

use super::options::Options;
use super::{print, signals};
use crate::reply::envelope;
use serde_json::json;

pub(super) async fn run(
    options: &Options,
    change: Option<String>,
    caller: &str,
) -> anyhow::Result<bool> {
    let host = options
        .config
        .host_without_components()?
        .allow_manage(true)
        .build()
        .await?;
    let workspace = options
        .config
        .workspace_without_offer(&host, options.chosen_workspace()?)
        .open()?;
    let outcome =
        signals::run_to_shutdown(&host, workspace.undo_as_operator(caller, change)).await?;
    let is_done = outcome.is_ok();
    match outcome {
        _ if options.flags.json => print::json(&envelope(
            &outcome.map(|receipt| json!({ "receipt": receipt })),
        ))?,
        Ok(receipt) => print::line(receipt)?,
        Err(error) => print::diagnostic(&error.message),
    }
    Ok(is_done)
}

//! `filecell outbox`

use crate::options::Options;
use crate::place::Place;
use crate::{print, signals, table};
use anyhow::{Context, ensure};
use filecell_host::effects::{OutboxEntry, outbox_entries, outbox_entry};
use filecell_host::failure::{Failure, ToolError, quote};
use filecell_host::host::Host;
use filecell_host::reply::envelope;
use filecell_host::workspace::{Reach, Workspace};
use serde_json::json;
use std::io::{self, IsTerminal};

/// Whether an entry is within what `--workspace` narrows the command to.
fn is_covered(options: &Options, place: &Place, entry: &OutboxEntry) -> bool {
    // A workspace that has a state folder to itself may go by any name.
    options.flags.workspace.is_none()
        || options.config.file.state.is_none()
        || place.is_called(&entry.workspace)
}

pub(crate) fn list(options: &Options) -> anyhow::Result<()> {
    let mut entries = Vec::new();
    for place in options.states()? {
        let all = outbox_entries(&place.state)
            .with_context(|| format!("cannot read the outbox in {:?}", place.state))?;
        entries.extend(
            all.into_iter()
                .filter(|entry| is_covered(options, &place, entry)),
        );
    }
    if let Some(place) = options
        .narrowed_place()?
        .filter(|place| entries.is_empty() && !place.exists())
    {
        return Err(place.unknown(options));
    }
    if options.flags.json {
        return Ok(entries.iter().try_for_each(print::json)?);
    }
    if entries.is_empty() {
        return Ok(print::line("The outbox is empty.")?);
    }
    let rows = Vec::from_iter(entries.into_iter().map(
        |OutboxEntry {
             workspace,
             attachment,
             ..
         }| {
            let receipt = attachment.receipt;
            let target = receipt
                .target
                .map(|target| format!(" for {}", quote(&target)));
            let file = quote(&receipt.name) + &target.unwrap_or_default();
            [
                table::time(&attachment.time),
                workspace,
                attachment.caller,
                receipt.id,
                table::size(receipt.bytes),
                file,
            ]
        },
    ));
    Ok(table::print(
        ["QUEUED (UTC)", "WORKSPACE", "CALLER", "ID", "SIZE", "FILE"],
        &rows,
    )?)
}

/// The workspace that has this attachment queued. Its folder need not be there any more.
fn workspace_of(
    options: &Options,
    host: &Host,
    id: &str,
) -> anyhow::Result<Result<Workspace, ToolError>> {
    for place in options.states()? {
        let entry = outbox_entry(&place.state, id)
            .with_context(|| format!("cannot read the outbox in {:?}", place.state))?;
        if let Some(entry) = entry.filter(|entry| is_covered(options, &place, entry)) {
            let workspace = host
                .workspace(place.folder.unwrap_or(place.state))
                .name(entry.workspace);
            return Ok(Ok(workspace.open_on_first_call()?));
        }
    }
    Ok(Err(ToolError::for_operator(
        "outbox",
        &Failure::NotQueued(id.into()),
    )))
}

pub(crate) async fn get(options: &Options, id: &str, by: &str) -> anyhow::Result<bool> {
    ensure!(
        !io::stdout().is_terminal(),
        "the file goes to standard output; add > FILE to save it"
    );
    let host = options.host_for_operator().await?;
    let workspace = workspace_of(options, &host, id)?;
    let open = async { workspace?.open_attachment(by.into(), Reach::All, id).await };
    match signals::run_to_shutdown(&host, open).await? {
        Ok((_, mut file)) => {
            io::copy(&mut file, &mut io::stdout().lock()).context("cannot copy the file")?;
            Ok(true)
        }
        Err(error) => {
            print::diagnostic(&error.without_advice().message);
            Ok(false)
        }
    }
}

pub(crate) async fn acknowledge(
    options: &Options,
    ids: &[String],
    by: &str,
) -> anyhow::Result<bool> {
    let host = options.host_for_operator().await?;
    let acknowledge_all = async {
        let mut is_all_done = true;
        for id in ids {
            let outcome = match workspace_of(options, &host, id)? {
                Ok(workspace) => workspace
                    .acknowledge_attachment(by, id)
                    .await
                    .map_err(ToolError::without_advice),
                Err(error) => Err(error),
            };
            is_all_done &= outcome.is_ok();
            match outcome {
                _ if options.flags.json => {
                    print::json(&envelope(&outcome.map(|()| json!({ "id": id }))))?
                }
                Ok(()) => print::line(format!(
                    "Removed {id} from the outbox, and logged it as delivered."
                ))?,
                Err(error) => print::diagnostic(&error.message),
            }
        }
        Ok(is_all_done)
    };
    signals::run_to_shutdown(&host, acknowledge_all).await?
}

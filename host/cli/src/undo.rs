//! `filecell undo`

use crate::changes::{self, Found};
use crate::options::Options;
use crate::{args, print, signals};
use anyhow::{Context, bail, ensure};
use filecell_host::effects::ListedChange;
use filecell_host::failure::{Failure, ToolError, quote};
use filecell_host::reply::envelope;
use filecell_host::workspace::UndoMode;
use serde_json::json;

pub(crate) async fn run(options: &Options, arguments: args::Undo) -> anyhow::Result<bool> {
    let (id, caller) = (
        arguments.change.as_deref().map(str::trim),
        arguments.caller.as_deref(),
    );
    let is_wanted = |change: &ListedChange| {
        !change.is_undone
            && id.is_none_or(|id| id == change.id())
            && caller.is_none_or(|caller| caller == change.caller())
    };
    let all = changes::find(options, caller)?;
    let candidates = Vec::from_iter(
        all.iter()
            .filter(|found| found.history.changes().iter().any(is_wanted)),
    );
    let Some(found) = choose(options, candidates, &arguments)? else {
        let error =
            ToolError::for_operator("undo", &Failure::CannotUndo(why_nothing(&all, id, caller)));
        show(options, None, Err(error))?;
        return Ok(false);
    };
    let place = (found.place.as_ref())
        .context("the history does not say which folder it is of; name that with --workspace")?;
    ensure!(
        place.folder.is_some(),
        "{} needs the --config that has [tenants]",
        place.name
    );
    ensure!(
        place.exists(),
        "the folder of {:?} is gone, so nothing can be undone in it",
        place.name
    );

    let (host, mode) = if arguments.dry_run {
        (options.host_for_looking(false).await?, UndoMode::DryRun)
    } else {
        (
            options.host_for_operator().await?,
            UndoMode::By(&arguments.by),
        )
    };
    let workspace = options.open_place(&host, place)?;
    let latest = found
        .history
        .changes()
        .iter()
        .rfind(|change| is_wanted(change))
        .map(ListedChange::id);
    let is_chosen =
        |change: &ListedChange| is_wanted(change) && (arguments.all || Some(change.id()) == latest);
    let (mut refused, mut printed) = (0, Ok(()));
    let report = |change: &ListedChange, outcome: Result<String, ToolError>| {
        refused += usize::from(outcome.is_err());
        let outcome = match outcome {
            Ok(receipt) if arguments.dry_run => Ok(format!(
                "{} ({}).",
                receipt.trim_end_matches('.'),
                describe(change)
            )),
            other => other,
        };
        if let Err(error) = show(options, Some(change.id()), outcome) {
            printed = Err(error);
        }
    };
    signals::run_to_shutdown(
        &host,
        workspace.undo_as_operator(&found.history, mode, is_chosen, report),
    )
    .await?;
    printed?;
    if arguments.all && refused > 0 && !options.flags.json {
        print::diagnostic(&format!("Changes that cannot be undone: {refused}."));
    }
    Ok(refused == 0)
}

/// Ids and callers' names are not unique across workspaces, so an undo keeps to one.
fn choose<'a>(
    options: &Options,
    mut candidates: Vec<&'a Found>,
    arguments: &args::Undo,
) -> anyhow::Result<Option<&'a Found>> {
    let is_unspecific = arguments.change.is_none() && arguments.caller.is_none();
    if is_unspecific || (candidates.len() > 1 && arguments.change.is_some()) {
        let usual = options.place(options.chosen_workspace()?)?.history;
        let is_usual = |found: &&Found| {
            found
                .place
                .as_ref()
                .is_some_and(|place| place.history == usual)
        };
        if is_unspecific || candidates.iter().any(is_usual) {
            candidates.retain(is_usual);
        }
    }
    if candidates.len() > 1 {
        let names = Vec::from_iter(
            candidates
                .iter()
                .take(10)
                .map(|found| quote(found.workspace())),
        );
        bail!(
            "there are such changes in {} workspaces ({}); choose one with --workspace",
            candidates.len(),
            names.join(", ")
        );
    }
    Ok(candidates.pop())
}

fn why_nothing(all: &[Found], id: Option<&str>, caller: Option<&str>) -> String {
    let mut changes = all.iter().flat_map(|found| found.history.changes());
    match (id, changes.find(|change| Some(change.id()) == id), caller) {
        (Some(id), Some(change), Some(caller)) if change.caller() != caller => format!(
            "change {id} is by {}, not {}; --caller chooses whose changes to undo, and --by says who undoes them",
            quote(change.caller()),
            quote(caller)
        ),
        (Some(id), Some(_), _) => format!("change {id} has been undone already"),
        (Some(id), None, _) => format!(
            "no change has the id {}, or it has been dropped from the history; `filecell changes` lists them",
            quote(id)
        ),
        (None, _, Some(caller)) => format!("{} has no change left to undo", quote(caller)),
        (None, _, None) => "this workspace has no change left to undo".into(),
    }
}

fn show(
    options: &Options,
    id: Option<&str>,
    outcome: Result<String, ToolError>,
) -> std::io::Result<()> {
    match outcome {
        _ if options.flags.json => {
            let mut json = envelope(&outcome.map(|receipt| json!({ "receipt": receipt })));
            json["change"] = id.into();
            print::json(&json)
        }
        Ok(receipt) => print::line(receipt),
        Err(error) => {
            print::diagnostic(&error.message);
            Ok(())
        }
    }
}

fn describe(change: &ListedChange) -> String {
    let first = change
        .steps()
        .next()
        .map(changes::describe)
        .unwrap_or_default();
    match change.steps().len() {
        ..=1 => first,
        count => format!("{first}, and {} more", count - 1),
    }
}

//! `filecell changes`

use crate::options::Options;
use crate::place::Place;
use crate::{args, audit, print, table};
use anyhow::Context;
use filecell_host::effects::{HistoryView, ListedChange, ListedStep, Version};
use filecell_host::failure::quote;
use gix_imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use serde_json::json;

/// The changes of one workspace.
pub(crate) struct Found {
    /// As in [`Options::histories`].
    pub place: Option<Place>,
    pub history: HistoryView,
}

impl Found {
    pub fn workspace(&self) -> &str {
        self.place
            .as_ref()
            .map_or("(not known)", |place| &place.name)
    }
}

/// The histories that a command covers. A workspace or a caller that nothing has heard of is an error.
pub(crate) fn find(options: &Options, caller: Option<&str>) -> anyhow::Result<Vec<Found>> {
    let mut all = Vec::new();
    for (folder, place) in options.histories()? {
        let history = folder
            .view()
            .with_context(|| format!("cannot read the history in {:?}", folder.path()))?;
        if !history.changes().is_empty() {
            all.push(Found { place, history });
        }
    }
    if let Some(place) = options
        .narrowed_place()?
        .filter(|place| all.is_empty() && !place.exists())
    {
        return Err(place.unknown(options));
    }
    let mut changes = all.iter().flat_map(|found| found.history.changes());
    if let Some(caller) = caller.filter(|caller| !changes.any(|change| change.caller() == *caller))
    {
        audit::check_caller(options, caller)?;
    }
    Ok(all)
}

pub(crate) async fn run(options: &Options, arguments: args::Changes) -> anyhow::Result<()> {
    let caller = arguments.caller.as_deref();
    let all = find(options, caller)?;
    let host = options.host_for_looking(false).await?;
    let mut rows = Vec::new();
    for found in &all {
        let is_wanted = |change: &&ListedChange| {
            caller.is_none_or(|caller| caller == change.caller())
                && arguments.period.covers(change.time())
        };
        let place = found
            .place
            .as_ref()
            .filter(|place| arguments.diff && place.exists());
        let root = place.and_then(|place| options.open_place(&host, place).ok()?.root().ok());
        let changes = found.history.changes().iter().filter(is_wanted);
        rows.extend(
            changes
                .flat_map(ListedChange::steps)
                .map(|step| (found, step, root.clone())),
        );
    }
    rows.sort_by_key(|(_, step, _)| step.of.time());
    if rows.is_empty() && !options.flags.json {
        return Ok(print::line(
            "No changes. The history keeps each for history-age, which is 7 days by default.",
        )?);
    }

    let cells = Vec::from_iter(rows.iter().map(|(found, step, _)| {
        let change = step.of;
        let state = if change.is_undone { "undone" } else { "done" };
        let (time, what) = (table::time(change.time()), describe(*step));
        [
            &time,
            found.workspace(),
            change.caller(),
            change.id(),
            state,
            &what,
        ]
        .map(String::from)
    }));
    let lines = table::lines(
        ["TIME (UTC)", "WORKSPACE", "CALLER", "ID", "STATE", "CHANGE"],
        &cells,
    );
    if !options.flags.json {
        print::line(&lines[0])?;
    }
    for ((found, step, root), line) in rows.iter().zip(&lines[1..]) {
        let change = step.of;
        let versions = arguments
            .diff
            .then(|| found.history.versions(*step, root.as_deref()));
        let diff = versions.flatten().map(diff);
        if options.flags.json {
            let mut json = json!({
                "id": change.id(), "time": change.time(), "workspace": found.place.as_ref().map(|place| &place.name),
                "caller": change.caller(), "kind": step.kind(), "path": step.path(), "to": step.to(),
                "undone": change.is_undone,
            });
            if arguments.diff {
                json["diff"] = diff.into();
            }
            print::json(&json)?;
        } else {
            print::line(line)?;
            if let Some(diff) = diff {
                print::line(print::escape_lines(&diff))?;
            }
        }
    }
    Ok(())
}

/// Such as `move "a.txt" to "b.txt"`.
pub(crate) fn describe(change: ListedStep<'_>) -> String {
    let to = change.to().map(|to| format!(" to {}", quote(&to)));
    format!(
        "{} {}{}",
        change.kind(),
        quote(&change.path()),
        to.unwrap_or_default()
    )
}

/// A unified diff, or a line that says why there is none.
fn diff(versions: [Version; 2]) -> String {
    let text = |version| match version {
        Version::Absent => Ok(String::new()),
        Version::Content(bytes) => (String::from_utf8(bytes).ok())
            .filter(|text| !text.contains('\0'))
            .ok_or("it is not UTF-8 text"),
        Version::TooLarge => Err("it is too large to compare"),
        Version::NotKept => Err("one of its versions is no longer kept"),
    };
    let (before, after) = match versions.map(text) {
        [Ok(before), Ok(after)] => (before, after),
        [Err(cause), _] | [_, Err(cause)] => return format!("(no diff: {cause})\n"),
    };
    let input = InternedInput::new(before.as_str(), after.as_str());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let printer = BasicLineDiffPrinter(&input.interner);
    diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input)
        .to_string()
}

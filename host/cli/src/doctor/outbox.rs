//! Attachments that nobody sends on.

use crate::print;
use anyhow::Context;
use filecell_host::effects::{Backlog, Outbox};
use filecell_host::limits::format_size;
use std::io;
use std::path::Path;
use std::time::Duration;

/// A gateway that works takes an attachment within seconds.
const MAX_WAIT: Duration = Duration::from_hours(1);
const MAX_FULLNESS: f64 = 0.75;

/// A paragraph for the operator, if the outbox in a state folder is not being emptied. `own` is the
/// part of the workspace that is being looked at, if one is.
pub(super) fn problem(state: &Path, own: Option<&Outbox>) -> anyhow::Result<Option<String>> {
    let measure =
        || Ok::<_, io::Error>((Backlog::of(state)?, own.map_or(Ok(0.0), Outbox::fullness)?));
    let (backlog, fullness) = measure().context("cannot read the outbox")?;
    if backlog.oldest_seconds < MAX_WAIT.as_secs() && fullness < MAX_FULLNESS {
        return Ok(None);
    }
    let waited = humantime::format_duration(Duration::from_mins(backlog.oldest_seconds / 60));
    let share = own.map(|_| {
        format!(
            " This workspace has used {:.0}% of its limit.",
            100.0 * fullness
        )
    });
    Ok(Some(format!(
        "Nobody seems to empty the outbox in {state:?}. Attachments queued: {} ({}); the oldest has waited {waited}.{} \
         Their users have not got them. A gateway must send each on, and then acknowledge it. `filecell outbox` does that by hand.",
        backlog.entries,
        format_size(backlog.bytes),
        share.unwrap_or_default()
    )))
}

/// The whole report, for a configuration of tenants when none of them is named.
pub(super) fn report_alone(state: &Path, as_json: bool) -> anyhow::Result<bool> {
    let problem = problem(state, None)?;
    if as_json {
        print::json(&serde_json::json!({ "ok": problem.is_none(), "outbox": problem }))?;
    } else {
        print::line(
            problem
                .as_deref()
                .unwrap_or("Nothing has waited long in the outbox."),
        )?;
        print::line("To look at a tenant's files, add --workspace tenant:NAME.")?;
    }
    Ok(problem.is_none())
}

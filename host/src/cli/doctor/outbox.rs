//! Attachments that nobody sends on.

use crate::effects::Backlog;
use crate::limits::format_size;
use crate::workspace::Workspace;
use std::time::Duration;

/// A gateway that works takes an attachment within seconds.
const MAX_WAIT: Duration = Duration::from_hours(1);
const MAX_FULLNESS: f64 = 0.75;

/// A paragraph for the operator, if the outbox is not being emptied. It may be other workspaces' too.
pub(super) fn problem(workspace: &Workspace) -> std::io::Result<Option<String>> {
    let Some(outbox) = workspace.outbox() else {
        return Ok(None);
    };
    let (backlog, fullness) = (Backlog::of(outbox.state())?, outbox.fullness()?);
    if backlog.oldest_seconds < MAX_WAIT.as_secs() && fullness < MAX_FULLNESS {
        return Ok(None);
    }
    let waited = humantime::format_duration(Duration::from_mins(backlog.oldest_seconds / 60));
    Ok(Some(format!(
        "Nobody seems to empty the outbox in {:?}. Attachments queued: {} ({}); the oldest has waited {waited}, \
         and this workspace has used {:.0}% of its limit. Their users have not got them. A gateway must send each on, \
         and then acknowledge it or delete its two files.",
        outbox.state(),
        backlog.entries,
        format_size(backlog.bytes),
        100.0 * fullness
    )))
}

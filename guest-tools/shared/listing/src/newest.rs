//! A listing with the latest change first. Every page looks at every entry, and keeps those that fit.

use crate::lister::Lister;
use crate::row::row;
use filecell_paging::{count, cursor, line_budget};
use filecell_sdk::{Answer, Error};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The end of the year 9999, past which a time has no RFC 3339 form.
const MAX_TIME: Duration = Duration::from_secs(253_402_300_799);

/// Orders entries by their time, and then by their place in the walk. One with no time comes last.
type Rank = (Reverse<Option<Duration>>, u64);

/// `room` is for the rows. Gives the answer, and the cursor of the next page.
pub fn page(
    mut lister: Lister,
    scope: &str,
    cursor: Option<&str>,
    room: usize,
) -> Result<(Answer, Option<String>), Error> {
    let after: Option<Rank> = cursor
        .map(|cursor| cursor::decode(scope, cursor))
        .transpose()?;
    let (mut rows, mut bytes) = (BTreeMap::<Rank, String>::new(), 0);
    // The first entry that is known not to fit. None after it may be shown, however short.
    let mut cut: Option<Rank> = None;
    let (mut total, mut shown_before, max_rows) = (0, 0, line_budget());
    let is_complete = lister.visit_all(|step, target| {
        total += 1;
        let modified = target
            .as_ref()
            .and_then(|target| target.as_ref().ok()?.modified);
        let rank = (Reverse(modified), total);
        if after.is_some_and(|after| rank <= after) {
            shown_before += 1;
        } else if cut.is_none_or(|cut| rank < cut) {
            let time = modified.map_or("(no time)".into(), format_time);
            let row = format!("{}\t{time}\n", row(&step, target));
            bytes += row.len();
            rows.insert(rank, row);
            while (bytes > room || rows.len() as u64 > max_rows)
                && rows.len() > 1
                && let Some((rank, row)) = rows.pop_last()
            {
                bytes -= row.len();
                cut = Some(rank);
            }
        }
    });
    let listed = rows.len() as u64;
    let summary = match total {
        _ if !is_complete => format!(
            "There was time to compare only the first {total} entries by name, so newer ones may be missing; narrow the path or the glob."
        ),
        _ if listed == total => format!("{}, newest first.", count(total, "entry")),
        _ => format!(
            "Entries {}-{} of {total}, newest first.",
            shown_before + 1,
            shown_before + listed
        ),
    };
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let next = rows
        .last_key_value()
        .filter(|_| cut.is_some())
        .map(|(last, _)| cursor::encode(scope, last));
    let answer = Answer::text(String::from_iter(rows.into_values()))
        .note(summary)
        .note(format!(
            "Times are of the last change, in UTC. It is now {}.",
            format_time(now)
        ))
        .notes(lister.notes());
    Ok((answer, next))
}

fn format_time(since_epoch: Duration) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + since_epoch.min(MAX_TIME)).to_string()
}

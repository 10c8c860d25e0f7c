//! A listing with the latest change first.
//!
//! Any page needs a look at every entry. So the call that has taken that look makes the later pages
//! too, and leaves them with the host. A call that does not find its page there looks again.

use crate::lister::Lister;
use crate::row::row;
use filecell_paging::{count, cursor, line_budget};
use filecell_sdk::{Answer, Error, Folder};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The end of the year 9999, past which a time has no RFC 3339 form.
const MAX_TIME: Duration = Duration::from_secs(253_402_300_799);
/// The rows that one look keeps take at most this share of the tool's memory.
const MEMORY_DIVISOR: u64 = 4;
/// About what a row takes besides its texts.
const ROW_BYTES: usize = 128;

/// Orders entries by their time, and then by their place in the walk. One with no time comes last.
type Rank = (Reverse<Option<Duration>>, u64);

#[derive(Deserialize, Serialize)]
struct Row {
    /// The line, without its time.
    text: String,
    /// What opens the entry, from the folder that is listed.
    path: String,
}

impl Row {
    fn memory_bytes(&self) -> usize {
        ROW_BYTES + self.text.len() + self.path.len()
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct Summary {
    total: u64,
    /// How many entries the earlier pages have.
    before: u64,
    is_complete: bool,
    notes: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Page {
    rows: Vec<(Rank, Row)>,
    summary: Summary,
    /// The rank after which the next page starts.
    next: Option<Rank>,
}

/// `room` is for the rows. Gives the answer, and the cursor of the next page.
pub fn page(
    folder: Folder,
    lister: impl FnOnce(Folder) -> Result<Lister, Error>,
    scope: &str,
    cursor: Option<&str>,
    room: usize,
) -> Result<(Answer, Option<String>), Error> {
    let after: Option<Rank> = cursor
        .map(|cursor| cursor::decode(scope, cursor))
        .transpose()?;
    let max_rows = line_budget();
    let key = |after: Rank| format!("{scope} {room} {max_rows} {after:?}");
    let recalled = after
        .and_then(|after| postcard::from_bytes::<Page>(&filecell_sdk::recall(&key(after))?).ok());
    let page = match recalled {
        Some(page) => page.without_changed(&folder),
        None => {
            let mut rest = Rest::look(lister(folder)?, after, room);
            let first = rest.take_page(room, max_rows);
            let mut next = first.next;
            while let Some(after) = next.filter(|_| !rest.rows.is_empty()) {
                let page = rest.take_page(room, max_rows);
                filecell_sdk::remember(
                    &key(after),
                    &postcard::to_allocvec(&page).unwrap_or_default(),
                );
                next = page.next;
            }
            first
        }
    };
    let next = page.next.map(|after| cursor::encode(scope, &after));
    Ok((page.answer(), next))
}

/// The entries that are still to be shown, or the first of them.
struct Rest {
    rows: BTreeMap<Rank, Row>,
    /// There are more than those.
    is_cut: bool,
    summary: Summary,
}

impl Rest {
    fn look(mut lister: Lister, after: Option<Rank>, room: usize) -> Self {
        let max_bytes =
            room.max((filecell_sdk::limit("memory").unwrap_or(0) / MEMORY_DIVISOR) as usize);
        let (mut rows, mut bytes, mut summary) =
            (BTreeMap::<Rank, Row>::new(), 0, Summary::default());
        // The first entry that is known not to fit. None after it may be kept, however short.
        let mut cut: Option<Rank> = None;
        let is_complete = lister.visit_all(|step, path, target| {
            summary.total += 1;
            let modified = target
                .as_ref()
                .and_then(|target| target.as_ref().ok()?.modified);
            let rank = (Reverse(modified), summary.total);
            if after.is_some_and(|after| rank <= after) {
                summary.before += 1;
            } else if cut.is_none_or(|cut| rank < cut) {
                let row = Row {
                    text: row(&step, target),
                    path,
                };
                bytes += row.memory_bytes();
                rows.insert(rank, row);
                while bytes > max_bytes
                    && rows.len() > 1
                    && let Some((rank, row)) = rows.pop_last()
                {
                    bytes -= row.memory_bytes();
                    cut = Some(rank);
                }
            }
        });
        Self {
            rows,
            is_cut: cut.is_some(),
            summary: Summary {
                is_complete,
                notes: lister.notes(),
                ..summary
            },
        }
    }

    fn take_page(&mut self, room: usize, max_rows: u64) -> Page {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(first) = self.rows.first_entry() {
            bytes += line(first.key(), first.get()).len();
            if !rows.is_empty() && (bytes > room || rows.len() as u64 == max_rows) {
                break;
            }
            rows.push(first.remove_entry());
        }
        let summary = self.summary.clone();
        self.summary.before += rows.len() as u64;
        let next = rows
            .last()
            .map(|(rank, _)| *rank)
            .filter(|_| self.is_cut || !self.rows.is_empty());
        Page {
            rows,
            summary,
            next,
        }
    }
}

impl Page {
    /// An entry that has changed since the look belongs on an earlier page now, or on none.
    fn without_changed(mut self, folder: &Folder) -> Self {
        let before = self.rows.len();
        self.rows.retain(|((Reverse(time), _), row)| {
            folder
                .follow(&row.path)
                .ok()
                .and_then(|entry| entry.modified)
                == *time
        });
        if let changed @ 1.. = (before - self.rows.len()) as u64 {
            self.summary.notes.push(format!(
                "Left out, as changed or removed since the first page: {}.",
                count(changed, "entry")
            ));
        }
        self
    }

    fn answer(self) -> Answer {
        let Summary {
            total,
            before,
            is_complete,
            notes,
        } = self.summary;
        let listed = self.rows.len() as u64;
        let summary = match total {
            _ if !is_complete => format!(
                "There was time to compare only the first {total} entries by name, so newer ones may be missing; narrow the path or the glob."
            ),
            _ if listed == total => format!("{}, newest first.", count(total, "entry")),
            _ => format!(
                "Entries {}-{} of {total}, newest first.",
                before + 1,
                before + listed
            ),
        };
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Answer::text(String::from_iter(
            self.rows.iter().map(|(rank, row)| line(rank, row)),
        ))
        .note(summary)
        .note(format!(
            "Times are of the last change, in UTC. It is now {}.",
            format_time(now)
        ))
        .notes(notes)
    }
}

fn line((Reverse(modified), _): &Rank, row: &Row) -> String {
    format!(
        "{}\t{}\n",
        row.text,
        modified.map_or("(no time)".into(), format_time)
    )
}

fn format_time(since_epoch: Duration) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + since_epoch.min(MAX_TIME)).to_string()
}

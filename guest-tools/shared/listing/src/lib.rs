//! Going through a folder a page at a time: [`Walk`] visits its entries, and [`Listing`] makes rows of them.

mod lister;
mod newest;
mod row;
mod selection;
mod walk;

pub use selection::for_each_file;
pub use walk::{Step, Walk};

use crate::lister::{Lister, OFFERED_BYTES};
use filecell_glob::Glob;
use filecell_paging::{count, cursor, payload_budget};
use filecell_sdk::{Answer, Error, Folder};
use serde::{Deserialize, Serialize};

/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 480;

/// What a cursor holds.
#[derive(Default, Deserialize, Serialize)]
struct Progress {
    version: u64,
    /// The last entry dealt with.
    after: Vec<u8>,
    shown: u64,
    /// Counted once, on the first page. `None` if there was no time to.
    total: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Name,
    Newest,
}

/// What is to be listed.
pub struct Listing<'a> {
    pub folder: Folder,
    pub glob: Option<&'a str>,
    pub depth: Option<usize>,
    pub order: Order,
    pub cursor: Option<&'a str>,
    /// For a container, what is said about it. It is listed to any depth unless one is given.
    pub container_notes: Option<Vec<String>>,
    /// A row that comes before the first entry.
    pub first_row: String,
}

impl Listing<'_> {
    /// `with_cursor` gives the arguments of the call that goes on from a cursor.
    pub fn answer<A: Serialize>(
        self,
        with_cursor: impl Fn(Option<String>) -> A,
    ) -> Result<Answer, Error> {
        let glob = self.glob.map(Glob::new).transpose()?;
        let (subject, usual_depth) = match self.container_notes {
            Some(_) => ("It", usize::MAX),
            None => ("The directory", 1),
        };
        let depth = self
            .depth
            .or(glob.as_ref().and_then(Glob::depth))
            .unwrap_or(usual_depth);
        let scope = format!("list {} {depth} {:?}", self.folder.path(), self.glob);
        let notes_bytes = NOTES_BYTES + glob.as_ref().map_or(0, |_| OFFERED_BYTES);
        let mut container_notes = match (self.order, self.container_notes) {
            (Order::Newest, None) => {
                let room = payload_budget(&with_cursor(None), notes_bytes);
                let lister = |folder| Lister::new(folder, &[], glob, depth);
                return Ok(
                    match newest::page(
                        self.folder,
                        lister,
                        &format!("{scope} newest"),
                        self.cursor,
                        room,
                    )? {
                        (answer, None) => answer,
                        (answer, cursor) => answer.next(&with_cursor(cursor)),
                    },
                );
            }
            (_, notes) => notes.unwrap_or_default(),
        };
        if self.order == Order::Newest {
            container_notes.push(
                "The files inside another have no times of their own, so they are sorted by name."
                    .into(),
            );
        }
        let version = self.folder.version()?;
        let (before, first_row) = match self.cursor {
            Some(cursor) => (cursor::decode(&scope, cursor)?, String::new()),
            None => (
                Progress {
                    version,
                    ..Progress::default()
                },
                self.first_row,
            ),
        };
        let taken = first_row.len()
            + container_notes
                .iter()
                .map(|note| note.len() + 1)
                .sum::<usize>();
        let filtered = glob.is_some();
        let mut lister = Lister::new(self.folder, &before.after, glob, depth)?;
        let top_total = lister.top_total();
        let page = lister.page(payload_budget(&with_cursor(None), notes_bytes + taken));
        let notes = lister.notes();
        let shown = before.shown.saturating_add(page.listed);
        let total = match page.after {
            None => Some(shown),
            Some(_) if depth == 1 && !filtered => Some(top_total),
            Some(_) if before.after.is_empty() => lister.count_rest().map(|more| shown + more),
            Some(_) => before.total,
        };
        let summary = match total {
            Some(0) if filtered => "No entry matches the glob.".into(),
            Some(0) if !notes.is_empty() => format!("{subject} has nothing that may be shown."),
            Some(0) if usual_depth == 1 => "The directory is empty.".into(),
            Some(0) => "No file was found inside it.".into(),
            Some(total) if total == page.listed => format!("{}.", count(total, "entry")),
            Some(total) if page.listed == 0 => {
                format!("None of the {total} entries is on this page.")
            }
            Some(total) => format!(
                "Entries {}-{shown} of {total}.",
                before.shown.saturating_add(1)
            ),
            None => format!(
                "{} so far; there was no time to count the rest.",
                count(shown, "entry")
            ),
        };
        let mut answer = Answer::text(first_row + &page.rows)
            .note(summary)
            .notes(notes)
            .notes(container_notes);
        if before.version != version {
            answer = answer.note(format!(
                "{subject} has changed since the previous page, so the total may be off."
            ));
        }
        if let Some(after) = page.after {
            let cursor = cursor::encode(
                &scope,
                &Progress {
                    version,
                    after,
                    shown,
                    total,
                },
            );
            answer = answer.next(&with_cursor(Some(cursor)));
        }
        Ok(answer)
    }
}

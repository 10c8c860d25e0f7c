//! `list_files`: a sorted listing, a page at a time.

mod lister;

use filecell_paging::{Glob, count, cursor, payload_budget};
use filecell_sdk::{Answer, Error, Folder, Node, Tool, escape};
use lister::Lister;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 400;

/// List a directory in the workspace, sorted by name. Each row is a path that read accepts, its
/// kind, and a file's size in bytes. Use it to learn which files exist, instead of guessing a name.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct ListFiles {
    /// The directory, relative to the workspace. Default: the workspace itself.
    path: Option<String>,
    /// How many levels to list. Default: 1, or as many as a glob with "/" spans.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    /// Only entries that match, such as "*.pdf", "*.{jpg,png}" or "src/**/*.rs".
    glob: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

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

impl Tool for ListFiles {
    const NAME: &str = "list_files";

    fn run(self) -> Result<Answer, Error> {
        match Node::open(self.path.as_deref().unwrap_or("."))? {
            Node::Folder(folder) => self.list(folder),
            Node::File(file) => {
                let row = format!(
                    "{}\tfile\t{}\n",
                    escape(file.path().as_bytes()),
                    file.size()
                );
                Ok(Answer::text(row)
                    .note("This is a file, not a directory. Use read to see its content."))
            }
        }
    }
}

impl ListFiles {
    fn list(self, folder: Folder) -> Result<Answer, Error> {
        let glob = self.glob.as_deref().map(Glob::new).transpose()?;
        let depth = self
            .depth
            .map(|depth| depth as usize)
            .or(glob.as_ref().and_then(Glob::depth))
            .unwrap_or(1);
        let path = folder.path().to_owned();
        let scope = format!("list {path} {depth} {:?}", self.glob);
        let version = folder.version()?;
        let before: Progress = match &self.cursor {
            Some(cursor) => cursor::decode(&scope, cursor)?,
            None => Progress {
                version,
                ..Progress::default()
            },
        };
        let mut rest = Self {
            path: Some(path),
            cursor: None,
            ..self
        };
        let filtered = glob.is_some();
        let mut lister = Lister::new(folder, &before.after, glob, depth)?;
        let top_total = lister.top_total();
        let page = lister.page(payload_budget(&rest, NOTES_BYTES));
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
            Some(0) if !notes.is_empty() => "The directory has nothing that may be shown.".into(),
            Some(0) => "The directory is empty.".into(),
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
        let mut answer = Answer::text(page.rows).note(summary).notes(notes);
        if before.version != version {
            answer = answer.note(
                "The directory has changed since the previous page, so the total may be off.",
            );
        }
        if let Some(after) = page.after {
            rest.cursor = Some(cursor::encode(
                &scope,
                &Progress {
                    version,
                    after,
                    shown,
                    total,
                },
            ));
            answer = answer.next(&rest);
        }
        Ok(answer)
    }
}

filecell_sdk::export!(ListFiles);

//! `search`: regular expressions over text files and documents, a page at a time.

mod ignored;
mod pattern;
mod results;
mod scan;
mod skipped;
mod tree;

use filecell_paging::{Glob, count, cursor, payload_budget};
use filecell_sdk::{Answer, Error, Node, Tool};
use ignored::Ignored;
use scan::Scanner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tree::{Progress, Tree};

/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 200 + skipped::MAX_BYTES;
const SEARCHED_ANYWAY: &str =
    "Every file here is ignored by .gitignore, so they were searched anyway.";

/// Find text in the workspace's files with a regular expression, also inside documents, mail and
/// archives. Rows are path:line:text. Files that .gitignore names are passed over, unless path
/// names them.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct Search {
    /// A regular expression in ripgrep's syntax, matched within a line. Escape ( ) [ ] { } . * + ? | to mean them literally.
    pattern: String,
    /// The directory or file to search. Default: the whole workspace.
    path: Option<String>,
    /// Only files that match, such as "*.rs" or "docs/**/*.{md,pdf}".
    glob: Option<String>,
    /// Match upper and lower case alike. Default: false.
    ignore_case: Option<bool>,
    /// Lines to show before and after each match. Default: 0.
    #[schemars(range(max = 100))]
    context: Option<u32>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

impl Tool for Search {
    const NAME: &str = "search";

    fn run(self) -> Result<Answer, Error> {
        let matcher = pattern::compile(&self.pattern, self.ignore_case == Some(true))?;
        let glob = self.glob.as_deref().map(Glob::new).transpose()?;
        let top = Node::open(self.path.as_deref().unwrap_or("."))?;
        let scope = format!(
            "search {:?}",
            (&self.pattern, &self.path, &self.glob, self.ignore_case)
        );
        let resumed: Option<(Progress, u64, u64, bool)> = self
            .cursor
            .as_deref()
            .map(|text| cursor::decode(&scope, text))
            .transpose()?;
        let (from, matches_before, searched_before, is_all_ignored) = match (resumed, &self.path) {
            (Some(resumed), _) => resumed,
            // A gateway's folder of uploads may ignore all that it holds.
            (None, Some(path)) => (Progress::default(), 0, 0, ignored::hides_everything(path)?),
            (None, None) => Default::default(),
        };
        let mut rest = Self {
            cursor: None,
            ..self
        };
        let mut scanner = Scanner::new(
            matcher,
            rest.context.unwrap_or(0) as usize,
            payload_budget(&rest, NOTES_BYTES),
        );
        let mut tree = Tree::new(&mut scanner, glob.as_ref(), &from);
        let stop = match top {
            Node::Folder(folder) if is_all_ignored => tree.folder(folder, Ignored::only_git())?,
            Node::Folder(folder) => {
                let ignored = Ignored::down_to(&folder);
                tree.folder(folder, ignored)?
            }
            Node::File(file) => tree.file(&file)?,
        };
        let Scanner {
            results,
            skipped,
            searched,
            ..
        } = scanner;
        let (matches, searched) = (
            matches_before.saturating_add(results.matches),
            searched_before.saturating_add(searched),
        );
        let summary = match (matches, &stop) {
            (0, None) => format!("No matches in {}.", count(searched, "file")),
            (matches, None) => {
                format!(
                    "{} in all; {} searched.",
                    count(matches, "matching line"),
                    count(searched, "file")
                )
            }
            (matches, Some(_)) => {
                format!(
                    "{} so far; the search is not finished.",
                    count(matches, "matching line")
                )
            }
        };
        let cut = results
            .cut_lines
            .then(|| "Long lines are cut at \u{2026} around their first match.".to_owned());
        let answer = Answer::text(results.rows)
            .note(summary)
            .notes(cut)
            .notes(is_all_ignored.then(|| SEARCHED_ANYWAY.to_owned()))
            .notes(skipped.notes());
        let Some(progress) = stop else {
            return Ok(answer);
        };
        rest.cursor = Some(cursor::encode(
            &scope,
            &(progress, matches, searched, is_all_ignored),
        ));
        Ok(answer.next(&rest))
    }
}

filecell_sdk::export!(Search);

//! `search`: regular expressions over text files and documents, a page at a time.

mod ignored;
mod lines;
mod pages;
mod pattern;
mod recognised;
mod results;
mod scan;
mod skipped;
mod tree;
mod unmarked;
mod wrapping;

use filecell_glob::Glob;
use filecell_paging::{count, cursor, payload_budget};
use filecell_sdk::{Answer, Error, Node, Tool};
use ignored::Ignored;
use lines::LineSearcher;
use pattern::Pattern;
use results::{Output, Results};
use scan::Scanner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skipped::Counts;
use tree::{Progress, Tree};

/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 500 + skipped::MAX_BYTES + recognised::MAX_BYTES;
const SEARCHED_ANYWAY: &str =
    "Every file here is ignored by .gitignore, so they were searched anyway.";
/// The cursor that starts the list of what a search leaves out. It is no argument of its own, since
/// every argument costs every model tokens on every turn.
const LIST_SKIPPED: &str = "skipped";

/// Find text in the workspace's files with a regular expression, also inside documents, mail and
/// archives. Rows are path:line:text. Files that .gitignore names are passed over, unless path
/// names them.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct Search {
    /// A regular expression in ripgrep's syntax. Escape ( ) [ ] { } . * + ? | $ to mean them literally.
    pattern: String,
    /// The directory or file to search. Default: the whole workspace.
    path: Option<String>,
    /// Only files that match, such as "*.rs" or "docs/**/*.{md,pdf}".
    glob: Option<String>,
    /// Match upper and lower case alike.
    ignore_case: Option<bool>,
    /// Lines to show before and after each match. Default: 0.
    #[schemars(range(max = 100))]
    context: Option<u32>,
    /// Give only the files that match, with their counts.
    files_only: Option<bool>,
    /// As for read.
    encoding: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

/// What a cursor holds.
#[derive(Default, Deserialize, Serialize)]
struct State {
    progress: Progress,
    counts: Counts,
    is_all_ignored: bool,
    lists_skipped: bool,
}

impl Tool for Search {
    const NAME: &str = "search";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let pattern = Pattern::new(&self.pattern, self.ignore_case == Some(true))?;
        let glob = self.glob.as_deref().map(Glob::new).transpose()?;
        let encoding = filecell_text::encoding_named(self.encoding.as_deref())?;
        let encoding = self
            .encoding
            .as_deref()
            .map(filecell_sdk::use_encoding)
            .map(|()| encoding);
        let top = Node::open(self.path.as_deref().unwrap_or("."))?;
        let state = self.state()?;
        let output = match self.files_only {
            _ if state.lists_skipped => Output::Skipped,
            Some(true) => Output::Files,
            _ => Output::Lines,
        };
        let mut rest = Self {
            cursor: None,
            ..self
        };
        let context = rest
            .context
            .filter(|_| output == Output::Lines)
            .unwrap_or(0);
        let mut scanner = Scanner::new(
            LineSearcher::new(pattern, context as usize),
            Results::new(output, payload_budget(&rest, NOTES_BYTES), state.counts),
            encoding,
        );
        let mut tree = Tree::new(&mut scanner, glob.as_ref(), &state.progress);
        let stop = match top {
            Node::Folder(folder) if state.is_all_ignored => {
                tree.folder(folder, Ignored::only_git())?
            }
            Node::Folder(folder) => {
                let ignored = Ignored::down_to(&folder);
                tree.folder(folder, ignored)?
            }
            Node::File(file) => tree.file(&file)?,
        };

        let results = scanner.results;
        let mut notes = vec![summary(&results.skipped.counts, output, stop.is_none())];
        let counts = &results.skipped.counts;
        if glob.is_some() && stop.is_none() && counts.searched + counts.skipped_files == 0 {
            notes.push("The glob matches no file. To search a directory, give it as path.".into());
        }
        if results.has_cut_lines {
            notes.push("Long lines are cut at \u{2026} around their matches.".into());
        }
        if state.is_all_ignored {
            notes.push(SEARCHED_ANYWAY.into());
        }
        if output != Output::Skipped {
            notes.extend(results.recognised.note(counts.recognised));
            notes.extend(results.skipped.notes());
            if results.skipped.has_unnamed() {
                notes.push(format!(
                    "To list all that is left out, repeat the call with cursor \"{LIST_SKIPPED}\"."
                ));
            }
        }
        let answer = Answer::text(results.rows).notes(notes);
        let Some(progress) = stop else {
            return Ok(answer);
        };
        let state = State {
            progress,
            counts: results.skipped.counts,
            ..state
        };
        rest.cursor = Some(cursor::encode(&rest.scope(), &state));
        Ok(answer.next(&rest))
    }
}

impl Search {
    fn scope(&self) -> String {
        let switches = (
            self.ignore_case == Some(true),
            self.files_only == Some(true),
        );
        format!(
            "search {:?}",
            (
                &self.pattern,
                &self.path,
                &self.glob,
                switches,
                &self.encoding
            )
        )
    }

    fn state(&self) -> Result<State, Error> {
        match self.cursor.as_deref().map(str::trim) {
            None | Some(LIST_SKIPPED) => Ok(State {
                // A gateway's folder of uploads may ignore all that it holds.
                is_all_ignored: self
                    .path
                    .as_deref()
                    .map_or(Ok(false), ignored::hides_everything)?,
                lists_skipped: self.cursor.is_some(),
                ..State::default()
            }),
            Some(cursor) => cursor::decode(&self.scope(), cursor),
        }
    }
}

/// The counts are of all pages so far.
fn summary(counts: &Counts, output: Output, is_finished: bool) -> String {
    let searched = count(counts.searched, "file");
    let mut found = count(counts.matching_lines, "matching line");
    if output == Output::Files {
        found += &format!(" in {}", count(counts.matching_files, "file"));
    }
    let outcome = match (output, is_finished) {
        (Output::Skipped, true) => "These are not matches, but what the search leaves out, and why.".into(),
        (Output::Skipped, false) => "These are not matches, but what the search leaves out, and why; the list is not finished.".into(),
        (_, true) if counts.matching_lines == 0 => format!("No matches in {searched}."),
        (_, true) => format!("{found} in all; {searched} searched."),
        (_, false) => format!("{found} so far; the search is not finished."),
    };
    match counts.left_out() {
        Some(left_out) => format!("{outcome} {left_out}"),
        None if is_finished && counts.matching_lines == 0 => {
            format!("{outcome} Not searched: 0 files.")
        }
        None => outcome,
    }
}

filecell_sdk::export!(Search);

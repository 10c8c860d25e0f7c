//! `search`: regular expressions over text files and documents, a page at a time.

mod ignored;
mod pattern;
mod results;
mod scan;
mod skipped;

use filecell_paging::{Glob, Step, Walk, count, cursor, payload_budget};
use filecell_sdk::{Answer, Error, Folder, Kind, Node, Tool};
use ignored::Ignored;
use scan::{Position, Scanner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skipped::Reason;

/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 200 + skipped::MAX_BYTES;
const SEARCHED_ANYWAY: &str =
    "Every file here is ignored by .gitignore, so they were searched anyway.";

/// Find text in the workspace's files with a regular expression, also inside PDF and Office
/// documents. Rows are path:line:text. Files that .gitignore names are passed over, unless path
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

/// What a cursor holds: a file below the folder searched, and a position in it.
#[derive(Default, Deserialize, Serialize)]
struct Progress {
    file: Vec<u8>,
    position: Position,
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
        let stop = match top {
            Node::Folder(folder) => {
                let ignored = if is_all_ignored {
                    Ignored::only_git()
                } else {
                    Ignored::down_to(&folder)
                };
                search_tree(&mut scanner, folder, ignored, glob.as_ref(), &from)?
            }
            Node::File(file) => scanner
                .file(&file, from.position)?
                .map(|position| Progress {
                    file: Vec::new(),
                    position,
                }),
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

/// Searches every file below `top`, and says where to go on if it had to stop.
fn search_tree(
    scanner: &mut Scanner,
    top: Folder,
    mut ignored: Ignored,
    glob: Option<&Glob>,
    from: &Progress,
) -> Result<Option<Progress>, Error> {
    let mut walk = Walk::new(top, &from.file, false)?;
    let mut stop = None;
    // Even with no time left, each call moves on by one entry, or paging would never end.
    let mut progressed = false;
    while let Some(step) = walk.next() {
        let below = walk.below(&step).to_vec();
        if progressed
            && !step.seen
            && scanner.is_out_of_time()
            && scanner.results.has_room_for_cursor(&step.path)
        {
            stop = Some(Progress {
                file: below,
                position: Position::default(),
            });
            break;
        }
        progressed |= !step.seen;
        let is_folder = step.entry.kind == Kind::Folder;
        if !is_folder && glob.is_some_and(|glob| !glob.matches(&step.path, &below)) {
            continue;
        }
        let outcome = if ignored.covers(&step) {
            Err(Reason::Ignored)
        } else if is_folder {
            walk.enter(&step)
                .map(|()| ignored.enter(walk.folder(), step.depth))
                .map(|()| None)
                .map_err(Reason::from)
        } else {
            search_entry(
                scanner,
                &walk,
                &step,
                if below == from.file {
                    from.position
                } else {
                    Position::default()
                },
            )
        };
        match outcome {
            Ok(None) => {}
            Ok(Some(position)) => {
                stop = Some(Progress {
                    file: below,
                    position,
                });
                break;
            }
            Err(reason) => scanner.skipped.add(reason, &step.path),
        }
    }
    scanner.skipped.withheld = walk.withheld();
    Ok(stop)
}

fn search_entry(
    scanner: &mut Scanner,
    walk: &Walk,
    step: &Step,
    mut from: Position,
) -> Result<Option<Position>, Reason> {
    match step.entry.kind {
        Kind::File => {
            let file = walk.open(step)?.into_file()?;
            if !from.is_start() && from.version != file.version()? {
                scanner.skipped.add(Reason::Changed, &step.path);
                from = Position::default();
            }
            Ok(scanner.file(&file, from)?)
        }
        Kind::Link => Err(Reason::Link),
        _ => Err(Reason::Special),
    }
}

filecell_sdk::export!(Search);

//! The files that a copy or a move of many is about.

use crate::walk::{Step, Walk};
use filecell_glob::{Glob, Match};
use filecell_paging::count;
use filecell_sdk::{Error, Folder, Kind, escape};

/// What was done, and what was passed over.
#[derive(Default)]
pub struct Tally {
    pub files: u64,
    denied: u64,
    links: u64,
    missed_by_case: u64,
    pub empty_folders: Vec<String>,
}

pub struct Selected<'a> {
    pub walk: &'a Walk,
    pub step: &'a Step,
    /// Its path from the top folder.
    pub below: String,
}

impl Selected<'_> {
    /// From the workspace.
    pub fn path(&self) -> String {
        text(&self.step.path)
    }
}

fn text(path: &[u8]) -> String {
    str::from_utf8(path).map_or_else(|_| escape(path).into(), Into::into)
}

/// Gives `visit` each file under `top`, or those that `list_files` shows for the glob. It says
/// whether it did anything. One for which it fails with a denial is left out, and counted.
pub fn for_each_file(
    top: Folder,
    glob: Option<&str>,
    needs_unique_names: bool,
    mut visit: impl FnMut(Selected<'_>) -> Result<bool, Error>,
) -> Result<Tally, Error> {
    let glob = glob.map(Glob::new).transpose()?;
    let depth = glob
        .as_ref()
        .map_or(usize::MAX, |glob| glob.depth().unwrap_or(1));
    let (mut walk, mut tally) = (Walk::new(top, &[], false)?, Tally::default());
    let mut names = std::collections::HashSet::new();
    let mut last_folder: Option<(usize, String)> = None;
    while let Some(step) = walk.next() {
        tally.empty_folders.extend(
            last_folder
                .take()
                .filter(|(depth, _)| step.depth <= *depth)
                .map(|(_, below)| below),
        );
        let (below, matched) = (
            text(walk.below(&step)),
            glob.as_ref().map_or(Match::Yes, |glob| {
                glob.matches(&step.path, walk.below(&step))
            }),
        );
        let outcome = match (step.entry.kind, matched) {
            (Kind::Folder, _) if step.depth < depth => {
                last_folder = glob.is_none().then_some((step.depth, below));
                walk.enter(&step)
            }
            (Kind::File, Match::Yes)
                if needs_unique_names && !names.insert(step.entry.name.clone()) =>
            {
                Err(Error::argument(
                    "glob",
                    format!(
                        "it matches two files named \"{}\", and one directory holds only one; narrow it",
                        step.name()
                    ),
                ))
            }
            (Kind::File, Match::Yes) => visit(Selected {
                walk: &walk,
                step: &step,
                below,
            })
            .map(|is_done| tally.files += u64::from(is_done)),
            (kind, _) => {
                tally.links += u64::from(kind != Kind::Folder && matched == Match::Yes);
                tally.missed_by_case +=
                    u64::from(kind == Kind::File && matched == Match::InOtherCase);
                Ok(())
            }
        };
        match outcome {
            Err(error) if error.is_denial() && !matches!(error, Error::ReadOnly(_)) => {
                tally.denied += 1
            }
            other => other?,
        }
    }
    tally
        .empty_folders
        .extend(last_folder.map(|(_, below)| below));
    tally.denied += walk.withheld();
    Ok(tally)
}

impl Tally {
    /// The notes for the answer, or an error if there was no file.
    pub fn notes(&self, has_glob: bool) -> Result<Vec<String>, Error> {
        let left_out = [
            (self.denied, "entry", "that the operator's policy denies"),
            (self.links, "link or special file", "that cannot be taken"),
            (
                self.missed_by_case,
                "file",
                "that the glob misses only by letter case",
            ),
        ];
        let notes = left_out
            .into_iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, cause)| format!("Left out: {} {cause}.", count(number, noun)));
        match (self.files, Vec::from_iter(notes)) {
            (0, notes) if has_glob => Err(Error::argument(
                "glob",
                format!(
                    "it matches no file there; one that starts with \"**/\" goes into subfolders too. {}",
                    notes.join(" ")
                ),
            )),
            (0, notes) => Err(Error::argument(
                "path",
                format!("there is no file in it. {}", notes.join(" ")),
            )),
            (_, notes) => Ok(notes),
        }
    }
}

//! Replacing words in a Word file or in slides.
//!
//! A part's text is a [`story`]. An edit is put in that story's terms ([`wording`]), narrowed to the
//! words that differ, and then made in the XML ([`rewrite`]).

mod paragraph;
mod rewrite;
mod story;
mod tracker;
mod wording;

use crate::package::{Kind, Package, parse};
use crate::xml::{attribute, descendants, is_true};
use filecell_sdk::Error;
use rewrite::Rewrite;
use story::Story;
use tracker::Tracker;
use wording::Wording;

const AUTHOR: &str = "filecell";

pub struct Words {
    package: Package,
    parts: Vec<String>,
    tracker: Option<Tracker>,
}

/// Why an edit was not made.
pub enum Miss {
    /// With all of the text, a paragraph on each line.
    NotFound(String),
    /// With the number of matches.
    Many(usize),
    /// A clause.
    Refused(String),
    Other(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Words {
    pub fn new(mut package: Package) -> Result<Self, Error> {
        let (main, path) = (package.main.clone(), package.path.clone());
        let (mut parts, mut is_tracked) = (Vec::new(), false);
        if package.kind == Kind::Word {
            parts = [
                vec![main.clone()],
                package.related(&main, &["header", "footer", "footnotes", "endnotes"])?,
            ]
            .concat();
            for settings in package.related(&main, &["settings"])? {
                let xml = package.read(&settings)?;
                let tree = parse(&path, &xml)?;
                let protection = descendants(tree.root(), "documentProtection")
                    .find(|node| is_true(attribute(*node, "enforcement")));
                is_tracked = match protection.and_then(|node| attribute(node, "edit")) {
                    Some("trackedChanges") => true,
                    Some("readOnly" | "comments" | "forms") => {
                        return Err(Error::unsupported(
                            &path,
                            "its author has protected it against changes",
                        ));
                    }
                    _ => descendants(tree.root(), "trackRevisions")
                        .any(|node| is_true(attribute(node, "val").or(Some("1")))),
                };
            }
        } else {
            for slide in package.related(&main, &["slide"])? {
                let notes = package.related(&slide, &["notesSlide"])?;
                parts.extend([slide].into_iter().chain(notes));
            }
        }
        let mut seen = std::collections::BTreeSet::new();
        parts.retain(|part| seen.insert(part.clone()));
        let mut last_id = 0;
        for part in parts.iter().filter(|_| is_tracked) {
            let xml = package.read(part)?;
            let ids = xml
                .split(":id=\"")
                .skip(1)
                .filter_map(|rest| rest.split('"').next()?.parse::<u32>().ok());
            last_id = ids.fold(last_id, u32::max);
        }
        Ok(Self {
            package,
            parts,
            tracker: is_tracked.then(|| Tracker::new(AUTHOR, last_id)),
        })
    }

    /// Gives each match's paragraphs as they were and as they are. `is_shown` says whether `read` shows `old`.
    pub fn replace(
        &mut self,
        old: &str,
        new: &str,
        all: bool,
        is_shown: impl FnOnce() -> bool,
    ) -> Result<Vec<(String, String)>, Miss> {
        let (path, is_word) = (self.package.path.clone(), self.package.kind == Kind::Word);
        let sources = self
            .parts
            .iter()
            .map(|part| self.package.read(part))
            .collect::<Result<Vec<_>, _>>()?;
        let trees = sources
            .iter()
            .map(|xml| parse(&path, xml))
            .collect::<Result<Vec<_>, _>>()?;
        let stories = Vec::from_iter(trees.iter().map(Story::new));
        let is_there = |wording: &Wording| {
            stories.iter().any(|story| {
                story
                    .find(&wording.sought, true)
                    .any(|found| !story.is_fallback(&found))
            })
        };
        let wording = match [Wording::literal(old, new), Wording::unmarked(old, new)].into_iter().find(is_there) {
            Some(wording) => wording,
            None if is_shown() => Some(Wording::narrowed(old, new)).filter(|wording| !all && is_there(wording)).ok_or_else(|| {
                Miss::Refused("it takes in a mark of read's, or text that cannot be edited, such as a comment, a chart or a list's number; give only the document's own words".into())
            })?,
            None => return Err(Miss::NotFound(stories.iter().map(|story| &*story.text).collect())),
        };
        let count = stories
            .iter()
            .map(|story| {
                story
                    .find(&wording.sought, all)
                    .filter(|found| !story.is_fallback(found))
                    .count()
            })
            .sum();
        if count > 1 && !all {
            return Err(Miss::Many(count));
        }
        if wording.hunks.is_empty() && old != new {
            return Err(Miss::Refused("new_text differs from it only in marks or spaces, and formatting cannot be changed".into()));
        }
        let mut changes = Vec::new();
        for ((story, part), xml) in stories.iter().zip(&self.parts).zip(&sources) {
            let mut rewrite = Rewrite::new(story, is_word, self.tracker.as_mut());
            // A text box is stored twice, and both copies change.
            for found in story
                .find(&wording.sought, true)
                .filter(|_| !wording.hunks.is_empty())
            {
                rewrite
                    .add(found.start, &wording.hunks)
                    .map_err(|reason| Miss::Refused(reason.into()))?;
                changes.extend(
                    (!story.is_fallback(&found))
                        .then(|| wording.preview(&story.text, found, rewrite.author())),
                );
            }
            let splices = rewrite
                .finish()
                .map_err(|reason| Miss::Refused(reason.into()))?;
            if !splices.is_empty() {
                let edited = splices.apply(xml);
                parse(&path, &edited).map_err(|_| {
                    Miss::Refused(
                        "that place is stored in a way that cannot be changed safely".into(),
                    )
                })?;
                self.package.write(part, Some(edited));
            }
        }
        Ok(changes)
    }

    /// Gives the file if it has changed, and notes.
    pub fn finish(self) -> Result<(Option<Vec<u8>>, Vec<String>), Error> {
        let note = self
            .tracker
            .map(|_| "The file tracks changes, so these are tracked.".into());
        Ok((self.package.finish()?, Vec::from_iter(note)))
    }
}

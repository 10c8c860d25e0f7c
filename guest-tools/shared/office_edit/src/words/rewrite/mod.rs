//! Making replacements in the XML. New text goes into the run of what it replaces.

mod join;
mod runs;

use super::paragraph::{has_property, head, is_joinable, style};
use super::story::{Piece, Story};
use super::tracker::Tracker;
use super::wording::{CELL_END, Hunk, as_items};
use crate::xml::{Splices, name};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

type Refusal = &'static str;

/// Bytes of a piece's text that go, and what comes after them.
type Edit = (Range<usize>, String);

pub struct Rewrite<'a, 't> {
    story: &'a Story<'a>,
    is_word: bool,
    tracker: Option<&'t mut Tracker>,
    changes: BTreeMap<usize, Vec<Edit>>,
    /// The pieces that end a paragraph which is joined to the next.
    joins: BTreeSet<usize>,
    splices: Splices,
    /// Paragraphs whose start is written anew, by their offsets.
    heads: BTreeMap<usize, (Node<'a, 'a>, String)>,
}

impl<'a, 't> Rewrite<'a, 't> {
    pub fn new(story: &'a Story<'a>, is_word: bool, tracker: Option<&'t mut Tracker>) -> Self {
        Self {
            story,
            is_word,
            tracker,
            changes: BTreeMap::new(),
            joins: BTreeSet::new(),
            splices: Splices::default(),
            heads: BTreeMap::new(),
        }
    }

    pub fn author(&self) -> Option<&str> {
        self.tracker.as_ref().map(|tracker| tracker.author)
    }

    /// The paragraph that the end at this piece would be joined to.
    fn next_paragraph(&self, end: usize) -> Option<Node<'a, 'a>> {
        let next = self.story.pieces[end + 1..]
            .iter()
            .find(|piece| piece.is_end())?
            .paragraph;
        is_joinable(self.story.pieces[end].paragraph, next).then_some(next)
    }

    fn is_paragraph_start(&self, offset: usize) -> bool {
        offset == 0 || self.story.pieces[self.story.position(offset - 1).0].is_end()
    }

    /// For a match at `start` in the story's text.
    pub fn add(&mut self, start: usize, hunks: &[Hunk]) -> Result<(), Refusal> {
        hunks
            .iter()
            .try_for_each(|(range, new)| self.add_hunk(start + range.start..start + range.end, new))
    }

    fn add_hunk(&mut self, old: Range<usize>, new: &str) -> Result<(), Refusal> {
        let (story, pieces) = (self.story, &self.story.pieces);
        if new.contains(CELL_END) || old.start >= story.text.len() {
            return Err(
                "a table's rows and cells cannot be added or removed; change the text inside the cells",
            );
        }
        let (first, from) = story.position(old.start);
        if old.is_empty() {
            // It takes the format of the word before it, if that can be changed.
            let before =
                (!self.is_paragraph_start(old.start)).then(|| story.position_after(old.start));
            let is_text = |(piece, _): &(usize, usize)| {
                name(pieces[*piece].node) == "t" && pieces[*piece].lock.is_none()
            };
            let (piece, offset) = before.filter(is_text).unwrap_or((first, from));
            return self.edit(piece, offset..offset, new);
        }
        let (last, to) = match story.position_after(old.end) {
            // One space stands for all that follow it.
            _ if story.text[..old.end].ends_with(' ') => story.position(old.end),
            after => after,
        };
        // A paragraph that loses all of its text goes too, or an empty bullet would be left.
        let next = story.position(old.end).0;
        if new.is_empty()
            && self.is_paragraph_start(old.start)
            && !self.is_paragraph_start(old.end)
            && pieces.get(next).is_some_and(Piece::is_end)
            && self.next_paragraph(next).is_some()
        {
            self.joins.insert(next);
        }
        let holder = (first..=last)
            .find(|piece| {
                name(pieces[*piece].node) == "t"
                    && !pieces[*piece].text.is_empty()
                    && (*piece < last || to > 0)
            })
            .unwrap_or(first);
        for (piece, own) in pieces.iter().enumerate().take(last + 1).skip(first) {
            let range = if piece == first { from } else { 0 }..if piece == last {
                to
            } else {
                own.text.len()
            };
            let new = if piece == holder { new } else { "" };
            if own.is_end() && !range.is_empty() {
                self.next_paragraph(piece).ok_or("it runs from one cell, box or section into another, or over a picture or a page break; change each part by itself")?;
                self.joins.insert(piece);
                self.edit(piece, 0..0, new)?;
            } else {
                self.edit(piece, range, new)?;
            }
        }
        Ok(())
    }

    fn edit(&mut self, piece: usize, range: Range<usize>, new: &str) -> Result<(), Refusal> {
        let Piece {
            lock, paragraph, ..
        } = &self.story.pieces[piece];
        if range.is_empty() && new.is_empty() {
            return Ok(());
        }
        let is_item = !self.is_word
            || has_property(*paragraph, "numPr")
            || style(*paragraph).is_some_and(|style| style.starts_with("List"));
        self.changes
            .entry(piece)
            .or_default()
            .push((range, if is_item { as_items(new) } else { new.into() }));
        lock.map_or(Ok(()), Err)
    }

    pub fn finish(mut self) -> Result<Splices, Refusal> {
        for (piece, edits) in self.changes.clone() {
            self.change(piece, &edits)?;
        }
        self.join()?;
        for (paragraph, new) in self.heads.into_values() {
            self.splices.replace(head(paragraph), new);
        }
        Ok(self.splices)
    }
}

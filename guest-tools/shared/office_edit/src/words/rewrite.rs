//! Making replacements in the XML. New text goes into the run of what it replaces.

use super::paragraph::{has_property, head, is_heading, is_joinable, style, tail};
use super::story::{Piece, Story};
use super::tracker::Tracker;
use super::wording::{CELL_END, Hunk, PARAGRAPH_END, as_items};
use crate::xml::{
    Splices, attribute, child, content, descendants, inside, name, opening, prefix, source,
};
use quick_xml::escape::escape;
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

    /// A paragraph's properties, with a tracked change of its end if `change` names one. A section
    /// ends only with the last of the paragraphs that one becomes.
    fn properties(
        &mut self,
        paragraph: Option<Node<'_, '_>>,
        w: &str,
        change: Option<&str>,
        is_last: bool,
    ) -> String {
        let own = paragraph.and_then(|paragraph| child(paragraph, "pPr"));
        if !self.is_word {
            return own.map(source).unwrap_or_default().into();
        }
        let is_late = |node: &Node<'_, '_>| ["sectPr", "pPrChange"].contains(&name(*node));
        let parts = || own.into_iter().flat_map(|own| own.children());
        let early = String::from_iter(
            parts()
                .filter(|node| !is_late(node) && name(*node) != "rPr")
                .map(source),
        );
        let late = String::from_iter(parts().filter(|node| is_last && is_late(node)).map(source));
        let of_mark = || {
            own.and_then(|own| child(own, "rPr"))
                .into_iter()
                .flat_map(|mark| mark.children())
        };
        let inserted = String::from_iter(
            of_mark()
                .filter(|node| name(*node) == "ins" && change != Some("ins"))
                .map(source),
        );
        let formats = String::from_iter(
            of_mark()
                .filter(|node| name(*node) != "ins" && (change.is_none() || name(*node) != "del"))
                .map(source),
        );
        let tracked = self
            .tracker
            .as_mut()
            .zip(change)
            .map(|(tracker, kind)| tracker.own(w, kind) + "/>")
            .unwrap_or_default();
        format!("<{w}pPr>{early}<{w}rPr>{inserted}{tracked}{formats}</{w}rPr>{late}</{w}pPr>")
    }

    fn text_element(&self, w: &str, element: &str, text: &str) -> String {
        if !self.is_word {
            return format!("<{w}t>{}</{w}t>", escape(text));
        }
        let open = format!(r#"<{w}{element} xml:space="preserve">"#);
        let between = |other: &str| format!("</{w}{element}><{w}{other}/>{open}");
        format!(
            "{open}{}</{w}{element}>",
            escape(text)
                .replace('\n', &between("br"))
                .replace('\t', &between("tab"))
        )
    }

    /// Whole runs, and the paragraph ends between them. `is_at_end` says that no text follows in its paragraph.
    fn runs(&mut self, piece: &Piece<'a>, format: &str, new: &str, is_at_end: bool) -> String {
        let (paragraph, mut out) = (piece.paragraph, String::new());
        let (w, count) = (
            prefix(source(paragraph)),
            new.matches(PARAGRAPH_END).count(),
        );
        // What follows a heading is no heading.
        let model = Some(paragraph)
            .filter(|_| !(is_at_end && is_heading(paragraph)) || has_property(paragraph, "sectPr"));
        for (index, text) in new.split(PARAGRAPH_END).enumerate() {
            if index > 0 {
                out += &format!(
                    "</{w}p><{w}p>{}",
                    self.properties(model, w, (index < count).then_some("ins"), index == count)
                );
            }
            if !text.is_empty() {
                let run = format!(
                    "<{w}r>{}{}</{w}r>",
                    if index > 0 && model.is_none() {
                        ""
                    } else {
                        format
                    },
                    self.text_element(w, "t", text)
                );
                out += &self.tracker.as_mut().map_or(run.clone(), |tracker| {
                    format!("{}>{run}</{w}ins>", tracker.own(w, "ins"))
                });
            }
        }
        if count > 0 {
            let head = format!(
                "{}>{}",
                opening(paragraph),
                self.properties(Some(paragraph), w, Some("ins"), false)
            );
            self.heads
                .insert(paragraph.range().start, (paragraph, head));
        }
        out
    }

    /// New text at the end of a paragraph that has no run to take it.
    fn append(&mut self, piece: &Piece<'a>, new: &str) {
        let paragraph = piece.paragraph;
        let w = prefix(source(paragraph));
        let format = match child(paragraph, "endParaRPr") {
            Some(format) => source(format).replace("endParaRPr", "rPr"),
            None => child(paragraph, "pPr")
                .and_then(|own| child(own, "rPr"))
                .filter(|own| !content(*own).contains("author="))
                .map(source)
                .unwrap_or_default()
                .into(),
        };
        let mut runs = self.runs(piece, &format, new, true);
        if inside(paragraph).is_none() {
            self.heads
                .entry(paragraph.range().start)
                .or_insert_with(|| (paragraph, format!("{}>", opening(paragraph))));
            runs += &format!("</{w}p>");
        }
        self.splices.insert(tail(paragraph).start, runs);
    }

    fn change(&mut self, index: usize, edits: &[Edit]) -> Result<(), Refusal> {
        let piece = &self.story.pieces[index];
        let w = prefix(source(piece.paragraph));
        let Some(run) = piece.node.parent().filter(|run| name(*run) == "r") else {
            let new = String::from_iter(edits.iter().map(|(_, new)| &**new));
            if piece.is_end() {
                self.append(piece, &new);
            } else {
                // A slide's line break stands between the runs.
                let runs = self.runs(
                    piece,
                    child(piece.node, "rPr").map_or("", source),
                    &new,
                    false,
                );
                let is_kept = edits.iter().all(|(range, _)| range.is_empty());
                self.splices.replace(
                    piece.node.range(),
                    runs + if is_kept { source(piece.node) } else { "" },
                );
            }
            return Ok(());
        };
        let (format, outer) = (
            child(run, "rPr").map_or("", source),
            run.parent().unwrap_or(run),
        );
        let is_text = name(piece.node) == "t";
        let kept = |this: &Self, range: Range<usize>, element| match is_text {
            true => this.text_element(w, element, &piece.text[range].replace('\n', " ")),
            false => {
                if range.is_empty() {
                    String::new()
                } else {
                    source(piece.node).into()
                }
            }
        };
        let (mut out, mut pending, mut copied) = (String::new(), String::new(), 0);
        for (range, new) in edits.iter().filter(|(range, _)| range.start <= range.end) {
            let before = copied.min(range.start)..range.start;
            copied = range.end;
            if is_text && self.tracker.is_none() && !new.contains(PARAGRAPH_END) {
                pending.extend([&piece.text[before], new]);
                continue;
            }
            out += &if is_text {
                self.text_element(
                    w,
                    "t",
                    &(std::mem::take(&mut pending) + &piece.text[before]),
                )
            } else {
                kept(self, before, "t")
            };
            out += &format!("</{w}r>");
            let removed = kept(self, range.clone(), "delText");
            if let Some(tracker) = self.tracker.as_mut().filter(|_| !range.is_empty()) {
                out += &format!(
                    "{}><{w}r>{format}{removed}</{w}r></{w}del>",
                    tracker.own(w, "del")
                );
            }
            // Another's insertion is closed around ours, so that each keeps its author.
            let reopened = self
                .tracker
                .as_mut()
                .filter(|_| name(outer) == "ins" && !new.is_empty())
                .map(|tracker| {
                    let own = |key| attribute(outer, key).unwrap_or_default();
                    tracker.opening(
                        w,
                        "ins",
                        own("author"),
                        attribute(outer, "date").unwrap_or(&tracker.date.clone()),
                    ) + ">"
                });
            let holder = if reopened.is_some() {
                outer.parent()
            } else {
                Some(outer)
            };
            if new.contains(PARAGRAPH_END) && holder != Some(piece.paragraph) {
                return Err("a new paragraph cannot start inside a link or a content control");
            }
            out.extend(reopened.as_ref().map(|_| format!("</{w}ins>")));
            let is_at_end = piece.text[range.end..].trim().is_empty()
                && self.story.pieces.get(index + 1).is_some_and(Piece::is_end);
            out += &self.runs(piece, format, new, is_at_end);
            out += &format!("{}<{w}r>{format}", reopened.unwrap_or_default());
        }
        let rest = copied..piece.text.len();
        out += &if is_text {
            self.text_element(w, "t", &(pending + &piece.text[rest]))
        } else {
            kept(self, rest, "t")
        };
        self.splices.replace(piece.node.range(), out);
        // Otherwise Word takes the new text for the prompt of an empty control.
        let control = piece
            .node
            .ancestors()
            .find(|node| name(*node) == "sdt")
            .and_then(|control| child(control, "sdtPr"));
        control
            .into_iter()
            .flat_map(|control| descendants(control, "showingPlcHdr"))
            .for_each(|flag| self.splices.remove(flag.range()));
        Ok(())
    }

    /// Whether any text is left in the paragraph that this piece ends.
    fn keeps_text(&self, end: usize) -> bool {
        let pieces = &self.story.pieces;
        let mut own = (0..=end)
            .rev()
            .take_while(|piece| pieces[*piece].paragraph == pieces[end].paragraph);
        own.any(|piece| {
            let edits = self.changes.get(&piece).map_or(&[][..], Vec::as_slice);
            let removed: usize = edits.iter().map(|(range, _)| range.len()).sum();
            edits.iter().any(|(_, new)| !new.is_empty())
                || removed < pieces[piece].text.trim().len()
        })
    }

    fn join(&mut self) -> Result<(), Refusal> {
        // The first and the last of the paragraphs joined so far, and whether they have text.
        let mut leader: Option<(Node<'a, 'a>, Node<'a, 'a>, bool)> = None;
        for end in self.joins.clone() {
            let (paragraph, Some(next)) =
                (self.story.pieces[end].paragraph, self.next_paragraph(end))
            else {
                continue;
            };
            if [paragraph, next].iter().any(|own| {
                self.heads.contains_key(&own.range().start)
                    && leader.is_none_or(|(first, ..)| first != *own)
            }) {
                return Err("it both joins and splits paragraphs; do that in two edits");
            }
            if self.tracker.is_some() {
                let properties = self.properties(
                    Some(paragraph),
                    prefix(source(paragraph)),
                    Some("del"),
                    true,
                );
                self.splices.replace(
                    head(paragraph),
                    format!("{}>{properties}", opening(paragraph)),
                );
                continue;
            }
            let (first, had_text) = leader
                .filter(|(_, last, _)| *last == paragraph)
                .map_or((paragraph, false), |(first, _, has_text)| (first, has_text));
            let has_text = had_text || self.keeps_text(end);
            if !has_text || has_property(next, "sectPr") {
                self.heads.insert(
                    first.range().start,
                    (first, next.document().input_text()[head(next)].into()),
                );
            }
            let between = paragraph
                .next_siblings()
                .skip(1)
                .take_while(|node| *node != next);
            let bookmarks = String::from_iter(
                between
                    .flat_map(|node| node.descendants())
                    .filter(|node| name(*node).starts_with("bookmark"))
                    .map(source),
            );
            self.splices
                .replace(tail(paragraph).start..head(next).end, bookmarks);
            leader = Some((first, next, has_text));
        }
        Ok(())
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

//! Joining paragraphs whose ends a replacement has removed.

use super::{Refusal, Rewrite};
use crate::words::paragraph::{has_property, head, tail};
use crate::xml::{name, opening, prefix, source};
use roxmltree::Node;

impl<'a> Rewrite<'a, '_> {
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

    pub(super) fn join(&mut self) -> Result<(), Refusal> {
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
}

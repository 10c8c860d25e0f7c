//! The XML of changed runs, and of the paragraphs that new text starts.

use super::{Edit, Refusal, Rewrite};
use crate::words::paragraph::{has_property, is_heading, tail};
use crate::words::story::Piece;
use crate::words::wording::PARAGRAPH_END;
use crate::xml::{attribute, child, content, descendants, inside, name, opening, prefix, source};
use quick_xml::escape::escape;
use roxmltree::Node;
use std::ops::Range;

impl<'a> Rewrite<'a, '_> {
    /// A paragraph's properties, with a tracked change of its end if `change` names one. A section
    /// ends only with the last of the paragraphs that one becomes.
    pub(super) fn properties(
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

    pub(super) fn change(&mut self, index: usize, edits: &[Edit]) -> Result<(), Refusal> {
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
}

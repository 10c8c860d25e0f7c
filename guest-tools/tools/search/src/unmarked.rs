//! Finding a pattern in a document's text both as it is shown, and as its reader sees it: `CO_2` is
//! found by `CO_2` and by `CO2`. The decoder has said which bytes are markup, so nothing is parsed here.

use crate::wrapping::WRAP;
use filecell_sdk::{Mark, MarkKind};
use regex_automata::meta::Regex;
use std::ops::Range;

/// Whole lines of a document's text.
pub struct Block<'a> {
    pub text: &'a str,
    /// The same bytes, with [`WRAP`] for each line break that only wraps a paragraph.
    pub unwrapped: Vec<u8>,
    /// The paragraphs that have markup, without it.
    unmarked: Vec<u8>,
    /// Where each stretch of `unmarked` starts, and where it does in `text`.
    origins: Vec<(usize, usize)>,
}

impl<'a> Block<'a> {
    /// `offset` is where the text starts in its page, which the marks count from.
    pub fn new(text: &'a str, offset: u64, marks: &[Mark]) -> Self {
        let within = |at: u32| u64::from(at).saturating_sub(offset).min(text.len() as u64) as usize;
        let marks = marks
            .iter()
            .map(|mark| (within(mark.start)..within(mark.end), mark.kind));
        let mut block = Self {
            text,
            unwrapped: text.into(),
            unmarked: Vec::new(),
            origins: Vec::new(),
        };
        for (range, _) in marks.clone().filter(|(_, kind)| *kind == MarkKind::Wrap) {
            block.unwrapped[range].fill(WRAP);
        }
        // Up to here, each paragraph has been copied or passed over.
        let mut done = 0;
        let mut markup = marks.filter(|(_, kind)| *kind != MarkKind::Wrap).peekable();
        while let Some((first, _)) = markup.peek() {
            let before = &block.unwrapped[done..first.start.max(done)];
            done += memchr::memrchr(b'\n', before).map_or(0, |feed| feed + 1);
            let end = memchr::memchr(b'\n', &block.unwrapped[done..])
                .map_or(text.len(), |feed| done + feed + 1);
            while let Some((range, kind)) =
                markup.next_if(|(range, _)| range.start < end || end == text.len())
            {
                block.copy(done..range.start.max(done));
                if kind == MarkKind::Space {
                    block.origins.push((block.unmarked.len(), range.start));
                    block.unmarked.push(b' ');
                }
                done = range.end.clamp(done, end);
            }
            block.copy(done..end);
            done = end;
        }
        block
    }

    fn copy(&mut self, part: Range<usize>) {
        if !part.is_empty() {
            self.origins.push((self.unmarked.len(), part.start));
            self.unmarked.extend(&self.unwrapped[part]);
        }
    }

    /// Where a byte of the unmarked text is in the text.
    fn origin(&self, at: usize) -> usize {
        let (start, origin) =
            self.origins[self.origins.partition_point(|(start, _)| *start <= at) - 1];
        origin + at - start
    }

    /// The matches in order, as ranges of the text. They do not overlap.
    pub fn find<'b>(&'b self, pattern: &'b Regex) -> impl Iterator<Item = Range<usize>> + 'b {
        let mut shown = pattern
            .find_iter(&self.unwrapped)
            .map(|found| found.range())
            .peekable();
        let read = pattern
            .find_iter(&self.unmarked)
            .filter(|found| !found.is_empty());
        let mut read = read
            .map(|found| self.origin(found.start())..self.origin(found.end() - 1) + 1)
            .peekable();
        let merged = std::iter::from_fn(move || {
            let next_shown = shown.peek().map_or(usize::MAX, |found| found.start);
            read.next_if(|found| found.start < next_shown)
                .or_else(|| shown.next())
        });
        let mut end = 0;
        merged.filter(move |found| {
            let is_new = found.start >= end && found.start < self.text.len();
            end = if is_new { found.end } else { end };
            is_new
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::Pattern;

    /// In `marked`, markup is between braces, `<br>` is a space, and a carriage return is a wrap.
    fn found(pattern: &str, marked: &str) -> Vec<String> {
        let (mut text, mut marks) = (String::new(), Vec::new());
        for (index, part) in marked.split(['{', '}']).enumerate() {
            let start = text.len() as u32;
            if index % 2 == 1 {
                let kind = if part == "<br>" {
                    MarkKind::Space
                } else {
                    MarkKind::Markup
                };
                marks.push(Mark {
                    start,
                    end: start + part.len() as u32,
                    kind,
                });
            }
            for (at, _) in part.match_indices('\r') {
                let start = start + at as u32;
                marks.push(Mark {
                    start,
                    end: start + 1,
                    kind: MarkKind::Wrap,
                });
            }
            text += &part.replace('\r', "\n");
        }
        let (pattern, block) = (
            Pattern::new(pattern, false).unwrap(),
            Block::new(&text, 0, &marks),
        );
        block
            .find(pattern.across_wraps().unwrap())
            .map(|range| text[range].into())
            .collect()
    }

    #[test]
    fn words_are_found_with_their_markup_and_without() {
        let text = "CO2\n\nplain\n\nof CO{_}2 and\r{[}H{_}2O{](https://a.example/)}\n| a{<br>}b |\n{## }End{~~}";
        for (pattern, expected) in [
            ("CO2", &["CO2", "CO_2"][..]),
            ("CO_2", &["CO_2"]),
            ("CO2 and H2O$", &["CO_2 and\n[H_2O"]),
            ("a.example", &["a.example"]),
            ("a b", &["a<br>b"]),
            ("^End$", &["End"]),
            ("and", &["and"]),
            ("plain of", &[]),
        ] {
            assert_eq!(found(pattern, text), expected, "{pattern}");
        }
    }
}

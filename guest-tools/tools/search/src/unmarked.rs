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
    /// The paragraphs that have markup without it, and those with tracked changes as they would be.
    accepted: Reading,
    /// The paragraphs that have tracked changes, as they were.
    rejected: Reading,
}

type Marks = [(Range<usize>, MarkKind)];

impl<'a> Block<'a> {
    /// `offset` is where the text starts in its page, which the marks count from.
    pub fn new(text: &'a str, offset: u64, marks: &[Mark]) -> Self {
        let within = |at: u32| u64::from(at).saturating_sub(offset).min(text.len() as u64) as usize;
        let (mut unwrapped, mut skipped) = (Vec::from(text), Vec::new());
        for mark in marks {
            let range = within(mark.start)..within(mark.end);
            match mark.kind {
                MarkKind::Wrap => unwrapped[range].fill(WRAP),
                MarkKind::Struck | MarkKind::Hidden | MarkKind::Margin => {}
                kind => skipped.push((range, kind)),
            }
        }
        let (mut accepted, mut rejected) = (Reading::default(), Reading::default());
        // Up to here, each paragraph has been copied or passed over.
        let (mut done, mut marks) = (0, &skipped[..]);
        while let Some((first, _)) = marks.first() {
            done += memchr::memrchr(b'\n', &unwrapped[done..first.start.max(done)])
                .map_or(0, |feed| feed + 1);
            let end = memchr::memchr(b'\n', &unwrapped[done..])
                .map_or(text.len(), |feed| done + feed + 1);
            let own;
            (own, marks) = marks.split_at(
                marks.partition_point(|(range, _)| range.start < end || end == text.len()),
            );
            accepted.add(&unwrapped, done..end, own, MarkKind::Inserted);
            if own
                .iter()
                .any(|(_, kind)| matches!(kind, MarkKind::Inserted | MarkKind::Deleted))
            {
                rejected.add(&unwrapped, done..end, own, MarkKind::Deleted);
            }
            done = end;
        }
        Self {
            text,
            unwrapped,
            accepted,
            rejected,
        }
    }

    /// The matches in order, as ranges of the text. They do not overlap.
    pub fn find<'b>(&'b self, pattern: &'b Regex) -> impl Iterator<Item = Range<usize>> + 'b {
        let shown = pattern
            .find_iter(&self.unwrapped)
            .map(|found| found.range());
        let mut end = 0;
        merged(
            shown,
            merged(self.accepted.find(pattern), self.rejected.find(pattern)),
        )
        .filter(move |found| {
            let is_new = found.start >= end && found.start < self.text.len();
            end = if is_new { found.end } else { end };
            is_new
        })
    }
}

fn merged(
    first: impl Iterator<Item = Range<usize>>,
    second: impl Iterator<Item = Range<usize>>,
) -> impl Iterator<Item = Range<usize>> {
    let (mut first, mut second) = (first.peekable(), second.peekable());
    std::iter::from_fn(move || {
        let next = first.peek().map_or(usize::MAX, |found| found.start);
        second
            .next_if(|found| found.start < next)
            .or_else(|| first.next())
    })
}

/// Some paragraphs without some of their bytes.
#[derive(Default)]
struct Reading {
    words: Vec<u8>,
    /// Where each stretch of the words starts, and where it does in the text.
    origins: Vec<(usize, usize)>,
}

impl Reading {
    /// Adds a paragraph without what is marked, except for the words of the kind `kept`.
    fn add(&mut self, text: &[u8], paragraph: Range<usize>, marks: &Marks, kept: MarkKind) {
        let mut done = paragraph.start;
        for (range, kind) in marks.iter().filter(|(_, kind)| *kind != kept) {
            self.push(&text[done..range.start.max(done)], done);
            if *kind == MarkKind::Space {
                self.push(b" ", range.start);
            }
            done = range.end.clamp(done, paragraph.end);
        }
        self.push(&text[done..paragraph.end], done);
    }

    fn push(&mut self, words: &[u8], origin: usize) {
        if !words.is_empty() {
            self.origins.push((self.words.len(), origin));
            self.words.extend(words);
        }
    }

    /// Where a byte of the words is in the text.
    fn origin(&self, at: usize) -> usize {
        let (start, origin) =
            self.origins[self.origins.partition_point(|(start, _)| *start <= at) - 1];
        origin + at - start
    }

    fn find<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = Range<usize>> + 'a {
        let found = pattern
            .find_iter(&self.words)
            .filter(|found| !found.is_empty());
        found.map(|found| self.origin(found.start())..self.origin(found.end() - 1) + 1)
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

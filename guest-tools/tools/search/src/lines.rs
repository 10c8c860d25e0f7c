//! Turning the matches in one block of whole lines into rows.

use crate::pattern::Pattern;
use crate::results::Results;
use crate::unmarked::Block;
use crate::wrapping::WRAP;
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use std::ops::Range;

/// Where a block lies in its text. Lines count from 1.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// What its rows start with.
    pub label: &'a str,
    pub lines_before: u64,
    /// The lines up to this one have been dealt with.
    pub done: u64,
    /// Those after this one belong to the next block.
    pub last: u64,
}

pub struct LineSearcher {
    pub pattern: Pattern,
    pub context: usize,
    searcher: Searcher,
}

impl LineSearcher {
    pub fn new(pattern: Pattern, context: usize) -> Self {
        let searcher = SearcherBuilder::new()
            .before_context(context)
            .after_context(context)
            .bom_sniffing(false)
            .build();
        Self {
            pattern,
            context,
            searcher,
        }
    }

    /// Adds the rows for a block of a text file. If the answer fills up, gives the last line dealt with.
    pub fn text(&mut self, block: &[u8], place: Place, results: &mut Results) -> Option<u64> {
        let matcher = &self.pattern.exact;
        let mut rows = Rows::new(results, matcher, place, self.context);
        // Searching a slice fails only if the sink does, and this one cannot.
        let _ = self.searcher.search_slice(matcher, block, &mut rows);
        rows.stop()
    }

    /// As [`Self::text`], for a document. A match across a wrap is one row, for the line that it starts in.
    pub fn document(
        &mut self,
        marked: &Block<'_>,
        place: Place,
        results: &mut Results,
    ) -> Option<u64> {
        let block = marked.text;
        let Some(matcher) = self.pattern.across_wraps() else {
            return self.text(block.as_bytes(), place, results);
        };
        let mut matches = marked.find(matcher).peekable();
        matches.peek()?;
        let ends = memchr::memchr_iter(b'\n', block.as_bytes()).map(|feed| feed + 1);
        let mut starts = Vec::from_iter(
            [0].into_iter()
                .chain(ends)
                .filter(|start| *start < block.len()),
        );
        let line_count = starts.len();
        starts.push(block.len());
        let line_of = |at: usize| starts.partition_point(|start| *start <= at) - 1;
        let mut rows = Rows::new(results, &self.pattern.exact, place, self.context);
        let add_context = |rows: &mut Rows, mut lines: Range<usize>| {
            lines.all(|line| {
                rows.add(
                    line as u64 + 1,
                    &block.as_bytes()[starts[line]..starts[line + 1]],
                    None,
                )
            })
        };

        while let Some(first) = matches.peek() {
            let line = line_of(first.start);
            let (start, next_line) = (starts[line], starts[line + 1]);
            let mut in_line = Vec::new();
            while let Some(found) = matches.next_if(|found| found.start < next_line) {
                in_line.push(found.start - start..found.end - start);
            }
            let last_byte = in_line
                .last()
                .map_or(start, |found| start + found.end.saturating_sub(1));
            let mut text = marked.unwrapped[start..starts[line_of(last_byte) + 1]].to_vec();
            text.iter_mut()
                .filter(|byte| **byte == WRAP)
                .for_each(|byte| *byte = b' ');
            let next_match = matches
                .peek()
                .map_or(line_count, |found| line_of(found.start));
            let goes_on = add_context(&mut rows, line.saturating_sub(self.context)..line)
                && rows.add(
                    line as u64 + 1,
                    text.trim_ascii_end(),
                    Some(&mut in_line.into_iter()),
                )
                && add_context(&mut rows, line + 1..next_match.min(line + 1 + self.context));
            if !goes_on {
                break;
            }
        }
        rows.stop()
    }
}

pub fn matches_in<'a>(
    matcher: &'a RegexMatcher,
    text: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        if from > text.len() {
            return None;
        }
        let found = matcher.find_at(text, from).ok()??;
        from = found.end() + usize::from(found.is_empty());
        Some(found.start()..found.end())
    })
}

/// Receives the matches and context for one block.
struct Rows<'a> {
    results: &'a mut Results,
    matcher: &'a RegexMatcher,
    place: Place<'a>,
    /// Groups of lines are separated by `--`, as grep does with context.
    is_separated: bool,
    /// The answer has no room for another row.
    is_full: bool,
}

impl<'a> Rows<'a> {
    fn new(
        results: &'a mut Results,
        matcher: &'a RegexMatcher,
        place: Place<'a>,
        context: usize,
    ) -> Self {
        Self {
            results,
            matcher,
            place,
            is_separated: context > 0,
            is_full: false,
        }
    }

    /// `number` counts within the block. False if no more rows are wanted.
    fn add(
        &mut self,
        number: u64,
        line: &[u8],
        matches: Option<&mut dyn Iterator<Item = Range<usize>>>,
    ) -> bool {
        let Place {
            label,
            lines_before,
            done,
            last,
        } = self.place;
        let number = lines_before + number;
        if number <= done || number > last {
            return number <= last;
        }
        if self.is_separated && (done == 0 || number > done + 1) {
            self.results.separate();
        }
        self.is_full = !self.results.add(label, number, line, matches);
        self.place.done = number - u64::from(self.is_full);
        !self.is_full
    }

    fn stop(&self) -> Option<u64> {
        self.is_full.then_some(self.place.done)
    }
}

impl Sink for Rows<'_> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> Result<bool, Self::Error> {
        let mut matches = matches_in(self.matcher, found.bytes());
        Ok(self.add(
            found.line_number().unwrap_or(1),
            found.bytes(),
            Some(&mut matches),
        ))
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> Result<bool, Self::Error> {
        Ok(self.add(context.line_number().unwrap_or(1), context.bytes(), None))
    }
}

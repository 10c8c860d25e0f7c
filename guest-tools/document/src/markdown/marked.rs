//! Markdown that knows which of its bytes are markup, however it is cut and joined.

use std::ops::Range;

/// What some bytes of the Markdown are to a reader.
///
/// From [`Self::Struck`] on they are words. Where several kinds apply to a word, it has the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkKind {
    /// Nothing.
    Markup,
    /// Nothing, and the rest of the line is a heading of this level.
    Heading(u8),
    /// Nothing, but the words would say something else without it: the `^` in `10^6`.
    Sign,
    /// A space.
    Space,
    /// A line break that only wraps a paragraph.
    Wrap,
    /// Words that are struck out.
    Struck,
    /// Words that a reader does not see.
    Hidden,
    /// Words that belong to the page and not to its content: a running header, or a row's number.
    Margin,
    /// Words that a tracked change puts in.
    Inserted,
    /// Words that a tracked change takes out.
    Deleted,
}

/// Bytes of the Markdown that are not just the document's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    /// Where they are.
    pub range: Range<usize>,
    /// What they are.
    pub kind: MarkKind,
}

#[derive(Clone, Default)]
pub(crate) struct Marked {
    pub text: String,
    /// In order, and not overlapping.
    pub marks: Vec<Mark>,
}

impl From<&str> for Marked {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            marks: Vec::new(),
        }
    }
}

impl Marked {
    pub fn words(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn markup(&mut self, text: &str) {
        self.mark(text, MarkKind::Markup);
    }

    pub fn mark(&mut self, text: &str, kind: MarkKind) {
        let start = self.text.len();
        self.text.push_str(text);
        if !text.is_empty() {
            let range = start..self.text.len();
            self.marks.push(Mark { range, kind });
        }
    }

    /// Gives all of its words a kind.
    pub fn with_words_as(mut self, kind: MarkKind) -> Self {
        let mut done = 0;
        for mut mark in std::mem::take(&mut self.marks) {
            let gap = done..mark.range.start;
            self.marks
                .extend((!gap.is_empty()).then_some(Mark { range: gap, kind }));
            if mark.kind >= MarkKind::Struck {
                mark.kind = mark.kind.max(kind);
            }
            done = mark.range.end;
            self.marks.push(mark);
        }
        let rest = done..self.text.len();
        self.marks
            .extend((!rest.is_empty()).then_some(Mark { range: rest, kind }));
        self
    }

    pub fn append(&mut self, other: &Self) {
        self.append_part(other, 0..other.text.len());
    }

    pub fn append_part(&mut self, other: &Self, part: Range<usize>) {
        let start = self.text.len();
        self.text.push_str(&other.text[part.clone()]);
        let moved = |at: usize| start + at.clamp(part.start, part.end) - part.start;
        let marks = other.marks_in(&part).map(|mark| Mark {
            range: moved(mark.range.start)..moved(mark.range.end),
            kind: mark.kind,
        });
        self.marks
            .extend(marks.filter(|mark| !mark.range.is_empty()));
    }

    fn marks_in(&self, part: &Range<usize>) -> impl Iterator<Item = &Mark> {
        let first = self
            .marks
            .partition_point(|mark| mark.range.end <= part.start);
        let end = part.end;
        self.marks[first..]
            .iter()
            .take_while(move |mark| mark.range.start < end)
    }

    /// A part without the white space at its ends. If it is all white space, the empty range at its end.
    pub fn trim(&self, part: Range<usize>) -> Range<usize> {
        let rest = self.text[part.clone()].trim_start();
        let start = part.end - rest.len();
        start..start + rest.trim_end().len()
    }

    pub fn trimmed(self) -> Self {
        let inner = self.trim(0..self.text.len());
        if inner.len() == self.text.len() {
            return self;
        }
        let mut trimmed = Self::default();
        trimmed.append_part(&self, inner);
        trimmed
    }

    /// The parts that each end after one of these characters, or at the end.
    pub fn split_after(&self, ends: &'static [char]) -> impl Iterator<Item = Range<usize>> {
        self.text.split_inclusive(ends).scan(0, |end, part| {
            *end += part.len();
            Some(*end - part.len()..*end)
        })
    }

    /// With each run of white space as one space, and none at the ends.
    pub fn one_line(&self) -> Self {
        let (mut line, mut last_end) = (Self::default(), None);
        let mut at = 0;
        for piece in self.text.split_inclusive(char::is_whitespace) {
            let word = at..at + piece.trim_end().len();
            at += piece.len();
            if word.is_empty() {
                continue;
            }
            match last_end.replace(word.end) {
                None => {}
                // The space may be a part of some markup.
                Some(end) if self.text.as_bytes()[end] == b' ' => {
                    line.append_part(self, end..end + 1)
                }
                Some(_) => line.words(" "),
            }
            line.append_part(self, word);
        }
        line.drop_headings();
        line
    }

    /// For text that goes inside a line, where a heading is none.
    pub fn drop_headings(&mut self) {
        for mark in &mut self.marks {
            if let MarkKind::Heading(_) = mark.kind {
                mark.kind = MarkKind::Markup;
            }
        }
    }

    /// A part without its markup, and with its changes accepted.
    pub fn unmarked(&self, part: Range<usize>) -> String {
        let (mut words, mut at) = (String::new(), part.start);
        for mark in self.marks_in(&part) {
            let replacement = match mark.kind {
                MarkKind::Markup | MarkKind::Heading(_) | MarkKind::Deleted => "",
                MarkKind::Space => " ",
                _ => continue,
            };
            words += &self.text[at..mark.range.start.max(at)];
            words += replacement;
            at = mark.range.end.min(part.end);
        }
        words + &self.text[at..part.end]
    }
}

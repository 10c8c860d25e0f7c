//! Searching one file, in blocks of whole lines, so that it can stop and go on anywhere.

use crate::results::Results;
use crate::skipped::{Reason, Skipped};
use encoding_rs::UTF_8;
use filecell_paging::text::{self, Bytes, Text};
use filecell_paging::{Content, Deadline, Opened, PageText, Reading};
use filecell_sdk::{ContainerKind, Document, Error, File, escape};
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::{Deserialize, Serialize};

const BLOCK: usize = 4 << 20;

/// Where to go on in a file.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Position {
    pub version: u64,
    /// 0 in a text file.
    page: u32,
    /// Where the block starts, and the lines before it.
    offset: u64,
    lines_before: u64,
    /// The lines up to this one have been dealt with.
    done: u64,
    /// The page's heading has been searched already.
    past_heading: bool,
}

impl Position {
    pub fn is_start(&self) -> bool {
        self.page == 0 && self.offset == 0 && self.done == 0
    }
}

/// How the search of one file ended.
pub enum Outcome {
    Done,
    /// Its own text is done, and it is an archive or a mail.
    HasMembers,
    Stopped(Position),
}

/// Searches one file after another, into one answer.
pub struct Scanner {
    pub results: Results,
    pub skipped: Skipped,
    pub searched: u64,
    matcher: RegexMatcher,
    searcher: Searcher,
    context: usize,
    deadline: Deadline,
}

impl Scanner {
    pub fn new(matcher: RegexMatcher, context: usize, room: usize) -> Self {
        let searcher = SearcherBuilder::new()
            .before_context(context)
            .after_context(context)
            .bom_sniffing(false)
            .build();
        Self {
            results: Results::new(room),
            skipped: Skipped::default(),
            searched: 0,
            matcher,
            searcher,
            context,
            deadline: Deadline::start(),
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_near()
    }

    /// Searches a file's own text from `from`.
    pub fn file(&mut self, file: &File, from: Position) -> Result<Outcome, Error> {
        if !from.is_start() && from.version != file.version()? {
            return Err(Error::argument(
                "cursor",
                "the file has changed since it was made; leave it out and search again",
            ));
        }
        let opened = Opened::new(file, None, Reading::Usual)?;
        if !opened.notes.is_empty() {
            self.skipped.add(Reason::Incomplete, file.path().as_bytes());
        }
        let (stop, end) = match &opened.content {
            Content::Archive => return Ok(Outcome::HasMembers),
            Content::Document(document) => {
                let is_mail = document.container_kind() == Some(ContainerKind::Mail);
                let end = if is_mail {
                    Outcome::HasMembers
                } else {
                    Outcome::Done
                };
                (self.document(opened.file(), document, from)?, end)
            }
            Content::Undecoded { .. } => {
                self.skipped.add(Reason::Undecoded, file.path().as_bytes());
                (self.plain(opened.file(), from)?, Outcome::Done)
            }
            Content::Plain => (self.plain(opened.file(), from)?, Outcome::Done),
        };
        // If the page had no room for its first row, the next call starts it again and counts it.
        let is_put_off = stop.as_ref().is_some_and(Position::is_start);
        self.searched += u64::from(from.is_start() && !is_put_off);
        Ok(match stop {
            Some(position) => Outcome::Stopped(Position {
                version: file.version()?,
                ..position
            }),
            None => end,
        })
    }

    fn plain(&mut self, file: &File, from: Position) -> Result<Option<Position>, Error> {
        // Most files are read whole by this; a large binary is refused on its start alone.
        let whole = file.size() <= 256 * 1024;
        let head = file.read_at(
            0,
            if whole {
                file.size() as usize
            } else {
                text::SNIFF_BYTES
            },
        )?;
        let (encoding, bom) = text::encoding_of(&head, None)?;
        if text::is_binary(&head, encoding) {
            return Err(Error::unsupported(file.path(), "it is binary data"));
        }
        if whole
            && encoding == UTF_8
            && UTF_8
                .decode_without_bom_handling_and_without_replacement(&head)
                .is_none()
        {
            self.skipped.add(Reason::NotUtf8, file.path().as_bytes());
        }
        let label = escape(file.path().as_bytes());
        if whole && encoding == UTF_8 {
            let done = self.block(&head[bom..], &label, 0, from.done, u64::MAX);
            return Ok(done.map(|done| Position {
                done,
                ..Position::default()
            }));
        }
        self.blocks(
            &Text {
                bytes: file,
                encoding,
                start: bom as u64,
            },
            file,
            &label,
            from,
        )
    }

    fn document(
        &mut self,
        file: &File,
        document: &Document,
        mut from: Position,
    ) -> Result<Option<Position>, Error> {
        let outline = document.outline();
        let path = escape(file.path().as_bytes());
        let first = from.page.max(1);
        for number in first..=outline.count {
            if number > first && self.is_out_of_time() {
                return Ok(Some(Position {
                    page: number,
                    ..Position::default()
                }));
            }
            let (page, size) = document.page(number)?;
            if page.pictorial && size == 0 && outline.unit.is_none() {
                return Err(Error::unsupported(
                    file.path(),
                    "it is a picture, with no text to search",
                ));
            }
            for (applies, reason) in [
                (page.pictorial, Reason::Pictures),
                (page.incomplete, Reason::Incomplete),
            ] {
                if applies {
                    self.skipped.add(reason, file.path().as_bytes());
                }
            }
            let label = if outline.unit.is_some() {
                format!("{path}:page {number}")
            } else {
                path.to_string()
            };
            // Its first line names the page: a sheet, say.
            let title = page
                .heading
                .lines()
                .next()
                .filter(|_| !from.past_heading)
                .unwrap_or_default()
                .as_bytes();
            if let Some(found) = self
                .matcher
                .find(title)
                .ok()
                .flatten()
                .filter(|_| !title.is_empty())
                && !self.results.add(&label, 0, title, Some(found.start()))
            {
                return Ok(Some(Position {
                    page: number,
                    ..Position::default()
                }));
            }
            let text = PageText {
                document,
                number,
                size,
            };
            if let Some(position) =
                self.blocks(&Text::utf8(&text), file, &label, std::mem::take(&mut from))?
            {
                return Ok(Some(Position {
                    page: number,
                    past_heading: true,
                    ..position
                }));
            }
        }
        Ok(None)
    }

    fn blocks(
        &mut self,
        text: &Text<impl Bytes>,
        file: &File,
        label: &str,
        mut at: Position,
    ) -> Result<Option<Position>, Error> {
        at.offset = at.offset.max(text.start);

        while at.offset < text.bytes.size() {
            let chunk = text.chunk(at.offset, BLOCK, None)?;
            if chunk.damaged {
                self.skipped.add(Reason::NotUtf8, file.path().as_bytes());
            }
            let is_last = chunk.end >= text.bytes.size();
            // Blocks overlap by twice the context, and each answers for its half of the overlap.
            let overlap = if is_last || chunk.line_feeds <= 4 * self.context as u64 {
                0
            } else {
                self.context as u64
            };
            let last_own = if overlap == 0 {
                u64::MAX
            } else {
                at.lines_before + chunk.line_feeds - overlap
            };
            if let Some(done) = self.block(
                chunk.text.as_bytes(),
                label,
                at.lines_before,
                at.done,
                last_own,
            ) {
                // Go on from just before the stop, so that paging through a block stays linear.
                let passed = (done - at.lines_before.min(done)).saturating_sub(self.context as u64);
                let offset = if passed == 0 {
                    at.offset
                } else {
                    text.chunk(at.offset, BLOCK, Some(passed))?.end
                };
                return Ok(Some(Position {
                    offset,
                    lines_before: at.lines_before + passed,
                    done,
                    ..at
                }));
            }
            if !is_last && chunk.line_feeds == 0 {
                self.skipped.add(Reason::LongLine, file.path().as_bytes());
            }
            let passed = chunk.line_feeds - 2 * overlap;
            at.offset = if overlap == 0 {
                chunk.end
            } else {
                text.chunk(at.offset, BLOCK, Some(passed))?.end
            };
            at.done = at.lines_before + passed + overlap;
            at.lines_before += passed;
            if !is_last && self.is_out_of_time() {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Adds the rows for the lines after `done` and up to `last`. If the answer fills up, gives the
    /// last line dealt with.
    fn block(
        &mut self,
        block: &[u8],
        label: &str,
        lines_before: u64,
        done: u64,
        last: u64,
    ) -> Option<u64> {
        let Self {
            results,
            matcher,
            searcher,
            context,
            ..
        } = self;
        let mut rows = Rows {
            results,
            matcher,
            label,
            lines_before,
            done,
            last,
            separated: *context > 0,
            full: false,
        };
        // Searching a slice fails only if the sink does, and this one cannot.
        let _ = searcher.search_slice(&*matcher, block, &mut rows);
        rows.full.then_some(rows.done)
    }
}

/// Receives the searcher's matches and context for one block, and turns them into rows.
struct Rows<'a> {
    results: &'a mut Results,
    matcher: &'a RegexMatcher,
    label: &'a str,
    lines_before: u64,
    done: u64,
    last: u64,
    /// Groups of lines are separated by `--`, as grep does with context.
    separated: bool,
    /// The answer has no room for another row.
    full: bool,
}

impl Rows<'_> {
    fn add(&mut self, number: Option<u64>, line: &[u8], matched_at: Option<usize>) -> bool {
        let number = self.lines_before + number.unwrap_or(1);
        if number <= self.done || number > self.last {
            return number <= self.last;
        }
        if self.separated && (self.done == 0 || number > self.done + 1) {
            self.results.separate();
        }
        self.full = !self.results.add(self.label, number, line, matched_at);
        self.done = number - u64::from(self.full);
        !self.full
    }
}

impl Sink for Rows<'_> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> Result<bool, Self::Error> {
        let at = self
            .matcher
            .find(found.bytes())
            .ok()
            .flatten()
            .map_or(0, |position| position.start());
        Ok(self.add(found.line_number(), found.bytes(), Some(at)))
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> Result<bool, Self::Error> {
        Ok(self.add(context.line_number(), context.bytes(), None))
    }
}

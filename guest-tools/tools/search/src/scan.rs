//! Searching one file, in blocks of whole lines, so that it can stop and go on anywhere.

use crate::lines::{LineSearcher, Place, matches_in};
use crate::pages::{PageText, Pages};
use crate::results::{FileTally, Results};
use crate::skipped::Reason;
use crate::unmarked::Block;
use encoding_rs::{Encoding, UTF_8};
use filecell_content::{Content, Opened, Reading};
use filecell_paging::Deadline;
use filecell_sdk::{ContainerKind, Error, File, Folder, escape};
use filecell_text::{Bytes, Charset, Text};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

const BLOCK: usize = 4 << 20;
/// Most files are read whole, and a larger binary one is refused on its start alone.
pub const MAX_READ_AT_ONCE: u64 = 256 << 10;

/// Where to go on in a file.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Position {
    pub version: u64,
    pub tally: FileTally,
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

    fn start_of_page(page: u32) -> Self {
        Self {
            page,
            ..Self::default()
        }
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
    /// This call has spent time on something else than what it is searching now.
    pub has_done_other_work: bool,
    lines: LineSearcher,
    /// For text files with no BOM, if the caller named one.
    encoding: Option<&'static Encoding>,
    deadline: Deadline,
}

impl Scanner {
    pub fn new(lines: LineSearcher, results: Results, encoding: Option<&'static Encoding>) -> Self {
        Self {
            results,
            has_done_other_work: false,
            lines,
            encoding,
            deadline: Deadline::start(),
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_near()
    }

    /// Searches a file's own text from `from`. It fails only if none of the file could be searched.
    pub fn file(&mut self, file: &File, from: Position) -> Result<Outcome, Error> {
        if !from.is_start() && from.version != file.version()? {
            return Err(Error::argument(
                "cursor",
                "the file has changed since it was made; leave it out and search again",
            ));
        }
        self.results.file = from.tally;
        let outcome = match self.content(file, from) {
            Err(error) if self.results.file.has_text => {
                self.gap(match Reason::from(error) {
                    cause @ (Reason::TimeLimit | Reason::MemoryLimit | Reason::Crashed) => cause,
                    _ => Reason::Incomplete,
                });
                self.results.finish_file(file.path().as_bytes());
                Outcome::Done
            }
            outcome => outcome?,
        };
        Ok(match outcome {
            Outcome::Stopped(position) => Outcome::Stopped(Position {
                version: file.version()?,
                tally: self.results.file,
                ..position
            }),
            other => other,
        })
    }

    fn content(&mut self, file: &File, from: Position) -> Result<Outcome, Error> {
        let opened;
        let mut own = file;
        let pages = match file.text().filter(|text| !text.pages.is_empty()) {
            Some(text) => Some(Pages::Whole(text)),
            None => {
                opened = Opened::new(file, None, Reading::Usual)?;
                own = opened.file();
                if !opened.notes.is_empty() {
                    self.gap(Reason::Incomplete);
                }
                match &opened.content {
                    Content::Archive => {
                        let gaps = self.results.file.gaps;
                        self.results.searched_in_part(gaps, file.path().as_bytes());
                        return Ok(Outcome::HasMembers);
                    }
                    Content::Document(document) => Some(Pages::Open(document)),
                    Content::Undecoded { .. } => {
                        self.gap(Reason::Undecoded);
                        None
                    }
                    Content::Plain => None,
                }
            }
        };
        let stop = match pages {
            Some(pages) => self.document(own, pages, from)?,
            None => self.plain(own, from)?,
        };
        if let Some(position) = stop {
            return Ok(Outcome::Stopped(position));
        }
        self.results.finish_file(file.path().as_bytes());
        let is_mail =
            pages.is_some_and(|pages| pages.overview().container == Some(ContainerKind::Mail));
        Ok(if is_mail {
            Outcome::HasMembers
        } else {
            Outcome::Done
        })
    }

    fn gap(&mut self, reason: Reason) {
        self.results.file.gaps.insert(reason);
    }

    fn plain(&mut self, file: &File, from: Position) -> Result<Option<Position>, Error> {
        let is_whole = file.size() <= MAX_READ_AT_ONCE;
        let head: Cow<'_, [u8]> = match file.bytes() {
            Some(bytes) if is_whole => bytes.into(),
            _ if is_whole => file.read_at(0, file.size() as usize)?.into(),
            _ => file.read_at(0, filecell_text::HEAD_BYTES)?.into(),
        };
        let charset @ Charset {
            encoding,
            bom,
            has_cr_lines,
        } = Charset::with_default(&head, self.encoding.unwrap_or(UTF_8));
        if filecell_text::has_nul(&head, charset) {
            // One encoding is given for many files, so it does not make text of them all.
            let advice = filecell_text::advice_on_nul(&head);
            let is_stray = advice.is_some()
                && head.iter().filter(|byte| **byte == 0).count() <= 1 + head.len() / 50;
            if self.encoding.is_none() || !is_stray {
                return Err(Error::unsupported(
                    file.path(),
                    advice.unwrap_or("it is binary data"),
                ));
            }
        }
        // One encoding is given for many files, and bytes that are valid UTF-8 are rarely anything else.
        let is_misread = || {
            (charset.is_utf16() || !head.is_ascii())
                && !head.contains(&0)
                && filecell_text::starts_as_utf8(&head)
        };
        if encoding != UTF_8 && bom == 0 && !head.is_empty() && is_misread() {
            self.gap(Reason::NotInEncoding);
        }
        let label = escape(file.path().as_bytes());
        if is_whole && encoding == UTF_8 && !has_cr_lines {
            if simdutf8::basic::from_utf8(&head).is_err() {
                self.gap(Reason::NotUtf8);
            }
            let place = Place {
                label: &label,
                lines_before: 0,
                done: from.done,
                last: u64::MAX,
            };
            let stop = self.lines.text(&head[bom..], place, &mut self.results);
            return Ok(stop.map(|done| Position {
                done,
                ..Position::default()
            }));
        }
        self.blocks(
            &Text {
                bytes: file,
                charset,
            },
            None,
            &label,
            from,
        )
    }

    fn document(
        &mut self,
        file: &File,
        document: Pages<'_>,
        mut from: Position,
    ) -> Result<Option<Position>, Error> {
        let overview = document.overview();
        let path = escape(file.path().as_bytes());
        if self.lines.pattern.across_wraps().is_none() {
            self.gap(Reason::Unwrapped);
        }
        // Why the attachments cannot be had is said when the search goes into them.
        let is_mail = overview.container == Some(ContainerKind::Mail);
        let attachments = is_mail
            .then(|| file.enter().ok().flatten())
            .flatten()
            .map(|(folder, _)| folder);
        let first = from.page.max(1);
        for number in first..=overview.page_count {
            self.has_done_other_work |= number > first;
            if number > first && self.is_out_of_time() {
                return Ok(Some(Position::start_of_page(number)));
            }
            let (page, text) = match document.page(number) {
                Ok(page) => page,
                Err(Error::Unfinished(_)) => {
                    return Ok(Some(Position {
                        page: number,
                        ..from
                    }));
                }
                // The next call gives this page all of its time.
                Err(error)
                    if Reason::from(&error) == Reason::TimeLimit && self.has_done_other_work =>
                {
                    return Ok(Some(Position::start_of_page(number)));
                }
                Err(Error::Corrupt(_)) if overview.page_count > 1 => {
                    self.gap(Reason::Incomplete);
                    from = Position::default();
                    continue;
                }
                Err(error) => return Err(error),
            };
            let size = text.size();
            let mut title = page.heading.lines().next().unwrap_or_default().to_owned();
            let is_unread_picture = page.pictorial && !page.recognised;
            if is_unread_picture
                && size == 0
                && overview.unit.is_none()
                && self.matches_in(&title).is_empty()
            {
                return Err(Error::unsupported(
                    file.path(),
                    "it is a picture, with no text to search",
                ));
            }
            let attached = attachments
                .as_ref()
                .map(|folder| self.matching_attachments(folder, number))
                .unwrap_or_default();
            title += &attached;
            if is_unread_picture && (size > 0 || overview.unit.is_some()) {
                self.gap(Reason::Pictures);
            }
            if page.incomplete {
                self.gap(if page.recognised {
                    Reason::Illegible
                } else {
                    Reason::Incomplete
                });
            }
            self.results.file.is_recognised |= page.recognised;
            let label = match overview.unit {
                Some(_) => format!("{path}:page {number}"),
                None => path.to_string(),
            };
            if !from.past_heading && !self.title(&title, !attached.is_empty(), &label) {
                return Ok(Some(Position::start_of_page(number)));
            }

            let found_before = self.results.file.matching_lines;
            let stop = self.blocks(
                &Text::utf8(&text),
                Some(&text),
                &label,
                std::mem::take(&mut from),
            )?;
            if page.recognised && self.results.file.matching_lines > found_before {
                self.results.recognised.add(&path);
            }
            if let Some(position) = stop {
                return Ok(Some(Position {
                    page: number,
                    past_heading: true,
                    ..position
                }));
            }
        }
        Ok(None)
    }

    fn matches_in(&self, line: &str) -> Vec<Range<usize>> {
        let pattern = &self.lines.pattern;
        match pattern.across_wraps() {
            _ if line.is_empty() => Vec::new(),
            Some(regex) => regex.find_iter(line).map(|found| found.range()).collect(),
            None => matches_in(&pattern.exact, line.as_bytes()).collect(),
        }
    }

    /// The paths of a message's attachments whose names match.
    fn matching_attachments(&self, mail: &Folder, page: u32) -> String {
        let mut names = mail.members_on_page(page);
        names.retain(|name| {
            !self
                .matches_in(name.rsplit('/').next().unwrap_or_default())
                .is_empty()
        });
        let mark = |name| {
            format!(
                "[attachment: {}]",
                escape(format!("{}/{name}", mail.path()).as_bytes())
            )
        };
        Vec::from_iter(names.iter().map(mark)).join(" ")
    }

    /// Adds line 0, which names the page or what is attached to it. False if its row does not fit.
    fn title(&mut self, title: &str, is_match: bool, label: &str) -> bool {
        let matches = self.matches_in(title);
        (matches.is_empty() && !is_match)
            || self
                .results
                .add(label, 0, title.as_bytes(), Some(&mut matches.into_iter()))
    }

    /// `page` is the same text, if it is a document's.
    fn blocks(
        &mut self,
        text: &Text<impl Bytes>,
        page: Option<&PageText<'_>>,
        label: &str,
        mut at: Position,
    ) -> Result<Option<Position>, Error> {
        at.offset = at.offset.max(text.start());
        let context = self.lines.context as u64;
        while at.offset < text.bytes.size() {
            let mut chunk = text.chunk(at.offset, BLOCK, None)?;
            if text.charset.has_cr_lines {
                chunk.text = chunk.text.replace('\r', "\n");
            }
            let found_before = self.results.file.matching_lines;
            self.results.file.has_text = true;
            if chunk.damaged {
                self.gap(if text.charset.encoding == UTF_8 {
                    Reason::NotUtf8
                } else {
                    Reason::NotInEncoding
                });
            }
            let is_last = chunk.end >= text.bytes.size();
            // Blocks overlap by twice what a row needs around it, and each answers for its half of the overlap.
            let needed = context.max(page.is_some().into());
            let overlap = if is_last || chunk.line_feeds <= 4 * needed {
                0
            } else {
                needed
            };
            let place = Place {
                label,
                lines_before: at.lines_before,
                done: at.done,
                last: if overlap == 0 {
                    u64::MAX
                } else {
                    at.lines_before + chunk.line_feeds - overlap
                },
            };
            let stop = match page {
                None => self
                    .lines
                    .text(chunk.text.as_bytes(), place, &mut self.results),
                Some(page) => {
                    let marks = page.marks(at.offset, chunk.text.len())?;
                    let block = Block::new(&chunk.text, at.offset, &marks);
                    self.lines.document(&block, place, &mut self.results)
                }
            };
            if let Some(done) = stop {
                // Go on from just before the stop, so that paging through a block stays linear.
                let passed = (done - at.lines_before.min(done)).saturating_sub(context);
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
            let tally = &mut self.results.file;
            let is_counted = tally.matching_lines > found_before || tally.counted_line.is_some();
            tally.counted_line =
                (!is_last && chunk.line_feeds == 0 && is_counted).then_some(at.lines_before + 1);
            if !is_last && chunk.line_feeds == 0 {
                self.gap(Reason::LongLine);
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
}

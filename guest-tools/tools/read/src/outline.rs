//! `view=outline`: a row for each heading, with the arguments that read it.

use crate::{Read, check_version, note_bytes};
use filecell_content::{Content, Opened, Reading};
use filecell_paging::{Deadline, Ranges, count, cursor, line_budget, payload_budget};
use filecell_sdk::{Answer, Document, Error, File};
use filecell_text::{Charset, Text};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const SCOPE: &str = "outline";
const SUMMARY_BYTES: usize = 300;
const MAX_TITLE_BYTES: usize = 400;
const MAX_MARKDOWN_BYTES: u64 = 8 << 20;
const MARKDOWN_EXTENSIONS: [&str; 5] = ["md", "markdown", "mdx", "rmd", "qmd"];
/// A heading that is further down a page is given with its line. One on paper never is.
const LINES_ON_A_PAGE: u32 = 150;

pub fn read(arguments: &Read, opened: &Opened<'_>) -> Result<Answer, Error> {
    let file = opened.file();
    let mut rows = Rows::new(arguments, file, opened.notes.clone())?;
    if let Content::Document(document) = &opened.content {
        return rows.of_document(document, "");
    }
    if crate::has_extension(file, &MARKDOWN_EXTENSIONS) {
        return rows.of_markdown();
    }
    match Opened::new(file, None, Reading::AsDocument)?.content {
        Content::Document(document) => rows.of_document(&document, "view=document "),
        _ => Err(Error::argument(
            "view",
            "this file has no headings to make an outline of; leave it out, and use search, or offset and limit",
        )),
    }
}

/// A page, or 0 for the file as a whole, and an entry of its outline.
type Position = (u32, usize);

struct Rows<'a> {
    arguments: &'a Read,
    file: &'a File,
    from: Position,
    text: String,
    notes: Vec<String>,
    room: usize,
    rows_left: u64,
    /// Where the next answer starts.
    rest: Option<Position>,
}

impl<'a> Rows<'a> {
    fn new(arguments: &'a Read, file: &'a File, notes: Vec<String>) -> Result<Self, Error> {
        let mut from = (0, 0);
        if let Some(cursor) = &arguments.cursor {
            let version;
            (version, from) = cursor::decode(SCOPE, cursor)?;
            check_version(file, version)?;
        }
        Ok(Self {
            arguments,
            file,
            from,
            text: String::new(),
            room: payload_budget(
                arguments,
                SUMMARY_BYTES + file.path().len() + note_bytes(&notes),
            ),
            notes,
            rows_left: arguments.limit.unwrap_or(u64::MAX).min(line_budget()),
            rest: None,
        })
    }

    /// Passes over what an earlier answer had, and what is left for a later one.
    fn add(&mut self, position: Position, level: u8, title: &str, address: &str) {
        if position < self.from || self.rest.is_some() {
            return;
        }
        let title = Vec::from_iter(
            title
                .split(|c: char| c.is_whitespace() || c.is_control())
                .filter(|word| !word.is_empty()),
        )
        .join(" ");
        let end = title.floor_char_boundary(MAX_TITLE_BYTES.min(self.room / 2));
        let cut = if end < title.len() { "\u{2026}" } else { "" };
        let row = format!(
            "{} {}{cut}\t{address}\n",
            "#".repeat(level.clamp(1, 6).into()),
            &title[..end]
        );
        if !self.text.is_empty() && (self.text.len() + row.len() > self.room || self.rows_left == 0)
        {
            self.rest = Some(position);
        } else {
            self.text += &row;
            self.rows_left = self.rows_left.saturating_sub(1);
        }
    }

    /// `view` goes before each address.
    fn of_document(&mut self, document: &Document, view: &str) -> Result<Answer, Error> {
        let overview = document.overview();
        let ranges = Ranges::parse(self.arguments.pages.as_deref(), overview)?;
        let subject = match &overview.unit {
            Some(unit) => format!(
                "{}, {}",
                overview.format,
                count(overview.page_count.into(), unit)
            ),
            None => overview.format.clone(),
        };
        let bookmarks = if self.from.0 == 0 {
            document.bookmarks()?
        } else {
            Vec::new()
        };
        // A single one is only the file's title.
        if bookmarks.len() > 1 {
            for (index, bookmark) in bookmarks
                .iter()
                .enumerate()
                .filter(|(_, bookmark)| ranges.has(bookmark.page))
            {
                self.add(
                    (0, index),
                    bookmark.level,
                    &bookmark.title,
                    &format!("pages={}", bookmark.page),
                );
            }
            return self.finish(&subject, "bookmarks");
        }
        let (deadline, mut unread, mut is_recognised) = (Deadline::start(), 0, false);
        for (done, number) in ranges.pages_from(self.from.0).enumerate() {
            if done > 0 && deadline.is_near() {
                self.rest.get_or_insert((number, 0));
            }
            if self.rest.is_some() {
                break;
            }
            let start = document.page_start(number, 0);
            is_recognised |= start.as_ref().is_ok_and(|(page, ..)| page.recognised);
            let headings = match start {
                Err(Error::Corrupt(_)) if overview.page_count > 1 => None,
                Err(Error::Unfinished(_)) => {
                    self.rest = Some((number, 0));
                    break;
                }
                Err(error) => return Err(error),
                Ok((page, 0, _)) if page.pictorial => None,
                // A sheet has its name, and its million rows no further heading.
                Ok((page, ..)) if !page.heading.is_empty() => Some(document.outline_start(number)?),
                Ok(_) => Some(document.outline(number)?),
            };
            unread += u64::from(headings.is_none());
            for (index, heading) in headings.iter().flatten().enumerate() {
                let address = match (&overview.unit, heading.line) {
                    (None, line) => format!("{view}offset={line}"),
                    (Some(_), ..LINES_ON_A_PAGE) => format!("{view}pages={number}"),
                    (Some(_), line) => format!("{view}pages={number} offset={line}"),
                };
                self.add((number, index), heading.level, &heading.title, &address);
            }
        }
        if is_recognised {
            self.notes.push(
                "Some of its text was recognised from a scan, and no headings are found in that; use search."
                    .into(),
            );
        }
        if unread > 0 {
            self.notes.push(format!(
                "Left out, as scanned or damaged: {}.",
                count(unread, "page")
            ));
        }
        self.finish(&subject, "headings")
    }

    fn of_markdown(&mut self) -> Result<Answer, Error> {
        let (file, head) = (self.file, filecell_text::head(self.file)?);
        if file.size() > MAX_MARKDOWN_BYTES {
            return Err(Error::argument(
                "view",
                "this file is too long for an outline; search it for \"^#\" instead",
            ));
        }
        let charset = Charset::with_default(
            &head,
            filecell_text::encoding_named(self.arguments.encoding.as_deref())?,
        );
        let stored = Text {
            bytes: file,
            charset,
        };
        let mut text = stored
            .chunk(stored.start(), 3 * file.size() as usize, None)?
            .text;
        if charset.has_cr_lines {
            text = text.replace('\r', "\n");
        }
        let (mut title, mut line, mut counted) = (String::new(), 1, 0);
        for (event, range) in Parser::new_ext(
            &text,
            Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES,
        )
        .into_offset_iter()
        {
            match event {
                Event::Start(Tag::Heading { .. }) => title.clear(),
                Event::Text(words) | Event::Code(words) => title += &words,
                Event::SoftBreak | Event::HardBreak => title.push(' '),
                Event::End(TagEnd::Heading(level)) => {
                    line += text[counted..range.start].matches('\n').count();
                    counted = range.start;
                    self.add((0, line), level as u8, &title, &format!("offset={line}"));
                }
                _ => {}
            }
        }
        self.finish("Markdown", "headings")
    }

    fn finish(&mut self, subject: &str, entries: &str) -> Result<Answer, Error> {
        let summary = match self.text.is_empty() && self.rest.is_none() {
            true if self.arguments.cursor.is_some() => {
                format!("{subject}. It has no more {entries}.")
            }
            true if self.arguments.pages.is_some() => {
                format!("{subject}. Those pages have no {entries}.")
            }
            true => format!("{subject}. It has no {entries}. {}", crate::USE_SEARCH),
            false => format!("{subject}. After each tab are the arguments that read that part."),
        };
        let answer = Answer::text(std::mem::take(&mut self.text))
            .note(summary)
            .notes(std::mem::take(&mut self.notes));
        Ok(match self.rest {
            Some(rest) => answer.next(&self.arguments.continued(
                self.file,
                cursor::encode(SCOPE, &(self.file.version()?, rest)),
            )),
            None => answer,
        })
    }
}

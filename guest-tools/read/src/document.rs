//! Reading a decoded file: as many pages as fit the answer, and a cursor for the rest.

use crate::ranges::Ranges;
use crate::{Read, View, plain};
use filecell_paging::text::Text;
use filecell_paging::{Deadline, PageText, count, cursor, payload_budget};
use filecell_sdk::{Answer, Document, Error, File, Outline};

const SCOPE: &str = "document";
const SUMMARY_BYTES: usize = 160;
/// Some providers refuse a request with more than twenty pictures, history included.
const MAX_PICTURES: usize = 8;

pub fn read(arguments: &Read, file: &File, document: &Document) -> Result<Answer, Error> {
    let outline = document.outline();
    let ranges = Ranges::parse(arguments.pages.as_deref(), &outline)?;
    let (first, mut offset) = match &arguments.cursor {
        Some(cursor) => resume(file, cursor)?,
        None if arguments.offset.is_some_and(i64::is_negative) => (ranges.last(), 0),
        None => (1, 0),
    };
    let Some(first) = ranges.first_from(first) else {
        return Ok(Answer::default().note(format!("The {} file is empty.", outline.format)));
    };
    let mut builder = AnswerBuilder::new(arguments, file, document, &outline);
    if arguments.cursor.is_none() && arguments.offset.is_some() {
        let size = document.page(first)?.1;
        let subject = outline
            .unit
            .as_ref()
            .map_or("the text".into(), |unit| format!("{unit} {first}"));
        offset = plain::seek(
            &Text::utf8(&PageText {
                document,
                number: first,
                size,
            }),
            arguments.offset,
            &subject,
        )?
        .offset;
    }
    let deadline = Deadline::start();
    // The page and offset of what has not been shown yet.
    let mut rest = Some((first, offset));
    while let Some((number, offset)) = rest {
        if builder.last.is_some() && deadline.is_near() {
            break;
        }
        match builder.add(number, offset) {
            Ok(None) => {
                rest = number
                    .checked_add(1)
                    .and_then(|page| ranges.first_from(page))
                    .map(|page| (page, 0))
            }
            Ok(Some(offset)) => {
                rest = Some((number, offset));
                break;
            }
            // What was read is worth having. The next call meets the failure, and reports it.
            Err(_) if builder.last.is_some() => break,
            Err(error) => return Err(error),
        }
    }
    let answer = builder.finish(first, rest);
    let Some((number, offset)) = rest else {
        return Ok(answer);
    };
    Ok(answer.next(&arguments.continued(
        file,
        cursor::encode(SCOPE, &(file.version()?, number, offset)),
    )))
}

/// The page and the offset in it that a cursor stands for.
fn resume(file: &File, cursor: &str) -> Result<(u32, u64), Error> {
    let (version, number, offset): (u64, u32, u64) = cursor::decode(SCOPE, cursor)?;
    if version != file.version()? {
        return Err(Error::argument(
            "cursor",
            "the file has changed since it was made; leave it out and read again",
        ));
    }
    Ok((number, offset))
}

/// Collects pages until the answer is full.
struct AnswerBuilder<'a> {
    document: &'a Document,
    outline: &'a Outline,
    /// The model asked for `view=image`.
    as_picture: bool,
    text: String,
    notes: Vec<String>,
    /// With the number of the page that each shows.
    pictures: Vec<(u32, Vec<u8>)>,
    /// The bytes of text, and of base64, that still fit.
    text_room: usize,
    picture_room: u64,
    lines_left: Option<u64>,
    /// The last page that any of is shown.
    last: Option<u32>,
}

impl<'a> AnswerBuilder<'a> {
    fn new(arguments: &Read, file: &File, document: &'a Document, outline: &'a Outline) -> Self {
        let text_room = payload_budget(
            arguments,
            SUMMARY_BYTES + file.path().len() + bytes(&outline.notes),
        );
        // JSON can double the text, and the envelope takes a little.
        let besides_pictures = 2 * filecell_sdk::text_budget() as u64 + 4096;
        Self {
            document,
            outline,
            as_picture: arguments.view == Some(View::Image),
            text: String::new(),
            notes: outline.notes.clone(),
            pictures: Vec::new(),
            text_room,
            picture_room: filecell_sdk::limit("reply")
                .unwrap_or(u64::MAX)
                .saturating_sub(besides_pictures),
            lines_left: arguments.limit,
            last: None,
        }
    }

    /// Adds a page from `offset`. If not all of it fits, gives the offset to go on from.
    fn add(&mut self, number: u32, offset: u64) -> Result<Option<u64>, Error> {
        let is_first = self.last.is_none();
        let mut heading = match self.outline.unit {
            Some(_) => format!("[page {number} of {}]\n", self.outline.count),
            None => String::new(),
        };
        let (mut notes, mut size, mut pictorial) = (Vec::new(), 0, true);
        if !self.as_picture {
            let page;
            (page, size) = self.document.page(number)?;
            heading.push_str(&page.heading);
            pictorial = page.pictorial && offset == 0;
            notes = page.notes;
            if size == 0 && page.heading.is_empty() && (self.outline.unit.is_some() || !pictorial) {
                notes.push(
                    if pictorial {
                        "It has no text, so it comes as a picture."
                    } else {
                        "It has no text."
                    }
                    .into(),
                );
            }
        }
        if offset > 0 {
            notes.push("The start of its text is not in this answer.".into());
        }
        let mut picture = None;
        if pictorial {
            if self.pictures.len() == MAX_PICTURES {
                return Ok(Some(offset));
            }
            let drawn = self.document.picture(number)?;
            if !is_first && base64_length(&drawn.image) > self.picture_room {
                return Ok(Some(offset));
            }
            notes.extend(drawn.notes);
            picture = Some(drawn.image);
        }
        if self.outline.unit.is_some() && !notes.is_empty() {
            notes = vec![format!("Page {number}: {}", notes.join(" "))];
        }
        // A heading that would crowd out the text is cut instead.
        if heading.len() > self.text_room / 2 && is_first {
            heading.truncate(heading.floor_char_boundary(self.text_room / 2));
            heading.push_str("\u{2026}\n");
        }
        let overhead = heading.len() + bytes(&notes) + 1;
        let room = self.text_room.saturating_sub(overhead);
        let fits = overhead <= self.text_room && size.saturating_sub(offset) <= room as u64;
        // A page is split only if that is the way to make progress, or most of the answer is free.
        if !is_first && (self.lines_left == Some(0) || (!fits && room < self.text.len().max(1024)))
        {
            return Ok(Some(offset));
        }
        let mut end = size;
        let mut text = String::new();
        if offset < size {
            let page = PageText {
                document: self.document,
                number,
                size,
            };
            let chunk = Text::utf8(&page).chunk(offset, room, self.lines_left)?;
            self.lines_left = self
                .lines_left
                .map(|left| left.saturating_sub(chunk.line_feeds));
            (text, end) = (chunk.text, chunk.end);
        }
        self.text_room = room.saturating_sub(text.len());
        self.text += &heading;
        self.text += &text;
        if end == size && !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.notes.extend(notes);
        if let Some(picture) = picture {
            self.picture_room = self.picture_room.saturating_sub(base64_length(&picture));
            self.pictures.push((number, picture));
        }
        self.last = Some(number);
        Ok((end < size).then_some(end))
    }

    fn finish(self, first: u32, rest: Option<(u32, u64)>) -> Answer {
        let Outline {
            format,
            unit,
            count: pages,
            ..
        } = self.outline;
        let last = self.last.unwrap_or(first);
        let mut summary = match unit {
            None => format!("{format}."),
            Some(unit) if first == last => {
                format!(
                    "{format}, {}; this is {unit} {first}.",
                    count((*pages).into(), unit)
                )
            }
            Some(unit) => {
                format!(
                    "{format}, {}; shown from {first} to {last}.",
                    count((*pages).into(), unit)
                )
            }
        };
        if rest.is_some_and(|(number, _)| number == last) {
            summary += " Its text goes on in the next answer.";
        }
        if self.pictures.len() > 1 {
            let numbers: Vec<_> = self
                .pictures
                .iter()
                .map(|(number, _)| number.to_string())
                .collect();
            summary += &format!(" The pictures are pages {}.", numbers.join(", "));
        }
        let mut answer = Answer::text(self.text);
        for (_, picture) in self.pictures {
            answer = answer.image(picture);
        }
        answer.note(summary).notes(self.notes)
    }
}

fn bytes(notes: &[String]) -> usize {
    notes.iter().map(|note| note.len() + 1).sum()
}

fn base64_length(picture: &[u8]) -> u64 {
    picture.len().div_ceil(3) as u64 * 4 + 128
}

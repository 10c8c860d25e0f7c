//! Reading a decoded file: as many pages as fit the answer, and a cursor for the rest.

use crate::drawing::{self, Drawn, Room};
use crate::members::{self, Attachments};
use crate::{Read, check_version, first_answer, note_bytes, plain};
use filecell_paging::{Deadline, Ranges, count, cursor, line_budget, payload_budget};
use filecell_sdk::{Answer, ContainerKind, Document, Error, File, Overview, Region, escape};
use filecell_text::PageText;
use filecell_text::{LineStart, Text};

const SCOPE: &str = "document";
const SUMMARY_BYTES: usize = 240;
const STILL_RECOGNISING: &str = "Its text is still being recognised, and comes in a later answer. To see it now, use view \"image\".";

/// `file_notes` come before the document's own.
pub fn read(
    arguments: &Read,
    file: &File,
    document: &Document,
    file_notes: Vec<String>,
) -> Result<Answer, Error> {
    let mut overview = document.overview().clone();
    overview.notes.splice(..0, file_notes);
    let ranges = Ranges::parse(arguments.pages.as_deref(), &overview)?;
    if arguments.picture_argument().is_some()
        && overview.page_count > 0
        && document.container_kind().is_some()
        && document.page_size(1)?.is_none()
    {
        return members::pictures(arguments, file, &overview, &ranges);
    }
    let (first, mut offset, line) = match &arguments.cursor {
        Some(cursor) => resume(file, cursor)?,
        None if arguments.offset.is_some_and(i64::is_negative) => (ranges.last(), 0, 1),
        None => (1, 0, 1),
    };
    let Some(first) = ranges.first_from(first) else {
        return Ok(Answer::default().note(format!("The {} file is empty.", overview.format)));
    };
    let mut builder = AnswerBuilder::new(arguments, file, document, &overview)?;
    if let Some(short) = first_answer::of_document(arguments, document) {
        builder.text_room = builder
            .text_room
            .saturating_sub(short.spare_bytes)
            .max(builder.text_room.min(1024));
        builder.advice = Some(short.note);
    }
    builder.line = line;
    if arguments.cursor.is_none() && arguments.offset.is_some() {
        (offset, builder.line) = seek(document, &overview, first, arguments.offset)?;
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
            Err(Error::Unfinished(_)) => {
                let cursor =
                    cursor::encode(SCOPE, &(file.version()?, number, offset, builder.line));
                let answer = Answer::default().note(STILL_RECOGNISING);
                return Ok(answer.next(&arguments.continued(file, cursor)));
            }
            Err(error) => return Err(error),
        }
    }
    let line = builder.line;
    let answer = builder.finish(&ranges, first, rest);
    let Some((number, offset)) = rest else {
        return Ok(answer);
    };
    Ok(answer.next(&arguments.continued(
        file,
        cursor::encode(SCOPE, &(file.version()?, number, offset, line)),
    )))
}

/// The byte and the line, from 1, that the `offset` argument points to in a page.
fn seek(
    document: &Document,
    overview: &Overview,
    number: u32,
    offset: Option<i64>,
) -> Result<(u64, u64), Error> {
    let size = length_to_seek_in(document, number, offset)?;
    let subject = overview
        .unit
        .as_ref()
        .map_or("the text".into(), |unit| format!("{unit} {number}"));
    if size == 0 && offset.is_some_and(|line| line > 1) {
        let reason = match overview.unit {
            None => "it counts lines of text, and this file has none; leave it out, and use region to see a part of a picture".into(),
            Some(_) => format!("it counts lines of text, and {subject} has none; leave it out, and use pages to go further on"),
        };
        return Err(Error::argument("offset", reason));
    }
    let page = PageText {
        document,
        number,
        size,
    };
    let text = Text::utf8(&page);
    let position = plain::seek(&text, offset, &subject)?;
    Ok((position.offset, position.line_from_start(&text)?))
}

/// How much of a page's text it takes to find a line. The start of a very long one may be enough.
fn length_to_seek_in(document: &Document, number: u32, line: Option<i64>) -> Result<u64, Error> {
    let (_, size, is_whole) = document.page_start(number, 0)?;
    let start = PageText {
        document,
        number,
        size,
    };
    let is_enough = match line.map(u64::try_from) {
        Some(Ok(line)) if !is_whole => {
            matches!(Text::utf8(&start).seek_line(line)?, LineStart::At(_))
        }
        _ => is_whole,
    };
    Ok(if is_enough {
        size
    } else {
        document.page(number)?.1
    })
}

/// The page that a cursor stands for, and the offset and the line in it. In a page with no text, the
/// offset is a strip.
fn resume(file: &File, cursor: &str) -> Result<(u32, u64, u64), Error> {
    let (version, number, offset, line): (u64, u32, u64, u64) = cursor::decode(SCOPE, cursor)?;
    check_version(file, version)?;
    Ok((number, offset, line))
}

/// Collects pages until the answer is full.
struct AnswerBuilder<'a> {
    document: &'a Document,
    overview: &'a Overview,
    /// The model asked for `view=image` or a region.
    as_picture: bool,
    region: Option<Region>,
    /// `None` unless it is mail.
    attachments: Option<Attachments>,
    /// On how else to get into the document, if it does not fit its first answer.
    advice: Option<String>,
    /// The length of the last page's text, as far as it was decoded.
    page_bytes: u64,
    is_page_whole: bool,
    text: String,
    notes: Vec<String>,
    /// With the number of the page that each shows.
    pictures: Vec<(u32, Vec<u8>)>,
    /// The bytes of text that still fit.
    text_room: usize,
    /// The lines that still fit, with those of headings and notes.
    line_room: u64,
    picture_room: Room,
    /// What is left of the `limit` argument.
    lines_left: Option<u64>,
    is_numbered: bool,
    /// The number of the next line to show. Each page counts from 1, as in a search's rows.
    line: u64,
    /// The last page that any of is shown.
    last: Option<u32>,
}

impl<'a> AnswerBuilder<'a> {
    fn new(
        arguments: &Read,
        file: &File,
        document: &'a Document,
        overview: &'a Overview,
    ) -> Result<Self, Error> {
        let is_mail = document.container_kind() == Some(ContainerKind::Mail);
        Ok(Self {
            document,
            overview,
            as_picture: arguments.picture_argument().is_some(),
            region: arguments
                .region
                .as_deref()
                .map(drawing::parse_region)
                .transpose()?,
            attachments: is_mail.then(|| Attachments::of(file)),
            advice: (arguments.cursor.is_none() && arguments.limit.is_none())
                .then(|| crate::USE_SEARCH.into()),
            page_bytes: 0,
            is_page_whole: true,
            text: String::new(),
            notes: overview.notes.clone(),
            pictures: Vec::new(),
            text_room: payload_budget(
                arguments,
                SUMMARY_BYTES + file.path().len() + note_bytes(&overview.notes),
            ),
            line_room: line_budget(),
            picture_room: Room::of_answer(),
            lines_left: arguments.limit,
            is_numbered: arguments.line_numbers == Some(true),
            line: 1,
            last: None,
        })
    }

    /// `size` is the length of the page's text, and `offset` what [`Self::add`] was given.
    fn draw(&self, number: u32, offset: u64, size: u64) -> Result<Drawn, Error> {
        match self.region {
            Some(region) => drawing::region(self.document, number, region),
            None if size == 0 => {
                drawing::in_strips(self.document, number, offset, self.picture_room)
            }
            None => drawing::whole(self.document, number),
        }
    }

    /// A page's name is given here unless its own heading has it, as a sheet's does.
    fn page_line(&self, number: u32, heading: &str) -> String {
        let (count, name) = (
            self.overview.page_count,
            self.overview.page_names.get(number as usize - 1),
        );
        let name = name
            .filter(|name| heading.is_empty() && !name.is_empty() && **name != number.to_string());
        match (&self.overview.unit, name) {
            (None, _) => String::new(),
            (Some(_), None) => format!("[page {number} of {count}]\n"),
            (Some(_), Some(name)) => format!(
                "[page {number} of {count}, printed as {}]\n",
                escape(name.as_bytes())
            ),
        }
    }

    /// Adds a page from `offset`. If not all of it fits, gives the offset to go on from.
    fn add(&mut self, number: u32, offset: u64) -> Result<Option<u64>, Error> {
        let is_first = self.last.is_none();
        let mut own_heading = String::new();
        let (mut notes, mut size, mut pictorial) = (Vec::new(), 0, true);
        let mut is_whole = true;
        if !self.as_picture {
            // More than fits, so that the end of a part is never taken for the end of the page.
            let wanted = offset.saturating_add(self.text_room as u64 + 16);
            let page;
            (page, size, is_whole) = self.document.page_start(number, wanted)?;
            own_heading.clone_from(&page.heading);
            if let Some((start, end)) = page
                .header_row
                .filter(|(start, end)| start < end && u64::from(*end) <= offset)
            {
                let row = self
                    .document
                    .text(number, start.into(), (end - start) as usize)?;
                own_heading += &String::from_utf8_lossy(&row);
            }
            pictorial = page.pictorial && (offset == 0 || size == 0);
            notes = page.notes;
            let attachments = self.attachments.as_ref().filter(|_| offset == 0);
            notes.extend(attachments.and_then(|attachments| attachments.note(number)));
            if size == 0
                && page.heading.is_empty()
                && !page.recognised
                && (self.overview.unit.is_some() || !pictorial)
            {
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
        let mut heading = self.page_line(number, &own_heading) + &own_heading;
        if offset > 0 && size > 0 {
            notes.push("The start of its text is not in this answer.".into());
        }
        let (mut drawn, mut picture_room) = (Drawn::default(), self.picture_room);
        if pictorial {
            if picture_room.is_full() {
                return Ok(Some(offset));
            }
            drawn = self.draw(number, offset, size)?;
            if !drawn.images.iter().all(|image| picture_room.take(image)) && !is_first {
                return Ok(Some(offset));
            }
            notes.append(&mut drawn.notes);
        }
        if self.overview.unit.is_some() && !notes.is_empty() {
            notes = vec![format!("Page {number}: {}", notes.join(" "))];
        }
        // A heading that would crowd out the text is cut instead.
        if heading.len() > self.text_room / 2 && is_first {
            heading.truncate(heading.floor_char_boundary(self.text_room / 2));
            heading.push_str("\u{2026}\n");
        }
        let overhead = heading.len() + note_bytes(&notes) + 1;
        let room = self.text_room.saturating_sub(overhead);
        let fits = overhead <= self.text_room && size.saturating_sub(offset) <= room as u64;
        let line_overhead = heading.lines().count() + notes.len() + 1;
        let line_room = self.line_room.saturating_sub(line_overhead as u64);
        let lines = self.lines_left.unwrap_or(u64::MAX).min(line_room);
        // A page is split only if that is the way to make progress, or most of the answer is free.
        if !is_first && (lines == 0 || (!fits && room < self.text.len().max(1024))) {
            return Ok(Some(offset));
        }
        let mut end = size;
        let mut text = String::new();
        self.line_room = line_room;
        if offset < size {
            let page = PageText {
                document: self.document,
                number,
                size,
            };
            let first_line = self.is_numbered.then_some(self.line);
            let chunk = Text::utf8(&page).numbered_chunk(offset, room, Some(lines), first_line)?;
            self.line_room = line_room.saturating_sub(chunk.line_feeds);
            self.line = if chunk.end < size {
                self.line.saturating_add(chunk.line_feeds)
            } else {
                1
            };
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
        self.picture_room = picture_room;
        self.pictures
            .extend(drawn.images.into_iter().map(|image| (number, image)));
        (self.last, self.page_bytes, self.is_page_whole) = (Some(number), size, is_whole);
        Ok((end < size).then_some(end).or(drawn.next_strip))
    }

    fn finish(self, ranges: &Ranges, first: u32, rest: Option<(u32, u64)>) -> Answer {
        let Overview {
            format,
            unit,
            page_count: pages,
            ..
        } = self.overview;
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
                    "{format}, {}; shown {}.",
                    count((*pages).into(), unit),
                    ranges.describe(first, last)
                )
            }
        };
        // A limit that the caller chose is no cut.
        let is_cut = self.page_bytes > 0 && self.lines_left != Some(0);
        if rest.is_some_and(|(number, _)| number == last) && is_cut {
            let subject = match unit {
                None => "Its text".into(),
                Some(unit) => format!("The text of {unit} {last}"),
            };
            let length = if self.is_page_whole {
                format!("{} bytes long", self.page_bytes)
            } else {
                "very long".into()
            };
            summary += &format!(" {subject} is {length}, and goes on in the next answer.");
        }
        if let Some(advice) = self.advice.filter(|_| rest.is_some() && is_cut) {
            summary = format!("{summary} {advice}");
        }
        if self.pictures.len() > 1 && unit.is_some() {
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

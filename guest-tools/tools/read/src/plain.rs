//! Reading a text file.

use crate::{Read, USE_SEARCH, View, first_answer, note_bytes};
use filecell_file_types::{Trait, extension_with, signed_with};
use filecell_paging::{count, cursor, line_budget, payload_budget};
use filecell_sdk::{Answer, Error, File};
use filecell_text::known_format;
use filecell_text::{Bytes, Charset, Chunk, LineStart, Text};

const SCOPE: &str = "text";
/// Kept free in every answer, for the notes that follow the payload.
const NOTES_BYTES: usize = 400;

/// A place in a text. `line` counts from 1, or back from -1 where the start was never scanned.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: u64,
    pub line: i64,
}

impl Position {
    /// Scans the start of the text, if that has not been done.
    pub fn line_from_start(self, text: &Text<impl Bytes>) -> Result<u64, Error> {
        match self.line {
            1.. => Ok(self.line.unsigned_abs()),
            _ => text.line_at(self.offset),
        }
    }
}

/// `file_notes` follow those on the text.
pub fn read(arguments: &Read, file: &File, file_notes: Vec<String>) -> Result<Answer, Error> {
    let head = filecell_text::head(file)?;
    let charset = Charset::with_default(
        &head,
        filecell_text::encoding_named(arguments.encoding.as_deref())?,
    );
    let declared = arguments.encoding.is_some();
    if filecell_text::has_nul(&head, charset) && (!declared || known_format(&head).is_some()) {
        if arguments.view == Some(View::Source) {
            return Err(Error::argument(
                "view",
                "this is binary data, which has no source text; leave it out",
            ));
        }
        return Err(binary_file_error(file, &head));
    }
    if let Some(argument) = arguments.picture_argument() {
        return Err(Error::argument(
            argument,
            "this is a text file, which has no picture; leave it out",
        ));
    }
    if arguments
        .pages
        .as_deref()
        .is_some_and(|pages| pages.trim() != "1")
    {
        return Err(Error::argument(
            "pages",
            "this is a text file, which has no pages; use offset and limit",
        ));
    }
    let text = Text {
        bytes: file,
        charset,
    };
    if file.size() == text.start() {
        return Ok(Answer::default().note("The file is empty."));
    }
    let mut from = match &arguments.cursor {
        Some(cursor) => resume(file, cursor)?,
        None => seek(&text, arguments.offset, "the file")?,
    };
    let is_numbered = arguments.line_numbers == Some(true);
    if is_numbered {
        from.line = from.line_from_start(&text)? as i64;
    }
    let short = first_answer::of_text(arguments, file);
    let spare_bytes = short.as_ref().map_or(0, |short| short.spare_bytes);
    let chunk = text.numbered_chunk(
        from.offset,
        payload_budget(
            arguments,
            NOTES_BYTES + spare_bytes + file.path().len() + note_bytes(&file_notes),
        ),
        Some(arguments.limit.unwrap_or(u64::MAX).min(line_budget())),
        is_numbered.then_some(from.line.unsigned_abs()),
    )?;
    let ended = chunk.end >= file.size();
    let line = from.line.saturating_add_unsigned(chunk.line_feeds);
    let mut notes = vec![range_note(
        from,
        &chunk,
        charset,
        from.offset == text.start(),
        file.size(),
    )];
    if chunk.damaged {
        notes.push(charset.damage_note());
    }
    if !ended && from.offset == text.start() && arguments.limit.is_none() {
        notes.push(short.map_or(USE_SEARCH.into(), |short| short.note));
    }
    let answer = Answer::text(chunk.text).notes(notes).notes(file_notes);
    if ended {
        return Ok(answer);
    }
    Ok(answer.next(&arguments.continued(
        file,
        cursor::encode(SCOPE, &(file.version()?, chunk.end, line)),
    )))
}

fn resume(file: &File, cursor: &str) -> Result<Position, Error> {
    let (version, offset, line): (u64, u64, i64) = cursor::decode(SCOPE, cursor)?;
    if version != file.version()? {
        let reason = format!(
            "the file has changed since it was made; leave it out, and give offset {line} to go on from the same line"
        );
        return Err(Error::argument("cursor", reason));
    }
    Ok(Position { offset, line })
}

/// Where the `offset` argument points. `subject` is what the text is called in an error.
pub fn seek(
    text: &Text<impl Bytes>,
    offset: Option<i64>,
    subject: &str,
) -> Result<Position, Error> {
    let start = Position {
        offset: text.start(),
        line: 1,
    };
    match offset {
        None | Some(0) => Ok(start),
        Some(line @ ..0) => Ok(text
            .seek_tail(line.unsigned_abs())?
            .map_or(start, |offset| Position { offset, line })),
        Some(line) => match text.seek_line(line.unsigned_abs())? {
            LineStart::At(offset) => Ok(Position { offset, line }),
            LineStart::PastEnd { lines } => Err(Error::argument(
                "offset",
                format!(
                    "line {line} is past the end; {subject} has {}",
                    count(lines, "line")
                ),
            )),
        },
    }
}

/// Says which lines an answer holds.
fn range_note(
    from: Position,
    chunk: &Chunk,
    charset: Charset,
    from_start: bool,
    size: u64,
) -> String {
    let ends_mid_line = !chunk.text.ends_with(|c| charset.ends_line(c));
    let lines = chunk.line_feeds + u64::from(ends_mid_line);
    let (first, last) = (
        from.line,
        from.line.saturating_add_unsigned(lines).saturating_sub(1),
    );
    let cut = if ends_mid_line {
        " The last one goes on in the next answer."
    } else {
        ""
    };
    match (chunk.end >= size, first > 0) {
        (true, true) if from_start => format!("{}.", count(lines, "line")),
        (true, true) => format!(
            "Lines {first}-{last} of {}.",
            count(last.unsigned_abs(), "line")
        ),
        (true, false) => format!("The last {}.", count(lines, "line")),
        (false, true) => format!(
            "Lines {first}-{last}, up to byte {} of {size}.{cut}",
            chunk.end
        ),
        (false, false) => format!("Lines {first} to {last}, counted from the end.{cut}"),
    }
}

/// The error for a binary file, naming its format where that is known.
pub fn binary_file_error(file: &File, head: &[u8]) -> Error {
    let detail = match known_format(head) {
        _ if let Some(name) = signed_with(Trait::Database, head).filter(|_| filecell_sdk::is_offered("query_table")) => {
            format!("it is {name} data, which query_table opens")
        }
        // The library takes every compound file for a Word document.
        _ if head.starts_with(filecell_file_types::COMPOUND_SIGNATURE) => "it is another program's data in Microsoft's compound format, which no decoder here reads".into(),
        None if extension_with(Trait::Vector, file.path()).is_some() => {
            "it is a vector drawing, which no decoder here draws; it needs saving as PNG".into()
        }
        Some(format) => format!("it is {} data ({}), which no decoder here reads", format.extension().to_uppercase(), format.mime_type()),
        None if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") => {
            "it is UTF-32 text, which is not supported; it needs saving as UTF-8".into()
        }
        None => filecell_text::advice_on_nul(head).unwrap_or("it is binary data, of no format that is known here").into(),
    };
    Error::unsupported(file.path(), detail)
}

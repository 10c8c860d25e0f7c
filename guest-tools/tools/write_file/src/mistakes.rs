//! Overwrites that would lose something, because the model took what `read` showed for the file.

use filecell_file_types::{Trait, extension_with};
use filecell_sdk::{Error, File};
use filecell_text::{Chunk, Text};
use std::collections::HashSet;

const BLOCK_BYTES: usize = 1 << 20;
const MIME_PARTS: &[&str] = &[
    "multipart/",
    "text/html",
    "content-disposition: attachment",
    "content-transfer-encoding: base64",
];
/// So many bytes at each end tell whether a text is a file's start without its end.
const END_BYTES: usize = 48;
/// How the notes on a page of text start, with `#` for each number. These are `read`'s and the host's.
const NOTES: [&str; 10] = [
    "[page # of #]",
    "For more, call read with {",
    "For more, call filecell_read with {",
    "If the text above was cut on its way to you",
    "The answer was cut at the text limit",
    "Lines #-#, up to byte # of #.",
    "Lines #-# of # line",
    "Lines -# to -#, counted from the end.",
    "Some bytes are not valid ",
    "To find a place in it, use search.",
];
/// Ordinary text can say these too, so they count only as its last line.
const LAST_NOTES: [&str; 4] = [
    "# line.",
    "# lines.",
    "The last # line.",
    "The last # lines.",
];

/// Refuses `content` as the new text of `old`, whose first bytes are `head`.
pub fn check(content: &str, old: &Text<File>, head: &[u8]) -> Result<(), Error> {
    if flattens_document(content, old, head)? {
        let detail =
            "it has formatting or attachments, which plain text in its place would destroy";
        return Err(Error::unsupported(old.bytes.path(), detail));
    }
    let reason = if content.contains(char::REPLACEMENT_CHARACTER) && is_legacy(old)? {
        "it has U+FFFD where read could not decode the file's letters, so they would be lost; read the file again with its encoding, such as \"windows-1252\"".into()
    } else if let Some(line) = added_note(content, old)? {
        format!(
            "its line {line} is a note from read, and no part of the file, so the text may be only one page of it; use edit_file, or give the whole text without notes"
        )
    } else if is_first_page(content, old)? {
        "it looks like the first page of a longer file, so the rest would be lost; use edit_file to change a part".into()
    } else if has_line_numbers(content, old)? {
        "its lines start with the numbers that read added; give the text without them".into()
    } else {
        return Ok(());
    };
    Err(Error::argument("content", reason))
}

/// Whether some of its bytes are not valid in its encoding.
pub fn is_legacy(text: &Text<File>) -> Result<bool, Error> {
    any_block(text, |block| block.damaged)
}

fn any_block(text: &Text<File>, mut test: impl FnMut(&Chunk) -> bool) -> Result<bool, Error> {
    let mut offset = text.start();
    while offset < text.bytes.size() {
        let block = text.chunk(offset, BLOCK_BYTES, None)?;
        if test(&block) {
            return Ok(true);
        }
        // It has been cut short since it was opened.
        if block.end == offset {
            break;
        }
        offset = block.end;
    }
    Ok(false)
}

/// Lists of signs, in lower case, that a file of this name holds more than the text that `read` shows.
fn signs_of_structure(path: &str) -> &'static [&'static [&'static str]] {
    const HEADERS: &[&str] = &["message-id:", "\nreceived:"];
    match [Trait::Mime, Trait::HasSource, Trait::OnRequest].map(|kind| extension_with(kind, path)) {
        [Some("mbox"), ..] => &[MIME_PARTS, HEADERS, &["\nfrom "]],
        [Some(_), ..] => &[MIME_PARTS, HEADERS],
        // Programs export web pages and mail under Office's names, and `read` decodes them.
        [_, Some(_), _] => &[MIME_PARTS, &["<html", "<table", "<?xml"]],
        [.., Some("ipynb")] => &[&["\"cells\""]],
        _ => &[],
    }
}

/// Whether the file is the source of a document, and the content is not.
fn flattens_document(content: &str, old: &Text<File>, head: &[u8]) -> Result<bool, Error> {
    let is_rtf = |text: &[u8]| text.trim_ascii_start().starts_with(b"{\\rtf");
    if is_rtf(&head[old.charset.bom..]) {
        return Ok(!is_rtf(content.as_bytes()));
    }
    for signs in signs_of_structure(old.bytes.path()) {
        let has_sign = |text: &str| {
            let text = format!("\n{}", text.to_ascii_lowercase());
            signs.iter().any(|sign| text.contains(sign))
        };
        if !has_sign(content) && any_block(old, |block| has_sign(&block.text))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether it looks like the first page of a longer file: about a page long, with the file's start
/// or mostly its lines, and without its end.
fn is_first_page(content: &str, old: &Text<File>) -> Result<bool, Error> {
    let (page, length) = (filecell_sdk::text_budget() as u64, content.len() as u64);
    let size = old.bytes.size();
    let fills_bytes = size > page && (page / 2..page + page / 4).contains(&length);
    let page_lines = filecell_paging::line_budget();
    let fills_lines = (content.lines().count() as u64).abs_diff(page_lines) <= page_lines / 50;
    if size <= length || !(fills_bytes || fills_lines) {
        return Ok(false);
    }
    // A multiple of four bytes from the end is between two units of UTF-16 too.
    let [start, end] = [old.start(), size.saturating_sub(END_BYTES as u64)]
        .map(|offset| old.chunk(offset, END_BYTES, None).map(|chunk| chunk.text));
    let end = end?;
    if content
        .trim_end()
        .ends_with(end.trim_matches(char::REPLACEMENT_CHARACTER).trim_end())
    {
        return Ok(false);
    }
    Ok(content.starts_with(&start?) || has_most_of(old, content.lines().collect())?)
}

/// The number of the first line that is a note, and that the file does not have.
fn added_note(content: &str, old: &Text<File>) -> Result<Option<usize>, Error> {
    let lines = || content.trim_end().lines().zip(1..);
    let last = lines().last().filter(|(line, _)| {
        let is_whole = |note: &&str| after_pattern(line, note) == Some("");
        LAST_NOTES.iter().any(is_whole)
    });
    let is_note = |line: &str| NOTES.iter().any(|note| after_pattern(line, note).is_some());
    let notes = Vec::from_iter(lines().filter(|(line, _)| is_note(line)).chain(last));
    let new = lines_not_in(old, notes.iter().map(|(line, _)| *line).collect())?;
    let first_new = notes.iter().find(|(line, _)| new.contains(line));
    Ok(first_new.map(|(_, number)| *number))
}

/// What follows the pattern in a line that starts with it.
fn after_pattern<'a>(line: &'a str, pattern: &str) -> Option<&'a str> {
    let mut parts = pattern.split('#');
    let start = line.strip_prefix(parts.next()?)?;
    parts.try_fold(start, |rest, part| {
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after_number
            .strip_prefix(part)
            .filter(|_| after_number.len() < rest.len())
    })
}

/// Whether it is mostly the file's own lines, each behind its number and a tab.
fn has_line_numbers(content: &str, old: &Text<File>) -> Result<bool, Error> {
    let without_number = |line| after_pattern(line, "#\t");
    let Some(lines) = Option::<HashSet<_>>::from_iter(content.lines().map(without_number)) else {
        return Ok(false);
    };
    Ok(lines.len() > 1 && has_most_of(old, lines)?)
}

fn has_most_of(text: &Text<File>, lines: HashSet<&str>) -> Result<bool, Error> {
    let count = lines.len();
    Ok(2 * lines_not_in(text, lines)?.len() < count)
}

fn lines_not_in<'a>(text: &Text<File>, lines: HashSet<&'a str>) -> Result<HashSet<&'a str>, Error> {
    let mut missing = lines;
    if !missing.is_empty() {
        any_block(text, |block| {
            for line in block.text.lines() {
                missing.remove(line);
            }
            missing.is_empty()
        })?;
    }
    Ok(missing)
}

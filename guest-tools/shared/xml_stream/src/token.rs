//! Cutting XML into tags and text.
//!
//! quick-xml's reader copies and checks each tag by itself. For the fifty million tags and texts of a
//! full sheet, that alone takes half of a call's time limit.

use quick_xml::escape::{resolve_predefined_entity, unescape_with};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Kind {
    Start,
    /// A start tag that is its own end.
    Empty,
    End,
    Text,
    CData,
    /// A comment, a declaration or a processing instruction.
    Other,
}

/// The token that `xml` starts with, and its length. `None` if `xml` ends before it does.
pub fn next(xml: &str) -> Option<(Kind, usize)> {
    let through = |end: &str| Some(xml.find(end)? + end.len());
    match xml.as_bytes() {
        [b'<', b'/', ..] => Some((Kind::End, position(xml, |byte| byte == b'>')? + 1)),
        [b'<', b'?', ..] => Some((Kind::Other, through("?>")?)),
        [b'<', b'!', ..] if xml.starts_with("<!--") => Some((Kind::Other, through("-->")?)),
        [b'<', b'!', ..] if xml.starts_with("<![CDATA[") => Some((Kind::CData, through("]]>")?)),
        [b'<', b'!', ..] => Some((Kind::Other, declaration_length(xml)?)),
        [b'<', ..] => {
            let length = tag_length(xml)?;
            let is_empty = xml.as_bytes()[length - 2] == b'/';
            Some((if is_empty { Kind::Empty } else { Kind::Start }, length))
        }
        _ => Some((Kind::Text, position(xml, |byte| byte == b'<')?)),
    }
}

/// Most tokens are too short for a vectorised search to pay.
fn position(text: &str, is_wanted: impl FnMut(u8) -> bool) -> Option<usize> {
    text.bytes().position(is_wanted)
}

fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

/// A `>` in an attribute's value does not end the tag.
fn tag_length(xml: &str) -> Option<usize> {
    let mut rest = xml.as_bytes().iter();
    loop {
        match *rest.next()? {
            b'>' => return Some(xml.len() - rest.len()),
            quote if is_quote(quote) => rest.find(|byte| **byte == quote)?,
            _ => continue,
        };
    }
}

/// A DOCTYPE can hold declarations of its own.
fn declaration_length(xml: &str) -> Option<usize> {
    let mut depth = 0;
    let end = position(xml, |byte| {
        depth += isize::from(byte == b'<') - isize::from(byte == b'>');
        depth == 0
    });
    Some(end? + 1)
}

/// The name that `text` starts with: where its part after any prefix starts, and where it ends.
pub fn name(text: &str) -> (usize, usize) {
    let mut local = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b':' => local = at + 1,
            ..=b' ' | b'=' | b'/' | b'>' => return (local, at),
            _ => {}
        }
    }
    (local, text.len())
}

/// Takes the first attribute off the rest of a tag, as its local name and its value as it is written.
pub fn attribute<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let text = rest.trim_ascii_start();
    let (local, end) = name(text);
    let quoted = text[end..]
        .trim_ascii_start()
        .strip_prefix('=')?
        .trim_ascii_start();
    let quote = quoted.bytes().next().filter(|byte| is_quote(*byte))?;
    let length = position(&quoted[1..], |byte| byte == quote)?;
    *rest = &quoted[length + 2..];
    Some((&text[local..end], &quoted[1..=length]))
}

/// Most text means just what it says.
pub fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte != b'&' && byte >= b' ')
}

pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Text with a malformed reference stays as it is written.
pub fn unescape(text: String) -> String {
    let entity = |name: &str| Some(resolve_predefined_entity(name).unwrap_or("\u{FFFD}"));
    match unescape_with(&text, entity) {
        Ok(Cow::Owned(plain)) => plain,
        _ => text,
    }
}

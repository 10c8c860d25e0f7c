//! Telling text from other files by their first bytes.

use crate::charset::{Charset, HEAD_BYTES};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use filecell_file_types::{PARQUET_SIGNATURE, PDF_SIGNATURE};
use filecell_sdk::{Error, File};

pub fn head(file: &File) -> Result<Vec<u8>, Error> {
    file.read_at(0, file.size().min(HEAD_BYTES as u64) as usize)
}

/// Text holds no NUL character. Anything else can be shown or searched as text.
pub fn has_nul(head: &[u8], charset: Charset) -> bool {
    let head = &head[..head.len().min(HEAD_BYTES)];
    if charset.is_utf16() {
        head.chunks_exact(2).any(|unit| unit == [0, 0])
    } else {
        memchr::memchr(0, head).is_some()
    }
}

/// What to try on a file that has NUL bytes, if it could be text all the same.
pub fn advice_on_nul(head: &[u8]) -> Option<&'static str> {
    let head = &head[..head.len().min(HEAD_BYTES) & !1];
    let reads_well = |encoding: &'static Encoding| {
        let text = encoding.decode_without_bom_handling(head).0;
        let is_odd = |c: &char| {
            matches!(c, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}')
                || (c.is_control() && !c.is_whitespace() && *c != '\x1b')
        };
        // One for a character that the end cuts through, and a few more for strays.
        text.chars().filter(is_odd).count() <= 1 + text.len() / 50
            && (text.contains([' ', '\n']) || text.bytes().all(|byte| byte.is_ascii_graphic()))
    };
    [
        (UTF_16LE, "it looks like UTF-16 text with no BOM; give its encoding (\"utf-16le\")"),
        (UTF_16BE, "it looks like UTF-16 text with no BOM; give its encoding (\"utf-16be\")"),
        (UTF_8, "it looks like text, but for some NUL bytes; to have it as text, give its encoding (\"utf-8\")"),
    ]
    .into_iter()
    .find_map(|(encoding, advice)| (known_format(head).is_none() && reads_well(encoding)).then_some(advice))
}

/// Whether the start of a file is valid UTF-8, but for a character that its end cuts through.
pub fn starts_as_utf8(head: &[u8]) -> bool {
    str::from_utf8(head)
        .err()
        .is_none_or(|error| error.error_len().is_none())
}

/// The binary format that a file's start shows.
pub fn known_format(head: &[u8]) -> Option<infer::Type> {
    if head.starts_with(PARQUET_SIGNATURE) {
        return Some(infer::Type::new(
            infer::MatcherType::Custom,
            "application/vnd.apache.parquet",
            "parquet",
            |_| true,
        ));
    }
    infer::get(head).filter(|format| format.matcher_type() != infer::MatcherType::Text)
}

/// An empty file is not.
pub fn is_text(file: &File) -> Result<bool, Error> {
    let head = head(file)?;
    Ok(!head.is_empty() && starts_as_text(&head))
}

/// Whether it is safe to change as text, which is more than being readable as text.
pub fn starts_as_text(head: &[u8]) -> bool {
    let (head, charset) = (&head[..head.len().min(HEAD_BYTES)], Charset::of(head));
    // Some signatures are plain letters, such as `BM`, so one counts only beside bytes that text lacks.
    let has_signature = || {
        charset.bom == 0
            && head
                .iter()
                .any(|byte| matches!(byte, 1..8 | 14..26 | 28..32))
            && known_format(head).is_some()
    };
    // A PDF can be all ASCII.
    !head.starts_with(PDF_SIGNATURE) && !has_nul(head, charset) && !has_signature()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_told_by_content() {
        for (head, expected) in [
            (&b"BMW 3 series\n"[..], true),
            (b"M\xe4rz\x1b[0m\x0c", true),
            (b"\xff\xfea\0", true),
            (b"%PDF-1.4\n", false),
            (b"a\0", false),
            (b"PK\x03\x04", false),
        ] {
            assert_eq!(starts_as_text(head), expected, "{}", head.escape_ascii());
        }
    }
}

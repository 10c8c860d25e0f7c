//! Telling text from other files, by content and by name.

use crate::text;
use filecell_sdk::{Error, Excess, File};

/// Names that programs take for a binary format. Those that text files also have, such as `.key` and
/// `.db`, are left out.
const BINARY_EXTENSIONS: &str = "\
    doc docx docm dotx xls xlsx xlsm xlsb xltx ppt pptx pptm ppsx potx odt ods odp odg pages numbers pdf epub \
    png jpg jpeg gif webp bmp tif tiff heic heif avif ico psd \
    zip jar tar tgz gz bz2 xz zst 7z rar \
    mp3 m4a wav ogg flac mp4 mov avi mkv webm \
    exe dll wasm sqlite sqlite3 parquet ttf otf woff woff2";

/// A path's extension, in lower case, if it is that of a binary format.
pub fn binary_extension(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    BINARY_EXTENSIONS
        .split(' ')
        .find(|known| known.eq_ignore_ascii_case(extension))
}

/// The binary format that a file's start shows.
pub fn known_format(head: &[u8]) -> Option<infer::Type> {
    infer::get(head).filter(|format| format.matcher_type() != infer::MatcherType::Text)
}

/// An empty file is not.
pub fn is_text(file: &File) -> Result<bool, Error> {
    let head = file.read_at(0, text::SNIFF_BYTES)?;
    Ok(!head.is_empty() && starts_as_text(&head))
}

pub fn starts_as_text(head: &[u8]) -> bool {
    let (encoding, bom) = text::encoding_by_bom(head);
    // Some signatures are plain letters, such as `BM`, so one counts only beside bytes that text lacks.
    let has_signature = || {
        bom == 0
            && head
                .iter()
                .any(|byte| matches!(byte, 1..8 | 14..26 | 28..32))
            && known_format(head).is_some()
    };
    // A PDF can be all ASCII.
    !head.starts_with(b"%PDF-") && !text::is_binary(head, encoding) && !has_signature()
}

/// All of a file that is within the `write` limit.
pub fn read_to_change(file: &File) -> Result<Vec<u8>, Error> {
    let allowed = write_limit();
    if file.size() > allowed {
        return Err(past_write_limit(file.path(), allowed, Some(file.size())));
    }
    file.read_all(allowed)
}

pub fn write_limit() -> u64 {
    filecell_sdk::limit("write").unwrap_or(u64::MAX)
}

pub fn past_write_limit(path: &str, allowed: u64, actual: Option<u64>) -> Error {
    Error::TooLarge(Excess {
        path: path.into(),
        limit: "write".into(),
        allowed,
        actual,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_told_by_content_and_binary_formats_by_name() {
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
        for (path, expected) in [
            ("a/B.DocX", Some("docx")),
            ("a.png", Some("png")),
            ("a.pdf/b", None),
            ("a.", None),
            ("a.docx.md", None),
        ] {
            assert_eq!(binary_extension(path), expected);
        }
    }
}

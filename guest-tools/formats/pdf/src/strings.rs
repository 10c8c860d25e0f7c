//! Text as a PDF holds it: field values and comments.

use hayro::hayro_syntax::object::{Dict, Object};

/// Where PDFDocEncoding differs from Latin-1: the codes from 0x80 to 0xA0.
const PDF_DOC_HIGH: [char; 33] = [
    '•', '†', '‡', '…', '—', '–', 'ƒ', '⁄', '‹', '›', '−', '‰', '„', '“', '”', '‘', '’', '‚', '™',
    'ﬁ', 'ﬂ', 'Ł', 'Œ', 'Š', 'Ÿ', 'Ž', 'ı', 'ł', 'œ', 'š', 'ž', '\u{FFFD}', '€',
];

fn decode(bytes: &[u8]) -> String {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into(),
        None => bytes
            .iter()
            .map(|byte| {
                PDF_DOC_HIGH
                    .get(usize::from(*byte).wrapping_sub(0x80))
                    .copied()
                    .unwrap_or((*byte).into())
            })
            .collect(),
    }
}

/// `None` if PDFDocEncoding lacks one of the characters.
pub fn encode(text: &str) -> Option<Vec<u8>> {
    let code = |c: char| match PDF_DOC_HIGH.iter().position(|high| *high == c) {
        Some(index) => Some(0x80 + index as u8),
        None => u8::try_from(c).ok(),
    };
    text.chars().map(code).collect()
}

pub fn of(object: Object<'_>) -> Option<String> {
    match object {
        Object::String(string) => Some(decode(string.as_bytes())),
        Object::Name(name) => Some(String::from_utf8_lossy(&name).into()),
        Object::Stream(stream) => Some(decode(&stream.decoded_data().ok()?)),
        Object::Array(items) => Some(
            items
                .iter::<hayro::hayro_syntax::object::String<'_>>()
                .map(|item| decode(item.as_bytes()))
                .collect::<Vec<_>>()
                .join(", "),
        ),
        _ => None,
    }
}

pub fn get(dict: &Dict<'_>, key: &str) -> Option<String> {
    of(dict.get::<Object<'_>>(key)?)
}

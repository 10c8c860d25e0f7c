//! Text as a PDF holds it: field values, comments, and what glyphs stand for.

use hayro::hayro_syntax::object::{Dict, Object};
use unicode_normalization::char::decompose_compatible;

/// Where PDFDocEncoding differs from Latin-1: the codes from 0x80 to 0xA0.
const HIGH: [char; 33] = [
    '•', '†', '‡', '…', '—', '–', 'ƒ', '⁄', '‹', '›', '−', '‰', '„', '“', '”', '‘', '’', '‚', '™',
    'ﬁ', 'ﬂ', 'Ł', 'Œ', 'Š', 'Ÿ', 'Ž', 'ı', 'ł', 'œ', 'š', 'ž', '\u{FFFD}', '€',
];

fn decode(bytes: &[u8]) -> String {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into(),
        None => bytes
            .iter()
            .map(|byte| {
                HIGH.get(usize::from(*byte).wrapping_sub(0x80))
                    .copied()
                    .unwrap_or((*byte).into())
            })
            .collect(),
    }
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

/// Appends text with ligatures and presentation forms spelled out, and no line breaks.
pub fn spell_out(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '\u{FEFF}' | '\u{200B}' => {}
            '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFE}' | '\u{2F00}'..='\u{2FDF}' => {
                decompose_compatible(c, |part| out.push(part))
            }
            // The bullets of Word's symbol fonts.
            '\u{F0B7}' | '\u{F0A7}' | '\u{F076}' | '\u{F0D8}' => out.push('\u{2022}'),
            _ if c.is_whitespace() => out.push(' '),
            _ => out.push(c),
        }
    }
}

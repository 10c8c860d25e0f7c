//! Mail that is signed as a whole: its text is inside a CMS structure (RFC 5652), but not encrypted.
//!
//! Mail programs write that in BER, with open lengths and the text in pieces. The libraries for CMS
//! take only DER.

use mail_parser::{MessageParser, MimeHeaders};

const SIGNED_DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
const SEQUENCE: u8 = 0x30;
const FIRST_FIELD: u8 = 0xA0;
const OCTETS: u8 = 0x04;
const HAS_PIECES: u8 = 0x20;

/// Reads a value's tag and length. A length of `None` is open: two zeros end the value.
fn header(rest: &mut &[u8]) -> Option<(u8, Option<usize>)> {
    let (tag, first) = (*rest.split_off_first()?, *rest.split_off_first()?);
    let length = match first {
        ..0x80 => Some(first.into()),
        0x80 => None,
        0x81..=0x84 => Some(
            rest.split_off(..usize::from(first - 0x80))?
                .iter()
                .fold(0, |length, byte| length << 8 | usize::from(*byte)),
        ),
        _ => return None,
    };
    Some((tag, length))
}

fn enter(rest: &mut &[u8], wanted: u8) -> Option<()> {
    (header(rest)?.0 == wanted).then_some(())
}

/// A value whose length is stated.
fn take<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (_, length) = header(rest)?;
    rest.split_off(..length?)
}

/// What is signed. `None` for anything else, such as what is encrypted.
pub fn content(mut rest: &[u8]) -> Option<Vec<u8>> {
    let rest = &mut rest;
    enter(rest, SEQUENCE)?;
    *rest = rest.strip_prefix(SIGNED_DATA)?;
    enter(rest, FIRST_FIELD)?;
    enter(rest, SEQUENCE)?;
    // The version and the digests, and then the content's type.
    take(rest).and(take(rest))?;
    enter(rest, SEQUENCE)?;
    take(rest)?;
    enter(rest, FIRST_FIELD)?;
    if rest.first() == Some(&OCTETS) {
        return Some(take(rest)?.into());
    }
    enter(rest, OCTETS | HAS_PIECES)?;
    let mut content = Vec::new();
    while rest.first() == Some(&OCTETS) {
        content.extend(take(rest)?);
    }
    Some(content)
}

/// The message as it would be with no signature around it: its own headers, and what was signed.
pub fn unwrapped(raw: &[u8]) -> Option<Vec<u8>> {
    let head = MessageParser::default().parse_headers(raw)?;
    head.content_type()?
        .subtype()?
        .ends_with("pkcs7-mime")
        .then_some(())?;
    let signed = content(
        MessageParser::default()
            .parse(raw)?
            .parts
            .first()?
            .contents(),
    )?;
    let own = head
        .headers()
        .iter()
        .filter(|header| !header.name().to_ascii_lowercase().starts_with("content-"));
    let lines =
        own.filter_map(|header| raw.get(header.offset_field as usize..header.offset_end as usize));
    Some([&Vec::from_iter(lines).concat()[..], &signed].concat())
}

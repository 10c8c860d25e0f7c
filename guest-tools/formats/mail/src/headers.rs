//! Headers whose text is split inside a character. A long name or subject is sent in several encoded
//! pieces, and the parser decodes each by itself.

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Message, MessageParser};
use std::collections::BTreeMap;

/// Parses each header again, with its pieces joined, if it came out with a broken character.
pub fn mend(message: &mut Message<'_>, raw: &[u8]) {
    let is_broken = |value: &mail_parser::HeaderValue<'_>| {
        format!("{value:?}").contains(char::REPLACEMENT_CHARACTER)
    };
    for header in message.parts.iter_mut().flat_map(|part| &mut part.headers) {
        let stored = raw
            .get(header.offset_field as usize..header.offset_end as usize)
            .unwrap_or_default();
        let stored = str::from_utf8(stored).unwrap_or_default();
        if (stored.contains("*1") || stored.contains("=?")) && is_broken(&header.value) {
            let joined = join_words(&join_parameters(stored.trim_end())) + "\r\n\r\n";
            let parsed = MessageParser::default().parse_headers(joined.as_bytes());
            if let Some(mended) = parsed
                .as_ref()
                .and_then(|parsed| parsed.headers().first())
                .filter(|mended| !is_broken(&mended.value))
            {
                header.value = mended.value.clone().into_owned();
            }
        }
    }
}

/// `name*0*=utf-8''M%C3; name*1*=%A4rz` becomes `name*=utf-8''M%C3%A4rz` (RFC 2231).
fn join_parameters(header: &str) -> String {
    let (mut whole, mut split) = (Vec::new(), BTreeMap::<&str, BTreeMap<u32, String>>::new());
    for parameter in header.split(';') {
        let piece = parameter.split_once('=').and_then(|(key, value)| {
            let (name, number) = key.trim().split_once('*')?;
            let value = value.trim().trim_matches('"');
            // A piece that is not marked as encoded is as it stands.
            let value = if number.ends_with('*') {
                value.into()
            } else {
                value.bytes().map(|byte| format!("%{byte:02X}")).collect()
            };
            Some((name, number.trim_end_matches('*').parse().ok()?, value))
        });
        match piece {
            Some((name, number, value)) => {
                drop(split.entry(name).or_default().insert(number, value))
            }
            None => whole.push(parameter.to_owned()),
        }
    }
    whole.extend(
        split
            .into_iter()
            .map(|(name, pieces)| format!(" {name}*={}", String::from_iter(pieces.into_values()))),
    );
    whole.join(";")
}

/// The charset and the bytes of the encoded word that text starts with, and what follows it (RFC 2047).
fn encoded_word(text: &str) -> Option<(&str, Vec<u8>, &str)> {
    let mut parts = text.strip_prefix("=?")?.splitn(4, '?');
    let (charset, method, data, rest) = (
        parts.next()?,
        parts.next()?,
        parts.next()?,
        parts.next()?.strip_prefix('=')?,
    );
    let bytes = match method {
        "B" | "b" => base64_decode(data.as_bytes())?,
        _ => quoted_printable_decode(data.replace('_', "=20").as_bytes())?,
    };
    Some((charset, bytes, rest))
}

/// Makes one encoded word of those that follow each other in one charset.
fn join_words(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some(start) = rest.find("=?") {
        out += &rest[..start];
        let Some((charset, mut bytes, after)) = encoded_word(&rest[start..]) else {
            out += "=?";
            rest = &rest[start + 2..];
            continue;
        };
        rest = after;
        while let Some((_, more, after)) =
            encoded_word(rest.trim_start()).filter(|(next, ..)| next.eq_ignore_ascii_case(charset))
        {
            bytes.extend(more);
            rest = after;
        }
        out += &format!(
            "=?{charset}?Q?{}?=",
            String::from_iter(bytes.iter().map(|byte| format!("={byte:02X}")))
        );
    }
    out + rest
}

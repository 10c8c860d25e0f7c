//! When two names look alike, and how a name is shown.

use std::borrow::Cow;
use std::fmt::Write;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_compatible;

/// The form under which look-alike names are equal: composed, with width variants, Unicode spaces
/// and curly quotes made plain, and no spaces beside CJK characters. Letter case is kept.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    let mut plain = String::with_capacity(name.len());
    for c in name.nfd() {
        match c {
            '\u{FF01}'..='\u{FFEE}' => decompose_compatible(c, |part| plain.push(part)),
            '\u{2018}'..='\u{201B}' | '\u{02BC}' => plain.push('\''),
            '\u{201C}'..='\u{201F}' => plain.push('"'),
            _ if c.is_whitespace() && !c.is_control() => plain.push(' '),
            _ => plain.push(c),
        }
    }
    let mut folded = String::with_capacity(plain.len());
    for c in plain.nfc() {
        if is_cjk(c) {
            folded.truncate(folded.trim_end_matches(' ').len());
        }
        if c != ' ' || !folded.ends_with(is_cjk) {
            folded.push(c);
        }
    }
    folded.into()
}

fn is_cjk(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// A name made safe for one line of text: control and bidi characters become `\n` or `\u{202e}`,
/// and bytes that are not UTF-8 become `\xff`.
pub fn escape(name: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(name)
        && (name.iter().all(|byte| matches!(byte, b' '..=b'~'))
            || !text.contains(is_control_or_bidi))
    {
        return text.into();
    }
    let mut shown = String::with_capacity(name.len() + 8);
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_control_or_bidi(c) {
                shown.extend(c.escape_default());
            } else {
                shown.push(c);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02x}");
        }
    }
    shown.into()
}

/// Whether a character could break a line, steer a terminal or reorder the text around it.
pub fn is_control_or_bidi(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

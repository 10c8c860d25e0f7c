//! Making text from users and guests safe to put in a message.

use filecell_contract::names::escape;

pub(super) const MAX_QUOTED_BYTES: usize = 400;
const MAX_CLAUSE_BYTES: usize = 600;

/// A name in quotes, on one line.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", clip(name, MAX_QUOTED_BYTES))
}

/// Free text on one line, without a full stop.
pub(super) fn clause(text: &str) -> String {
    clip(text.trim().trim_end_matches('.'), MAX_CLAUSE_BYTES)
}

/// As [`clause`], with room to list the values that would do.
pub(super) fn long_clause(text: &str) -> String {
    clip(text.trim().trim_end_matches('.'), 3 * MAX_CLAUSE_BYTES)
}

/// Free text on one line, with a full stop.
pub fn sentence(text: &str) -> String {
    clause(text) + "."
}

/// One line of a file, with its tabs kept.
pub fn escape_line(line: &str) -> String {
    let parts: Vec<_> = line
        .split('\t')
        .map(|part| escape(part.as_bytes()))
        .collect();
    parts.join("\t")
}

/// Escapes text and then shortens it.
pub(super) fn clip(text: &str, max_bytes: usize) -> String {
    // One character more than fits is enough to know that it has to be cut.
    let start = &text[..text.floor_char_boundary(max_bytes + 4)];
    let mut shown = escape(start.as_bytes()).into_owned();
    shorten(&mut shown, max_bytes);
    shown
}

/// Ends text that is too long with an ellipsis.
pub(super) fn shorten(text: &mut String, max_bytes: usize) {
    const ELLIPSIS: char = '\u{2026}';
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes.saturating_sub(ELLIPSIS.len_utf8())));
        text.push(ELLIPSIS);
    }
}

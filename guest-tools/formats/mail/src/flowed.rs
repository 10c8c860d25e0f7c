//! Plain text in which a space at a line's end says that the paragraph goes on (RFC 3676).

/// With `drops_space`, the space was added only to say so, as it is inside a word or a number.
pub fn unfold(text: &str, drops_space: bool) -> String {
    let mut out = String::with_capacity(text.len());
    // How deeply the line before is quoted, if it goes on.
    let mut open = None;
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        // A space is put before a line that could be misread.
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        let is_signature = words == "-- ";
        if open != Some(depth) || is_signature {
            out += if open.is_some() { "\n" } else { "" };
            out += &line[..if depth == 0 {
                0
            } else {
                line.len() - words.len()
            }];
        }
        open = (words.ends_with(' ') && !is_signature).then_some(depth);
        out += &words[..words.len() - usize::from(open.is_some() && drops_space)];
        out += if open.is_some() { "" } else { "\n" };
    }
    out
}

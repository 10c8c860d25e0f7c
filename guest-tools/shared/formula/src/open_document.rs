//! OpenFormula, which has its references in square brackets and semicolons between arguments.

use crate::pieces;

/// `stored` starts with the name of its notation, as in `of:=`.
pub fn from_open_document(stored: &str) -> String {
    let (notation, formula) = stored.split_once('=').unwrap_or(("", stored));
    if notation.starts_with("msoxl") {
        return crate::as_typed(formula);
    }
    let mut out = String::from("=");
    for (piece, is_quoted) in pieces(formula) {
        match piece
            .strip_prefix('[')
            .and_then(|inner| inner.strip_suffix(']'))
        {
            Some(inner) => out += &reference(inner),
            None if is_quoted => out += piece,
            None => out.extend(
                piece
                    .replace("COM.MICROSOFT.", "")
                    .chars()
                    .map(|c| match c {
                        ';' | '~' => ',',
                        '|' => ';',
                        '!' => ' ',
                        other => other,
                    }),
            ),
        }
    }
    out
}

/// `$Sheet.A1:.B2` becomes `Sheet!A1:B2`.
fn reference(stored: &str) -> String {
    // Each end's sheet and cell. The sheet's name may be in quotes, and hold either separator.
    let mut ends = vec![(String::new(), String::new())];
    for (piece, is_quoted) in pieces(stored) {
        for c in piece.chars() {
            let last = ends.len() - 1;
            let (sheet, text) = &mut ends[last];
            match c {
                ':' if !is_quoted => ends.push(Default::default()),
                '.' if !is_quoted => *sheet = std::mem::take(text).trim_start_matches('$').into(),
                _ => text.push(c),
            }
        }
    }
    let (mut sheets, cells): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
    sheets.retain(|sheet| !sheet.is_empty());
    sheets.dedup();
    let separator = if sheets.is_empty() { "" } else { "!" };
    format!("{}{separator}{}", sheets.join(":"), cells.join(":"))
}

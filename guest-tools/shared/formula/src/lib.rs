//! The text of a spreadsheet's formulas, in Excel's notation.
//!
//! [`moved`] gives a formula as it reads when it is filled into another cell, and
//! [`from_open_document`] translates OpenDocument's notation. Nothing here calculates.

mod input;
mod open_document;
mod precedents;
mod reference;

pub use input::to_stored;
pub use open_document::from_open_document;
pub use precedents::{Precedent, precedents};
pub use reference::{Corner, Line, moved};

/// A sheet's name as it stands before `!`.
pub fn sheet_prefix(name: &str) -> String {
    let is_word = name
        .chars()
        .all(|c| c.is_alphanumeric() || "_.:[]".contains(c))
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && Corner::parse(name).is_none_or(|corner| corner.row.is_none());
    if is_word {
        format!("{name}!")
    } else {
        format!("'{}'!", name.replace('\'', "''"))
    }
}

/// A formula as its user typed it. Files mark the functions that older programs lack.
pub fn as_typed(stored: &str) -> String {
    let mut typed = String::from("=");
    for (piece, is_quoted) in pieces(stored.trim().trim_start_matches('=')) {
        if is_quoted || !piece.contains("_xl") {
            typed += piece;
        } else {
            typed += &["_xlfn.", "_xlws.", "_xlpm."]
                .iter()
                .fold(piece.to_owned(), |piece, mark| piece.replace(mark, ""));
        }
    }
    typed
}

/// The stretches of a formula, and whether each is in quotes or square brackets.
fn pieces(mut rest: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let (length, is_quoted) = match rest.chars().next()? {
            quote @ ('"' | '\'') => (rest[1..].find(quote).map(|end| end + 2), true),
            '[' => {
                let mut depth = 0;
                let end = rest.bytes().position(|byte| {
                    depth += i32::from(byte == b'[') - i32::from(byte == b']');
                    depth == 0
                });
                (end.map(|end| end + 1), true)
            }
            _ => (rest.find(['"', '\'', '[']), false),
        };
        let piece;
        (piece, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some((piece, is_quoted))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use filecell_document::Place;

    #[test]
    fn only_relative_references_move() {
        let cases = [
            ("=B2*$C$2+$D2+E$2", "=C4*$C$2+$D4+F$2"),
            ("=SUM(A:A,$B:B,2:3)", "=SUM(B:B,$B:C,4:5)"),
            ("=LOG10(A1)&\"A1\"&'A1 x'!A1", "=LOG10(B3)&\"A1\"&'A1 x'!B3"),
            (
                "=Q1!A1+Jan:Mar!A1:B2+Sales[[#This Row],[Q1]]",
                "=Q1!B3+Jan:Mar!B3:C4+Sales[[#This Row],[Q1]]",
            ),
            ("=1E5+2.5+TAX+RATE2024+my.A1", "=1E5+2.5+TAX+RATE2024+my.A1"),
        ];
        for (formula, expected) in cases {
            assert_eq!(
                moved(formula, Place::new(1u32, 1u32), Place::new(3u32, 2u32)),
                expected
            );
        }
    }

    #[test]
    fn every_notation_reads_as_excels() {
        let cases = [
            ("of:=SUM([.B2:.B3];[$Notes.$A$1])", "=SUM(B2:B3,Notes!$A$1)"),
            (
                "of:=[$'My. sheet'.A1:.B2]&\"a;[.b]\"",
                "='My. sheet'!A1:B2&\"a;[.b]\"",
            ),
            (
                "of:=SUM([$Jan.A1:$Mar.A1];{1;2|3;4})",
                "=SUM(Jan:Mar!A1:A1,{1,2;3,4})",
            ),
            ("of:=COM.MICROSOFT.CONCAT([.A:.A])", "=CONCAT(A:A)"),
            ("msoxl:=SUM(B2,Sales[Q1])", "=SUM(B2,Sales[Q1])"),
        ];
        for (stored, expected) in cases {
            assert_eq!(from_open_document(stored), expected);
        }
        assert_eq!(
            as_typed("_xlfn._xlws.SORT(A1)&\"_xlfn.\""),
            "=SORT(A1)&\"_xlfn.\""
        );
    }
}

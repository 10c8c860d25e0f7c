//! What a formula's result depends on.

use crate::pieces;
use crate::reference::{Corner, Line};
use filecell_document::{Area, Place};

#[derive(Debug, PartialEq)]
pub enum Precedent {
    /// With its sheet, unless that is the formula's own.
    Cells(Option<String>, Area),
    /// A defined name, a table, or a word such as `TRUE`.
    Name(String),
    /// It cannot be told without calculating.
    Unknown,
}

fn area(word: &str) -> Option<Area> {
    let corners = word
        .split(':')
        .map(Corner::parse)
        .collect::<Option<Vec<_>>>()?;
    let span = |line: fn(&Corner) -> Option<Line>| {
        let indexes = corners
            .iter()
            .map(|corner| line(corner).map(|line| line.index));
        indexes
            .clone()
            .min()
            .flatten()
            .map_or((0, u32::MAX), |first| {
                (first, indexes.max().flatten().unwrap_or(first))
            })
    };
    let ((top, bottom), (left, right)) = (span(|corner| corner.row), span(|corner| corner.column));
    (corners.len() > 1 || (corners[0].row.is_some() && corners[0].column.is_some())).then(|| Area {
        first: Place::new(top, left),
        last: Place::new(bottom, right),
    })
}

pub fn precedents(formula: &str) -> Vec<Precedent> {
    let is_in_word = |c: char| c.is_alphanumeric() || "$_.:\\".contains(c);
    let (mut found, mut quoted, mut sheet, mut follows_name) =
        (Vec::new(), String::new(), None, false);
    for (piece, is_quoted) in pieces(formula) {
        if piece.starts_with('\'') {
            // A doubled quote makes two pieces of one name.
            quoted += piece;
        } else if piece.starts_with('[') && !follows_name {
            found.push(Precedent::Unknown);
        }
        for stretch in piece
            .split_inclusive(|c| !is_in_word(c))
            .filter(|_| !is_quoted)
        {
            let word = stretch.trim_end_matches(|c| !is_in_word(c));
            let after = &stretch[word.len()..];
            follows_name = after.is_empty();
            if after == "!" {
                let name = std::mem::take(&mut quoted);
                sheet = Some(
                    name.get(1..name.len().saturating_sub(1))
                        .map_or(word.into(), |inner| inner.replace("''", "'")),
                );
                continue;
            }
            let own_sheet = sheet.take();
            found.extend(match area(word) {
                _ if after == "(" => (word.contains(':')
                    || ["INDIRECT", "OFFSET"]
                        .iter()
                        .any(|name| name.eq_ignore_ascii_case(word)))
                .then_some(Precedent::Unknown),
                _ if own_sheet.as_ref().is_some_and(|name| name.contains(':')) => {
                    Some(Precedent::Unknown)
                }
                Some(area) => Some(Precedent::Cells(own_sheet, area)),
                None if word.contains(':') => Some(Precedent::Unknown),
                None => word
                    .starts_with(|c: char| !c.is_ascii_digit())
                    .then(|| Precedent::Name(word.into())),
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_names_and_what_cannot_be_told() {
        let cells = |sheet: Option<&str>, area| {
            Precedent::Cells(sheet.map(Into::into), Area::parse(area).unwrap())
        };
        assert_eq!(
            precedents(r#"LOG10(B3:$A$1)+'Bo''s'!C2&"D4"&Costs!E5*Rate+Sales[Q1]"#),
            [
                cells(None, "A1:B3"),
                cells(Some("Bo's"), "C2"),
                cells(Some("Costs"), "E5"),
                Precedent::Name("Rate".into()),
                Precedent::Name("Sales".into())
            ]
        );
        for formula in [
            "OFFSET(A1,1,1)",
            "SUM(Jan:Mar!A1)",
            "A1:INDEX(B:B,2)",
            "1+[@Q1]",
        ] {
            assert!(
                precedents(formula).contains(&Precedent::Unknown),
                "{formula}"
            );
        }
    }
}

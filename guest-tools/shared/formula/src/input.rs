//! A formula that a model wrote, made fit to store.

use crate::pieces;

const MAX_BYTES: usize = 8192;
/// They reach other files, programs or the network.
const OUTSIDE: [&str; 18] = [
    "CALL",
    "COPILOT",
    "DDE",
    "DETECTLANGUAGE",
    "EXEC",
    "HYPERLINK",
    "IMAGE",
    "IMPORTDATA",
    "IMPORTFEED",
    "IMPORTHTML",
    "IMPORTRANGE",
    "IMPORTXML",
    "PY",
    "REGISTER",
    "RTD",
    "STOCKHISTORY",
    "TRANSLATE",
    "WEBSERVICE",
];
/// A file marks these as newer than its format. Without the mark they give `#NAME?`.
const NEWER: &str = "CEILING.MATH CHOOSECOLS CHOOSEROWS CONCAT COVARIANCE.P COVARIANCE.S DAYS DROP FLOOR.MATH FORECAST.LINEAR FORMULATEXT HSTACK IFNA IFS ISFORMULA ISOWEEKNUM MAXIFS MINIFS MODE.SNGL NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV NUMBERVALUE PERCENTILE.EXC PERCENTILE.INC QUARTILE.EXC QUARTILE.INC RANK.AVG RANK.EQ SEQUENCE SORTBY STDEV.P STDEV.S SWITCH TAKE TEXTAFTER TEXTBEFORE TEXTJOIN TEXTSPLIT UNICHAR UNICODE UNIQUE VAR.P VAR.S VSTACK XLOOKUP XMATCH XOR";

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "._".contains(character)
}

/// Without its `=`. The error goes on from "the formula".
pub fn to_stored(typed: &str) -> Result<String, String> {
    let formula = typed.trim().trim_start_matches('=').trim();
    if formula.len() > MAX_BYTES {
        return Err("is longer than Excel allows".into());
    }
    let outside = || "reaches outside the workbook, which is not allowed".to_owned();
    let (mut stored, mut depth, mut is_in_array, mut previous) = (String::new(), 0, false, "");
    for (piece, is_quoted) in pieces(formula) {
        if is_quoted {
            let closing = if piece.starts_with('[') {
                "]"
            } else {
                &piece[..1]
            };
            if piece.len() < 2 || !piece.ends_with(closing) {
                return Err(format!("has a {} that is never closed", &piece[..1]));
            } else if piece.starts_with('\'') && piece.contains(['[', '/', '\\']) {
                return Err(outside());
            }
            stored += piece;
        } else if piece.contains(['|', '\\'])
            || (previous.starts_with('[') && piece.trim_start_matches(is_in_name).starts_with('!'))
        {
            return Err(outside());
        }
        for stretch in piece
            .split_inclusive(|c| !is_in_name(c))
            .filter(|_| !is_quoted)
        {
            let word = stretch.trim_end_matches(|c| !is_in_name(c));
            let (name, after) = (word.to_uppercase(), &stretch[word.len()..]);
            // LibreOffice takes a space between a function and its bracket.
            let is_call = after == "("
                || (after.trim().is_empty()
                    && piece
                        .to_uppercase()
                        .replace(char::is_whitespace, "")
                        .contains(&format!("{name}(")));
            if is_call && name.split('.').any(|part| OUTSIDE.contains(&part)) {
                return Err(outside());
            }
            match after {
                "(" => depth += 1,
                ")" if depth == 0 => return Err("has a ) too many".into()),
                ")" => depth -= 1,
                "{" | "}" => is_in_array = after == "{",
                ";" if !is_in_array => {
                    return Err("must have commas between its arguments, and English names".into());
                }
                _ => {}
            }
            stored += match &*name {
                "FILTER" | "SORT" if after == "(" => "_xlfn._xlws.",
                name if after == "(" && NEWER.split(' ').any(|newer| newer == name) => "_xlfn.",
                _ => "",
            };
            stored += &if after == "(" && !word.starts_with('_') {
                name + after
            } else {
                stretch.into()
            };
        }
        previous = piece;
    }
    match () {
        () if depth > 0 => Err("has a ( that is never closed".into()),
        () if stored.is_empty()
            || stored.ends_with(['+', '-', '*', '/', '&', '^', ',', '=', '<', '>', ':', '!']) =>
        {
            Err("is not complete".into())
        }
        () => Ok(stored),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_reaches_outside() {
        for formula in [
            "=webservice(A1)",
            "=1+_xlfn.IMAGE (A1)",
            "=cmd|' /c x'!A0",
            "=[1]Sheet1!A1",
            "='C:/x/[a.xlsx]S'!A1",
        ] {
            assert!(
                to_stored(formula).unwrap_err().contains("outside"),
                "{formula}"
            );
        }
    }

    #[test]
    fn what_excel_would_call_damage_is_refused() {
        assert_eq!(
            to_stored(r#"=xlookup("a|(",T[x],{1;2})"#).unwrap(),
            r#"_xlfn.XLOOKUP("a|(",T[x],{1;2})"#
        );
        for formula in ["=", "=SUM(A1", "=A1)", "=IF(A1;1;2)", "=\"a", "=A1+"] {
            assert!(to_stored(formula).is_err(), "{formula}");
        }
    }
}

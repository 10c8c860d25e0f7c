//! How a text that was not found differs from the nearest one. Models cannot see most of these ways.

use unicode_normalization::UnicodeNormalization;

/// A way to differ, and how to remove it from a text.
struct Way {
    remove: fn(&str) -> String,
    words: &'static str,
}

const INDENTATION: &str = "the indentation";
const SPACING: &str = "spacing or line breaks";

/// The narrower come first, so that each difference gets its most exact name.
const WAYS: [Way; 8] = [
    Way {
        remove: |text| each_line(text, |line| line.trim_end().into()),
        words: "trailing spaces at the ends of lines",
    },
    Way {
        remove: |text| each_line(text, |line| line.trim_start().into()),
        words: INDENTATION,
    },
    Way {
        remove: |text| text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " "),
        words: "the kind of space (one has a no-break or another special space)",
    },
    Way {
        remove: |text| text.chars().map(plain_quote).collect(),
        words: "the kind of quotes (straight or curly, single or double)",
    },
    Way {
        remove: |text| text.chars().map(plain_dash).collect(),
        words: "the kind of dash",
    },
    Way {
        remove: |text| text.nfc().collect(),
        words: "how accents are encoded (composed or not)",
    },
    Way {
        remove: str::to_lowercase,
        words: "letter case",
    },
    Way {
        remove: |text| text.replace(char::is_whitespace, ""),
        words: SPACING,
    },
];

/// A predicate for the wanted text, such as `differs in letter case`.
pub fn describe(wanted: &str, nearest: &str) -> String {
    let mut parts = Vec::new();
    let mut wanted = wanted.replace("\r\n", "\n");
    if without_line_numbers(nearest).is_none()
        && let Some(bare) = without_line_numbers(&wanted)
    {
        parts.push("has line numbers that are not in the file".into());
        wanted = bare;
    }
    let ways = ways_to_differ(wanted.trim_end_matches('\n'), nearest);
    let is_spacing = |way: &&str| [INDENTATION, SPACING].contains(way);
    if ways.as_ref().is_none_or(|ways| ways.iter().any(is_spacing)) {
        match (wanted.contains('\t'), nearest.contains('\t')) {
            (false, true) if wanted.contains(' ') => {
                parts.push("has spaces where the file has tabs".into())
            }
            (true, false) => parts.push("has tabs where the file has spaces".into()),
            _ => {}
        }
    }
    match ways {
        Some(ways) if !ways.is_empty() => {
            parts.push(format!("differs in {}", ways.join(", and in ")))
        }
        Some(_) if parts.is_empty() => parts.push("differs in the line breaks at its end".into()),
        Some(_) => {}
        None => parts.push(first_difference(&wanted, nearest)),
    }
    parts.join(" and ")
}

/// The fewest ways that account for the whole difference. `None` if all of them do not.
fn ways_to_differ(wanted: &str, nearest: &str) -> Option<Vec<&'static str>> {
    let is_match = |ways: &[&Way]| {
        let without = |text: &str| {
            ways.iter()
                .fold(text.into(), |text: String, way| (way.remove)(&text))
        };
        without(nearest).contains(&without(wanted))
    };
    let mut needed = Vec::from_iter(&WAYS);
    if !is_match(&needed) {
        return None;
    }
    for index in (0..needed.len()).rev() {
        let way = needed.remove(index);
        if !is_match(&needed) {
            needed.insert(index, way);
        }
    }
    Some(needed.iter().map(|way| way.words).collect())
}

fn first_difference(wanted: &str, nearest: &str) -> String {
    if wanted.lines().count() == 1 {
        return "differs in its wording".into();
    }
    let pairs = wanted.lines().zip(nearest.lines());
    let same = pairs
        .take_while(|(wanted, near)| loose(near).contains(&loose(wanted)))
        .count();
    format!("differs in its wording from its line {}", same + 1)
}

/// A line with no spaces, and with the other differences above removed.
pub fn loose(line: &str) -> String {
    let kept = line.nfc().filter(|c| !c.is_whitespace());
    kept.map(plain_quote)
        .map(plain_dash)
        .flat_map(char::to_lowercase)
        .collect()
}

/// `None` unless every line starts as a numbered one does in `read`, `cat -n` or grep.
pub fn without_line_numbers(text: &str) -> Option<String> {
    let bare = text.lines().map(|line| {
        let numbered = line.trim_start_matches(' ');
        let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['\t', ':', '|', '\u{2192}'])
            .filter(|_| rest.len() < numbered.len())
    });
    Some(bare.collect::<Option<Vec<_>>>()?.join("\n")).filter(|bare| !bare.is_empty())
}

fn each_line(text: &str, change: fn(&str) -> String) -> String {
    Vec::from_iter(text.split('\n').map(change)).join("\n")
}

fn plain_quote(c: char) -> char {
    match c {
        '"' | '\u{2018}'..='\u{201F}' | '\u{02BC}' => '\'',
        other => other,
    }
}

fn plain_dash(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_difference_is_named_and_no_other() {
        for (wanted, nearest, expected) in [
            (
                "    a\n    b",
                "\ta\n\tb",
                "has spaces where the file has tabs and differs in the indentation",
            ),
            (
                "a\n\tb",
                "a\n  b",
                "has tabs where the file has spaces and differs in the indentation",
            ),
            (
                "a\nb",
                "a  \nb",
                "differs in trailing spaces at the ends of lines",
            ),
            (
                "so it's",
                "\tso it\u{2019}s",
                "differs in the kind of quotes (straight or curly, single or double)",
            ),
            (
                "  1\ta\n  2\tb",
                "a\nb",
                "has line numbers that are not in the file",
            ),
            (
                "A-b",
                "a\u{2013}b",
                "differs in the kind of dash, and in letter case",
            ),
            ("f(a,b)", "f(a, b)", "differs in spacing or line breaks"),
            ("a\n", "a", "differs in the line breaks at its end"),
            (
                "a\nb = 2",
                "a\nb = 1",
                "differs in its wording from its line 2",
            ),
        ] {
            assert_eq!(describe(wanted, nearest), expected);
        }
    }
}

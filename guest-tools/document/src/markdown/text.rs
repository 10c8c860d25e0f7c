//! Text within a paragraph or a cell. Each mark is written once around a stretch that shares a style.

use super::marked::{MarkKind, Marked};
use crate::model::{Object, ObjectKind, Run, Script, Text};
use std::ops::Range;

/// Raised after a number, these make an ordinal, which reads the same on the line.
const ORDINAL_ENDINGS: [&str; 9] = ["st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme"];

pub(crate) fn text(text: &Text) -> Marked {
    if text.is_plain() {
        return text.plain().into();
    }
    let writer = Writer {
        text,
        is_small_print: text.is_small_print(),
        has_words: text.words().any(|run| run.object.is_none()),
    };
    let mut out = Marked::default();
    for runs in text.runs.chunk_by(|a, b| a.change == b.change) {
        let inner = writer.with_hiding(runs);
        let Some(change) = &runs[0].change else {
            out.append(&inner);
            continue;
        };
        let kind = if change.is_deletion {
            MarkKind::Deleted
        } else {
            MarkKind::Inserted
        };
        let (open, inner) = (format!("[{change}: "), inner.with_words_as(kind));
        // A space alone can join two words, or split one.
        if inner.text.bytes().all(|byte| byte == b' ') {
            out.markup(&open);
            out.append(&inner);
            out.markup("]");
        } else {
            enclose_lines(&mut out, (&open, "]", MarkKind::Markup), &inner);
        }
    }
    out
}

/// What goes before and after some words, and what that is to a reader.
type Brackets<'a> = (&'a str, &'a str, MarkKind);

struct Writer<'a> {
    text: &'a Text,
    is_small_print: bool,
    /// It is more than objects.
    has_words: bool,
}

impl Writer<'_> {
    fn with_hiding(&self, runs: &[Run]) -> Marked {
        let mut out = Marked::default();
        for runs in runs.chunk_by(|a, b| a.style.hidden == b.style.hidden) {
            let inner = self.with_links(runs);
            if runs[0].style.hidden {
                let inner = inner.with_words_as(MarkKind::Hidden);
                enclose_lines(&mut out, ("[hidden: ", "]", MarkKind::Markup), &inner);
            } else {
                out.append(&inner);
            }
        }
        out
    }

    fn with_links(&self, runs: &[Run]) -> Marked {
        let mut out = Marked::default();
        for runs in runs.chunk_by(|a, b| a.link == b.link) {
            let mut label = self.with_strikes(runs);
            let address = runs[0].link.map(|link| self.text.addresses[link].trim());
            match address.filter(|address| !says_the_same(&label.text, address)) {
                Some(address) => {
                    label.text = label.text.replace('\n', " ");
                    let close = format!("]({})", escape_address(address));
                    enclose(
                        &mut out,
                        ("[", &close, MarkKind::Markup),
                        &label,
                        0..label.text.len(),
                    );
                }
                None => out.append(&label),
            }
        }
        out
    }

    fn with_strikes(&self, runs: &[Run]) -> Marked {
        let mut out = Marked::default();
        for runs in runs.chunk_by(|a, b| a.style.struck == b.style.struck) {
            let mut inner = Marked::default();
            for run in runs {
                match run.object {
                    Some(index) => self.push_object(&mut inner, &self.text.objects[index]),
                    None => self.push_script(&mut inner, run),
                }
            }
            if runs[0].style.struck {
                let inner = inner.with_words_as(MarkKind::Struck);
                enclose_lines(&mut out, ("~~", "~~", MarkKind::Sign), &inner);
            } else {
                out.append(&inner);
            }
        }
        out
    }

    fn push_object(&self, out: &mut Marked, Object { kind, content }: &Object) {
        let content = super::blocks(content).one_line();
        let (open, close) = match kind {
            ObjectKind::Equation => ("$".into(), "$"),
            _ if content.text.is_empty() => (format!("[{kind}"), "]"),
            _ => (format!("[{kind}: "), "]"),
        };
        out.markup(&open);
        // A reader's sentence runs on past a picture that stands in it.
        if self.has_words && *kind != ObjectKind::Equation {
            out.markup(&content.text);
        } else if matches!(kind, ObjectKind::Header | ObjectKind::Footer) {
            out.append(&content.with_words_as(MarkKind::Margin));
        } else {
            out.append(&content);
        }
        out.markup(close);
    }

    /// Writes `10^6` or `H_2O`, with parentheses only where the end would not be clear.
    fn push_script(&self, out: &mut Marked, run: &Run) {
        let all = self.text.plain();
        let text = &all[run.range.clone()];
        if run.style.aside {
            return out.markup(text);
        }
        if self.is_small_print || run.style.script == Script::Normal {
            return out.words(text);
        }
        let (before, after) = (&all[..run.range.start], &all[run.range.end..]);
        let word = text.trim();
        let is_ordinal =
            ORDINAL_ENDINGS.contains(&word) && before.ends_with(|c: char| c.is_ascii_digit());
        // A sign such as ® or * cannot be taken for part of the word or number before it.
        let could_join = word.contains(|c: char| c.is_alphanumeric() || "+-\u{2212}".contains(c));
        let sign = match run.style.script {
            Script::Raised if could_join && !is_ordinal && !word.starts_with('[') => "^",
            Script::Lowered if could_join => "_",
            _ => return out.words(text),
        };
        let kind = |c: char| (c.is_numeric(), c.is_alphabetic());
        let runs_on = !text.ends_with(char::is_whitespace)
            && after.starts_with(char::is_alphanumeric)
            && after.chars().next().map(kind) == word.chars().last().map(kind);
        let is_one_word = word
            .trim_start_matches(['-', '\u{2212}'])
            .chars()
            .all(char::is_alphanumeric);
        if is_one_word && !runs_on {
            enclose(out, (sign, "", MarkKind::Sign), &text.into(), 0..text.len());
        } else {
            enclose(
                out,
                (&format!("{sign}("), ")", MarkKind::Sign),
                &text.into(),
                0..text.len(),
            );
        }
    }
}

/// Writes a part of some text between marks, and its outer white space outside them.
fn enclose(out: &mut Marked, (open, close, kind): Brackets<'_>, text: &Marked, part: Range<usize>) {
    let inner = text.trim(part.clone());
    out.append_part(text, part.start..inner.start);
    if !inner.is_empty() {
        out.mark(open, kind);
        out.append_part(text, inner.clone());
        out.mark(close, kind);
        out.append_part(text, inner.end..part.end);
    }
}

/// Each line and each cell has marks of its own, since a search shows one line alone.
fn enclose_lines(out: &mut Marked, brackets: Brackets<'_>, text: &Marked) {
    for line in text.split_after(&['\n', '\t']) {
        enclose(out, brackets, text, line);
    }
}

/// Whether a link's address would add nothing to its label.
fn says_the_same(label: &str, address: &str) -> bool {
    let bare = ["mailto:", "https://", "http://"]
        .into_iter()
        .find_map(|scheme| address.strip_prefix(scheme))
        .unwrap_or(address);
    let label = label.trim().trim_end_matches(['/', '.', ',', ';']);
    address.is_empty()
        || [address, bare]
            .map(|text| text.trim_end_matches('/'))
            .contains(&label)
}

/// An address must not end its link, its cell or its line early.
fn escape_address(address: &str) -> String {
    let is_balanced = address.matches('(').count() == address.matches(')').count();
    let mut out = String::new();
    for c in address.chars() {
        if c.is_ascii_control() || " |".contains(c) || (!is_balanced && "()".contains(c)) {
            out += &format!("%{:02X}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Style;

    /// Each piece's style is in letters: Hidden, Struck, Raised, Lowered, and `@` for a link.
    fn written(pieces: &[(&str, &str)]) -> String {
        let mut inline = Text::default();
        for (letters, text) in pieces {
            let (letters, address) = match letters.split_once('@') {
                Some((letters, address)) => (letters, Some(address)),
                None => (*letters, None),
            };
            let style = Style {
                hidden: letters.contains('H'),
                struck: letters.contains('S'),
                script: match letters.chars().last() {
                    Some('R') => Script::Raised,
                    Some('L') => Script::Lowered,
                    _ => Script::Normal,
                },
                aside: false,
            };
            inline.push_linked(text, style, address);
        }
        text(&inline).text
    }

    #[test]
    fn styles_become_marks() {
        let cases: &[(&[(&str, &str)], &str)] = &[
            (&[("", "$500"), ("R", "1")], "$500^1"),
            (&[("", "H"), ("L", "2"), ("", "O")], "H_2O"),
            (&[("", "10"), ("R", "-3"), ("", " m")], "10^-3 m"),
            (&[("", "2"), ("R", "3"), ("", "4")], "2^(3)4"),
            (&[("", "x"), ("R", "n+"), ("R", "1")], "x^(n+1)"),
            (
                &[("", "1"), ("R", "st"), ("", " Acme"), ("R", "®")],
                "1st Acme®",
            ),
            (&[("R", "all small print")], "all small print"),
            (
                &[("S", "thirty "), ("S", "days "), ("", "ten")],
                "~~thirty days~~ ten",
            ),
            (&[("S", "a\nb\tc")], "~~a~~\n~~b~~\t~~c~~"),
            (&[("", "900."), ("H", " Or 700.")], "900. [hidden: Or 700.]"),
            (&[("HS", "a"), ("H", " b")], "[hidden: ~~a~~ b]"),
            (&[("", "a"), ("HS", " "), ("", "b")], "a b"),
            (
                &[("@http://a/b c)", "the "), ("S@http://a/b c)", "old")],
                "[the ~~old~~](http://a/b%20c%29)",
            ),
            (&[("@mailto:a@b.org", "a@b.org")], "a@b.org"),
            (&[("@https://b.org", "a.org")], "[a.org](https://b.org)"),
        ];
        for (pieces, expected) in cases {
            assert_eq!(written(pieces), *expected);
        }
    }
}

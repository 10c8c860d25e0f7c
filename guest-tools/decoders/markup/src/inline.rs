//! Text within a paragraph or a cell, with the styles that change what it says.

use std::ops::Range;

/// Raised after a number, these make an ordinal, which reads the same on the line.
const ORDINAL_ENDINGS: [&str; 9] = ["st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Normal,
    Raised,
    Lowered,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub hidden: bool,
    pub struck: bool,
    pub script: Script,
}

struct Run {
    /// In [`Inline::text`].
    range: Range<usize>,
    style: Style,
    /// In [`Inline::addresses`].
    link: Option<usize>,
}

/// Collects styled text. Files split text into runs at will, so the marks are written at the end,
/// once around each stretch that shares a style.
#[derive(Default)]
pub struct Inline {
    text: String,
    runs: Vec<Run>,
    addresses: Vec<String>,
}

impl Inline {
    pub fn push(&mut self, text: &str, style: Style) {
        self.push_linked(text, style, None);
    }

    pub fn push_linked(&mut self, text: &str, style: Style, address: Option<&str>) {
        if text.is_empty() {
            return;
        }
        let link = address.map(|address| {
            if self.addresses.last().is_none_or(|last| last != address) {
                self.addresses.push(address.into());
            }
            self.addresses.len() - 1
        });
        let start = self.text.len();
        self.text.push_str(text);
        let range = start..self.text.len();
        match self.runs.last_mut() {
            Some(last) if last.style == style && last.link == link => last.range.end = range.end,
            _ => self.runs.push(Run { range, style, link }),
        }
    }

    /// The text so far, without marks.
    pub fn plain(&self) -> &str {
        &self.text
    }

    /// Whether there is nothing in it that a reader would see.
    pub fn is_unseen(&self) -> bool {
        self.words().all(|run| run.style.hidden)
    }

    pub fn finish(mut self) -> String {
        // With no ordinary text beside it, raised text is only small print.
        let script = self.words().next().map(|run| run.style.script);
        if self.words().all(|run| Some(run.style.script) == script) {
            for run in &mut self.runs {
                run.style.script = Script::Normal;
            }
        }
        let is_plain = |run: &Run| run.style == Style::default() && run.link.is_none();
        if self.runs.iter().all(is_plain) {
            return self.text;
        }
        let mut out = String::new();
        for runs in self.runs.chunk_by(|a, b| a.style.hidden == b.style.hidden) {
            let text = self.with_links(runs);
            if runs[0].style.hidden {
                enclose_lines(&mut out, "[hidden: ", &text, "]");
            } else {
                out += &text;
            }
        }
        out
    }

    /// The runs that are more than white space.
    fn words(&self) -> impl Iterator<Item = &Run> {
        let has_words = |run: &&Run| !self.text[run.range.clone()].trim().is_empty();
        self.runs.iter().filter(has_words)
    }

    fn with_links(&self, runs: &[Run]) -> String {
        let mut out = String::new();
        for runs in runs.chunk_by(|a, b| a.link == b.link) {
            let label = self.with_strikes(runs);
            let address = runs[0].link.map(|link| self.addresses[link].trim());
            match address.filter(|address| !says_the_same(&label, address)) {
                Some(address) => {
                    let close = format!("]({})", escape_address(address));
                    enclose(&mut out, "[", &label.replace('\n', " "), &close);
                }
                None => out += &label,
            }
        }
        out
    }

    fn with_strikes(&self, runs: &[Run]) -> String {
        let mut out = String::new();
        for runs in runs.chunk_by(|a, b| a.style.struck == b.style.struck) {
            let mut text = String::new();
            for run in runs {
                self.push_script(&mut text, run);
            }
            if runs[0].style.struck {
                enclose_lines(&mut out, "~~", &text, "~~");
            } else {
                out += &text;
            }
        }
        out
    }

    /// Writes `10^6` or `H_2O`, with parentheses only where the end would not be clear.
    fn push_script(&self, out: &mut String, run: &Run) {
        let text = &self.text[run.range.clone()];
        let (before, after) = (&self.text[..run.range.start], &self.text[run.range.end..]);
        let word = text.trim();
        let is_ordinal =
            ORDINAL_ENDINGS.contains(&word) && before.ends_with(|c: char| c.is_ascii_digit());
        // A sign such as ® or * cannot be taken for part of the word or number before it.
        let could_join = word.contains(|c: char| c.is_alphanumeric() || "+-\u{2212}".contains(c));
        let sign = match run.style.script {
            Script::Raised if could_join && !is_ordinal && !word.starts_with('[') => "^",
            Script::Lowered if could_join => "_",
            _ => return out.push_str(text),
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
            enclose(out, sign, text, "");
        } else {
            enclose(out, &format!("{sign}("), text, ")");
        }
    }
}

/// Writes text between marks, and its outer white space outside them.
fn enclose(out: &mut String, open: &str, text: &str, close: &str) {
    let inner = text.trim();
    if inner.is_empty() {
        return out.push_str(text);
    }
    let start = text.len() - text.trim_start().len();
    out.extend([
        &text[..start],
        open,
        inner,
        close,
        &text[start + inner.len()..],
    ]);
}

/// Each line and each cell has marks of its own, since a search shows one line alone.
fn enclose_lines(out: &mut String, open: &str, text: &str, close: &str) {
    for line in text.split_inclusive(['\n', '\t']) {
        enclose(out, open, line, close);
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

    /// Each piece's style is in letters: Hidden, Struck, Raised, Lowered, and `@` for a link.
    fn written(pieces: &[(&str, &str)]) -> String {
        let mut inline = Inline::default();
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
            };
            inline.push_linked(text, style, address);
        }
        inline.finish()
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

//! The `glob` argument, as a [`Glob`].
//!
//! The `glob` crate does the matching. globset would also expand braces, but its `?` and its classes
//! match one byte, so they miss every name that is not ASCII.

use filecell_sdk::{Error, fold};
use glob::{MatchOptions, Pattern};
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_ALTERNATIVES: usize = 256;
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// How many of a pattern's classes are also read as part of a name, in every combination.
const MAX_DOUBTFUL_CLASSES: u32 = 4;

/// A filter on paths that sees through normal forms and look-alikes, as the resolver does.
pub struct Glob {
    /// One for each choice between braces, and for each way to read the brackets.
    alternatives: Vec<Alternative>,
    /// The pattern has a `/`, so it is matched against paths and not names.
    is_for_paths: bool,
    is_negated: bool,
}

struct Alternative {
    composed: Pattern,
    /// Folding alone would lose a space beside CJK that a `*` stands for.
    folded: Pattern,
    lower_case: Option<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    Yes,
    /// It is not a match, but the answer should mention it.
    InOtherCase,
    No,
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, Error> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::argument(
                "glob",
                format!("it is longer than {MAX_PATTERN_BYTES} bytes"),
            ));
        }
        let (negation, path) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let has_root = path.starts_with('/') || path.starts_with("file://");
        match has_root
            .then(|| filecell_sdk::relative_path(path))
            .flatten()
            .as_deref()
        {
            Some(".") => Self::parse(&format!("{negation}./")),
            Some(relative) => Self::parse(&format!("{negation}./{relative}")),
            None => Self::parse(pattern),
        }
    }

    /// For a pattern that does not start with the workspace's path.
    fn parse(pattern: &str) -> Result<Self, Error> {
        let (pattern, is_negated) = pattern
            .strip_prefix('!')
            .map_or((pattern, false), |rest| (rest, true));
        let is_for_paths = pattern.contains('/');
        let below = if pattern.ends_with('/') { "**" } else { "" };
        let pattern = pattern
            .strip_prefix("./")
            .or(pattern.strip_prefix('/'))
            .unwrap_or(pattern);
        let mut alternatives = Vec::new();
        for choice in expand_braces(pattern.nfc().chain(below.chars()).collect())? {
            for reading in readings(&choice)? {
                alternatives.push(Alternative::new(&reading)?);
            }
        }
        Ok(Self {
            alternatives,
            is_for_paths,
            is_negated,
        })
    }

    /// How deep a walk must go to find every match, if the pattern says.
    pub fn depth(&self) -> Option<usize> {
        let depth = |text: &str| {
            if text.contains("**") {
                usize::MAX
            } else {
                text.matches('/').count() + 1
            }
        };
        self.alternatives
            .iter()
            .map(|alternative| depth(alternative.composed.as_str()))
            .max()
            .filter(|depth| *depth > 1 && !self.is_negated)
    }

    /// A pattern with no `/` is for the name. Any other is for the path below the folder asked for,
    /// or for the whole path: models write both. What `!` leaves out, it leaves out with its content.
    pub fn matches(&self, path: &[u8], below: &[u8]) -> Match {
        let (path, below) = (
            String::from_utf8_lossy(path),
            String::from_utf8_lossy(below),
        );
        let is_found = |is_match: fn(&Self, &str) -> bool| {
            if self.is_for_paths {
                is_match(self, &below) || is_match(self, &path)
            } else {
                let names = if self.is_negated { usize::MAX } else { 1 };
                below
                    .rsplit('/')
                    .take(names)
                    .any(|name| is_match(self, name))
            }
        };
        if is_found(Self::is_match) != self.is_negated {
            Match::Yes
        } else if !self.is_negated && is_found(Self::is_match_in_any_case) {
            Match::InOtherCase
        } else {
            Match::No
        }
    }

    fn is_match(&self, text: &str) -> bool {
        let composed: Cow<'_, str> = if text.is_ascii() {
            text.into()
        } else {
            text.nfc().collect()
        };
        let folded = fold(text);
        self.alternatives.iter().any(|alternative| {
            alternative.composed.matches_with(&composed, OPTIONS)
                || alternative.folded.matches_with(&folded, OPTIONS)
        })
    }

    fn is_match_in_any_case(&self, text: &str) -> bool {
        let text = fold(text).to_lowercase();
        let mut patterns = self
            .alternatives
            .iter()
            .flat_map(|alternative| &alternative.lower_case);
        patterns.any(|pattern| pattern.matches_with(&text, OPTIONS))
    }
}

impl Alternative {
    fn new(pattern: &str) -> Result<Self, Error> {
        let compile =
            |text: &str| Pattern::new(text).map_err(|error| Error::argument("glob", error.msg));
        // A full-width bracket is a character of the name, and must not fold into syntax.
        let literal = |c: char| {
            if c.is_ascii() {
                c.into()
            } else {
                Pattern::escape(&fold(c.encode_utf8(&mut [0; 4])))
            }
        };
        let folded = fold(&pattern.chars().map(literal).collect::<String>()).into_owned();
        Ok(Self {
            composed: compile(pattern)?,
            folded: compile(&folded)?,
            lower_case: compile(&folded.to_lowercase()).ok(),
        })
    }
}

/// Rewrites ripgrep's syntax in that of the `glob` crate, which has no backslash and whose `?` is a
/// character where ripgrep's is a byte. A class such as `[id]` gives two readings, since folders are
/// named so.
fn readings(pattern: &str) -> Result<Vec<String>, Error> {
    let mut readings = vec![String::new()];
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let is_name_start =
            pattern.len() == rest.len() || pattern[..pattern.len() - rest.len()].ends_with('/');
        let (length, mut forms) = match (first, rest[first.len_utf8()..].chars().next()) {
            ('\\', Some(escaped)) => (
                1 + escaped.len_utf8(),
                vec![Pattern::escape(&escaped.to_string())],
            ),
            ('*', Some('*')) => {
                let after = rest.trim_start_matches('*');
                let form = match (is_name_start, after.is_empty() || after.starts_with('/')) {
                    (true, true) => "**",
                    // Whoever writes `**.ts` means any depth.
                    (true, false) => "**/*",
                    (false, _) => "*",
                };
                (rest.len() - after.len(), vec![form.into()])
            }
            ('[', _) => bracket_forms(rest)?,
            _ => (first.len_utf8(), vec![first.into()]),
        };
        if readings.len() >= 1 << MAX_DOUBTFUL_CLASSES {
            forms.truncate(1);
        }
        let starts = readings.len();
        if forms.len() == 2 {
            readings.extend_from_within(..);
        }
        for (index, reading) in readings.iter_mut().enumerate() {
            reading.push_str(&forms[index / starts]);
        }
        rest = &rest[length..];
    }
    Ok(readings)
}

/// The length of the brackets that `text` starts with, and what they can stand for.
fn bracket_forms(text: &str) -> Result<(usize, Vec<String>), Error> {
    let (start, negation) = if text[1..].starts_with(['!', '^']) {
        (2, "!")
    } else {
        (1, "")
    };
    // A `]` that comes first is a member of the class.
    let end = text
        .match_indices(']')
        .map(|(at, _)| at)
        .find(|at| *at > start);
    match end {
        Some(end) => {
            let class = format!("[{negation}{}]", &text[start..end]);
            Ok((end + 1, vec![class, Pattern::escape(&text[..=end])]))
        }
        None if text.starts_with("[]") => Ok((2, vec![Pattern::escape("[]")])),
        None => Err(Error::argument(
            "glob",
            "a [ in it is never closed; to mean that character, put \\ before it",
        )),
    }
}

/// The places of a character where no backslash escapes it.
fn unescaped(pattern: &str, wanted: char) -> Vec<usize> {
    let (mut places, mut characters) = (Vec::new(), pattern.char_indices());
    while let Some((at, c)) = characters.next() {
        if c == '\\' {
            characters.next();
        } else if c == wanted {
            places.push(at);
        }
    }
    places
}

/// The places of the last `{` that has choices, of the commas between them, and of its `}`.
fn last_choices(pattern: &str) -> Option<Vec<usize>> {
    let (commas, ends) = (unescaped(pattern, ','), unescaped(pattern, '}'));
    unescaped(pattern, '{').into_iter().rev().find_map(|start| {
        let end = *ends.iter().find(|end| **end > start)?;
        let inside = Vec::from_iter(
            commas
                .iter()
                .copied()
                .filter(|comma| (start..end).contains(comma)),
        );
        (!inside.is_empty()).then(|| [vec![start], inside, vec![end]].concat())
    })
}

/// `*.{jpg,png}` as `*.jpg` and `*.png`. Braces with no comma between them are part of a name.
fn expand_braces(pattern: String) -> Result<Vec<String>, Error> {
    let (mut pending, mut expanded) = (vec![pattern], Vec::new());
    while let Some(pattern) = pending.pop() {
        match last_choices(&pattern) {
            Some(marks) => {
                let (before, after) =
                    (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                let choices = marks.windows(2).map(|pair| &pattern[pair[0] + 1..pair[1]]);
                pending.extend(
                    choices
                        .take(MAX_ALTERNATIVES + 1)
                        .map(|choice| format!("{before}{choice}{after}")),
                );
            }
            None => expanded.push(pattern),
        }
        if pending.len() + expanded.len() > MAX_ALTERNATIVES {
            return Err(Error::argument(
                "glob",
                format!("its braces make more than {MAX_ALTERNATIVES} patterns"),
            ));
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_models_mean_them() {
        for (pattern, path, expected) in [
            ("*.pdf", "docs/a.pdf", true),
            ("*.pdf", "a.PDF", false),
            ("*.{jpg,png}", "a.png", true),
            ("{a}.txt", "{a}.txt", true),
            ("docs/*.md", "docs/a.md", true),
            ("docs/*.md", "docs/old/a.md", false),
            ("docs/**/*.md", "docs/old/a.md", true),
            ("./docs/", "docs/old/a.md", true),
            ("/*.md", "a.md", true),
            ("**.ts", "a/b/c.ts", true),
            ("a/**.ts", "a/c.ts", true),
            ("a/**.ts", "a/b/c.ts", true),
            ("a**b", "axb", true),
            ("app/[id]/[a-c]*", "app/[id]/b.tsx", true),
            ("app/[id]/*", "app/i/b.tsx", true),
            ("[[...slug]]/*", "[[...slug]]/a", true),
            ("a[].txt", "a[].txt", true),
            (r"\[id\]", "[id]", true),
            (r"\[id\]", "i", false),
            (r"a\*", "ab", false),
            (r"\{a,b\}", "{a,b}", true),
            (r"{a\,b,c}", "a,b", true),
            (r"\!a", "!a", true),
            ("?[\u{e4}\u{f6}]", "\u{fc}a\u{308}", true),
            ("[^a].txt", "b.txt", true),
            ("!vendor", "vendor/a.rs", false),
            ("!vendor", "src/a.rs", true),
            ("M\u{e4}rz*", "Ma\u{308}rz.txt", true),
            ("Ma\u{308}rz*", "M\u{e4}rz.txt", true),
            ("* AM.png", "9.41\u{202f}AM.png", true),
            ("\u{ff3b}ab\u{ff3d}", "a", false),
        ] {
            let matches = Glob::parse(pattern)
                .unwrap()
                .matches(path.as_bytes(), path.as_bytes());
            assert_eq!(matches == Match::Yes, expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_miss_by_letter_case_is_told_from_others() {
        for (pattern, path, expected) in [
            ("*.heic", "a/IMG_1.HEIC", Match::InOtherCase),
            ("Docs/\u{c4}*", "docs/a\u{308}.txt", Match::InOtherCase),
            ("*.heic", "a.jpg", Match::No),
            ("!*.heic", "a.heic", Match::No),
        ] {
            let path = path.as_bytes();
            assert_eq!(Glob::new(pattern).unwrap().matches(path, path), expected);
        }
    }

    #[test]
    fn a_pattern_says_how_deep_to_walk() {
        for (pattern, depth) in [
            ("*.rs", None),
            ("a/*/c", Some(3)),
            ("{a/b,a/b/c}", Some(3)),
            ("**/*.rs", Some(usize::MAX)),
            ("**.rs", Some(usize::MAX)),
            ("!a/b", None),
        ] {
            assert_eq!(Glob::new(pattern).unwrap().depth(), depth, "{pattern}");
        }
    }

    #[test]
    fn a_malformed_or_explosive_pattern_is_refused() {
        for pattern in ["[a".into(), "{a,b}".repeat(9), "x".repeat(5000)] {
            let refused = matches!(Glob::new(&pattern), Err(Error::InvalidArguments(_)));
            assert!(refused, "{pattern:.20}");
        }
    }
}

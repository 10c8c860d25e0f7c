//! The `glob` argument.

use filecell_sdk::{Error, fold};
use glob::{MatchOptions, Pattern};
use unicode_normalization::UnicodeNormalization;

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_ALTERNATIVES: usize = 256;
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// A filter on paths that sees through normal forms and look-alikes, as the resolver does.
pub struct Glob {
    /// One pair for each choice between braces: the pattern composed, and the pattern folded.
    /// Folding alone would lose a space beside CJK that a `*` stands for.
    alternatives: Vec<(Pattern, Pattern)>,
    /// The pattern has a `/`, so it is matched against paths and not names.
    is_for_paths: bool,
    is_negated: bool,
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, Error> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::argument(
                "glob",
                format!("it is longer than {MAX_PATTERN_BYTES} bytes"),
            ));
        }
        let (pattern, is_negated) = pattern
            .strip_prefix('!')
            .map_or((pattern, false), |rest| (rest, true));
        let is_for_paths = pattern.contains('/');
        let pattern = ["/workspace/", "./", "/"]
            .into_iter()
            .find_map(|root| pattern.strip_prefix(root))
            .unwrap_or(pattern);
        let pattern = pattern.replace("[^", "[!") + if pattern.ends_with('/') { "**" } else { "" };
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
        let both = |text: String| {
            Ok((
                compile(&text)?,
                compile(&fold(&text.chars().map(literal).collect::<String>()))?,
            ))
        };
        let alternatives = expand_braces(pattern.nfc().collect())?
            .into_iter()
            .map(both)
            .collect::<Result<_, Error>>()?;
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
            .map(|(pattern, _)| depth(pattern.as_str()))
            .max()
            .filter(|depth| *depth > 1 && !self.is_negated)
    }

    /// A pattern with no `/` is for the name. Any other is for the path below the folder asked for,
    /// or for the whole path: models write both. What `!` leaves out, it leaves out with its content.
    pub fn matches(&self, path: &[u8], below: &[u8]) -> bool {
        let (path, below) = (
            String::from_utf8_lossy(path),
            String::from_utf8_lossy(below),
        );
        let is_match = |text: &str| {
            let composed: std::borrow::Cow<'_, str> = if text.is_ascii() {
                text.into()
            } else {
                text.nfc().collect()
            };
            let folded = fold(text);
            self.alternatives.iter().any(|(plain, loose)| {
                plain.matches_with(&composed, OPTIONS) || loose.matches_with(&folded, OPTIONS)
            })
        };
        let found = if self.is_for_paths {
            is_match(&below) || is_match(&path)
        } else {
            below
                .rsplit('/')
                .take(if self.is_negated { usize::MAX } else { 1 })
                .any(is_match)
        };
        found != self.is_negated
    }
}

/// `*.{jpg,png}` as `*.jpg` and `*.png`. Braces with no comma between them are part of a name.
fn expand_braces(pattern: String) -> Result<Vec<String>, Error> {
    let (mut pending, mut expanded) = (vec![pattern], Vec::new());
    while let Some(pattern) = pending.pop() {
        let mut groups = pattern.rmatch_indices('{').filter_map(|(start, _)| {
            Some((&pattern[..start], pattern[start + 1..].split_once('}')?))
        });
        match groups.find(|(_, (choices, _))| choices.contains(',')) {
            Some((before, (choices, after))) => pending.extend(
                choices
                    .split(',')
                    .take(MAX_ALTERNATIVES + 1)
                    .map(|choice| format!("{before}{choice}{after}")),
            ),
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
            ("/workspace/*.md", "a.md", true),
            ("[^a].txt", "b.txt", true),
            ("!vendor", "vendor/a.rs", false),
            ("!vendor", "src/a.rs", true),
            ("M\u{e4}rz*", "Ma\u{308}rz.txt", true),
            ("Ma\u{308}rz*", "M\u{e4}rz.txt", true),
            ("* AM.png", "9.41\u{202f}AM.png", true),
            ("\u{ff3b}ab\u{ff3d}", "a", false),
        ] {
            let matches = Glob::new(pattern)
                .unwrap()
                .matches(path.as_bytes(), path.as_bytes());
            assert_eq!(matches, expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_pattern_says_how_deep_to_walk() {
        for (pattern, depth) in [
            ("*.rs", None),
            ("a/*/c", Some(3)),
            ("{a/b,a/b/c}", Some(3)),
            ("**/*.rs", Some(usize::MAX)),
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

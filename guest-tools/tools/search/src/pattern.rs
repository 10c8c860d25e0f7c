//! A pattern that finds its text in either normal form.

use crate::wrapping;
use filecell_sdk::Error;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};
use std::cell::OnceCell;
use unicode_normalization::UnicodeNormalization;

/// A larger class, such as `\w`, is left as it is.
const MAX_EXPANDED_CLASS: usize = 64;
const MAX_COMPILED_BYTES: usize = 16 << 20;

pub struct Pattern {
    source: String,
    ignore_case: bool,
    /// For text files.
    pub exact: RegexMatcher,
    /// Compiled for the first document.
    across_wraps: OnceCell<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str, ignore_case: bool) -> Result<Self, Error> {
        if source.is_empty() {
            return Err(Error::argument("pattern", "it is empty"));
        }
        parse(source, false)?;
        let mut patterns = vec![source.to_owned()];
        if !source.is_ascii()
            && let Ok(composed) = parse(&source.nfc().collect::<String>(), false)
        {
            patterns.push(either_form(composed).to_string());
        }
        Ok(Self {
            source: source.into(),
            ignore_case,
            exact: build(&patterns, ignore_case)?,
            across_wraps: OnceCell::new(),
        })
    }

    /// For text that has [`wrapping::WRAP`] in it. `None` if that makes the pattern too large.
    pub fn across_wraps(&self) -> Option<&Regex> {
        let compile = || {
            let parsed = parse(&self.source.nfc().collect::<String>(), self.ignore_case).ok()?;
            // Building a whole DFA ahead would take longer than searching most documents.
            let config = Regex::config()
                .utf8_empty(false)
                .dfa(false)
                .nfa_size_limit(Some(MAX_COMPILED_BYTES))
                .hybrid_cache_capacity(MAX_COMPILED_BYTES);
            let rewritten = either_form(wrapping::allow_wraps(parsed));
            Regex::builder()
                .configure(config)
                .build_from_hir(&rewritten)
                .ok()
        };
        self.across_wraps.get_or_init(compile).as_ref()
    }
}

fn parse(pattern: &str, ignore_case: bool) -> Result<Hir, Error> {
    let mut parser = regex_syntax::ParserBuilder::new()
        .multi_line(true)
        .crlf(true)
        .utf8(false)
        .case_insensitive(ignore_case)
        .build();
    parser.parse(pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => invalid(error.kind()),
        regex_syntax::Error::Translate(error) => invalid(error.kind()),
        other => invalid(other),
    })
}

fn build(patterns: &[String], ignore_case: bool) -> Result<RegexMatcher, Error> {
    // `crlf` makes `$` match before a carriage return; lines still end at the line feed.
    RegexMatcherBuilder::new()
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .case_insensitive(ignore_case)
        .size_limit(MAX_COMPILED_BYTES)
        .dfa_size_limit(MAX_COMPILED_BYTES)
        .build_many(patterns)
        .map_err(invalid)
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::argument(
        "pattern",
        format!(
            "it is not a usable regular expression ({cause}); put \\ before a character that is meant literally"
        ),
    )
}

/// Rewrites a composed pattern so that each character also matches its decomposed form.
fn either_form(hir: Hir) -> Hir {
    match hir.into_kind() {
        HirKind::Literal(literal) => match str::from_utf8(&literal.0) {
            Ok(text) => Hir::concat(
                text.chars()
                    .map(|c| with_decomposed(Hir::literal(c.to_string().into_bytes()), [c]))
                    .collect(),
            ),
            Err(_) => Hir::literal(literal.0),
        },
        HirKind::Class(Class::Unicode(class)) => {
            let members: Vec<_> = class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .take(MAX_EXPANDED_CLASS + 1)
                .collect();
            let class = Hir::class(Class::Unicode(class));
            if members.len() > MAX_EXPANDED_CLASS {
                class
            } else {
                with_decomposed(class, members)
            }
        }
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(either_form(*repetition.sub)),
            ..repetition
        }),
        HirKind::Capture(capture) => either_form(*capture.sub),
        HirKind::Concat(parts) => Hir::concat(parts.into_iter().map(either_form).collect()),
        HirKind::Alternation(parts) => {
            Hir::alternation(parts.into_iter().map(either_form).collect())
        }
        HirKind::Class(class) => Hir::class(class),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

fn with_decomposed(composed: Hir, characters: impl IntoIterator<Item = char>) -> Hir {
    let forms = characters
        .into_iter()
        .map(|c| (c, c.nfd().collect::<String>()))
        .filter(|(c, parts)| !parts.starts_with(*c));
    Hir::alternation(
        forms
            .map(|(_, parts)| Hir::literal(parts.into_bytes()))
            .chain([composed])
            .collect(),
    )
}

//! Finding a phrase in a document, however the layout has broken it.
//!
//! In the text, each line feed that only wraps a paragraph becomes a carriage return. That keeps every
//! offset, and `^`, `$` and `.` treat it as they do a line feed. The pattern is then rewritten so that
//! its spaces, and the places between its letters, can match one.

use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition,
};
use std::sync::LazyLock;

pub const WRAP: u8 = b'\r';
/// Spaces, or a wrap in quoted mail.
const SPACES_PATTERN: &str = r"(?:[\t\r \xA0\u2000-\u200B\u202F\u205F\u3000]|\r(?:> ?)+)+";
const HYPHENS: [(char, char); 3] = [('-', '-'), ('\u{AD}', '\u{AD}'), ('\u{2010}', '\u{2011}')];
const SOFT_HYPHEN: &str = "\u{AD}";

/// Rewrites a pattern for text that has [`WRAP`] in it.
pub fn allow_wraps(hir: Hir) -> Hir {
    match hir.into_kind() {
        HirKind::Literal(literal) => in_sequence(vec![Hir::literal(literal.0)]),
        HirKind::Concat(parts) => in_sequence(parts),
        HirKind::Class(Class::Unicode(class))
            if is_all(&class, char::is_whitespace) && has(&class, ' ') =>
        {
            spaces()
        }
        HirKind::Class(Class::Unicode(mut class)) => {
            // `[ -]` and `\W` mean a space. `.` and `[^,]` do not, or they would run through a whole paragraph.
            let is_negated = has(&class, char::MAX);
            let means_space =
                has(&class, ' ') && (!is_negated || ('a'..='z').all(|c| !has(&class, c)));
            class.difference(&class_of(&[('\n', '\n'), ('\r', '\r')]));
            let class = Hir::class(Class::Unicode(class));
            if means_space {
                Hir::alternation(vec![spaces(), class])
            } else {
                class
            }
        }
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(allow_wraps(*repetition.sub)),
            ..repetition
        }),
        HirKind::Capture(capture) => allow_wraps(*capture.sub),
        HirKind::Alternation(parts) => {
            Hir::alternation(parts.into_iter().map(allow_wraps).collect())
        }
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

/// What a part of a pattern is, for the breaks that can come beside it.
#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Letter,
    /// A character of a script that is wrapped anywhere, with no hyphen.
    Unspaced,
    Hyphen,
    Space,
    Other,
}

fn in_sequence(parts: Vec<Hir>) -> Hir {
    let (mut sequence, mut previous) = (Vec::new(), Atom::Other);
    for (atom, part) in parts.into_iter().flat_map(atoms) {
        match (previous, atom) {
            (Atom::Space, Atom::Space) => continue,
            (Atom::Letter, Atom::Letter) => {
                // A table's cell has its lines joined by spaces, so any space counts after the hyphen.
                let broken = Hir::concat(vec![any_of(&HYPHENS), spaces()]);
                sequence.push(optional(Hir::alternation(vec![
                    broken,
                    Hir::literal(SOFT_HYPHEN.as_bytes()),
                ])));
            }
            (Atom::Hyphen, Atom::Letter) => sequence.push(optional(spaces())),
            (Atom::Hyphen | Atom::Unspaced, _) | (_, Atom::Unspaced) if !sequence.is_empty() => {
                sequence.push(optional(Hir::literal([WRAP])));
            }
            _ => {}
        }
        sequence.push(part);
        previous = atom;
    }
    Hir::concat(sequence)
}

/// Splits a literal into its characters, and rewrites each piece.
fn atoms(part: Hir) -> Vec<(Atom, Hir)> {
    let HirKind::Literal(literal) = part.kind() else {
        let atom = if is_letters(&part) {
            Atom::Letter
        } else {
            Atom::Other
        };
        return vec![(atom, allow_wraps(part))];
    };
    let Ok(text) = str::from_utf8(&literal.0) else {
        return vec![(Atom::Other, part)];
    };
    let atom = |c: char| {
        let itself = Hir::literal(c.to_string().into_bytes());
        match c {
            '-' | '\u{2010}' | '\u{2011}' => (Atom::Hyphen, any_of(&HYPHENS)),
            _ if c.is_whitespace() && !c.is_control() => (Atom::Space, spaces()),
            '\'' | '\u{2018}' | '\u{2019}' => (
                Atom::Other,
                any_of(&[('\'', '\''), ('\u{2018}', '\u{2019}')]),
            ),
            '"' | '\u{201C}'..='\u{201E}' => {
                (Atom::Other, any_of(&[('"', '"'), ('\u{201C}', '\u{201E}')]))
            }
            '\u{E00}'..='\u{EFF}'
            | '\u{2E80}'..='\u{D7AF}'
            | '\u{F900}'..='\u{FAFF}'
            | '\u{FF01}'..='\u{FF9F}' => (Atom::Unspaced, itself),
            _ if c.is_alphabetic() => (Atom::Letter, itself),
            _ => (Atom::Other, itself),
        }
    };
    text.chars().map(atom).collect()
}

/// Whether a part stands for letters, as `[Ss]`, `\w+` and `(ance|ed)` do.
fn is_letters(part: &Hir) -> bool {
    match part.kind() {
        HirKind::Literal(literal) => {
            str::from_utf8(&literal.0).is_ok_and(|text| text.chars().all(char::is_alphabetic))
        }
        HirKind::Class(Class::Unicode(class)) => {
            !has(class, ' ') && class.iter().any(|range| range.start().is_alphabetic())
        }
        HirKind::Repetition(_)
        | HirKind::Capture(_)
        | HirKind::Alternation(_)
        | HirKind::Concat(_) => part.kind().subs().iter().all(is_letters),
        _ => false,
    }
}

/// Any run of spaces and wraps.
fn spaces() -> Hir {
    static SPACES: LazyLock<Hir> =
        LazyLock::new(|| regex_syntax::parse(SPACES_PATTERN).unwrap_or_else(|_| Hir::fail()));
    SPACES.clone()
}

fn optional(hir: Hir) -> Hir {
    Hir::repetition(Repetition {
        min: 0,
        max: Some(1),
        greedy: true,
        sub: Box::new(hir),
    })
}

fn any_of(ranges: &[(char, char)]) -> Hir {
    Hir::class(Class::Unicode(class_of(ranges)))
}

fn class_of(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(
        ranges
            .iter()
            .map(|(start, end)| ClassUnicodeRange::new(*start, *end)),
    )
}

fn has(class: &ClassUnicode, c: char) -> bool {
    class
        .iter()
        .any(|range| (range.start()..=range.end()).contains(&c))
}

fn is_all(class: &ClassUnicode, holds: fn(char) -> bool) -> bool {
    class
        .iter()
        .flat_map(|range| range.start()..=range.end())
        .all(holds)
}

#[cfg(test)]
mod tests {
    use crate::pattern::Pattern;

    #[test]
    fn a_phrase_is_found_across_wraps_and_never_across_rows() {
        for (pattern, text, expected) in [
            ("Nordwind Freight", "to Nordwind\rFreight Ltd", true),
            (r"Nordwind\s+Freight", "Nordwind \r  Freight", true),
            ("Nordwind Freight", "Nordwind\u{a0}Freight", true),
            ("insurance claim", "an insur-\rance claim", true),
            ("(?i)INSURANCE", "insur\u{ad}ance", true),
            ("insur(ance|ed)", "insur\u{2010}\rance", true),
            ("insurance", "| insur- ance |", true),
            ("well-known", "well-\rknown", true),
            ("AB-1234", "AB\u{2011}\r1234", true),
            ("M\u{fc}ller", "Mu\u{308}l-\rler", true),
            ("\u{4fdd}\u{967a}", "\u{4fdd}\r\u{967a}", true),
            ("^b$", "a\rb\rc", true),
            ("Nordwind[ -]Freight", "> > Nordwind\r> > Freight", true),
            (r"Nordwind\W+Freight", "1.1\tNordwind\rFreight", true),
            ("O'Brien", "O\u{2019}Brien", true),
            ("insurance", "an insur-\r\rance", true),
            ("insurance", "insur\rance", false),
            ("wellknown", "well-known", false),
            ("12", "1-\r2", false),
            ("a.*c", "a\rc", false),
            ("a[^x]+c", "a\rc", false),
            (r"a\.[^x]+b", "a.\n\nb", false),
            (r"(?s-u)a\..+b", "a.\n\nb", false),
            ("(?i)[^a]", "aA", false),
            (r"a\. b", "a.\n\nb", false),
            ("Nordwind.* .*Freight", "| Nordwind |\n| Freight |", false),
        ] {
            let compiled = Pattern::new(pattern, false).unwrap();
            let found = compiled.across_wraps().unwrap().is_match(text);
            assert_eq!(found, expected, "{pattern} in {text:?}");
        }
    }
}

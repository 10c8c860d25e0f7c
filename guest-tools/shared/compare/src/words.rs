//! A text as a list of words and signs, each with its place.

use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const SOFT_HYPHEN: char = '\u{AD}';

/// Gives each different word a number. Both texts share one.
#[derive(Default)]
pub struct Vocabulary {
    ids: FxHashMap<Rc<str>, u32>,
    words: Vec<Rc<str>>,
}

impl Vocabulary {
    pub(crate) fn id(&mut self, word: &str) -> u32 {
        if let Some(id) = self.ids.get(word) {
            return *id;
        }
        let (id, word) = (self.words.len() as u32, Rc::<str>::from(word));
        self.words.push(word.clone());
        self.ids.insert(word, id);
        id
    }

    pub fn word(&self, id: u32) -> &str {
        &self.words[id as usize]
    }

    /// About the bytes that it takes.
    pub fn memory_bytes(&self) -> usize {
        80 * self.words.len()
    }
}

/// What sets some words apart from the same words in plain type.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Struck,
    Hidden,
}

#[derive(Clone, Copy)]
pub struct Word {
    pub(crate) id: u32,
    pub page: u32,
    pub line: u32,
    /// No space comes before it.
    is_attached: bool,
    /// It is a hyphen that ends a line, after a word.
    pub(crate) is_hyphen_at_end: bool,
}

#[derive(Default)]
pub struct Words {
    pub list: Vec<Word>,
    /// Its pages are those of paper, and can have running headers.
    pub has_printed_pages: bool,
    /// The headers and footers that its file says it has.
    pub(crate) margins: Vec<Vec<u32>>,
}

impl Words {
    /// Adds text that starts at a page and a line. `states` are in order, as ranges of its bytes.
    pub fn add(
        &mut self,
        vocabulary: &mut Vocabulary,
        text: &str,
        (page, first_line): (u32, u32),
        mut states: &[(Range<usize>, State)],
    ) {
        let (mut line, mut end) = (first_line, 0);
        while let Some(range) = next_word(text, end) {
            let gap = &text[end..range.start];
            line += gap.bytes().filter(|byte| *byte == b'\n').count() as u32;
            states = &states[states
                .iter()
                .take_while(|(part, _)| part.end <= range.start)
                .count()..];
            let word = usual_form(&text[range.clone()]);
            let id = match states.first().filter(|(part, _)| part.start < range.end) {
                None => vocabulary.id(&word),
                Some((_, State::Struck)) => vocabulary.id(&format!("~~{word}~~")),
                Some((_, State::Hidden)) => vocabulary.id(&format!("[hidden: {word}]")),
            };
            let is_attached = end > 0 && gap.is_empty();
            let is_hyphen_at_end = word == "-"
                && is_attached
                && text[range.end..]
                    .trim_start_matches([' ', '\r'])
                    .chars()
                    .next()
                    .is_none_or(|c| c == '\n');
            self.list.push(Word {
                id,
                page,
                line,
                is_attached,
                is_hyphen_at_end,
            });
            end = range.end;
        }
    }

    /// Adds a header or a footer. It is not compared, but tells which lines of the other text are one.
    pub fn add_margin(&mut self, vocabulary: &mut Vocabulary, text: &str) {
        let mut margin = Self::default();
        margin.add(vocabulary, text, (0, 0), &[]);
        self.margins.push(margin.ids());
    }

    pub fn ids(&self) -> Vec<u32> {
        self.list.iter().map(|word| word.id).collect()
    }

    /// Some of the words, on one line.
    pub fn spell(&self, part: Range<usize>, vocabulary: &Vocabulary) -> String {
        let mut text = String::new();
        for index in part {
            text += if text.is_empty() {
                ""
            } else {
                self.space_before(index)
            };
            text += vocabulary.word(self.list[index].id);
        }
        text
    }

    pub fn space_before(&self, index: usize) -> &'static str {
        if self.list.get(index).is_none_or(|word| word.is_attached) {
            ""
        } else {
            " "
        }
    }

    /// A word that is broken at a line's end keeps its hyphen only if it is met with one elsewhere.
    pub(crate) fn join_hyphenated(&mut self, vocabulary: &mut Vocabulary) {
        let (mut kept, mut next) = (0_usize, 0);
        while let Some(word) = self.list.get(next).copied() {
            let halves = kept
                .checked_sub(1)
                .zip(self.list.get(next + 1))
                .filter(|_| word.is_hyphen_at_end);
            let halves = halves.map(|(before, after)| {
                [self.list[before].id, after.id].map(|id| vocabulary.word(id))
            });
            match halves.filter(|[start, end]| {
                start.len() < 100
                    && start.ends_with(char::is_alphanumeric)
                    && end.starts_with(char::is_alphanumeric)
            }) {
                Some([start, end]) => {
                    let (solid, hyphenated) = (format!("{start}{end}"), format!("{start}-{end}"));
                    let is_known = |word: &str| vocabulary.ids.contains_key(word);
                    let has_hyphen = end.starts_with(char::is_numeric)
                        || (is_known(&hyphenated) && !is_known(&solid));
                    self.list[kept - 1].id =
                        vocabulary.id(if has_hyphen { &hyphenated } else { &solid });
                    next += 2;
                }
                None => {
                    self.list[kept] = word;
                    (kept, next) = (kept + 1, next + 1);
                }
            }
        }
        self.list.truncate(kept);
    }
}

/// A word, a number with its sign and separators, or any other one character.
fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = text[from..]
        .trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}'));
    let (start, mut characters) = (text.len() - rest.len(), rest.chars());
    let mut last = characters.next()?;
    let is_signed =
        matches!(last, '-' | '\u{2212}') && characters.as_str().starts_with(char::is_numeric);
    while is_signed || is_letter(last) {
        let mut ahead = characters.clone();
        let Some(mut next) = ahead.next() else { break };
        let joins = match next {
            '.' | ',' => last.is_numeric() && ahead.as_str().starts_with(char::is_numeric),
            '\'' | '\u{2019}' | '-' | '\u{2010}' | '\u{2011}' | SOFT_HYPHEN => {
                ahead.as_str().starts_with(is_letter)
            }
            _ => false,
        };
        if joins {
            next = ahead.next()?;
        } else if !is_letter(next) {
            break;
        }
        (last, characters) = (next, ahead);
    }
    Some(start..text.len() - characters.as_str().len())
}

/// Scripts that have no spaces are compared by their characters.
fn is_letter(c: char) -> bool {
    let is_unspaced =
        || matches!(c, '\u{E00}'..='\u{EFF}' | '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}');
    c.is_ascii_alphanumeric()
        || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced())
}

/// Typesetting changes quotes and hyphens at will.
fn usual_form(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        return word.into();
    }
    let is_alone = word.chars().count() == 1;
    let usual = |c| match c {
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201C}'..='\u{201E}' => Some('"'),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        SOFT_HYPHEN => is_alone.then_some('-'),
        other => Some(other),
    };
    word.nfc().filter_map(usual).collect()
}

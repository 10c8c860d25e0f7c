//! Which lines are headings. The file's tags and bookmarks say so where it has them, and otherwise
//! the lines' type and place do.

use crate::glyph::Role;
use crate::page::{PageContent, Title};
use crate::sequence::MARGIN;
use crate::span::{Look, PlacedGlyph, Span, is_cjk};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// From this many times the body's size, type is larger to the eye, and then a title's.
const LARGER: f32 = 1.12;
const TITLE: f32 = 1.5;
const MAX_LINES: usize = 3;
const MAX_WORDS: usize = 16;
/// What a caption starts with. Captions are often set like headings.
const CAPTIONS: [&str; 24] = [
    "fig",
    "figure",
    "table",
    "tab",
    "chart",
    "graph",
    "diagram",
    "exhibit",
    "source",
    "sources",
    "note",
    "notes",
    "image",
    "photo",
    "abbildung",
    "abb",
    "tabelle",
    "tableau",
    "figura",
    "tabla",
    "рис",
    "таблица",
    "图",
    "表",
];

/// The size and look of most of some text.
#[derive(Clone, Copy, Default)]
pub struct Type {
    pub size: f32,
    pub look: Look,
    /// The share of the letters that have it.
    pub share: f32,
    pub letters: usize,
}

impl Type {
    pub fn of(spans: &[Span<'_>]) -> Self {
        Self::choose(spans, false)
    }

    /// A page's running text. Tables and footnotes in smaller type can take up more of the page.
    pub fn of_body(spans: &[Span<'_>]) -> Self {
        Self::choose(spans, true)
    }

    fn choose(spans: &[Span<'_>], prefers_larger: bool) -> Self {
        const PARAGRAPH_LETTERS: usize = 250;
        let key = |glyph: &PlacedGlyph<'_>| ((glyph.size * 4.0).round() as u32, glyph.look);
        let mut counts = FxHashMap::<_, usize>::default();
        for run in spans.iter().flat_map(|span| {
            span.glyphs
                .chunk_by(|a, b| a.size == b.size && a.look == b.look)
        }) {
            let is_letter = |glyph: &&PlacedGlyph<'_>| {
                !glyph.style.hidden && glyph.text.starts_with(char::is_alphanumeric)
            };
            *counts.entry(key(&run[0])).or_default() += run.iter().filter(is_letter).count();
        }
        let letters: usize = counts.values().sum();
        let is_body = |count: usize| prefers_larger && count >= PARAGRAPH_LETTERS.max(letters / 5);
        let usual = counts.iter().max_by_key(|((size, look), count)| {
            (
                is_body(**count).then_some(*size),
                **count,
                *size,
                look.face.weight,
            )
        });
        let Some((&(size, look), _)) = usual.filter(|_| letters > 0) else {
            return Self::default();
        };
        // Small capitals, a number in another colour and a word in italics leave a heading what it is.
        let is_alike = |other: &(u32, Look)| {
            10 * other.0 >= 7 * size && other.1.face.weight >= look.face.weight
        };
        let alike = counts
            .iter()
            .filter(|(other, _)| is_alike(other))
            .map(|(_, count)| count);
        Self {
            size: size as f32 / 4.0,
            look,
            share: alike.sum::<usize>() as f32 / letters as f32,
            letters,
        }
    }

    fn is_like(self, other: Self) -> bool {
        (self.size - other.size).abs() < 0.06 * self.size && self.look == other.look
    }
}

/// A line of text, with what could make it a heading.
pub struct Line<'a> {
    pub text: &'a str,
    pub set_in: Type,
    pub across: Range<f32>,
    pub base: f32,
    /// How many pieces it has, with wide gaps between them.
    pub pieces: usize,
    /// It is turned, a figure's label, or a stand-in for a table or a figure.
    pub is_aside: bool,
}

/// Lines that are one heading.
pub struct Heading {
    pub lines: Range<usize>,
    pub level: u8,
}

/// In the order of the lines. `body` is the type of most of the page.
pub fn find(lines: &[Line<'_>], body: Type, content: &PageContent) -> Vec<Heading> {
    let page = Page {
        lines,
        body,
        top: content.bounds.y0 as f32,
        height: content.bounds.height() as f32,
    };
    let mut runs = Vec::<Range<usize>>::new();
    for run in lines.chunk_by(wraps_to) {
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(start..start + run.len());
    }
    let tagged = |run: &Range<usize>| match lines[run.start].set_in.look.role {
        Role::Heading(level) if run.len() <= 2 * MAX_LINES && !page.runs_on(run) => Some(level),
        _ => None,
    };
    let mut found = Vec::from_iter(
        content
            .titles
            .iter()
            .filter_map(|title| page.bookmarked(title)),
    );
    let mut is_taken = vec![false; lines.len()];
    let mut take = |heading: &Heading| {
        let own = &mut is_taken[heading.lines.clone()];
        let is_free = !own.contains(&true);
        own.iter_mut().for_each(|taken| *taken |= is_free);
        is_free
    };
    found.retain(&mut take);
    let first_entry = page.first_entry_of_contents();
    // Guessed sizes say little about a line's rank, and the entries of a table of contents head nothing.
    let may_guess = |run: &&Range<usize>| {
        !content.is_recognised && run.end <= first_entry.unwrap_or(usize::MAX)
    };
    let by_tag = runs.iter().filter_map(|run| {
        Some(Heading {
            lines: run.clone(),
            level: tagged(run)?,
        })
    });
    found.extend(by_tag.filter(&mut take));
    let by_type = |run: &Range<usize>| {
        let level = page
            .level_by_type(run)
            .or((Some(run.end) == first_entry && page.is_title_of_contents(run)).then_some(1))?;
        Some(Heading {
            lines: run.clone(),
            level,
        })
    };
    let mut guessed = Vec::from_iter(
        runs.iter()
            .filter(may_guess)
            .filter_map(by_type)
            .filter(&mut take),
    );
    page.rank_with_numbered(&mut guessed);
    found.append(&mut guessed);
    for heading in &mut found {
        if let Some(label) = page.label_of(heading).filter(|label| {
            take(&Heading {
                lines: *label..label + 1,
                level: 0,
            })
        }) {
            heading.lines.start = label;
        }
    }
    found.sort_by_key(|heading| heading.lines.start);
    found
}

/// Whether two lines are of one paragraph or one heading.
fn wraps_to(a: &Line<'_>, b: &Line<'_>) -> bool {
    let pitch = (b.base - a.base) / a.set_in.size;
    let overlaps = a.across.start < b.across.end && b.across.start < a.across.end;
    a.set_in.is_like(b.set_in)
        && (0.5..1.62).contains(&pitch)
        && overlaps
        && depth(b.text).is_none_or(|depth| depth < 2)
        && a.is_aside == b.is_aside
}

/// How many parts the number at the start of a heading has: 3 for `2.1.4`.
fn depth(text: &str) -> Option<u8> {
    let (number, title) = text.split_once(' ')?;
    let parts = Vec::from_iter(number.strip_suffix('.').unwrap_or(number).split('.'));
    let is_digits = |part: &str| {
        (1..=2).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_capitals = |part: &str| {
        part.bytes().all(|byte| b"IVX".contains(&byte)) && !part.is_empty()
            || (part.len() == 1 && part.starts_with(char::is_uppercase))
    };
    let is_number = (is_digits(parts[0]) || (is_capitals(parts[0]) && number.contains('.')))
        && parts[1..].iter().all(|part| is_digits(part));
    let has_title = title
        .trim_start()
        .starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase());
    (is_number && has_title).then_some(parts.len().min(6) as u8)
}

fn is_caption(text: &str) -> bool {
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let label = rest
        .trim_start_matches(['.', ' '])
        .split(' ')
        .next()
        .unwrap_or_default();
    CAPTIONS.contains(&&*word.to_lowercase())
        && (label.contains(|c: char| c.is_ascii_digit())
            || (label.ends_with([':', '.']) && label.len() < 6))
}

/// Letters and digits in lower case, which is what a bookmark and its heading have in common.
fn bare(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

struct Page<'a> {
    lines: &'a [Line<'a>],
    body: Type,
    top: f32,
    height: f32,
}

impl Page<'_> {
    fn is_in_margin(&self, line: &Line<'_>) -> bool {
        !(MARGIN..1.0 - MARGIN).contains(&((line.base - self.top) / self.height))
    }

    /// Whether its sentence goes on in the next line.
    fn runs_on(&self, run: &Range<usize>) -> bool {
        let last = &self.lines[run.end - 1];
        self.lines.get(run.end).is_some_and(|next| {
            next.text.starts_with(char::is_lowercase)
                && (0.0..1.45 * last.set_in.size).contains(&(next.base - last.base))
        })
    }

    /// If the page is a table of contents, the first line that ends in a page number.
    fn first_entry_of_contents(&self) -> Option<usize> {
        let is_entry = |line: &Line<'_>| {
            let title = line
                .text
                .trim_end_matches(|c: char| c.is_ascii_digit() || "ivx".contains(c));
            title.len() < line.text.len()
                && line.set_in.letters > 4
                && !self.is_in_margin(line)
                && (title.ends_with("  ")
                    || title.trim_end().ends_with("..")
                    || title.ends_with(". . "))
        };
        let entries = self.lines.iter().filter(|line| is_entry(line)).count();
        self.lines
            .iter()
            .position(is_entry)
            .filter(|_| entries >= 5 && 2 * entries > self.lines.len())
    }

    /// For the line above the first entry, whose type may well be smaller than theirs.
    fn is_title_of_contents(&self, run: &Range<usize>) -> bool {
        let line = &self.lines[run.start];
        let is_first = self.lines[..run.start]
            .iter()
            .all(|line| self.is_in_margin(line));
        is_first
            && run.len() == 1
            && line.pieces == 1
            && !line.is_aside
            && !self.is_in_margin(line)
            && line.text.split(' ').count() <= 4
    }

    /// The line above a heading, if that is only its number: `4` or `Chapter 4`.
    fn label_of(&self, heading: &Heading) -> Option<usize> {
        let index = heading.lines.start.checked_sub(1)?;
        let (label, title) = (&self.lines[index], &self.lines[index + 1]);
        let (word, number) = label.text.rsplit_once(' ').unwrap_or(("", label.text));
        let is_number = number.trim_end_matches('.').parse::<u8>().is_ok()
            && word.chars().all(char::is_alphabetic)
            && !is_caption(label.text);
        let is_above = (0.0..4.0 * title.set_in.size).contains(&(title.base - label.base))
            && label.across.start < title.across.end
            && title.across.start < label.across.end;
        (is_number
            && is_above
            && !self.is_in_margin(label)
            && (!word.is_empty() || title.set_in.size >= LARGER * self.body.size))
            .then_some(index)
    }

    /// A heading ranks no lower than a numbered one whose type is no larger.
    fn rank_with_numbered(&self, headings: &mut [Heading]) {
        let first = |heading: &Heading| &self.lines[heading.lines.start];
        let numbered = headings
            .iter()
            .filter(|heading| depth(first(heading).text).is_some());
        let numbered =
            Vec::from_iter(numbered.map(|heading| (first(heading).set_in.size, heading.level)));
        for heading in headings
            .iter_mut()
            .filter(|heading| depth(first(heading).text).is_none())
        {
            let lesser = numbered
                .iter()
                .filter(|(size, _)| *size <= first(heading).set_in.size && *size > self.body.size);
            heading.level = lesser.fold(heading.level, |level, (_, other)| level.min(*other));
        }
    }

    /// The lines that spell a bookmark's title. Of several, those in the largest type.
    fn bookmarked(&self, title: &Title) -> Option<Heading> {
        let wanted = bare(&title.text);
        let unnumbered = |text: &str| {
            text.trim_start_matches(|c: char| c.is_ascii_digit())
                .to_owned()
        };
        let spells_it = |first: usize| {
            let mut text = String::new();
            for (index, line) in self.lines.iter().enumerate().skip(first).take(MAX_LINES) {
                text += &bare(line.text);
                if line.is_aside || text.len() > wanted.len() + 8 || line.set_in.letters == 0 {
                    break;
                } else if !unnumbered(&text).is_empty() && unnumbered(&text) == unnumbered(&wanted)
                {
                    return Some(first..index + 1);
                }
            }
            None
        };
        let rank = |lines: &Range<usize>| {
            let line = &self.lines[lines.end - 1];
            (
                line.set_in.size as u32,
                !self.is_in_margin(line),
                line.set_in.look.face.weight,
                std::cmp::Reverse(lines.start),
            )
        };
        let lines = (0..self.lines.len())
            .filter_map(spells_it)
            .max_by_key(rank)?;
        Some(Heading {
            lines,
            level: title.level,
        })
    }

    /// `None` unless the run's type and place make it a heading.
    fn level_by_type(&self, run: &Range<usize>) -> Option<u8> {
        let own = &self.lines[run.clone()];
        let first = &own[0];
        let Type { size, look, .. } = first.set_in;
        let scale = size / self.body.size;
        if first.is_aside
            || look.role == Role::Furniture
            || own.len() > MAX_LINES + usize::from(scale >= TITLE)
        {
            return None;
        }
        let text = Vec::from_iter(own.iter().map(|line| line.text)).join(" ");
        let letters = || text.chars().filter(|c| c.is_alphabetic());
        let words = text.split_whitespace().count().max(
            text.matches(|c: char| is_cjk(c.encode_utf8(&mut [0; 4])))
                .count()
                / 2,
        );
        let (depth, is_title) = (depth(&text), scale >= TITLE);
        let reads_as_heading = letters().count() >= 2
            && 2 * letters().count() >= text.chars().filter(|c| !c.is_whitespace()).count()
            && words <= MAX_WORDS * (1 + usize::from(is_title))
            && text.starts_with(|c: char| {
                (c.is_alphanumeric() || "\"'“‘«¿¡".contains(c)) && (is_title || !c.is_lowercase())
            })
            && !text.ends_with([',', ';'])
            && (!text.ends_with(['.', '\u{3002}'])
                || words <= 6
                || depth.is_some()
                || scale >= LARGER)
            && !text.contains(['=', '@'])
            && !text.contains("://")
            && !text.contains("....")
            && !is_caption(&text)
            && own.iter().all(|line| {
                line.set_in.share > 0.9 && line.pieces <= 1 + usize::from(depth.is_some())
            });

        let is_bold =
            look.face.weight >= self.body.look.face.weight + 100 && look.face.weight > 400;
        let is_capitals = letters().count() > 3 && letters().all(char::is_uppercase);
        let is_italic = look.face.is_italic && !self.body.look.face.is_italic;
        let is_coloured = look
            .colour
            .zip(self.body.look.colour)
            .is_some_and(|(a, b)| a.distance(b) > 80);
        let before = run.start.checked_sub(1).map(|index| &self.lines[index]);
        // It has more room above it than below, where a paragraph starts at its own left edge.
        let is_set_apart = own.len() == 1
            && self.lines.get(run.end).is_some_and(|next| {
                let above = before
                    .map(|before| first.base - before.base)
                    .filter(|gap| *gap > 0.0)
                    .unwrap_or(f32::MAX);
                above > (1.15 * (next.base - first.base)).max(1.7 * size)
                    && next.base > first.base
                    && (next.across.start - first.across.start).abs() < 3.0 * size
                    && next.set_in.letters > first.set_in.letters
            });
        let stands_out = scale >= LARGER
            || (scale > 0.9 && is_bold)
            || (scale > 0.9
                && depth.is_some_and(|depth| is_italic || is_coloured || is_capitals || depth > 1)
                && !text.ends_with('.'))
            || (scale > 0.97 && is_capitals && words > 1 && !text.ends_with('.'))
            || (scale > 0.97
                && (is_italic || is_coloured)
                && is_set_apart
                && words <= 10
                && text.ends_with(char::is_alphanumeric));

        let starts_afresh = before.is_none_or(|before| {
            !(0.0..1.45 * size.min(before.set_in.size)).contains(&(first.base - before.base))
                || scale >= LARGER
                || before.is_aside
                || before.text.ends_with(['.', ':', '?', '!', '\u{3002}'])
        });
        let leads = run.end < self.lines.len() && (scale >= LARGER || !self.runs_on(run));
        let is_running = self.is_in_margin(first)
            && (scale < LARGER && depth.is_none() && !is_bold
                || first.base > self.top + self.height / 2.0);
        let by_size = match scale {
            TITLE.. => 1,
            LARGER.. => 2,
            _ => 3,
        };
        (reads_as_heading && stands_out && starts_afresh && (leads || is_title) && !is_running)
            .then_some(
                depth
                    .filter(|depth| *depth > 1 || scale >= LARGER || is_bold)
                    .unwrap_or(by_size),
            )
    }
}

//! A recognised line at its place on the straightened page, and its glyphs.

use super::flow;
use crate::glyph::{Face, Role};
use crate::page::{Letter, PageContent};
use crate::paint::Ink;
use filecell_decoder_sdk::recognition::{Legibility, Word};
use filecell_document::Style;
use kurbo::{Point, Rect, Vec2};

const DOUBT_MARK: &str = "[?]";
/// In ems: the narrowest gutter, how closely the lines beside it start under each other, and how far
/// up and down they are looked for.
const MIN_GUTTER: f64 = 0.8;
const MAX_RAGGEDNESS: f64 = 0.5;
const MAX_REACH: f64 = 8.0;
/// In ems. What is shorter than this on the left of a gap is a list's number or a label.
const MIN_COLUMN: f64 = 8.0;
/// In ems. A wider gap is no space, however many there are.
const MAX_SPACE: f64 = 0.75;
const MIN_JUSTIFIED_GAPS: usize = 4;

/// A line on the straightened page.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub words: &'a [Word],
    /// On its baseline, where its words count from.
    pub middle: Point,
    pub angle: i16,
    pub size: f64,
    /// Points for each pixel.
    pub scale: f64,
}

/// Where a gutter is narrow, the lines of two columns can be recognised as one. A gap is a gutter if
/// other lines start, or go on after a gap, at the same place.
pub fn cut_at_gutters<'a>(lines: &[Placed<'a>]) -> Vec<Placed<'a>> {
    let pieces = lines.iter().flat_map(|line| line.cut_where(|_| true));
    let mut starts = Vec::from_iter(pieces.map(|piece| piece.at(piece.words[0].start.into())));
    starts.sort_by(|a, b| a.x.total_cmp(&b.x));
    let cut = |line: &Placed<'a>| {
        let left = line.at(line.words[0].start.into()).x;
        line.cut_where(|start| {
            let leeway = MAX_RAGGEDNESS * line.size;
            let from = starts.partition_point(|other| other.x < start.x - leeway);
            let in_line = starts[from..]
                .iter()
                .take_while(|other| other.x <= start.x + leeway);
            let mut near =
                in_line.filter(|other| (other.y - start.y).abs() < MAX_REACH * line.size);
            // One of them is this one.
            start.x - left > MIN_COLUMN * line.size && near.nth(2).is_some()
        })
    };
    lines.iter().flat_map(cut).collect()
}

impl Placed<'_> {
    /// Cuts it at each wide gap for which `is_cut` holds. That is given where the next word starts.
    fn cut_where(&self, is_cut: impl Fn(Point) -> bool) -> Vec<Self> {
        let goes_on = |left: &Word, right: &Word| {
            let gap = f64::from(right.start - left.end) * self.scale;
            self.angle != 0 || gap < MIN_GUTTER * self.size || !is_cut(self.at(right.start.into()))
        };
        self.words
            .chunk_by(goes_on)
            .map(|words| Self { words, ..*self })
            .collect()
    }

    fn at(&self, pixels: f64) -> Point {
        self.middle + Vec2::from_angle(f64::from(self.angle).to_radians()) * pixels * self.scale
    }

    pub fn outline(&self) -> flow::Line {
        let (first, last) = (&self.words[0], &self.words[self.words.len() - 1]);
        let reach = Rect::from_points(self.at(first.start.into()), self.at(last.end.into()));
        flow::Line {
            across: reach.x0..reach.x1,
            base: reach.y0,
            size: self.size,
            is_upright: self.angle == 0,
        }
    }

    /// In pixels: a character's width, or the usual gap if a justified line has wider ones.
    fn space(&self) -> f64 {
        let characters: usize = self
            .words
            .iter()
            .map(|word| word.text.chars().count())
            .sum();
        let inked: f32 = self.words.iter().map(|word| word.end - word.start).sum();
        let mut gaps = Vec::from_iter(
            self.words
                .windows(2)
                .map(|pair| pair[1].start - pair[0].end),
        );
        gaps.sort_by(f32::total_cmp);
        let usual = gaps
            .get(gaps.len() / 2)
            .filter(|_| gaps.len() >= MIN_JUSTIFIED_GAPS);
        let space = (inked / characters.max(1) as f32).max(usual.copied().unwrap_or_default());
        f64::from(space).min(MAX_SPACE * self.size / self.scale)
    }

    /// Only a word's ends are known, so its characters are spread evenly between them.
    pub fn add_to(&self, content: &mut PageContent) {
        let mut add = |text: &str, start: f64, width: f64| {
            let letter = Letter {
                text: content.store(text),
                origin: self.at(start),
                angle: self.angle,
                advance: (width * self.scale) as f32,
                size: self.size as f32,
                ink: Ink::Unknown,
                face: Face::default(),
                role: Role::Unknown,
                layer: 0,
                style: Style {
                    aside: text == DOUBT_MARK,
                    ..Style::default()
                },
                link: None,
            };
            content.glyphs.push(letter);
        };
        let space = self.space();
        for word in self.words {
            let text = if word.text.is_empty() {
                "\u{FFFD}"
            } else {
                &word.text
            };
            let (start, end) = (f64::from(word.start), f64::from(word.end));
            let width = (end - start) / text.chars().count() as f64;
            for (index, c) in text.chars().enumerate() {
                add(
                    c.encode_utf8(&mut [0; 4]),
                    start + index as f64 * width,
                    width,
                );
            }
            if word.legibility == Legibility::Doubtful {
                add(DOUBT_MARK, end, 0.0);
            }
            add(" ", end, space);
        }
    }
}

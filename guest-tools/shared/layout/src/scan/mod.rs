//! Recognised lines as a page: set straight, given glyphs, and laid out like any other.

mod flow;
mod perspective;
mod placed;
#[cfg(test)]
mod tests;
mod typed;

use crate::page::PageContent;
use crate::text::lay_out;
use filecell_decoder_sdk::recognition::{self, Legibility, Line, Pixels, Word};
use filecell_document::{Blocks, Notice, Page};
use kurbo::{Affine, Point, Rect, Vec2};
use perspective::{Perspective, Sample};
use placed::Placed;

/// The layout's rules are in points, so the page is scaled until its usual type has this size.
const BODY_SIZE: f64 = 10.0;
/// A line's height, in ems.
const LINE_HEIGHT: f64 = 1.25;
/// A line's height depends on its letters too. Within these shares of the usual one, it is the usual type.
const BODY_HEIGHTS: std::ops::Range<f64> = 0.6..1.35;
/// In degrees. A line that is this close to the page's direction is only bent or in perspective.
const MAX_SLANT: f64 = 15.0;
/// In ems. A till prints up to 64 characters a line, and a letter's text is 40 ems wide or more.
const MAX_RECEIPT_WIDTH: f64 = 34.0;

/// The text that was recognised in a picture.
pub struct Scan {
    /// Each has a word at least.
    lines: Vec<Line>,
    /// The picture's.
    bounds: Rect,
}

fn length(line: &Line) -> f64 {
    line.words
        .iter()
        .map(|word| f64::from(word.end - word.start))
        .sum()
}

fn centre(line: &Line) -> Point {
    Point::new(line.x.into(), line.y.into())
}

impl Scan {
    /// Has the host recognise a picture.
    pub fn recognise(pixels: Pixels) -> Self {
        Self::new(
            recognition::recognise(&pixels),
            (pixels.width, pixels.height),
        )
    }

    pub fn new(mut lines: Vec<Line>, (width, height): (u32, u32)) -> Self {
        lines.retain(|line| !line.words.is_empty());
        Self {
            lines,
            bounds: Rect::new(0.0, 0.0, width.into(), height.into()),
        }
    }

    fn words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flat_map(|line| &line.words)
    }

    /// How many characters could be read.
    pub fn letters(&self) -> usize {
        self.words().map(|word| word.text.chars().count()).sum()
    }

    pub fn has(&self, legibility: Legibility) -> bool {
        self.words().any(|word| word.legibility == legibility)
    }

    /// What the answer must say if no character could be read.
    pub fn why_no_text(&self) -> Option<Notice> {
        (self.letters() == 0).then(|| match self.has(Legibility::Illegible) {
            true => Notice::Illegible,
            false => Notice::NothingRecognised,
        })
    }

    /// Gives the text, and adds to the page what must be said about it.
    pub fn lay_out(&self, page: &mut Page) -> Blocks {
        page.is_recognised = true;
        if let Some(notice) = self.why_no_text() {
            page.notices.add(notice);
            return Blocks::default();
        }
        let layout = lay_out(&self.content());
        let notices = [
            Some(Notice::Recognised),
            self.has(Legibility::Doubtful)
                .then_some(Notice::DoubtfulWords),
            self.has(Legibility::Illegible)
                .then_some(Notice::IllegibleWords),
            layout.is_doubtful.then_some(Notice::DoubtfulTable),
        ];
        page.notices.extend(notices.into_iter().flatten());
        layout.blocks
    }

    /// The value that half of the text, by its length, lies below.
    fn median(&self, value: impl Fn(&Line) -> f64) -> f64 {
        let mut values = Vec::from_iter(self.lines.iter().map(|line| (value(line), length(line))));
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = values.iter().map(|(_, length)| length).sum::<f64>() / 2.0;
        let middle = values.into_iter().find(|(_, length)| {
            left -= length;
            left <= 0.0
        });
        middle.map_or(0.0, |(value, _)| value)
    }

    /// The way that most of the text runs, in radians.
    fn direction(&self) -> f64 {
        let way = |line: &Line| Vec2::from_angle(line.angle.into()) * length(line);
        let rough = self
            .lines
            .iter()
            .map(way)
            .fold(Vec2::ZERO, |sum, way| sum + way)
            .atan2();
        rough + self.median(|line| Vec2::from_angle(f64::from(line.angle) - rough).atan2())
    }

    /// By the shape of its text, since a photo has the table around the paper too.
    fn is_receipt(&self, lines: &[flow::Line]) -> bool {
        let area = |line: &flow::Line| {
            Rect::new(
                line.across.start,
                line.base - line.size,
                line.across.end,
                line.base,
            )
        };
        let upright = lines.iter().filter(|line| line.is_upright);
        let text = upright.map(area).reduce(|a, b| a.union(b));
        let characters = self.words().flat_map(|word| word.text.chars());
        // A book's page is as narrow, but has far fewer figures and capitals.
        let small_letters = characters.filter(|c| c.is_alphabetic() && !c.is_uppercase());
        let is_prose = 3 * small_letters.count() > 2 * self.letters();
        !is_prose
            && text
                .is_some_and(|text| text.width() < text.height().min(MAX_RECEIPT_WIDTH * BODY_SIZE))
    }

    fn content(&self) -> PageContent {
        let (direction, usual_height) = (
            self.direction(),
            self.median(|line| line.height.into()).max(1.0),
        );
        let scale = BODY_SIZE * LINE_HEIGHT / usual_height;
        let turn = Affine::rotate(-direction).then_scale(scale);
        let bounds = turn.transform_rect_bbox(self.bounds);
        let to_page = turn.then_translate(-bounds.origin().to_vec2());
        let slant = |line: &Line| Vec2::from_angle(f64::from(line.angle) - direction).atan2();
        let is_level = |line: &Line| slant(line).to_degrees().abs() < MAX_SLANT;
        let sample = |line: &Line| Sample {
            middle: to_page * centre(line),
            slope: slant(line).tan(),
            length: length(line),
        };
        let level_lines = self.lines.iter().filter(|line| is_level(line));
        let perspective = Perspective::fit(&Vec::from_iter(level_lines.map(sample)));
        let lines = Vec::from_iter(self.lines.iter().map(|line| {
            let angle = match is_level(line) {
                true => 0.0,
                false => slant(line).to_degrees().round(),
            };
            let size = BODY_SIZE
                * match f64::from(line.height) / usual_height {
                    share if BODY_HEIGHTS.contains(&share) => 1.0,
                    share => share,
                };
            let down = Vec2::from_angle(angle.to_radians()).turn_90();
            Placed {
                words: &line.words,
                middle: perspective.level(to_page * centre(line)) + 0.3 * size * down,
                angle: (angle as i16).rem_euclid(360),
                size,
                scale,
            }
        }));
        let lines = placed::cut_at_gutters(&lines);
        let mut content =
            PageContent::new(to_page, (bounds.width() as f32, bounds.height() as f32));
        content.is_recognised = true;
        let outlines = Vec::from_iter(lines.iter().map(Placed::outline));
        content.is_receipt = self.is_receipt(&outlines);
        for index in flow::order(&outlines) {
            lines[index].add_to(&mut content);
        }
        content
    }
}

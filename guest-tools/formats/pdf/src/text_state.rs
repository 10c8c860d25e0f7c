//! The text state of a content stream: where the next glyph goes.

use crate::fonts::{FontId, Fonts};
use filecell_layout::{Frame, Glyph};
use hayro::kurbo::{Affine, Point, Vec2};

#[derive(Clone, Copy)]
pub struct TextState {
    pub font: Option<FontId>,
    pub size: f64,
    pub stretch: f64,
    pub letter_spacing: f64,
    pub word_spacing: f64,
    pub leading: f64,
    pub rise: f64,
    line: Affine,
    /// From the start of the line, in its own units.
    moved: Vec2,
}

impl Default for TextState {
    fn default() -> Self {
        Self {
            font: None,
            size: 1.0,
            stretch: 1.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            leading: 0.0,
            rise: 0.0,
            line: Affine::IDENTITY,
            moved: Vec2::ZERO,
        }
    }
}

impl TextState {
    pub fn start_line(&mut self, line: Affine) {
        (self.line, self.moved) = (line, Vec2::ZERO);
    }

    pub fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line.pre_translate(Vec2::new(x, y)));
    }

    pub fn next_line(&mut self) {
        self.move_line(0.0, -self.leading);
    }

    pub fn advance(&mut self, length: f64, is_vertical: bool) {
        if is_vertical {
            self.moved.y += length
        } else {
            self.moved.x += length * self.stretch
        }
    }

    /// Moves over a string, and gives each glyph to `draw` with its origin on the page.
    pub fn write(
        &mut self,
        string: &[u8],
        (fonts, font): (&mut Fonts, FontId),
        to_page: Affine,
        mut draw: impl FnMut(&Glyph, Point, &Frame),
    ) {
        let (line, is_vertical) = (to_page * self.line, fonts.is_vertical(font));
        let em = Vec2::new(self.size * self.stretch, self.size);
        let frame = Frame::new(line.pre_scale_non_uniform(em.x, em.y), is_vertical);
        fonts.each_glyph(font, string, |glyph, is_word_space| {
            let offset = Vec2::new(glyph.offset.x * em.x, glyph.offset.y * em.y + self.rise);
            draw(glyph, line * (self.moved + offset).to_point(), &frame);
            let own = if is_vertical {
                glyph.advance.y
            } else {
                glyph.advance.x
            };
            let spacing = self.letter_spacing
                + if is_word_space {
                    self.word_spacing
                } else {
                    0.0
                };
            self.advance(own * self.size + spacing, is_vertical);
        });
    }
}

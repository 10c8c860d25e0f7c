//! A paragraph's first letter that is set large, beside several of its lines.

use crate::page::{Letter, PageContent};

/// In times the size of the text beside it.
const MIN_SCALE: f32 = 1.8;
const MAX_ON_A_PAGE: usize = 16;

impl PageContent {
    /// Makes each an ordinary letter at the start of its first line.
    pub(crate) fn lower_drop_caps(&mut self) {
        let mut looked_at = 0;
        for index in 0..self.glyphs.len() {
            if looked_at < MAX_ON_A_PAGE && self.stands_alone(index) {
                looked_at += 1;
                self.lower(index);
            }
        }
    }

    /// Whether it is a capital with no neighbour of its own size.
    fn stands_alone(&self, index: usize) -> bool {
        let letter = &self.glyphs[index];
        let is_fellow = |other: &Letter| {
            other.size * MIN_SCALE > letter.size
                && (other.origin.y - letter.origin.y).abs() < 1.0
                && self.text_of(other) != " "
        };
        let near = index.saturating_sub(2)..(index + 3).min(self.glyphs.len());
        letter.angle == 0
            && !near
                .filter(|other| *other != index)
                .any(|other| is_fellow(&self.glyphs[other]))
            && self.text_of(letter).starts_with(char::is_uppercase)
    }

    fn lower(&mut self, index: usize) -> Option<()> {
        let cap = self.glyphs[index].clone();
        let right = cap.origin.x + f64::from(cap.advance);
        let is_beside = |(_, letter): &(usize, &Letter)| {
            let (size, rise) = (f64::from(letter.size), cap.origin.y - letter.origin.y);
            letter.size * MIN_SCALE <= cap.size
                && (-0.6 * size..1.5 * size).contains(&(letter.origin.x - right))
                && (0.6 * size..0.75 * f64::from(cap.size)).contains(&rise)
                && self.text_of(letter).starts_with(char::is_alphabetic)
        };
        let beside = self.glyphs.iter().enumerate().filter(is_beside);
        let (place, first) =
            beside.min_by_key(|(_, letter)| (letter.origin.y as i64, letter.origin.x as i64))?;
        let advance = cap.advance * first.size / cap.size;
        let origin = first.origin - (f64::from(advance), 0.0);
        self.glyphs[index] = Letter {
            text: cap.text,
            origin,
            advance,
            ..first.clone()
        };
        if index < place {
            self.glyphs[index..place].rotate_left(1);
        } else {
            self.glyphs[place..=index].rotate_right(1);
        }
        Some(())
    }
}

//! What a page's drawing says about its text: that it is hidden, struck out, or a link.

use crate::page::{Letter, PageContent};
use crate::paint::Ink;
use kurbo::{Point, Rect};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// In points. Smaller text is a speck.
const UNREADABLE_SIZE: f32 = 1.0;
/// Where a line strikes a letter out, in ems above the baseline. Lower down it is an underline.
const STRIKE_HEIGHTS: Range<f32> = 0.14..0.52;

impl PageContent {
    pub(crate) fn apply_meaning(&mut self) {
        self.is_recognised = self.is_text_over_a_scan();
        let mut start = 0;
        while start < self.glyphs.len() {
            let word = self.word_from(start);
            start = word.end;
            let is_hidden = self.is_hidden(&self.glyphs[word.clone()]);
            self.glyphs[word]
                .iter_mut()
                .for_each(|letter| letter.style.hidden = is_hidden);
        }
        if !self.rules.horizontal.is_empty() {
            self.mark_struck();
        }
        for area in &self.struck_areas {
            let is_inside = |letter: &&mut Letter| area.contains(letter.centre());
            self.glyphs
                .iter_mut()
                .filter(is_inside)
                .for_each(|letter| letter.style.struck = true);
        }
        for (number, link) in self.links.iter().enumerate() {
            let is_inside = |letter: &&mut Letter| link.area.contains(letter.centre());
            for letter in self.glyphs.iter_mut().filter(is_inside) {
                letter.link = u16::try_from(number).ok();
            }
        }
    }

    /// Programs that recognise text lay it over the scan in no ink. There it stands for what a
    /// reader sees, while among real text it says what a reader does not see.
    fn is_text_over_a_scan(&self) -> bool {
        let clear = self
            .glyphs
            .iter()
            .filter(|letter| letter.ink == Ink::Clear)
            .count();
        if clear == 0 || clear == self.glyphs.len() {
            return clear > 0 && self.has_graphics;
        }
        let Some(pictures) = self.paint.pictures().reduce(|a, b| a.union(b)) else {
            return false;
        };
        let on_top = self
            .glyphs
            .iter()
            .filter(|letter| pictures.contains(letter.centre()));
        let (clear, inked): (Vec<&Letter>, Vec<_>) =
            on_top.partition(|letter| letter.ink == Ink::Clear);
        clear.len() > inked.len()
    }

    /// The letters from `start` that touch each other. A word is hidden whole or not at all, so that
    /// a search still finds one whose end is cut off.
    pub(crate) fn word_from(&self, start: usize) -> Range<usize> {
        let touches = |pair: &[Letter]| {
            let reach = f64::from(pair[0].advance + 0.13 * pair[0].size);
            (pair[1].origin - pair[0].origin).hypot2() <= reach * reach
                && (pair[0].ink == pair[1].ink || pair[1].ink == Ink::Withheld)
                && pair.iter().all(|letter| self.text_of(letter) != " ")
        };
        start
            ..start
                + 1
                + self.glyphs[start..]
                    .windows(2)
                    .take_while(|pair| touches(pair))
                    .count()
    }

    fn is_hidden(&self, word: &[Letter]) -> bool {
        let (first, last) = (&word[0], &word[word.len() - 1]);
        let layer = usize::from(last.layer);
        let blends_in = |letter: &Letter| match letter.ink {
            Ink::Solid(colour) => self
                .paint
                .colour_at(letter.centre(), layer)
                .is_some_and(|behind| colour.blends_into(behind)),
            Ink::Unknown => false,
            Ink::Clear => !self.is_recognised,
            Ink::Withheld => true,
        };
        let is_speck = first.size < UNREADABLE_SIZE && matches!(first.ink, Ink::Solid(_));
        is_speck
            || (blends_in(first) && blends_in(last))
            || self
                .paint
                .covers(Rect::from_points(first.centre(), last.centre()), layer)
    }

    fn mark_struck(&mut self) {
        let mut crossed = FxHashMap::<usize, Vec<usize>>::default();
        for (index, letter) in self
            .glyphs
            .iter()
            .enumerate()
            .filter(|(_, letter)| letter.angle == 0)
        {
            let Point { x, y } = letter.origin;
            let heights = y as f32 - STRIKE_HEIGHTS.end * letter.size
                ..y as f32 - STRIKE_HEIGHTS.start * letter.size;
            if let Some(rule) = self
                .rules
                .crossing(x as f32 + letter.advance / 2.0, heights)
            {
                crossed.entry(rule).or_default().push(index);
            }
        }
        for (rule, indexes) in crossed {
            let rule = &self.rules.horizontal[rule];
            let letters = || indexes.iter().map(|index| &self.glyphs[*index]);
            // A chart's grid line or a table's border runs on past the text that it happens to cross.
            let starts_at = |letter: &Letter| letter.origin.x as f32 - rule.from < letter.size;
            let ends_at =
                |letter: &Letter| rule.to - (letter.origin.x as f32 + letter.advance) < letter.size;
            if letters().any(starts_at) && letters().any(ends_at) {
                indexes
                    .into_iter()
                    .for_each(|index| self.glyphs[index].style.struck = true);
            }
        }
    }
}

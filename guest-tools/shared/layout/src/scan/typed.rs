//! Real text that lies on top of a scan, such as a stamp or a form's values.

use super::{Scan, centre};
use crate::page::{Letter, PageContent};
use filecell_decoder_sdk::recognition::{Legibility, Line, Word};
use kurbo::{Affine, Point, Vec2};

impl Scan {
    /// Moves each word that is typed on the page into the line that was recognised there, in place of
    /// what was made of its pixels. What stays in `content` lies in no line. `scale` is the picture's
    /// pixels for each point. It gives false, and changes nothing, if all that was recognised is typed.
    pub fn take_typed_words(&mut self, content: &mut PageContent, scale: f64) -> bool {
        let to_picture = content.turn.inverse().then_scale(scale);
        let (mut start, mut left) = (0, Vec::new());
        let mut typed = vec![Vec::new(); self.lines.len()];
        while start < content.glyphs.len() {
            let range = content.word_from(start);
            start = range.end;
            let letters = &content.glyphs[range];
            let mut lines = self.lines.iter().enumerate();
            match lines.find_map(|(index, line)| {
                Some((index, word_in(line, letters, content, to_picture)?))
            }) {
                Some((index, word)) => typed[index].push(word),
                // Text in no ink is another program's reading of the same scan.
                None if content.is_recognised && !letters[0].is_inked() => {}
                None => left.extend_from_slice(letters),
            }
        }
        let is_scanned = |word: &Word, typed: &[Word]| covered_share(word, typed) < 0.5;
        let mut lines = self.lines.iter().zip(&typed);
        if !lines.any(|(line, typed)| line.words.iter().any(|word| is_scanned(word, typed))) {
            return false;
        }
        content.glyphs = left;
        for (line, typed) in self
            .lines
            .iter_mut()
            .zip(typed)
            .filter(|(_, typed)| !typed.is_empty())
        {
            line.words.retain(|word| is_scanned(word, &typed));
            line.words.extend(typed);
            line.words.sort_by(|a, b| a.start.total_cmp(&b.start));
        }
        true
    }
}

/// `None` unless the letters are plain to see, lie within the line, and run its way.
fn word_in(
    line: &Line,
    letters: &[Letter],
    content: &PageContent,
    to_picture: Affine,
) -> Option<Word> {
    let to_line = to_picture
        .then_translate(-centre(line).to_vec2())
        .then_rotate(-f64::from(line.angle));
    let (first, last) = (letters.first()?, letters.last()?);
    let way = Vec2::from_angle(f64::from(last.angle).to_radians());
    let (start, end) = (
        to_line * first.origin,
        to_line * (last.origin + way * f64::from(last.advance)),
    );
    let height = f64::from(line.height);
    let reach =
        f64::from(line.words.first()?.start) - height..f64::from(line.words.last()?.end) + height;
    let is_within =
        |point: Point| reach.contains(&point.x) && (0.0..0.6 * height).contains(&point.y);
    let is_plain = |letter: &Letter| {
        letter.is_inked()
            && letter.style == Default::default()
            && letter.link.is_none()
            && content.text_of(letter) != " "
    };
    let is_as_large =
        (to_line.determinant().sqrt() * f64::from(first.size) / height - 0.8).abs() < 0.4;
    (is_within(start)
        && is_within(end)
        && start.x < end.x
        && is_as_large
        && letters.iter().all(is_plain))
    .then(|| Word {
        text: letters
            .iter()
            .map(|letter| content.text_of(letter))
            .collect(),
        start: start.x as f32,
        end: end.x as f32,
        legibility: Legibility::Clear,
    })
}

fn covered_share(word: &Word, typed: &[Word]) -> f32 {
    let overlap = |other: &Word| (word.end.min(other.end) - word.start.max(other.start)).max(0.0);
    typed.iter().map(overlap).sum::<f32>() / (word.end - word.start)
}

//! The numbers in the margin of a court paper or a manuscript. They stay in the text, and a search
//! runs across them.

use crate::span::Span;

/// With fewer, they are as likely to be the numbers of a list.
const MIN_NUMBERS: usize = 4;

/// Marks the numbers that count evenly down the page, left or right of the text beside them.
pub fn mark(spans: &mut [Span<'_>]) {
    let number_of = |span: &Span<'_>| {
        let digits = span
            .glyphs
            .iter()
            .map(|glyph| glyph.text)
            .filter(|text| *text != " ");
        (span.angle == 0 && span.glyphs.len() <= 6)
            .then(|| String::from_iter(digits).parse::<u32>().ok())?
    };
    let (mut numbers, mut words) = (Vec::new(), Vec::new());
    for (index, span) in spans.iter().enumerate() {
        match number_of(span) {
            Some(number) => numbers.push((index, number)),
            None if span.angle == 0 => words.push(span.start..span.end),
            None => {}
        }
    }
    if numbers.len() < MIN_NUMBERS {
        return;
    }
    numbers.sort_by(|(a, _), (b, _)| spans[*a].base.total_cmp(&spans[*b].base));
    let (mut starts, mut ends): (Vec<_>, Vec<_>) =
        words.into_iter().map(|span| (span.start, span.end)).unzip();
    starts.sort_by(f32::total_cmp);
    ends.sort_by(|a, b| b.total_cmp(a));
    // A header or a stamp can reach into the margin.
    let (Some(left), Some(right)) = (starts.get(starts.len() / 10), ends.get(ends.len() / 10))
    else {
        return;
    };
    for is_left in [true, false] {
        let is_in_margin = |span: &Span<'_>| {
            if is_left {
                span.end < *left
            } else {
                span.start > *right
            }
        };
        let margin = Vec::from_iter(
            numbers
                .iter()
                .copied()
                .filter(|(index, _)| is_in_margin(&spans[*index])),
        );
        for step in [1, 5] {
            let runs =
                margin.chunk_by(|(_, above), (_, below)| above.checked_add(step) == Some(*below));
            for (index, _) in runs.filter(|run| run.len() >= MIN_NUMBERS).flatten() {
                spans[*index]
                    .glyphs
                    .iter_mut()
                    .for_each(|glyph| glyph.style.aside = true);
            }
        }
    }
}

//! A table's rows: which of its lines belong together, by its rules and by how its text wraps.

use super::columns::Columns;
use super::phrase::Line;
use super::strip::{Entry, Strip, meet};
use crate::rules::{Rule, Rules};
use std::ops::Range;

/// The entries of a row, from the top down. Those with the same first column are one cell.
pub type Row = Vec<Entry>;

#[derive(Default)]
pub struct Rows {
    pub header: Vec<Row>,
    pub body: Vec<Row>,
    /// How many lines were joined to a row with no rule to say so.
    pub guesses: usize,
}

pub struct Builder<'a> {
    pub(super) rules: &'a Rules,
    pub(super) columns: &'a Columns,
    pub(super) strips: Vec<Strip>,
    /// For each column, how far the text that lies only in it reaches.
    pub(super) extents: Vec<Range<f32>>,
    pub(super) is_framed: bool,
}

impl<'a> Builder<'a> {
    pub fn new(lines: &[Line], columns: &'a Columns, rules: &'a Rules) -> Self {
        let strip = |line| Strip::new(line, |phrase| columns.of(phrase));
        let strips: Vec<_> = lines.iter().map(strip).collect();
        let mut extents = vec![f32::MAX..f32::MIN; columns.count()];
        for entry in strips
            .iter()
            .flat_map(|strip| &strip.entries)
            .filter(|entry| entry.columns.clone().count() == 1)
        {
            let (extent, own) = (&mut extents[entry.column()], entry.across());
            *extent = extent.start.min(own.start)..extent.end.max(own.end);
        }
        let is_framed = columns.0.iter().any(|boundary| boundary.is_ruled);
        Self {
            rules,
            columns,
            strips,
            extents,
            is_framed,
        }
    }

    pub fn build(&self) -> Rows {
        let header = self.header_length();
        let mut rows = Rows {
            header: self.header(&self.strips[..header]),
            ..Rows::default()
        };
        let body = &self.strips[header..];
        let bands: Vec<_> = body
            .chunk_by(|a, b| self.rules_between(a, b).next().is_none())
            .collect();
        let is_ruled = bands.len() >= 3 || (self.is_framed && bands.len() + rows.header.len() >= 2);
        for band in bands {
            if is_ruled && !has_several_rows(band) {
                rows.body.push(
                    band.iter()
                        .flat_map(|strip| strip.entries.clone())
                        .collect(),
                );
            } else {
                self.split_band(band, &mut rows);
            }
        }
        if self.is_framed {
            self.join_tall_cells(&mut rows.body);
        }
        rows
    }

    /// The borders between two lines. What only underlines the upper one's words is none.
    pub(super) fn rules_between(
        &self,
        upper: &'a Strip,
        lower: &Strip,
    ) -> impl Iterator<Item = &Rule> {
        let heights = upper.base - 0.3 * upper.size..lower.base - 0.3 * lower.size;
        let underlines = |rule: &Rule, entry: &Entry| {
            let across = entry.across();
            rule.at - upper.base < 0.3 * upper.size
                && rule.from > across.start - 2.0
                && rule.to < across.end + 4.0
        };
        self.rules
            .horizontal_within(heights)
            .iter()
            .filter(move |rule| {
                let is_in_table = self.extents.iter().any(|extent| {
                    !extent.is_empty() && rule.covers(f32::midpoint(extent.start, extent.end))
                });
                is_in_table && !upper.entries.iter().any(|entry| underlines(rule, entry))
            })
    }

    /// Makes rows of lines that have no rule between them.
    fn split_band(&self, band: &[Strip], rows: &mut Rows) {
        let mut start = 0;
        for index in 1..=band.len() {
            if index < band.len()
                && self.continues(&band[start..index], &band[index], band.get(index + 1))
            {
                rows.guesses += 1;
                continue;
            }
            rows.body.push(
                band[start..index]
                    .iter()
                    .flat_map(|strip| strip.entries.clone())
                    .collect(),
            );
            start = index;
        }
    }

    /// Whether a line belongs to the row that the lines above it have begun.
    fn continues(&self, row: &[Strip], strip: &Strip, next: Option<&Strip>) -> bool {
        let above = &row[row.len() - 1];
        let pitch = (strip.base - above.base) / strip.size;
        let over = |entry: &Entry| {
            row.iter()
                .rev()
                .flat_map(|strip| &strip.entries)
                .find(|other| meet(&other.columns, &entry.columns))
        };
        let has_values = row.iter().any(|strip| strip.values().next().is_some());
        if pitch > 1.7
            || strip
                .values()
                .any(|entry| entry.is_number() && over(entry).is_some_and(Entry::is_number))
        {
            return false;
        }
        // Cells of different heights are centred on each other.
        if pitch < 0.85 {
            return true;
        }
        let Some(label) = strip.label() else {
            return true;
        };
        let Some(upper) = over(label) else {
            return strip.values().next().is_none()
                && next.is_none_or(|next| next.base - strip.base > 0.85 * strip.size);
        };
        let starts_low =
            |entry: &Entry| entry.first().first.is_lowercase() || entry.first().first == '(';
        let row_starts_low = row.iter().find_map(Strip::label).is_some_and(starts_low);
        let reads_on = (starts_low(label) && !row_starts_low)
            || matches!(upper.last().last, ',' | '-' | '/' | '&');
        let is_full = upper.across().end + label.first().first_word_width
            > self.extents[0].end - 0.3 * strip.size;
        match (has_values, strip.values().next().is_some()) {
            (true, true) => reads_on && is_full && !strip.has_numbers(),
            (true, false) => {
                let next_reads_on = next
                    .is_some_and(|next| next.label().is_none_or(starts_low) && next.has_numbers());
                let is_nearer_above = next
                    .is_some_and(|next| next.base - strip.base > 1.15 * (strip.base - above.base));
                reads_on
                    || (is_full
                        && !next_reads_on
                        && (is_nearer_above || next.is_none())
                        && label.last().last != ':')
            }
            (false, _) => {
                upper.last().last != ':'
                    && (reads_on
                        || (is_full
                            && upper
                                .phrases
                                .iter()
                                .map(|phrase| phrase.words)
                                .sum::<usize>()
                                > 2))
            }
        }
    }

    /// Between borders, a cell can be as tall as several rows. Its lines go to the first of them.
    fn join_tall_cells(&self, rows: &mut [Row]) {
        let top = |row: &Row| {
            row.iter()
                .map(|entry| entry.first().middle())
                .fold(f32::MAX, f32::min)
        };
        let bottom = |row: &Row| {
            row.iter()
                .map(|entry| entry.first().middle())
                .fold(f32::MIN, f32::max)
        };
        let gaps: Vec<_> = rows
            .windows(2)
            .map(|pair| {
                self.rules
                    .horizontal_within(bottom(&pair[0])..top(&pair[1]))
            })
            .collect();
        for (column, extent) in self
            .extents
            .iter()
            .enumerate()
            .filter(|(_, extent)| !extent.is_empty())
        {
            let middle = f32::midpoint(extent.start, extent.end);
            let mut first = 0;
            for index in 1..=rows.len() {
                let is_open = gaps.get(index - 1).is_some_and(|rules| {
                    !rules.is_empty() && !rules.iter().any(|rule| rule.covers(middle))
                });
                if is_open {
                    continue;
                }
                let tall = &mut rows[first..index];
                first = index;
                let own: Vec<_> = tall
                    .iter()
                    .flatten()
                    .filter(|entry| entry.column() == column)
                    .collect();
                let is_one_text = own.windows(2).all(|pair| {
                    pair[1].first().base - pair[0].first().base < 1.5 * pair[0].first().size
                        && !(pair[0].is_number() && pair[1].is_number())
                });
                if tall.len() > 1 && is_one_text {
                    let lines: Vec<_> = tall
                        .iter_mut()
                        .flat_map(|row| {
                            row.extract_if(.., |entry| entry.column() == column)
                                .collect::<Vec<_>>()
                        })
                        .collect();
                    tall[0].extend(lines);
                }
            }
        }
    }
}

/// Whether the lines between two rules are rows of their own: several have a label and figures.
fn has_several_rows(band: &[Strip]) -> bool {
    let figures: Vec<_> = band.iter().filter(|strip| strip.has_numbers()).collect();
    let is_label =
        |label: &Entry| !label.first().first.is_lowercase() && label.first().first != '(';
    let labelled = figures
        .iter()
        .filter(|strip| strip.label().is_some_and(is_label))
        .count();
    let is_all_figures =
        |strip: &&&Strip| strip.values().filter(|entry| entry.is_number()).count() >= 2;
    labelled >= 2 || figures.iter().filter(is_all_figures).count() >= 3
}

//! The lines at the top of a table that name its columns.

use super::rows::{Builder, Row};
use super::strip::{Entry, Strip, meet};
use crate::rules::Rule;
use std::ops::{Range, RangeInclusive};

/// More lines than this above the first rule are not a header.
const MAX_HEADER_LINES: usize = 8;

impl Builder<'_> {
    /// How many lines name the columns: those above the first rule across the table, or else those
    /// above the first line of figures.
    pub(super) fn header_length(&self) -> usize {
        let strips = &self.strips[..self.strips.len().min(MAX_HEADER_LINES + 1)];
        let middles = || {
            self.extents
                .iter()
                .filter(|extent| !extent.is_empty())
                .map(|extent| f32::midpoint(extent.start, extent.end))
        };
        let is_ruled_off = |pair: &[Strip]| {
            middles().all(|middle| {
                self.rules_between(&pair[0], &pair[1])
                    .any(|rule| rule.covers(middle))
            })
        };
        let is_data = |strip: &Strip| strip.label().is_some() && strip.has_numbers();
        let ruled = strips
            .windows(2)
            .position(is_ruled_off)
            .map(|index| index + 1);
        let ruled = ruled.filter(|length| {
            strips[..*length]
                .iter()
                .filter(|strip| is_data(strip))
                .count()
                < 2
        });
        ruled.unwrap_or_else(|| {
            let mut length = strips
                .iter()
                .skip(1)
                .position(is_data)
                .map_or(0, |index| index + 1);
            // A label with no figures beside it is a section's heading, or the start of the row.
            while length > 1 && strips[length - 1].values().next().is_none() {
                length -= 1;
            }
            // A heading's second line seldom fills every column, and with capitals. A row of words does.
            let is_row = |strip: &Strip| {
                strip.entries.len() == self.columns.count()
                    && strip
                        .entries
                        .iter()
                        .all(|entry| entry.first().first.is_uppercase())
            };
            if length > 1 && (is_data(&strips[0]) || strips[..2].iter().all(is_row)) {
                1
            } else {
                length
            }
        })
    }

    /// Stacks each column's lines into cells. A cell over several columns is in a row above theirs.
    pub(super) fn header(&self, strips: &[Strip]) -> Vec<Row> {
        let mut cells: Vec<Vec<Entry>> = Vec::new();
        for strip in strips {
            for entry in &strip.entries {
                let entry = Entry {
                    columns: self.heading_reach(entry, strip),
                    ..entry.clone()
                };
                let above = cells
                    .iter_mut()
                    .rfind(|cell| meet(&cell[0].columns, &entry.columns));
                match above.filter(|cell| {
                    cell[0].columns == entry.columns
                        && !self.is_separated(&cell[cell.len() - 1], &entry)
                }) {
                    Some(cell) => cell.push(entry),
                    None => cells.push(vec![entry]),
                }
            }
        }
        // From the bottom up, each cell goes into the row above the highest that is under it.
        let mut heights = vec![0; self.columns.count()];
        let mut rows: Vec<Row> = Vec::new();
        for cell in cells.into_iter().rev() {
            let columns = cell[0].columns.clone();
            let level = heights[columns.clone()].iter().copied().max().unwrap_or(0);
            heights[columns].fill(level + 1);
            rows.resize(rows.len().max(level + 1), Row::new());
            rows[level].extend(cell);
        }
        rows.reverse();
        rows
    }

    /// The columns that a heading is for: up to the borders beside it, or as far as the rule under it.
    fn heading_reach(&self, entry: &Entry, strip: &Strip) -> RangeInclusive<usize> {
        let y = entry.first().middle();
        let others = || {
            strip
                .entries
                .iter()
                .filter(|other| other.columns != entry.columns)
        };
        let (mut first, mut last) = entry.columns.clone().into_inner();
        if self.is_framed {
            let is_open = |index: usize| {
                !self.rules.separates(
                    self.columns.0[index].at() - 5.0,
                    self.columns.0[index].at() + 5.0,
                    y,
                )
            };
            while first > 0 && is_open(first - 1) {
                first -= 1;
            }
            while last < self.columns.0.len() && is_open(last) {
                last += 1;
            }
        } else {
            let below = self.rules.horizontal_within(y..y + 2.8 * strip.size);
            if let Some(rule) = below.iter().find(|rule| rule.covers(entry.centre())) {
                let is_under = |extent: &Range<f32>| {
                    !extent.is_empty() && rule.covers(f32::midpoint(extent.start, extent.end))
                };
                let (left, right) = (
                    self.extents.iter().position(is_under),
                    self.extents.iter().rposition(is_under),
                );
                if let Some((left @ 1.., right)) = left.zip(right) {
                    let is_last_line = !self.strips.iter().any(|other| {
                        (strip.base + 1.0..rule.at).contains(&other.base)
                            && other
                                .entries
                                .iter()
                                .filter(|entry| meet(&entry.columns, &(left..=right)))
                                .count()
                                > 1
                    });
                    if is_last_line {
                        (first, last) = (first.min(left), last.max(right));
                    }
                }
            }
        }
        let is_alone = !others().any(|other| meet(&other.columns, &(first..=last)));
        if is_alone {
            first..=last
        } else {
            entry.columns.clone()
        }
    }

    fn is_separated(&self, upper: &Entry, lower: &Entry) -> bool {
        let heights = upper.first().middle()..lower.first().middle();
        let is_border = |rule: &Rule| {
            rule.covers(lower.centre())
                && rule.covers(upper.centre())
                && rule.to - rule.from > upper.across().end - upper.across().start + 4.0
        };
        self.rules.horizontal_within(heights).iter().any(is_border)
    }
}

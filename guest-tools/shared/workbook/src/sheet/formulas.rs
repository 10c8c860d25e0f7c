//! A sheet's formulas, which are listed after its rows. One that is filled down or across is given once.

use filecell_document::{Area, Blocks, ObjectKind, Place};
use filecell_formula::moved;
use std::collections::BTreeMap;

/// Cells that all have the formula of the first, as filling moves it.
struct Run {
    area: Area,
    text: String,
}

#[derive(Default)]
pub struct Formulas {
    runs: Vec<Run>,
    /// By column, the place in `runs` of the one that is furthest down.
    lowest: BTreeMap<u32, usize>,
}

impl Formulas {
    /// Cells come row by row.
    pub fn add(&mut self, area: Area, text: String) {
        let place = area.first;
        let above = self
            .lowest
            .get(&place.column)
            .map(|index| &mut self.runs[*index]);
        let is_next = |run: &&mut Run| {
            area.last == place
                && place.row.checked_sub(1) == Some(run.area.last.row)
                && !is_array(&text)
        };
        match above
            .filter(is_next)
            .filter(|run| moved(&run.text, run.area.first, place) == text)
        {
            Some(run) => run.area.last.row = place.row,
            None => {
                self.lowest.insert(place.column, self.runs.len());
                self.runs.push(Run { area, text });
            }
        }
    }

    pub fn write(&self, out: &mut Blocks) {
        let mut runs = Vec::from_iter(&self.runs);
        runs.sort_by_key(|run| run.area.first);
        let is_beside = |left: &&Run, right: &&Run| {
            let next = Place::new(left.area.first.row, left.area.last.column.saturating_add(1));
            right.area.first == next
                && right.area.last.row == left.area.last.row
                && !is_array(&left.text)
                && moved(&left.text, left.area.first, next) == right.text
        };
        for block in runs.chunk_by(is_beside) {
            let area = Area {
                first: block[0].area.first,
                last: block[block.len() - 1].area.last,
            };
            out.paragraph(ObjectKind::Formula(area).with(block[0].text.as_str()));
        }
    }
}

fn is_array(text: &str) -> bool {
    text.starts_with('{')
}

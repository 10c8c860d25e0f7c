//! Which formulas' results a change makes stale. Where that cannot be told, they count as stale.

use super::sheet::{Content, Entry, Sheet};
use filecell_document::{Area, Place};
use filecell_formula::{Precedent, precedents};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Each pass follows a chain of formulas down or up a sheet. A model that needs more is all stale.
const MAX_PASSES: usize = 20;
const MAX_ARRAY_CELLS: u64 = 1 << 20;

/// By their names in lower case.
#[derive(Default)]
pub struct Names {
    sheets: HashMap<String, usize>,
    /// A name can have another meaning on each sheet.
    defined: HashMap<String, Vec<String>>,
}

impl Names {
    pub fn add_sheet(&mut self, name: &str, index: usize) {
        self.sheets.insert(name.to_lowercase(), index);
    }

    pub fn define(&mut self, name: &str, formula: &str) {
        self.defined
            .entry(name.to_lowercase())
            .or_default()
            .push(formula.into());
    }

    /// The cells that a formula on a sheet reads. `None` if that is not known.
    fn read_by(&self, formula: &str, sheet: usize) -> Option<Vec<(usize, Area)>> {
        let (mut areas, mut pending, mut seen) = (Vec::new(), precedents(formula), BTreeSet::new());
        while let Some(precedent) = pending.pop() {
            match precedent {
                Precedent::Cells(None, area) => areas.push((sheet, area)),
                Precedent::Cells(Some(name), area) => {
                    areas.push((*self.sheets.get(&name.to_lowercase())?, area))
                }
                Precedent::Name(name) => {
                    for meaning in self
                        .defined
                        .get(&name.to_lowercase())
                        .filter(|_| seen.insert(name.to_lowercase()))
                        .into_iter()
                        .flatten()
                    {
                        // A reference without `$` moves with the cell that uses the name.
                        let is_fixed = filecell_formula::moved(
                            meaning,
                            Place::default(),
                            Place::new(1_u32, 1_u32),
                        ) == *meaning;
                        pending.extend(is_fixed.then(|| precedents(meaning))?);
                    }
                }
                Precedent::Unknown => return None,
            }
        }
        Some(areas)
    }
}

#[derive(Default)]
pub struct Stale {
    /// By sheet and column, the rows of the cells that have changed or are stale.
    rows: BTreeMap<(usize, u32), BTreeSet<u32>>,
    pub formulas: BTreeSet<(usize, Place)>,
}

impl Stale {
    pub fn find(
        sheets: &[Sheet],
        names: &Names,
        entries: &BTreeMap<usize, BTreeMap<Place, Entry>>,
    ) -> Self {
        let mut stale = Self::default();
        for (sheet, (place, entry)) in entries
            .iter()
            .flat_map(|(sheet, own)| own.iter().map(move |entry| (*sheet, entry)))
        {
            stale.add(sheet, Area::of(*place));
            stale
                .formulas
                .extend(matches!(entry.content, Content::Formula(_)).then_some((sheet, *place)));
        }
        let all = sheets.iter().enumerate().flat_map(|(index, sheet)| {
            sheet
                .formulas
                .iter()
                .map(move |formula| (index, sheet, formula))
        });
        let kept = all.filter(|(index, _, formula)| !stale.has(*index, formula.area.first));
        let mut fresh = Vec::from_iter(kept.map(|(index, sheet, formula)| {
            (
                index,
                formula.area,
                sheet
                    .text_of(formula)
                    .and_then(|text| names.read_by(&text, index)),
            )
        }));
        for pass in 0..=MAX_PASSES {
            let count = fresh.len();
            fresh.retain(|(sheet, own, read)| {
                let is_stale = pass == MAX_PASSES
                    || read.as_ref().is_none_or(|read| {
                        read.iter()
                            .any(|(sheet, area)| stale.touches(*sheet, *area))
                    });
                if is_stale {
                    stale.add(*sheet, *own);
                    stale.formulas.insert((*sheet, own.first));
                }
                !is_stale
            });
            if fresh.len() == count {
                break;
            }
            fresh.reverse();
        }
        stale
    }

    fn add(&mut self, sheet: usize, area: Area) {
        let cells = (area.first.column..=area.last.column)
            .flat_map(|column| (area.first.row..=area.last.row).map(move |row| (column, row)));
        for (column, row) in cells.take(MAX_ARRAY_CELLS as usize) {
            self.rows.entry((sheet, column)).or_default().insert(row);
        }
    }

    fn touches(&self, sheet: usize, area: Area) -> bool {
        self.rows
            .range((sheet, area.first.column)..=(sheet, area.last.column))
            .any(|(_, rows)| rows.range(area.first.row..=area.last.row).next().is_some())
    }

    pub fn has(&self, sheet: usize, place: Place) -> bool {
        self.touches(sheet, Area::of(place))
    }
}

//! Where the tables of a grid are. Rows go by once, and only those that may start a table are held.

mod amounts;
mod body;
mod header;
mod payment;
mod totals;

use crate::grid::{Break, Column, Grid, Row, Table};
use body::Body;
use header::Sample;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

/// So many rows are looked at to find a table's header.
const LOOKAHEAD: usize = 40;

/// The one table of a format that names its columns itself.
pub fn with_names(names: Vec<String>, row_count: u64) -> Table {
    let mut notes = Vec::new();
    let columns = header::unique(
        (0..).zip(names).map(|(index, name)| Column { index, name }),
        &mut notes,
    );
    Table {
        columns,
        row_count,
        notes,
        rows: 0..u64::MAX,
        span: 0..u32::MAX,
        ..Table::default()
    }
}

/// From the top down, and those that stand side by side from the left.
pub fn find<G: Grid + ?Sized>(grid: &G) -> Result<Vec<Table>, G::Error> {
    let mut first = Vec::new();
    grid.scan(None, &mut |row| {
        let goes_on = first.is_empty() || row.follows < Break::Page;
        first.extend(goes_on.then(|| Sample::of(0, row)));
        goes_on && first.len() < LOOKAHEAD
    })?;
    let mut finders = Vec::from_iter(spans(&first).into_iter().map(Finder::new));
    let mut place = 0;
    grid.scan(None, &mut |row| {
        finders.iter_mut().for_each(|finder| finder.add(place, row));
        place += 1;
        true
    })?;
    let mut bodies = Vec::from_iter(finders.into_iter().flat_map(Finder::finish));
    bodies.sort_by_key(|body| body.table.rows.start);
    totals::settle(grid, &mut bodies)?;
    Ok(bodies.into_iter().map(Body::finish).collect())
}

/// The columns of tables that stand side by side. An empty column may also be a mere spacer, so the
/// two sides must differ in their rows, or have a name in common.
fn spans(rows: &[Sample]) -> Vec<Range<u32>> {
    let rows = Vec::from_iter(
        rows.iter()
            .filter(|row| row.cells.len() > 1 && row.follows < Break::Page),
    );
    let used = Vec::from_iter(BTreeSet::from_iter(
        rows.iter().flat_map(|row| row.columns()),
    ));
    let runs = Vec::from_iter(used.chunk_by(|a, b| a + 1 == *b));
    let mut bounds = vec![0];
    for pair in runs
        .windows(2)
        .filter(|pair| pair.iter().all(|run| run.len() > 1))
    {
        let side = |row: &Sample, run: &[u32]| {
            Vec::from_iter(
                row.cells
                    .iter()
                    .filter(|cell| run.contains(&cell.column))
                    .map(|cell| cell.text.clone()),
            )
        };
        let head = |run| {
            rows.iter()
                .find(|row| side(row, run).len() > 1)
                .map(|row| (row, side(row, run)))
        };
        let (Some((_, left)), Some((right_row, right))) = (head(pair[0]), head(pair[1])) else {
            continue;
        };
        let has_header = right_row
            .cells
            .iter()
            .filter(|cell| pair[1].contains(&cell.column))
            .all(|cell| cell.is_word());
        let differ = rows
            .iter()
            .any(|row| side(row, pair[0]).is_empty() != side(row, pair[1]).is_empty());
        // A header that names the column between them is one table's.
        if has_header && (differ || left.iter().any(|name| right.contains(name))) {
            bounds.push(pair[1][0]);
        }
    }
    bounds.push(u32::MAX);
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Finds the tables in some of the columns.
struct Finder {
    span: Range<u32>,
    /// Rows that may start a table, and those after them.
    pending: VecDeque<Sample>,
    /// Of the rows since the last that had a cell here.
    skipped: Break,
    bodies: Vec<Body>,
}

impl Finder {
    fn new(span: Range<u32>) -> Self {
        Self {
            span,
            pending: VecDeque::new(),
            skipped: Break::None,
            bodies: Vec::new(),
        }
    }

    fn add(&mut self, place: u64, row: Row<'_>) {
        let mut row = row.within(&self.span);
        if row.cells.is_empty() {
            self.skipped = Break::EmptyRows;
            return;
        }
        if row.follows < self.skipped {
            row.follows = self.skipped;
        }
        self.skipped = Break::None;
        match self.bodies.last_mut() {
            Some(body) if self.pending.is_empty() && row.follows == Break::None => {
                body.add(place, row)
            }
            _ => {
                self.pending.push_back(Sample::of(place, row));
                self.settle(LOOKAHEAD);
            }
        }
    }

    /// Deals with the pending rows, until one may start a table and fewer than `needed` are known.
    fn settle(&mut self, needed: usize) {
        while let Some(first) = self.pending.front() {
            let may_start = self.bodies.is_empty() || first.follows != Break::None;
            if may_start && self.pending.len() < needed {
                return;
            }
            let rows = &*self.pending.make_contiguous();
            let rows = &rows[..1 + rows[1..]
                .iter()
                .take_while(|row| row.follows < Break::Page)
                .count()];
            match self.bodies.last_mut() {
                Some(body) if !may_start || body.goes_on_with(rows) => {
                    rows[0].as_row(|row| body.add(rows[0].place, row));
                    self.pending.pop_front();
                }
                _ => {
                    let header = header::read(rows);
                    let taken = header.rows;
                    self.bodies.push(Body::new(header, self.span.clone()));
                    self.pending.drain(..taken);
                    // Otherwise the first row of its data would start another.
                    if let Some(first) = self
                        .pending
                        .front_mut()
                        .filter(|first| taken == 0 || first.follows < Break::Page)
                    {
                        first.follows = Break::None;
                    }
                }
            }
        }
    }

    fn finish(mut self) -> Vec<Body> {
        self.settle(0);
        self.bodies
    }
}

//! A table whose cells know only their right edges, as one with a grid.

use filecell_document::{Blocks, Cell, Merge, Table};
use std::mem;

/// In twentieths of a point. Edges that are nearer are one line of the grid.
const EDGE_TOLERANCE: i32 = 80;

#[derive(Clone, Copy, Default)]
pub struct CellLayout {
    /// In twentieths of a point.
    pub right: i32,
    /// It is a part of the cell above.
    pub is_continued: bool,
}

#[derive(Default)]
pub(super) struct OpenTable {
    rows: Vec<Vec<(Blocks, CellLayout)>>,
    /// Of the row so far.
    cells: Vec<Blocks>,
    /// Of the cell so far.
    pub cell: Blocks,
}

impl OpenTable {
    pub fn end_cell(&mut self) {
        self.cells.push(mem::take(&mut self.cell));
    }

    pub fn end_row(&mut self, layouts: &[CellLayout]) {
        if !self.cell.is_empty() {
            self.end_cell();
        }
        let layouts = layouts
            .iter()
            .copied()
            .chain(std::iter::repeat(CellLayout::default()));
        let row: Vec<_> = self.cells.drain(..).zip(layouts).collect();
        self.rows.extend((!row.is_empty()).then_some(row));
    }

    pub fn finish(mut self) -> Table {
        self.end_row(&[]);
        // Rows with as many cells as each other are of the same columns, however they are set.
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let fullest = self.rows.iter().find(|row| row.len() == columns);
        let grid: Vec<_> = fullest
            .into_iter()
            .flatten()
            .map(|(_, layout)| layout.right)
            .collect();
        let mut table = Table::default();
        for row in self.rows {
            table.start_row();
            let (count, mut column) = (row.len(), 0);
            for (index, (content, layout)) in row.into_iter().enumerate() {
                let reach = grid
                    .partition_point(|edge| *edge <= layout.right.saturating_add(EDGE_TOLERANCE));
                // Each cell after it needs a column too.
                let end = reach.clamp(column + 1, columns - (count - index - 1));
                let merge = layout.is_continued.then_some(Merge::Above);
                table.push(Cell { content, merge }, end - column);
                column = end;
            }
        }
        table
    }
}

//! A table whose cells know only their right edges, as one with a grid.

use std::fmt::Write;
use std::mem;

/// In twentieths of a point. Edges that are nearer are one line of the grid.
const EDGE_TOLERANCE: i32 = 80;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Merge {
    #[default]
    None,
    /// The first of several cells above each other.
    First,
    /// It is part of the cell above.
    Continued,
}

#[derive(Clone, Copy, Default)]
pub struct CellLayout {
    /// In twentieths of a point.
    pub right: i32,
    pub merge: Merge,
}

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Vec<(String, CellLayout)>>,
    /// Of the row so far.
    cells: Vec<String>,
    /// The XML of the cell so far.
    pub cell: String,
}

impl Table {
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

    pub fn finish(mut self) -> String {
        self.end_row(&[]);
        // Rows with as many cells as each other are of the same columns, however they are set.
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let fullest = self.rows.iter().find(|row| row.len() == columns);
        let grid: Vec<_> = fullest
            .into_iter()
            .flatten()
            .map(|(_, layout)| layout.right)
            .collect();
        // The style stands for shading that is not followed, on which white text can be read.
        let mut xml = String::from(r#"<tbl><tblPr><tblStyle val=""/></tblPr>"#);
        for row in &self.rows {
            xml += "<tr>";
            let mut column = 0;
            for (index, (content, layout)) in row.iter().enumerate() {
                let reach = grid
                    .partition_point(|edge| *edge <= layout.right.saturating_add(EDGE_TOLERANCE));
                // Each cell after it needs a column too.
                let end = reach.clamp(column + 1, columns - (row.len() - index - 1));
                let merge = match layout.merge {
                    Merge::None => "",
                    Merge::First => r#"<vMerge val="restart"/>"#,
                    Merge::Continued => "<vMerge/>",
                };
                let _ = write!(
                    xml,
                    r#"<tc><tcPr><gridSpan val="{}"/>{merge}</tcPr>{content}</tc>"#,
                    end - column
                );
                column = end;
            }
            xml += "</tr>";
        }
        xml + "</tbl>"
    }
}

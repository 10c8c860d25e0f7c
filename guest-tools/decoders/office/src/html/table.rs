//! A page's tables. Mail uses them for layout far more often than for data, and those are written as
//! the blocks that they hold.

use super::writer::{Context, Writer};
use crate::xml::number;
use scraper::ElementRef;
use std::collections::BTreeMap;

const MAX_COLUMN_SPAN: usize = 64;

/// Rows of data that have not been written yet.
#[derive(Default)]
struct Grid {
    rows: Vec<Vec<String>>,
    /// By column, a cell from above: its text, and how many more rows it spans.
    spanning: BTreeMap<usize, (String, usize)>,
}

impl Grid {
    /// Each cell is its text, and how many columns and rows it spans.
    fn add_row(&mut self, cells: Vec<(String, usize, usize)>) {
        let mut row = Vec::new();
        for (text, columns, rows) in cells {
            self.continue_spans(&mut row);
            for text in std::iter::once(text).chain(std::iter::repeat_n(String::new(), columns - 1))
            {
                if rows > 1 {
                    self.spanning.insert(row.len(), (text.clone(), rows - 1));
                }
                row.push(text);
            }
        }
        self.continue_spans(&mut row);
        self.rows.push(row);
    }

    fn continue_spans(&mut self, row: &mut Vec<String>) {
        while let Some((text, rows_left)) = self
            .spanning
            .get_mut(&row.len())
            .filter(|(_, rows_left)| *rows_left > 0)
        {
            *rows_left -= 1;
            row.push(text.clone());
        }
    }

    /// Without the rows and columns that are only space.
    fn into_filled(mut self) -> Vec<Vec<String>> {
        self.rows
            .retain(|row| row.iter().any(|cell| !cell.is_empty()));
        let mut is_filled = vec![false; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (column, cell) in self.rows.iter().flat_map(|row| row.iter().enumerate()) {
            is_filled[column] |= !cell.is_empty();
        }
        for row in &mut self.rows {
            let mut columns = is_filled.iter();
            row.retain(|_| columns.next() == Some(&true));
        }
        self.rows
    }
}

impl Writer<'_> {
    pub fn table(&mut self, table: ElementRef<'_>, context: Context<'_>) {
        let mut grid = Grid::default();
        for part in table.child_elements() {
            if part.value().name() == "caption" {
                self.element(part, context);
                continue;
            }
            let in_part = self.inside(part, context);
            for row in part
                .child_elements()
                .filter(|row| row.value().name() == "tr")
            {
                // No table of data has another inside it.
                if row
                    .descendent_elements()
                    .any(|element| element.value().name() == "table")
                {
                    self.write_grid(std::mem::take(&mut grid));
                    self.element(row, in_part);
                    continue;
                }
                let in_row = self.inside(row, in_part);
                let cell = |cell: ElementRef<'_>| {
                    let span = |name| number(cell.attr(name)).unwrap_or(1_usize).max(1);
                    (
                        self.text_of(cell, in_row).trim().to_owned(),
                        span("colspan").min(MAX_COLUMN_SPAN),
                        span("rowspan"),
                    )
                };
                grid.add_row(row.child_elements().map(cell).collect());
            }
        }
        self.write_grid(grid);
    }

    fn write_grid(&mut self, grid: Grid) {
        let rows = grid.into_filled();
        if rows
            .iter()
            .any(|row| row.iter().filter(|cell| !cell.is_empty()).count() > 1)
        {
            return self.flow.out.table(&rows);
        }
        rows.iter()
            .flatten()
            .for_each(|cell| self.flow.out.paragraph(cell));
    }
}

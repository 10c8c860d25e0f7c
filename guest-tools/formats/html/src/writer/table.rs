//! A page's tables. Mail uses them for layout far more often than for data, and those are written as
//! the blocks that they hold.

use super::{Context, Writer};
use filecell_document::Table;
use filecell_office::xml::number;
use scraper::ElementRef;

const MAX_COLUMN_SPAN: usize = 64;

impl Writer<'_> {
    pub fn table(&mut self, table: ElementRef<'_>, context: Context<'_>) {
        let mut grid = Table::default();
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
                grid.start_row();
                for cell in row.child_elements() {
                    let columns = number(cell.attr("colspan"))
                        .unwrap_or(1_usize)
                        .clamp(1, MAX_COLUMN_SPAN);
                    let rows = match number(cell.attr("rowspan")) {
                        // To the end of its group of rows.
                        Some(0) => usize::MAX,
                        rows => rows.unwrap_or(1),
                    };
                    grid.place(self.content_of(cell, in_row), columns, rows);
                }
                grid.end_row();
            }
            grid.end_spans();
        }
        self.write_grid(grid);
    }

    fn write_grid(&mut self, mut grid: Table) {
        grid.drop_blanks();
        if grid.has_columns() {
            return self.flow.out.table(grid);
        }
        grid.into_contents()
            .for_each(|cell| self.flow.out.group(cell));
    }
}

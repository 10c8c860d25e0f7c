//! Putting a [`Table`] together, whichever way a format states its spans.

use super::{Blocks, Cell, Merge, Table};

impl Cell {
    /// One that is no part of another.
    pub fn new(content: impl Into<Blocks>) -> Self {
        Self {
            content: content.into(),
            merge: None,
        }
    }

    /// An empty one that another spans.
    pub fn merged(merge: Merge) -> Self {
        Self {
            content: Blocks::default(),
            merge: Some(merge),
        }
    }
}

impl Table {
    /// A table that is worked out from where text stands on a page.
    pub fn typeset() -> Self {
        Self {
            is_typeset: true,
            ..Self::default()
        }
    }

    /// Adds a whole row. The first is the header.
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(Vec::from_iter(cells));
    }

    /// Starts a row, to which [`Self::push`] or [`Self::place`] adds cells.
    pub fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    /// Adds a cell at the row's next place, for a format that stores one for every place. Merged
    /// cells follow it if it spans more than one column.
    pub fn push(&mut self, cell: Cell, columns: usize) {
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
            row.extend((1..columns).map(|_| Cell::merged(Merge::Left)));
        }
    }

    /// Says that the cell at the row's next place will span this many rows.
    pub fn span_down(&mut self, rows: usize) {
        self.span_down_at(self.next_column(), rows);
    }

    /// Whether a cell above spans the row's next place.
    pub fn is_next_spanned(&self) -> bool {
        let end = self.spans.get(&self.next_column());
        end.is_some_and(|end| self.rows.len() <= *end)
    }

    /// Adds a cell at the row's next free place, for a format that stores none where another spans.
    pub fn place(&mut self, content: Blocks, columns: usize, rows: usize) {
        while self.is_next_spanned() {
            self.push(Cell::merged(Merge::Above), 1);
        }
        let first = self.next_column();
        (first..first + columns).for_each(|column| self.span_down_at(column, rows));
        self.push(Cell::new(content), columns);
    }

    /// Ends a row from [`Self::place`], with the cells that are spanned beyond its last.
    pub fn end_row(&mut self) {
        let row = self.rows.len();
        let last = self.spans.iter().rfind(|(_, end)| row <= **end);
        for _ in self.next_column()..last.map_or(0, |(column, _)| column + 1) {
            let merge = self.is_next_spanned().then_some(Merge::Above);
            self.push(
                Cell {
                    merge,
                    ..Cell::default()
                },
                1,
            );
        }
        self.spans.retain(|_, end| row < *end);
    }

    /// Ends every span, as the end of a group of rows does.
    pub fn end_spans(&mut self) {
        self.spans.clear();
    }

    fn next_column(&self) -> usize {
        self.rows.last().map_or(0, Vec::len)
    }

    fn span_down_at(&mut self, column: usize, rows: usize) {
        if rows > 1 {
            self.spans
                .insert(column, self.rows.len().saturating_add(rows - 1));
        }
    }

    /// Drops the rows and the columns that show nothing.
    pub fn drop_blanks(&mut self) {
        let width = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let (mut is_used, mut shows_above) = (vec![false; width], vec![false; width]);
        for row in &mut self.rows {
            shows_above[row.len()..].fill(false);
            for (column, cell) in row.iter_mut().enumerate() {
                cell.merge
                    .take_if(|merge| *merge == Merge::Above && !shows_above[column]);
                shows_above[column] = shows_something(cell);
                is_used[column] |= shows_above[column];
            }
        }
        self.rows.retain(|row| row.iter().any(shows_something));
        for row in &mut self.rows {
            let mut columns = is_used.iter();
            row.retain(|_| columns.next() == Some(&true));
        }
    }

    /// Whether some row has two cells that show something. Other tables only lay out a page.
    pub fn has_columns(&self) -> bool {
        let has_two = |row: &Vec<Cell>| row.iter().filter(|cell| shows_something(cell)).count() > 1;
        self.rows.iter().any(has_two)
    }

    /// The content of its cells, row by row.
    pub fn into_contents(self) -> impl Iterator<Item = Blocks> {
        self.rows.into_iter().flatten().map(|cell| cell.content)
    }
}

fn shows_something(cell: &Cell) -> bool {
    !cell.content.is_empty() || cell.merge == Some(Merge::Above)
}

//! Rows of cells, and the part of them that is one table.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

/// A cell that is not empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// It may spell a number or a date. It has no white space at its ends.
    Text(&'a str),
    /// Text that is nothing else, such as a nested JSON value.
    Verbatim(&'a str),
    Number(f64),
    Integer(i64),
    Boolean(bool),
}

impl<'a> Cell<'a> {
    /// `None` if it is blank.
    pub fn of_text(text: &'a str) -> Option<Self> {
        let text = text.trim();
        // That is how an export keeps Excel from dropping a code's zeros.
        match text
            .strip_prefix("=\"")
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|code| !code.contains('"'))
        {
            Some(code) => (!code.is_empty()).then_some(Self::Text(code)),
            None => (!text.is_empty()).then_some(Self::Text(text)),
        }
    }

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) | Self::Verbatim(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Boolean(is_true) => is_true.to_string().into(),
        }
    }
}

/// What lies between a row and the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Break {
    #[default]
    None,
    EmptyRows,
    /// It starts the first table of a printed page, which may go on with the last of the page before.
    Page,
    /// It starts another table.
    Table,
}

/// A row that is not empty.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    /// As its file counts it, for notes.
    pub number: u64,
    pub follows: Break,
    pub is_hidden: bool,
    /// With their columns, from 0 and in order.
    pub cells: &'a [(u32, Cell<'a>)],
}

pub trait Grid {
    type Error;

    /// Gives each row until `visit` says false. `wanted` are the columns that are needed, if not all are.
    /// A grid that goes by it gives its empty rows too.
    fn scan(
        &self,
        wanted: Option<&[u32]>,
        visit: &mut dyn FnMut(Row<'_>) -> bool,
    ) -> Result<(), Self::Error>;

    /// Programs write its format, and with a decimal point. So `1.234` is not a thousand and more.
    fn has_decimal_point(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// In the grid.
    pub index: u32,
    /// Unique, and not empty.
    pub name: String,
}

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub row_count: u64,
    /// What was decided about it.
    pub notes: Vec<String>,
    /// The grid's rows and columns that it lies in. Rows count as they are given.
    pub(crate) rows: Range<u64>,
    pub(crate) span: Range<u32>,
    /// Totals, repeated headers and remarks.
    pub(crate) left_out: BTreeSet<u64>,
}

impl<'a> Row<'a> {
    pub(crate) fn within(self, span: &Range<u32>) -> Self {
        let place = |column: u32| self.cells.partition_point(|(own, _)| *own < column);
        Self {
            cells: &self.cells[place(span.start)..place(span.end)],
            ..self
        }
    }

    pub fn get(&self, column: u32) -> Option<Cell<'a>> {
        // Most rows have a cell in every column.
        match self.cells.get(column as usize) {
            Some((own, cell)) if *own == column => Some(*cell),
            _ => Some(
                self.cells[self
                    .cells
                    .binary_search_by_key(&column, |(own, _)| *own)
                    .ok()?]
                .1,
            ),
        }
    }
}

impl Table {
    /// Gives the rows of its data.
    pub fn scan<G: Grid + ?Sized>(
        &self,
        grid: &G,
        wanted: &[u32],
        mut visit: impl FnMut(Row<'_>) -> bool,
    ) -> Result<(), G::Error> {
        let mut next = 0;
        grid.scan(Some(wanted), &mut |row| {
            let (place, own) = (next, row.within(&self.span));
            next += 1;
            let is_beside = own.cells.is_empty() && !row.cells.is_empty();
            let is_data =
                self.rows.contains(&place) && !is_beside && !self.left_out.contains(&place);
            (!is_data || visit(own)) && next < self.rows.end
        })
    }
}

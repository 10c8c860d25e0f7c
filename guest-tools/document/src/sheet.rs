//! A sheet, which comes a row at a time since it can have a million.

use crate::model::Text;
use crate::place::Area;
use std::borrow::Cow;

/// What is known of a sheet before its rows.
#[derive(Clone, Debug)]
pub struct SheetHead {
    /// As the workbook names it.
    pub name: String,
    /// Where its cells are.
    pub extent: Extent,
    /// The merged ranges that are repeated above each part of it.
    pub merges: Vec<Area>,
    /// Those that have something in them, in order.
    pub columns: Vec<Column>,
}

/// Where a sheet's cells are.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// It has none.
    Empty,
    /// Within this range.
    Known(Area),
    /// It is too long to be read first.
    Unknown,
}

/// One of a sheet's columns.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// From 0.
    pub index: u32,
    /// A reader does not see it.
    pub is_hidden: bool,
}

/// A cell that is not empty.
#[derive(Clone, Copy, Debug)]
pub struct SheetCell<'a> {
    /// From 0.
    pub column: u32,
    /// What kind of value it has.
    pub value: Value,
    /// How that is shown.
    pub text: CellText<'a>,
}

/// What a cell shows.
#[derive(Clone, Copy, Debug)]
pub enum CellText<'a> {
    /// Words with no style, as nearly all cells have.
    Plain(&'a str),
    /// Anything else.
    Styled(&'a Text),
}

/// A cell's type, with the value that its text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The text itself.
    Text,
    /// Without its currency or unit. 15% is 0.15.
    Number(f64),
    /// The text is an ISO date, perhaps with a time.
    Date,
    /// True or false.
    Boolean(bool),
    /// The text is the error's name, such as `#N/A`.
    Error,
}

impl SheetCell<'_> {
    /// Columns are named by words, dates and years.
    pub(crate) fn can_name_a_column(&self) -> bool {
        match self.value {
            Value::Number(number) => number.fract() == 0.0 && (1900.0..2200.0).contains(&number),
            Value::Date => self.column > 0,
            other => other == Value::Text,
        }
    }
}

impl<'a> CellText<'a> {
    /// What it says, with no markup.
    pub fn words(self) -> Cow<'a, str> {
        match self {
            Self::Plain(words) => words.into(),
            Self::Styled(text) => {
                let marked = crate::markdown::text(text).trimmed();
                marked.unmarked(0..marked.text.len()).into()
            }
        }
    }
}

/// Whether a row with so many cells is a part of a table with so many columns, and no title above it.
pub fn spans_table(cells: usize, columns: usize) -> bool {
    2 * cells >= columns && cells >= columns.min(2)
}

//! The rows at the start of a table: its title, and the one or two rows that name its columns.

use crate::column::is_placeholder;
use crate::grid::{Break, Cell, Column, Row};
use crate::{composed, date, number, quoted};
use filecell_document::{letters, one_line};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Placeholder,
    Number,
    /// A number that can head a column too.
    Year,
    Date,
}

pub struct SampleCell {
    pub column: u32,
    pub text: String,
    kind: Kind,
}

impl SampleCell {
    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    pub fn is_value(&self) -> bool {
        !matches!(self.kind, Kind::Word | Kind::Placeholder)
    }
}

/// A row that is held, to be judged with its neighbours.
pub struct Sample {
    pub place: u64,
    pub number: u64,
    pub follows: Break,
    is_hidden: bool,
    pub cells: Vec<SampleCell>,
}

impl Sample {
    pub fn of(place: u64, row: Row<'_>) -> Self {
        let cell = |(column, cell): &(u32, Cell<'_>)| {
            let text = cell.text();
            let kind = match text.parse::<u16>() {
                Ok(1900..2200) => Kind::Year,
                _ if number::parse(&text).is_some() => Kind::Number,
                _ if date::parse(&text).is_some() => Kind::Date,
                _ if is_placeholder(&text) => Kind::Placeholder,
                _ => Kind::Word,
            };
            SampleCell {
                column: *column,
                text: text.into(),
                kind,
            }
        };
        Self {
            place,
            number: row.number,
            follows: row.follows,
            is_hidden: row.is_hidden,
            cells: row.cells.iter().map(cell).collect(),
        }
    }

    pub fn as_row(&self, visit: impl FnOnce(Row<'_>)) {
        let cells = Vec::from_iter(
            self.cells
                .iter()
                .map(|cell| (cell.column, Cell::Text(&cell.text))),
        );
        visit(Row {
            number: self.number,
            follows: self.follows,
            is_hidden: self.is_hidden,
            cells: &cells,
        });
    }

    pub fn columns(&self) -> impl Iterator<Item = u32> {
        self.cells.iter().map(|cell| cell.column)
    }

    pub fn get(&self, column: u32) -> Option<&SampleCell> {
        Some(
            &self.cells[self
                .cells
                .binary_search_by_key(&column, |cell| cell.column)
                .ok()?],
        )
    }

    pub fn is_words(&self) -> bool {
        self.cells.iter().all(SampleCell::is_word)
    }

    fn repeats_a_name(&self) -> bool {
        self.cells.len() > BTreeSet::from_iter(self.cells.iter().map(|cell| &cell.text)).len()
    }
}

pub struct Header {
    /// How many of the rows are its title and itself.
    pub rows: usize,
    /// Where the data starts in the grid.
    pub start: u64,
    /// Empty if it has none.
    pub names: BTreeMap<u32, String>,
    /// As they stand, to know them if a later page repeats them.
    pub lines: Vec<Vec<String>>,
    /// Those that have numbers or dates in the first rows.
    pub value_columns: BTreeSet<u32>,
    pub notes: Vec<String>,
}

/// The rows after one, up to where another table may start.
fn below(rows: &[Sample], index: usize) -> &[Sample] {
    let rest = rows.get(index + 1..).unwrap_or_default();
    let is_same_table =
        |row: &&Sample| row.follows == Break::None || (row.cells.len() > 1 && !row.is_words());
    &rest[..rest
        .len()
        .min(1 + rest.iter().skip(1).take_while(is_same_table).count())]
}

/// The kind of value that most of a column's cells are, if they are values.
fn usual_value(rows: &[Sample], column: u32) -> Option<Kind> {
    let cells = Vec::from_iter(
        rows.iter()
            .filter_map(|row| row.get(column))
            .filter(|cell| cell.kind != Kind::Placeholder),
    );
    let count = |kind| cells.iter().filter(|cell| cell.kind == kind).count();
    let values = cells.len() - count(Kind::Word);
    let usual = [Kind::Year, Kind::Date, Kind::Number]
        .into_iter()
        .max_by_key(|kind| count(*kind));
    usual.filter(|_| values > 0 && 2 * values >= cells.len())
}

/// Whether a row has a word above a column of values, which is the sign of a header.
pub fn heads_values(rows: &[Sample], index: usize) -> bool {
    rows[index]
        .cells
        .iter()
        .any(|cell| cell.is_word() && usual_value(below(rows, index), cell.column).is_some())
}

pub fn is_header(rows: &[Sample], index: usize) -> bool {
    let is_data = |cell: &SampleCell| match usual_value(below(rows, index), cell.column) {
        None => false,
        usual => cell.kind == Kind::Number || usual == Some(cell.kind),
    };
    heads_values(rows, index) || !rows[index].cells.iter().any(is_data)
}

/// The first row that is as wide as the table, and no part of a list such as "Account, 123" above it.
fn first_of_table(rows: &[Sample]) -> usize {
    const MAX_LIST_ROWS: usize = 10;
    let mut widths = Vec::from_iter(
        rows.iter()
            .take(1 + below(rows, 0).len().max(MAX_LIST_ROWS))
            .map(|row| row.cells.len()),
    );
    widths.sort_unstable();
    let width = match widths[widths.len() * 3 / 4] {
        // Several lines of title above a short table.
        1 if rows.last().is_some_and(|last| last.cells.len() > 1)
            && widths[widths.len().saturating_sub(2)] > 1 =>
        {
            widths[widths.len() - 1]
        }
        usual => usual,
    };
    let is_wide =
        |row: &Sample| 5 * row.cells.len() >= 3 * width && row.cells.len() >= width.min(2);
    let is_clear = |index: usize| {
        rows[index].is_words()
            && below(rows, index).len() > 1
            && heads_values(rows, index)
            && rows[index + 1].cells.iter().any(SampleCell::is_value)
    };
    // A short table that a wider one follows.
    let first = rows
        .iter()
        .enumerate()
        .position(|(index, row)| is_wide(row) || (row.cells.len() > 2 && is_clear(index)))
        .unwrap_or(0);
    if is_clear(first) {
        return first;
    }
    let narrow = rows[first..]
        .iter()
        .take(MAX_LIST_ROWS)
        .take_while(|row| row.cells.len() <= 2)
        .count();
    let stands_out = |index: usize| {
        rows[index].follows != Break::None || rows[index].cells.len() > 2 || !is_header(rows, first)
    };
    (first + 1..rows.len().min(first + narrow + 1))
        .find(|index| is_clear(*index) && is_wide(&rows[*index]) && stands_out(*index))
        .unwrap_or(first)
}

/// `rows` are the first of a table, or of what stands above it.
pub fn read(rows: &[Sample]) -> Header {
    let first = first_of_table(rows);
    let has_hole_over =
        |upper: &Sample, lower: &Sample| lower.columns().any(|column| upper.get(column).is_none());
    let mut lines = first..first + usize::from(is_header(rows, first));
    if let Some(above) = first
        .checked_sub(1)
        .map(|index| &rows[index])
        .filter(|_| rows[first].follows == Break::None)
    {
        // A title starts in the first column, and a heading over some columns further right.
        let is_over_columns =
            above.cells.len() > 1 || above.cells[0].column > rows[first].cells[0].column;
        let is_needed =
            lines.is_empty() || rows[first].repeats_a_name() || has_hole_over(&rows[first], above);
        if is_over_columns && is_needed && above.cells.iter().all(|cell| cell.kind != Kind::Number)
        {
            lines.start -= 1;
        }
    }
    if let Some(next) = rows
        .get(lines.end)
        .filter(|next| lines.len() == 1 && next.follows == Break::None)
    {
        let upper = &rows[lines.start];
        let lacks_first =
            next.get(upper.cells[0].column).is_none() || upper.get(next.cells[0].column).is_none();
        let is_unit = |cell: &SampleCell| cell.text.starts_with(['(', '[']) && cell.is_word();
        let has_units = next.cells.iter().any(is_unit)
            && next
                .cells
                .iter()
                .all(|cell| is_unit(cell) || cell.kind == Kind::Placeholder);
        let is_needed =
            lacks_first || has_units || upper.repeats_a_name() || has_hole_over(upper, next);
        let is_names = |cell: &SampleCell| {
            cell.is_word()
                || (cell.kind != Kind::Number
                    && usual_value(below(rows, lines.end), cell.column) == Some(Kind::Number))
        };
        let has_values_below = next
            .cells
            .iter()
            .any(|cell| usual_value(below(rows, lines.end), cell.column).is_some());
        lines.end += usize::from(is_needed && has_values_below && next.cells.iter().all(is_names));
    }

    let (title, header, data) = (
        &rows[..lines.start],
        &rows[lines.clone()],
        &rows[lines.end..],
    );
    let mut notes = Vec::new();
    if let Some(line) = title.first() {
        let start = rows[lines.start].number;
        notes.push(format!(
            "It starts in row {start}; what is above that is left out, from {} on.",
            quoted(&line.cells[0].text)
        ));
    }
    match header {
        [] => notes.push("It has no header, so its columns are named by their letters.".into()),
        [upper, lower] if names_all(upper, lower) => {
            let units = Vec::from_iter(lower.cells.iter().map(|cell| &*cell.text)).join(", ");
            notes.push(format!(
                "Row {} is taken for a part of its header: {}.",
                lower.number,
                quoted(&units)
            ));
        }
        [upper, lower] => notes.push(format!(
            "Rows {} and {} together name its columns.",
            upper.number, lower.number
        )),
        _ => {}
    }
    let data = &data[..data.len().min(1 + below(rows, lines.end).len())];
    let columns = BTreeSet::from_iter(data.iter().flat_map(Sample::columns));
    Header {
        rows: lines.end,
        start: header
            .last()
            .map_or(rows[lines.end.min(rows.len() - 1)].place, |last| {
                last.place + 1
            }),
        names: names(header),
        lines: header
            .iter()
            .map(|row| row.cells.iter().map(|cell| cell.text.clone()).collect())
            .collect(),
        value_columns: columns
            .into_iter()
            .filter(|column| usual_value(data, *column).is_some())
            .collect(),
        notes,
    }
}

/// Whether the upper of two rows is enough to tell the columns apart, as above a row of units.
fn names_all(upper: &Sample, lower: &Sample) -> bool {
    !upper.repeats_a_name() && lower.columns().all(|column| upper.get(column).is_some())
}

/// A heading in the upper of two rows reaches to the right, until the next.
fn names(header: &[Sample]) -> BTreeMap<u32, String> {
    let mut names = BTreeMap::from_iter(
        header
            .iter()
            .take(1)
            .flat_map(|row| &row.cells)
            .map(|cell| (cell.column, cell.text.clone())),
    );
    if let [upper, lower] = header
        && !names_all(upper, lower)
    {
        for cell in &lower.cells {
            let above = upper
                .cells
                .iter()
                .rfind(|above| above.column <= cell.column);
            // One with nothing below it is a column's whole name, and heads no other.
            let above = above.filter(|above| {
                lower
                    .get(above.column)
                    .is_some_and(|own| own.text != above.text)
            });
            names.insert(
                cell.column,
                above.map_or(cell.text.clone(), |above| {
                    format!("{} {}", above.text, cell.text)
                }),
            );
        }
    }
    names
}

/// Gives a column with no name its letter, and a repeated name a number.
pub fn unique(columns: impl Iterator<Item = Column>, notes: &mut Vec<String>) -> Vec<Column> {
    let (mut taken, mut renamed) = (BTreeMap::<String, u32>::new(), Vec::new());
    let name = |Column { index, name }| {
        let own = match one_line(&composed(&name).replace(char::is_control, " ")) {
            name if name.is_empty() => letters(index),
            name => name,
        };
        let mut name = own.clone();
        while taken.contains_key(&name.to_lowercase()) {
            let count = taken.entry(own.to_lowercase()).or_default();
            *count += 1;
            name = format!("{own}_{count}");
        }
        renamed.extend((name != own).then(|| quoted(&name)));
        taken.insert(name.to_lowercase(), 1);
        Column { index, name }
    };
    let columns = columns.map(name).collect();
    if !renamed.is_empty() {
        renamed.truncate(8);
        notes.push(format!(
            "A name that is repeated has a number added: {}.",
            renamed.join(", ")
        ));
    }
    columns
}

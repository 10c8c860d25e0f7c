//! Cells that own their text, and how JSON becomes them.

use filecell_table::{Cell, Row};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

pub enum Stored<'a> {
    Empty,
    Text(Cow<'a, str>),
    Verbatim(Cow<'a, str>),
    Number(f64),
    Integer(i64),
    Boolean(bool),
}

impl<'a> Stored<'a> {
    pub fn of_json(value: &'a RawValue) -> Self {
        match value.get() {
            "null" => Self::Empty,
            "true" => Self::Boolean(true),
            "false" => Self::Boolean(false),
            nested if nested.starts_with(['{', '[']) => Self::Verbatim(nested.into()),
            // Half of a surrogate pair is valid JSON, and no text.
            string if string.starts_with('"') => serde_json::from_str(string)
                .map_or(Self::Verbatim(string.into()), |Str(text)| Self::Text(text)),
            number => Self::of_digits(number.into()),
        }
    }

    /// An integer that is too long to hold keeps its digits, as text.
    pub fn of_digits(digits: Cow<'a, str>) -> Self {
        match (digits.parse(), digits.parse()) {
            (Ok(integer), _) => Self::Integer(integer),
            (_, Ok(number)) if f64::is_finite(number) && digits.contains(['.', 'e', 'E']) => {
                Self::Number(number)
            }
            _ => Self::Text(digits),
        }
    }

    fn cell(&self) -> Option<Cell<'_>> {
        match self {
            Self::Empty => None,
            Self::Text(text) => Cell::of_text(text),
            Self::Verbatim(text) => Some(Cell::Verbatim(text)),
            Self::Number(number) => Some(Cell::Number(*number)),
            Self::Integer(number) => Some(Cell::Integer(*number)),
            Self::Boolean(is_true) => Some(Cell::Boolean(*is_true)),
        }
    }
}

/// Those that are not empty, as a [`Row`] wants them. Of two in one column the last holds, as in JSON.
pub fn cells<'a>(values: &'a [(u32, Stored<'_>)]) -> Vec<(u32, Cell<'a>)> {
    let mut cells = Vec::from_iter(
        values
            .iter()
            .filter_map(|(column, value)| Some((*column, value.cell()?))),
    );
    if !cells.is_sorted_by(|a, b| a.0 < b.0) {
        cells.reverse();
        cells.sort_by_key(|(column, _)| *column);
        cells.dedup_by_key(|(column, _)| *column);
    }
    cells
}

pub fn row<'a>(number: u64, cells: &'a [(u32, Cell<'a>)]) -> Row<'a> {
    Row {
        number,
        cells,
        ..Row::default()
    }
}

/// A JSON string, which is copied only if it has escapes.
#[derive(Deserialize)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// A JSON object's entries in their order, with the values not yet parsed.
#[derive(Default)]
pub struct Entries<'a>(pub Vec<(Str<'a>, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntriesVisitor)
    }
}

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = Entries<'de>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::with_capacity(16);
        while let Some(entry) = map.next_entry()? {
            entries.push(entry);
        }
        Ok(Entries(entries))
    }
}

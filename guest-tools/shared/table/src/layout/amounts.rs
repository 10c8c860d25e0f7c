//! A row's numbers, before it is known which sign the table has for decimals.

use crate::grid::{Cell, Row};
use crate::number::{self, Decimal};
use std::collections::BTreeMap;

/// By column, a value or a sum with a decimal point and with a decimal comma.
pub type Amounts = BTreeMap<u32, [f64; 2]>;

pub fn amounts(row: Row<'_>) -> impl Iterator<Item = (u32, [f64; 2])> {
    row.cells.iter().filter_map(|(column, cell)| {
        let values = match *cell {
            Cell::Number(number) => [number; 2],
            Cell::Integer(number) => [number as f64; 2],
            Cell::Text(text) => number::parse(text).map(|number| {
                [Decimal::Point, Decimal::Comma].map(|decimal| number.value(decimal).unwrap_or(0.0))
            })?,
            _ => return None,
        };
        Some((*column, values))
    })
}

/// Totals are often of amounts that were rounded afterwards.
pub fn is_near(value: f64, sum: f64) -> bool {
    value != 0.0 && (value - sum).abs() <= 0.001 * value.abs()
}

pub fn adds_up(own: &Amounts, sums: &Amounts) -> bool {
    own.iter().any(|(column, values)| {
        sums.get(column)
            .is_some_and(|sums| is_near(values[0], sums[0]) || is_near(values[1], sums[1]))
    })
}

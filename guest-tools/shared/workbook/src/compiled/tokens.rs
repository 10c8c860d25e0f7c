//! A compiled formula is a list of tokens in reverse Polish order. [MS-XLS] calls one a Ptg.

use super::{Dialect, Symbols, functions, split};
use crate::cell::error_name;
use filecell_document::Place;
use filecell_formula::{Corner, Line, as_typed, sheet_prefix};
use filecell_office::binary::Fields;

/// From token 0x03 on.
const OPERATORS: [&str; 15] = [
    "+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>", " ", ",", ":",
];
/// Its first argument is the function's name.
const NAMED_FUNCTION: u16 = 255;
/// Twice Excel's own limit, in bytes.
const MAX_LENGTH: usize = 16 << 10;

/// `base` is the cell, if the formula is shared. Its relative references then count from there.
pub fn text(symbols: &Symbols, stored: &[u8], base: Option<Place>) -> Option<String> {
    let (tokens, extra) =
        split(symbols.dialect, stored).filter(|(tokens, _)| tokens.0.len() <= MAX_LENGTH)?;
    let mut reader = Reader {
        symbols,
        tokens,
        extra,
        base,
        stack: Vec::new(),
    };
    while let Some(token) = reader.tokens.u8() {
        reader.step(token)?;
        if reader
            .stack
            .last()
            .is_some_and(|part| part.len() > MAX_LENGTH)
        {
            return None;
        }
    }
    let [whole] = &reader.stack[..] else {
        return None;
    };
    Some(as_typed(whole))
}

struct Reader<'a> {
    symbols: &'a Symbols,
    tokens: Fields<'a>,
    extra: Fields<'a>,
    base: Option<Place>,
    stack: Vec<String>,
}

impl Reader<'_> {
    fn is_xlsb(&self) -> bool {
        self.symbols.dialect == Dialect::Xlsb
    }

    fn step(&mut self, token: u8) -> Option<()> {
        let (dialect, is_xlsb) = (self.symbols.dialect, self.is_xlsb());
        // Two bits say how an operand is used, which does not show in the text.
        let part = match if token < 0x20 {
            token
        } else {
            token & 0x1F | 0x20
        } {
            0x03..=0x11 => {
                let right = self.stack.pop()?;
                self.stack.pop()? + OPERATORS[usize::from(token - 0x03)] + &right
            }
            0x12 => format!("+{}", self.stack.pop()?),
            0x13 => format!("-{}", self.stack.pop()?),
            0x14 => self.stack.pop()? + "%",
            0x15 => format!("({})", self.stack.pop()?),
            0x16 => String::new(),
            0x17 => {
                let count = if is_xlsb {
                    self.tokens.u16()?
                } else {
                    self.tokens.u8()?.into()
                };
                quoted(&mut self.tokens, count, dialect)?
            }
            0x19 => match (self.tokens.u8()?, self.tokens.u16()?) {
                (0x10, _) => self.call("SUM", 1)?,
                (0x04, jumps) => return self.tokens.skip(2 * usize::from(jumps) + 2).map(drop),
                _ => return Some(()),
            },
            0x1C => error_name(self.tokens.u8()?).into(),
            0x1D => truth(self.tokens.u8()?),
            0x1E => self.tokens.u16()?.to_string(),
            0x1F => number(self.tokens.f64()?),
            0x21 => {
                let (name, count) = functions::named(self.tokens.u16()?)?;
                self.call(name, count?)?
            }
            0x22 => match (usize::from(self.tokens.u8()?), self.tokens.u16()?) {
                (count @ 1.., NAMED_FUNCTION) => {
                    let arguments = self.call("", count - 1)?;
                    self.stack.pop()? + &arguments
                }
                (count, number) => self.call(functions::named(number)?.0, count)?,
            },
            kind @ (0x24 | 0x25) => self.reference(kind == 0x25, None)?,
            kind @ (0x2C | 0x2D) => self.reference(kind == 0x2D, self.base)?,
            kind @ (0x2A | 0x2B) => self.reference(kind == 0x2B, None).map(|_| "#REF!".into())?,
            // These only say how long the next expression is.
            0x26 => {
                let bytes = if is_xlsb {
                    (self.extra.u32()? as usize).checked_mul(16)?
                } else {
                    usize::from(self.extra.u16()?) * 8
                };
                return self.extra.skip(bytes).and(self.tokens.skip(6)).map(drop);
            }
            0x27 | 0x28 => return self.tokens.skip(6).map(drop),
            0x29 => return self.tokens.skip(2).map(drop),
            _ if dialect == Dialect::Excel95 => return None,
            0x20 => self.array()?,
            0x23 => nth_name(&self.symbols.names, self.tokens.u32()?)?,
            0x39 => {
                let (book, ..) = self
                    .symbols
                    .sheet_ranges
                    .get(usize::from(self.tokens.u16()?))?;
                let book = self.symbols.books.get(*book)?;
                nth_name(
                    if book.is_own {
                        &self.symbols.names
                    } else {
                        &book.names
                    },
                    self.tokens.u32()?,
                )?
            }
            kind @ (0x3A | 0x3B) => self.sheets()? + &self.reference(kind == 0x3B, self.base)?,
            kind @ (0x3C | 0x3D) => {
                self.tokens.skip(2)?;
                self.reference(kind == 0x3D, None).map(|_| "#REF!".into())?
            }
            _ => return None,
        };
        self.stack.push(part);
        Some(())
    }

    fn call(&mut self, name: &str, count: usize) -> Option<String> {
        let arguments = self.stack.split_off(self.stack.len().checked_sub(count)?);
        Some(format!("{name}({})", arguments.join(",")))
    }

    /// What stands before a reference to another sheet.
    fn sheets(&mut self) -> Option<String> {
        let (number, first, last) = *self
            .symbols
            .sheet_ranges
            .get(usize::from(self.tokens.u16()?))?;
        let (Ok(first), Ok(last)) = (usize::try_from(first), usize::try_from(last)) else {
            return Some("#REF!".into());
        };
        let book = self.symbols.books.get(number)?;
        let (file, sheets) = match book.is_own {
            true => ("", &self.symbols.sheets),
            false => ("[another workbook]", &book.sheets),
        };
        let range = if first == last {
            sheets.get(first)?.clone()
        } else {
            format!("{}:{}", sheets.get(first)?, sheets.get(last)?)
        };
        Some(sheet_prefix(&format!("{file}{range}")))
    }

    /// A range has both of its rows first, and then both of its columns.
    fn reference(&mut self, is_range: bool, base: Option<Place>) -> Option<String> {
        let (row_count, column_count): (u32, u32) = match self.symbols.dialect {
            Dialect::Excel95 => (1 << 14, 1 << 8),
            Dialect::Xls => (1 << 16, 1 << 8),
            Dialect::Xlsb => (1 << 20, 1 << 14),
        };
        let ends = 0..=u8::from(is_range);
        let row = |_| {
            if self.is_xlsb() {
                self.tokens.u32()
            } else {
                self.tokens.u16().map(u32::from)
            }
        };
        let rows: Vec<_> = ends.map(row).collect::<Option<_>>()?;
        let mut corners = Vec::new();
        for row in rows {
            let (column, flags) = match self.symbols.dialect {
                Dialect::Excel95 => (self.tokens.u8()?.into(), row),
                _ => self
                    .tokens
                    .u16()
                    .map(|column| (u32::from(column), u32::from(column)))?,
            };
            let line = |stored: u32, flag: u32, own: Option<u32>, count: u32| {
                let is_fixed = flags & flag == 0;
                Some(Line {
                    index: stored.wrapping_add(own.filter(|_| !is_fixed).unwrap_or(0)) % count,
                    is_fixed,
                })
            };
            corners.push(Corner {
                row: line(row, 0x8000, base.map(|base| base.row), row_count),
                column: line(column, 0x4000, base.map(|base| base.column), column_count),
            });
        }
        if let [first, last] = &mut corners[..] {
            if (first.row?.index, last.row?.index) == (0, row_count - 1) {
                (first.row, last.row) = (None, None);
            } else if (first.column?.index, last.column?.index) == (0, column_count - 1) {
                (first.column, last.column) = (None, None);
            }
        }
        Some(Vec::from_iter(corners.iter().map(Corner::to_string)).join(":"))
    }

    /// A constant such as `{1,2;3,4}`, whose values follow the tokens.
    fn array(&mut self) -> Option<String> {
        let (dialect, is_xlsb) = (self.symbols.dialect, self.is_xlsb());
        self.tokens.skip(if is_xlsb { 14 } else { 7 })?;
        let data = &mut self.extra;
        let (rows, columns) = match is_xlsb {
            true => (data.u32()?, data.u32()?.max(1)),
            false => data
                .u8()
                .zip(data.u16())
                .map(|(columns, rows)| (u32::from(rows) + 1, u32::from(columns) + 1))?,
        };
        let mut value = |_| {
            Some(match (is_xlsb, data.u8()?) {
                (true, 0) | (false, 1) => number(data.f64()?),
                (true, 1) | (false, 2) => {
                    data.u16().and_then(|count| quoted(data, count, dialect))?
                }
                (true, 2) => truth(data.u8()?),
                (true, 4) => error_name(data.take(4)?[0]).into(),
                (false, 4) => truth(data.take(8)?[0]),
                (false, 0x10) => error_name(data.take(8)?[0]).into(),
                _ => data.skip(8).map(|_| String::new())?,
            })
        };
        let row = |_| {
            Some(
                (0..columns)
                    .map(&mut value)
                    .collect::<Option<Vec<_>>>()?
                    .join(","),
            )
        };
        Some(format!(
            "{{{}}}",
            (0..rows).map(row).collect::<Option<Vec<_>>>()?.join(";")
        ))
    }
}

/// They count from 1.
fn nth_name(names: &[String], number: u32) -> Option<String> {
    names.get((number as usize).checked_sub(1)?).cloned()
}

fn quoted(fields: &mut Fields<'_>, count: u16, dialect: Dialect) -> Option<String> {
    let is_wide = match dialect {
        Dialect::Excel95 => false,
        Dialect::Xls => fields.u8()? & 1 != 0,
        Dialect::Xlsb => true,
    };
    let text = match is_wide {
        true => fields.utf16(count.into())?,
        // Excel 95's other bytes are in a code page.
        false => fields
            .take(count.into())
            .filter(|bytes| dialect == Dialect::Xls || bytes.is_ascii())?
            .iter()
            .map(|byte| char::from(*byte))
            .collect(),
    };
    Some(format!("\"{}\"", text.replace('"', "\"\"")))
}

fn truth(byte: u8) -> String {
    if byte == 0 { "FALSE" } else { "TRUE" }.into()
}

fn number(value: f64) -> String {
    if value == 0.0 || (1e-9..1e21).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:E}")
    }
}

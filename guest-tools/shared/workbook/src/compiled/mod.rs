//! The formulas of xls and xlsb, which are stored compiled, as text again.
//!
//! The library that does this leaves out every formula that is filled down, and misnames the newer
//! functions.

mod functions;
mod tokens;

use filecell_document::{Area, Place};
use filecell_office::binary::Fields;
use std::collections::BTreeMap;

/// The token that stands for a formula which several cells share.
const SHARED: u8 = 0x01;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    Excel95,
    #[default]
    Xls,
    Xlsb,
}

/// A workbook that formulas can refer to: this one, another, or an add-in.
#[derive(Default)]
pub struct LinkedBook {
    pub is_own: bool,
    pub sheets: Vec<String>,
    pub names: Vec<String>,
}

/// What a workbook's formulas refer to by number.
#[derive(Default)]
pub struct Symbols {
    pub dialect: Dialect,
    pub sheets: Vec<String>,
    pub names: Vec<String>,
    pub books: Vec<LinkedBook>,
    /// Each is a place in `books`, and the first and the last of some sheets there.
    pub sheet_ranges: Vec<(usize, i32, i32)>,
}

/// A formula that has been met. Its text is `None` if it has a token that is not known here.
pub struct Found {
    pub area: Area,
    pub text: Option<String>,
}

/// Follows the formulas of one sheet.
pub struct Decompiler<'a> {
    symbols: &'a Symbols,
    /// The stored form of each shared formula, by its first cell. `None` for an array's.
    shared: BTreeMap<Place, Option<Vec<u8>>>,
    /// The cell whose formula is in the next record, and what later cells will know that by.
    waiting: Option<(Place, Place)>,
}

impl<'a> Decompiler<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self {
            symbols,
            shared: BTreeMap::new(),
            waiting: None,
        }
    }

    /// `stored` starts with the length of the tokens, here and below.
    pub fn cell(&mut self, place: Place, stored: &[u8]) -> Option<Found> {
        let Some(key) = self.shared_key(stored) else {
            return Some(Found {
                area: Area::of(place),
                text: tokens::text(self.symbols, stored, None),
            });
        };
        let Some(shared) = self.shared.get(&key) else {
            self.waiting = Some((place, key));
            return None;
        };
        Some(Found {
            area: Area::of(place),
            text: tokens::text(self.symbols, shared.as_ref()?, Some(place)),
        })
    }

    /// The record that follows the first cell of a formula that is filled down.
    pub fn shared(&mut self, stored: &[u8]) -> Option<Found> {
        let (place, key) = self.waiting.take()?;
        self.shared.insert(key, Some(stored.into()));
        Some(Found {
            area: Area::of(place),
            text: tokens::text(self.symbols, stored, Some(place)),
        })
    }

    /// The record that follows the first cell of an array formula.
    pub fn array(&mut self, area: Area, stored: &[u8]) -> Option<Found> {
        self.shared.insert(self.waiting.take()?.1, None);
        Some(Found {
            area,
            text: tokens::text(self.symbols, stored, None).map(|text| format!("{{{text}}}")),
        })
    }

    fn shared_key(&self, stored: &[u8]) -> Option<Place> {
        let (mut tokens, mut extra) = split(self.symbols.dialect, stored)?;
        tokens.u8().filter(|token| *token == SHARED)?;
        Some(match self.symbols.dialect {
            Dialect::Xlsb => Place::new(tokens.u32()?, extra.u32()?),
            _ => Place::new(tokens.u16()?, tokens.u16()?),
        })
    }
}

/// A formula's tokens, and the data that follows them.
fn split(dialect: Dialect, stored: &[u8]) -> Option<(Fields<'_>, Fields<'_>)> {
    let mut rest = Fields(stored);
    let length = if dialect == Dialect::Xlsb {
        rest.u32()?
    } else {
        rest.u16()?.into()
    };
    let tokens = Fields(rest.take(length as usize)?);
    if dialect == Dialect::Xlsb {
        rest.skip(4)?;
    }
    Some((tokens, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In xlsb's form, with the data that follows the tokens.
    fn stored(tokens: &[u8], extra: &[u8]) -> Vec<u8> {
        [
            &(tokens.len() as u32).to_le_bytes(),
            tokens,
            &(extra.len() as u32).to_le_bytes(),
            extra,
        ]
        .concat()
    }

    #[test]
    fn a_shared_formula_counts_from_each_of_its_cells() {
        let symbols = Symbols {
            dialect: Dialect::Xlsb,
            ..Symbols::default()
        };
        let mut decompiler = Decompiler::new(&symbols);
        let pointer = stored(&[SHARED, 1, 0, 0, 0], &[3, 0, 0, 0]);
        assert!(decompiler.cell(Place::new(1u32, 3u32), &pointer).is_none());
        // One row up and two columns left; the number 0; IFERROR.
        let tokens = [
            0x4C, 0xFF, 0xFF, 0xFF, 0xFF, 0xFE, 0xFF, 0x1E, 0, 0, 0x41, 0xE0, 0x01,
        ];
        assert_eq!(
            decompiler
                .shared(&stored(&tokens, &[]))
                .unwrap()
                .text
                .unwrap(),
            "=IFERROR(B1,0)"
        );
        assert_eq!(
            decompiler
                .cell(Place::new(5u32, 3u32), &pointer)
                .unwrap()
                .text
                .unwrap(),
            "=IFERROR(B5,0)"
        );
        assert_eq!(
            decompiler
                .cell(Place::default(), &stored(&[0x18, 0x19], &[]))
                .unwrap()
                .text,
            None
        );
    }
}

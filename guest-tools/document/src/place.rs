//! Where a cell is, and how people write that.

use std::fmt;

/// A cell of a sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// From 0.
    pub row: u32,
    /// From 0.
    pub column: u32,
}

impl Place {
    /// Both count from 0.
    pub fn new(row: impl Into<u32>, column: impl Into<u32>) -> Self {
        Self {
            row: row.into(),
            column: column.into(),
        }
    }

    /// From a name such as `B7`.
    pub fn parse(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(name.bytes().position(|byte| byte.is_ascii_digit())?);
        let mut column = 0u32;
        for letter in letters.bytes().filter(|byte| *byte != b'$') {
            let value = letter
                .is_ascii_alphabetic()
                .then(|| letter.to_ascii_uppercase() - b'A' + 1)?;
            column = column.checked_mul(26)?.checked_add(value.into())?;
        }
        Some(Self::new(
            digits.parse::<u32>().ok()?.checked_sub(1)?,
            column.checked_sub(1)?,
        ))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}",
            letters(self.column),
            u64::from(self.row) + 1
        )
    }
}

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    /// Its top left cell.
    pub first: Place,
    /// Its bottom right cell.
    pub last: Place,
}

impl Area {
    /// From a name such as `B7:C9`, or that of one cell.
    pub fn parse(name: &str) -> Option<Self> {
        let (first, last) = name.split_once(':').unwrap_or((name, name));
        Some(Self {
            first: Place::parse(first)?,
            last: Place::parse(last)?,
        })
    }

    /// The one cell.
    pub fn of(place: Place) -> Self {
        Self {
            first: place,
            last: place,
        }
    }

    /// `B7:C9`, or `B7` if it is one cell.
    pub fn name(self) -> String {
        if self.first == self.last {
            self.first.to_string()
        } else {
            self.to_string()
        }
    }

    /// In the order in which the binary formats store them.
    pub fn from_sides([top, bottom, left, right]: [u32; 4]) -> Self {
        Self {
            first: Place::new(top, left),
            last: Place::new(bottom, right),
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.first, self.last)
    }
}

/// A column's name: A for 0, AA for 26.
pub fn letters(column: u32) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 {
        last.into()
    } else {
        format!("{}{last}", letters(column / 26 - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::Place;

    #[test]
    fn a_name_survives_parsing() {
        for name in ["A1", "Z9", "AA10", "XFD1048576"] {
            assert_eq!(Place::parse(name).unwrap().to_string(), name);
        }
        for name in ["", "A", "7", "A0", "Ä1", "ZZZZZZZZ1"] {
            assert_eq!(Place::parse(name), None);
        }
    }
}

//! The names and sheets that an xls workbook's formulas refer to by number.

use super::record::{Record, Version};
use filecell_workbook::compiled::{LinkedBook, Symbols};

const SHEET_RANGES: u16 = 0x17;
const NAME: u16 = 0x18;
const LINKED_NAME: u16 = 0x23;
const BOOK: u16 = 0x1AE;
/// These stand in place of the length of a book's path.
const OWN_BOOK: u16 = 0x0401;
const ADD_IN: u16 = 0x3A01;

pub fn read(record: &mut Record<'_>, symbols: &mut Symbols) -> Option<()> {
    match record.kind {
        NAME => symbols.names.push(name(record).unwrap_or_default()),
        LINKED_NAME => {
            record.fields.skip(6)?;
            symbols
                .books
                .last_mut()?
                .names
                .push(record.short_text(Version::Eight).unwrap_or_default());
        }
        BOOK => {
            let (count, length) = (record.fields.u16()?, record.fields.u16()?);
            let mut book = LinkedBook {
                is_own: length == OWN_BOOK,
                ..LinkedBook::default()
            };
            if !matches!(length, OWN_BOOK | ADD_IN)
                && record.text_of(length.into(), Version::Eight).is_some()
            {
                book.sheets
                    .extend((0..count).map_while(|_| record.text(Version::Eight)));
            }
            symbols.books.push(book);
        }
        SHEET_RANGES => {
            for _ in 0..record.fields.u16()? {
                let mut next = || record.more()?.i16();
                symbols
                    .sheet_ranges
                    .push((next()? as usize, next()?.into(), next()?.into()));
            }
        }
        _ => {}
    }
    Some(())
}

fn name(record: &mut Record<'_>) -> Option<String> {
    let count = record.fields.skip(3)?.u8()?;
    record.fields.skip(10)?;
    let name = record.text_of(count.into(), Version::Eight)?;
    // Excel's own names are stored as one control character.
    Some(match &*name {
        "\u{4}" => "Database".into(),
        "\u{5}" => "Criteria".into(),
        "\u{6}" => "Print_Area".into(),
        _ => name,
    })
}

//! The xlsb workbook: an xlsx whose main parts are binary records, as [MS-XLSB] describes them.

use crate::{Packaged, nth_fill};
use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_document::{Annotation, Area, Notices, Part, Place};
use filecell_office::binary::Fields;
use filecell_office::number_format::Epoch;
use filecell_office::package::{Package, Relations, does_not_unpack};
use filecell_workbook::Sheet;
use filecell_workbook::compiled::{Decompiler, Dialect, LinkedBook, Symbols};
use filecell_workbook::{Fill, Font, RichText, Tables, Value};
use filecell_workbook::{Tab, Workbook};
use std::io::{self, BufRead, Read};

const ROW: u32 = 0;
/// The kinds of cell. Each has a second form, `SHORT` higher, that follows the cell before it.
const BLANK: u32 = 1;
const SHORT_NUMBER: u32 = 2;
const ERROR: u32 = 3;
const BOOLEAN: u32 = 4;
const NUMBER: u32 = 5;
const TEXT: u32 = 6;
const SHARED_TEXT: u32 = 7;
const SHORT: u32 = 11;
const FORMULA_TEXT: u32 = 8;
const FORMULA_NUMBER: u32 = 9;
const FORMULA_BOOLEAN: u32 = 10;
const FORMULA_ERROR: u32 = 11;
const STRING_ITEM: u32 = 19;
const NAME: u32 = 39;
const FONT: u32 = 43;
const FORMAT: u32 = 44;
const FILL: u32 = 45;
const STYLE: u32 = 47;
const COLUMNS: u32 = 60;
const RICH_TEXT: u32 = 62;
const DIMENSION: u32 = 148;
const WORKBOOK_PROPERTIES: u32 = 153;
const SHEET: u32 = 156;
const MERGE: u32 = 176;
const OTHER_BOOK: u32 = 355;
const OWN_BOOK: u32 = 357;
const OWN_SHEET: u32 = 358;
const ADD_IN_NAME: u32 = 361;
const SHEET_RANGES: u32 = 362;
const ARRAY_FORMULA: u32 = 426;
const SHARED_FORMULA: u32 = 427;
const LINK: u32 = 494;
const BEGIN_CELL_STYLES: u32 = 617;
const END_CELL_STYLES: u32 = 618;
const COMMENT_AUTHOR: u32 = 632;
const BEGIN_COMMENT: u32 = 635;
const COMMENT_TEXT: u32 = 637;
const ADD_IN: u32 = 667;

/// `main` is the name of the workbook's own part.
pub fn open(package: Package, main: &str) -> Result<Workbook, DecodeError> {
    let relations = package.relations(main)?;
    let (mut tabs, mut sheet_ids, mut tables) = (Vec::new(), Vec::new(), Tables::default());
    each_record(&package, main, |kind, fields| {
        match kind {
            WORKBOOK_PROPERTIES => tables.epoch = Epoch::from_flag(fields.u32()? & 1 != 0),
            SHEET => {
                let is_hidden = fields.u32()? != 0;
                sheet_ids.push(optional_text(fields.skip(4)?)?);
                tabs.push(Tab {
                    name: fields.counted_utf16()?,
                    is_hidden,
                });
            }
            // What is wrong with these costs only the formulas that use them.
            _ => drop(read_symbol(kind, fields, &mut tables.symbols)),
        }
        Some(())
    })?;
    tables.symbols.dialect = Dialect::Xlsb;
    tables.symbols.sheets = tabs.iter().map(|tab| tab.name.clone()).collect();
    let mut notices = Notices::default();
    for part in relations.of_kind("styles") {
        let found = read_styles(&package, part, &mut tables);
        notices.unless_lost(Part::NumberFormats, found);
    }
    for part in relations.of_kind("sharedStrings") {
        let found = each_record(&package, part, |kind, fields| {
            if kind == STRING_ITEM {
                let text = rich_text(fields, &tables)?;
                tables.strings.push(text);
            }
            Some(())
        });
        notices.unless_lost(Part::CellTexts, found);
    }
    let source = Packaged {
        package,
        relations,
        sheet_ids,
        tables,
        notices,
        max_held_bytes: 24 << 20,
        read_cells,
    };
    Ok(source.into_workbook(tabs, main))
}

fn read_symbol(kind: u32, fields: &mut Fields<'_>, symbols: &mut Symbols) -> Option<()> {
    match kind {
        NAME => symbols.names.push(
            fields
                .skip(9)
                .and_then(Fields::counted_utf16)
                .unwrap_or_default(),
        ),
        OTHER_BOOK | OWN_BOOK | OWN_SHEET | ADD_IN => symbols.books.push(LinkedBook {
            is_own: matches!(kind, OWN_BOOK | OWN_SHEET),
            ..LinkedBook::default()
        }),
        ADD_IN_NAME => symbols
            .books
            .last_mut()?
            .names
            .push(fields.counted_utf16()?),
        SHEET_RANGES => {
            for _ in 0..fields.u32()? {
                symbols
                    .sheet_ranges
                    .push((fields.u32()? as usize, fields.i32()?, fields.i32()?));
            }
        }
        _ => {}
    }
    Some(())
}

/// Hands over each record's kind and fields. `read` gives `None` for one that is too short.
fn each_record(
    package: &Package,
    part: &str,
    mut read: impl FnMut(u32, &mut Fields<'_>) -> Option<()>,
) -> Result<(), DecodeError> {
    records_until(package, part, |kind, fields| {
        read(kind, fields).map(|()| false)
    })
}

/// As [`each_record`], until `read` gives true.
fn records_until(
    package: &Package,
    part: &str,
    mut read: impl FnMut(u32, &mut Fields<'_>) -> Option<bool>,
) -> Result<(), DecodeError> {
    package.stream(part, |bytes| {
        let mut body = Vec::new();
        while let Some(kind) = next_record(bytes, &mut body).map_err(|_| does_not_unpack(part))? {
            let is_done = read(kind, &mut Fields(&body))
                .ok_or_else(|| corrupt(format!("its part {part} has a record that is cut")))?;
            if is_done {
                break;
            }
        }
        Ok(())
    })
}

fn next_record(bytes: &mut dyn BufRead, body: &mut Vec<u8>) -> io::Result<Option<u32>> {
    if bytes.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (kind, length) = (header_number(bytes)?, header_number(bytes)?);
    body.clear();
    if bytes.take(length.into()).read_to_end(body)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Some(kind))
}

/// Seven bits a byte, where the top bit says that another follows.
fn header_number(bytes: &mut dyn BufRead) -> io::Result<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let mut byte = [0];
        bytes.read_exact(&mut byte)?;
        number |= u32::from(byte[0] & 0x7F) << shift;
        if byte[0] < 0x80 {
            break;
        }
    }
    Ok(number)
}

/// Text whose length is all ones if there is none.
fn optional_text(fields: &mut Fields<'_>) -> Option<String> {
    match fields.u32()? {
        u32::MAX => Some(String::new()),
        count => fields.utf16(count as usize),
    }
}

fn rich_text(fields: &mut Fields<'_>, tables: &Tables) -> Option<RichText> {
    let has_runs = fields.u8()? & 1 != 0;
    let text = fields.counted_utf16()?;
    let count = if has_runs { fields.u32()? } else { 0 };
    let runs = (0..count).map_while(|_| Some((fields.u16()?, tables.font(fields.u16()?.into()))));
    Some(RichText::with_runs(text, runs))
}

fn area(fields: &mut Fields<'_>) -> Option<Area> {
    Some(Area::from_sides([
        fields.u32()?,
        fields.u32()?,
        fields.u32()?,
        fields.u32()?,
    ]))
}

fn read_styles(package: &Package, part: &str, tables: &mut Tables) -> Result<(), DecodeError> {
    // Named styles are stored with the same record as those of cells.
    let (mut is_for_cells, mut fills) = (false, Vec::new());
    each_record(package, part, |kind, fields| {
        match kind {
            FORMAT => tables.add_format(fields.u16()?.into(), &fields.counted_utf16()?),
            FONT => {
                let (flags, script) = (fields.skip(2)?.u16()?, fields.skip(2)?.u16()?);
                let is_white = fields.skip(8)?.take(3)? == [0xFF; 3];
                let name = fields.skip(2)?.counted_utf16()?;
                tables
                    .fonts
                    .push(Font::binary(flags, script, &name, is_white));
            }
            FILL => {
                const BY_INDEX: u8 = 1;
                let (pattern, kind, index, tint) =
                    (fields.u32()?, fields.u8()?, fields.u8()?, fields.i16()?);
                // Any other kind of colour is also stored as it comes out, before its tint.
                let rgb = fields.u32()?.swap_bytes() >> 8;
                fills.push(match (pattern, kind >> 1) {
                    (0, _) => Fill::None,
                    (_, BY_INDEX) => Fill::of_index(index.into(), &[]),
                    _ if kind & 1 == 0 => Fill::Plain,
                    _ => Fill::of_rgb(rgb, f64::from(tint) / f64::from(i16::MAX)),
                });
            }
            BEGIN_CELL_STYLES | END_CELL_STYLES => is_for_cells = kind == BEGIN_CELL_STYLES,
            STYLE if is_for_cells => {
                let (format, font, fill) = (fields.skip(2)?.u16()?, fields.u16()?, fields.u16()?);
                tables.add_style(format.into(), font.into(), nth_fill(&fills, fill.into()));
            }
            _ => {}
        }
        Some(())
    })
}

fn read_cells(
    workbook: &Packaged,
    part: &str,
    relations: &Relations,
    sheet: &mut Sheet,
) -> Result<(), DecodeError> {
    let (mut next, mut formulas) = (Place::default(), Decompiler::new(&workbook.tables.symbols));
    records_until(&workbook.package, part, |kind, fields| {
        match kind {
            DIMENSION => sheet.stated_extent = area(fields),
            ROW => {
                const HIDDEN: u8 = 0x10;
                sheet.end_row();
                next = Place::new(fields.u32()?, 0u32);
                if fields.skip(7)?.u8()? & HIDDEN != 0 {
                    sheet.hidden_rows.push(next.row..=next.row);
                }
            }
            BLANK..STRING_ITEM | RICH_TEXT => {
                let is_short = (BLANK + SHORT..STRING_ITEM).contains(&kind);
                if !is_short {
                    next.column = fields.u32()?;
                }
                cell(
                    if is_short { kind - SHORT } else { kind },
                    fields,
                    next,
                    &workbook.tables,
                    sheet,
                )?;
                if (FORMULA_TEXT..=FORMULA_ERROR).contains(&kind)
                    && let Some(stored) = fields.skip(2)
                {
                    sheet.add_decompiled(formulas.cell(next, stored.0));
                }
                next.column = next.column.saturating_add(1);
            }
            SHARED_FORMULA => sheet.add_decompiled(formulas.shared(fields.skip(16)?.0)),
            ARRAY_FORMULA => sheet.add_decompiled(formulas.array(area(fields)?, fields.skip(1)?.0)),
            COLUMNS => {
                let columns = fields.u32()?..=fields.u32()?;
                if fields.skip(8)?.u8()? & 1 != 0 {
                    sheet.hidden_columns.push(columns);
                }
            }
            MERGE => sheet.merges.push(area(fields)?),
            LINK => {
                let (area, id, place) = (
                    area(fields)?,
                    optional_text(fields)?,
                    optional_text(fields)?,
                );
                let separator = if place.is_empty() { "" } else { "#" };
                let address = relations
                    .address(&id)
                    .map(|address| format!("{address}{separator}{place}"));
                sheet.links.extend(address.map(|address| (area, address)));
            }
            _ => {}
        }
        Some(sheet.has_enough())
    })?;
    for part in relations.of_kind("comments") {
        let found = read_comments(workbook, part, sheet);
        sheet.notices.unless_lost(Part::Comments, found);
    }
    Ok(())
}

fn cell(
    kind: u32,
    fields: &mut Fields<'_>,
    place: Place,
    tables: &Tables,
    sheet: &mut Sheet,
) -> Option<()> {
    let style = tables.style(fields.u32()? as usize & 0xFF_FFFF);
    let text;
    let value = match kind {
        SHORT_NUMBER => Value::Number(fields.short_number()?),
        NUMBER | FORMULA_NUMBER => Value::Number(fields.f64()?),
        ERROR | FORMULA_ERROR => Value::error(fields.u8()?),
        BOOLEAN | FORMULA_BOOLEAN => Value::Boolean(fields.u8()? != 0),
        TEXT | FORMULA_TEXT => {
            text = RichText::from(fields.counted_utf16()?);
            text.value()
        }
        RICH_TEXT => {
            text = rich_text(fields, tables)?;
            text.value()
        }
        SHARED_TEXT => tables.shared_text(fields.u32()? as usize, &mut sheet.notices),
        _ => return Some(()),
    };
    sheet.add(place, value, style);
    Some(())
}

fn read_comments(workbook: &Packaged, part: &str, sheet: &mut Sheet) -> Result<(), DecodeError> {
    let (mut authors, mut author, mut place) = (Vec::new(), 0, Place::default());
    each_record(&workbook.package, part, |kind, fields| {
        match kind {
            COMMENT_AUTHOR => authors.push(fields.counted_utf16()?),
            BEGIN_COMMENT => (author, place) = (fields.u32()? as usize, area(fields)?.first),
            COMMENT_TEXT => {
                let text = rich_text(fields, &workbook.tables)?.text;
                sheet.add_comment(
                    place,
                    Annotation::by(authors.get(author).map(String::as_str)),
                    &text,
                );
            }
            _ => {}
        }
        Some(())
    })
}

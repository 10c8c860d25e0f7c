//! The xls workbook of Excel 5 to 2003, as [MS-XLS] describes it. [`open`] reads the list of
//! sheets, and each sheet is read when it is asked for.

mod embedded;
mod link;
mod object;
mod record;
mod symbols;
mod worksheet;

use filecell_decoder_sdk::{DecodeError, Lock, corrupt};
use filecell_office::number_format::Epoch;
use filecell_workbook::Sheet;
use filecell_workbook::compiled::Dialect;
use filecell_workbook::{Fill, Font, Tables};
use filecell_workbook::{SheetReader, Sheets, Tab, Workbook};
use record::{Record, Version};

const END: u16 = 0x0A;
const DATE_MODE: u16 = 0x22;
const PASSWORD: u16 = 0x2F;
const FONT: u16 = 0x31;
const CODE_PAGE: u16 = 0x42;
const SHEET: u16 = 0x85;
const PALETTE: u16 = 0x92;
const STYLE: u16 = 0xE0;
const SHARED_STRINGS: u16 = 0xFC;
const FORMAT: u16 = 0x41E;
const BEGIN: u16 = 0x809;

struct Reader {
    stream: Vec<u8>,
    version: Version,
    tables: Tables,
    /// Where each sheet's records begin.
    starts: Vec<usize>,
}

/// `stream` is the compound file's `Workbook` or `Book`.
pub fn open(stream: Vec<u8>) -> Result<Workbook, DecodeError> {
    let damaged = || corrupt("its list of sheets and formats is cut or damaged");
    let mut record = Record::first(&stream)
        .filter(|record| record.kind == BEGIN)
        .ok_or_else(damaged)?;
    let version = match record.fields.u16() {
        Some(0x600) => Version::Eight,
        _ => Version::Five(encoding_rs::WINDOWS_1252),
    };
    let mut globals = Globals {
        version,
        tables: Tables::default(),
        tabs: Vec::new(),
        starts: Vec::new(),
        styles: Vec::new(),
        palette: Vec::new(),
    };
    while record.kind != END {
        record = record.next().ok_or_else(damaged)?;
        if record.kind == PASSWORD {
            return Err(DecodeError::Locked(Lock::Unsupported));
        }
        globals.read(&mut record).ok_or_else(damaged)?;
    }
    let Globals {
        version,
        mut tables,
        tabs,
        starts,
        styles,
        palette,
    } = globals;
    for (format, font, colour) in styles {
        let fill = colour.map_or(Fill::None, |colour| Fill::of_index(colour.into(), &palette));
        tables.add_style(format.into(), font.into(), fill);
    }
    tables.symbols.sheets = tabs.iter().map(|tab| tab.name.clone()).collect();
    if let Version::Five(_) = version {
        tables.symbols.dialect = Dialect::Excel95;
    }
    let reader = Reader {
        stream,
        version,
        tables,
        starts,
    };
    Ok(Workbook {
        tabs,
        sheets: Sheets::OnDemand(Box::new(reader)),
        members: Box::new(embedded::members),
    })
}

/// What the records before the first sheet say.
struct Globals {
    version: Version,
    tables: Tables,
    tabs: Vec<Tab>,
    starts: Vec<usize>,
    /// Each one's format, font and fill. The epoch and the palette can come after them.
    styles: Vec<(u16, u16, Option<u8>)>,
    palette: Vec<u32>,
}

impl Globals {
    fn read(&mut self, record: &mut Record<'_>) -> Option<()> {
        let fields = &mut record.fields;
        match (record.kind, self.version) {
            (CODE_PAGE, Version::Five(usual)) => {
                self.version = Version::Five(codepage::to_encoding(fields.u16()?).unwrap_or(usual));
            }
            (DATE_MODE, _) => self.tables.epoch = Epoch::from_flag(fields.u16()? == 1),
            (FONT, version) => {
                const WHITES: [u16; 2] = [1, 9];
                let (flags, colour, script) = (
                    fields.skip(2)?.u16()?,
                    fields.u16()?,
                    fields.skip(2)?.u16()?,
                );
                fields.skip(4)?;
                let name = record.short_text(version).unwrap_or_default();
                // Cells count the fonts as if there were one at 4.
                if self.tables.fonts.len() == 4 {
                    self.tables.fonts.push(Font::default());
                }
                self.tables.fonts.push(Font::binary(
                    flags,
                    script,
                    &name,
                    WHITES.contains(&colour),
                ));
            }
            (FORMAT, version) => {
                let id = fields.u16()?;
                let code = match version {
                    Version::Five(_) => record.short_text(version)?,
                    Version::Eight => record.text(version)?,
                };
                self.tables.add_format(id.into(), &code);
            }
            (STYLE, version) => {
                let (font, format) = (fields.u16()?, fields.u16()?);
                let (pattern, colour) = match version {
                    Version::Five(_) => fields
                        .skip(4)?
                        .take(3)
                        .map(|bytes| (bytes[2] & 0x3F, bytes[0]))?,
                    Version::Eight => (fields.skip(13)?.u8()? >> 2, fields.u8()?),
                };
                self.styles
                    .push((format, font, (pattern != 0).then_some(colour & 0x7F)));
            }
            (PALETTE, _) => {
                fields.skip(2)?;
                self.palette =
                    std::iter::from_fn(|| Some(fields.u32()?.swap_bytes() >> 8)).collect();
            }
            (SHEET, version) => {
                self.starts.push(fields.u32()? as usize);
                let is_hidden = fields.u16()? & 3 != 0;
                self.tabs.push(Tab {
                    name: record.short_text(version)?,
                    is_hidden,
                });
            }
            // Its count is often wrong. A cell whose text is not there says so itself.
            (SHARED_STRINGS, _) => {
                fields.skip(8)?;
                while let Some(text) = record.rich_text(&self.tables) {
                    self.tables.strings.push(text);
                }
            }
            // What is wrong with these costs only the formulas that use them.
            (_, Version::Eight) => drop(symbols::read(record, &mut self.tables.symbols)),
            _ => {}
        }
        Some(())
    }
}

impl SheetReader for Reader {
    fn read(&self, index: usize, sheet: &mut Sheet) -> Result<(), DecodeError> {
        worksheet::read(self, index, sheet).ok_or_else(|| corrupt("a sheet is cut or damaged"))
    }
}

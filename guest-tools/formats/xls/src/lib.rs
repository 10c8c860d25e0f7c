//! The xls workbook of Excel 5 to 2003, as [MS-XLS] describes it. [`open`] reads the list of
//! sheets, and each sheet is read when it is asked for.

mod embedded;
mod link;
mod object;
mod record;
mod worksheet;

use calamine::Reader as _;
use filecell_decoder_sdk::{DecodeError, Lock, corrupt, memory};
use filecell_document::Place;
use filecell_office::number_format::Epoch;
use filecell_workbook::Sheet;
use filecell_workbook::{Font, Tables};
use filecell_workbook::{SheetReader, Sheets, Tab, Workbook};
use record::{Record, Version};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::BufReader;

const END: u16 = 0x0A;
const DATE_MODE: u16 = 0x22;
const PASSWORD: u16 = 0x2F;
const FONT: u16 = 0x31;
const CODE_PAGE: u16 = 0x42;
const SHEET: u16 = 0x85;
const STYLE: u16 = 0xE0;
const SHARED_STRINGS: u16 = 0xFC;
const FORMAT: u16 = 0x41E;
const BEGIN: u16 = 0x809;

/// For each sheet, the text of its formulas by their place.
type Formulas = Vec<BTreeMap<Place, String>>;

struct Reader {
    stream: Vec<u8>,
    version: Version,
    tables: Tables,
    /// Where each sheet's records begin.
    starts: Vec<usize>,
    names: Vec<String>,
    formulas: OnceCell<Formulas>,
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
    } = globals;
    for (format, font, is_filled) in styles {
        tables.add_style(format.into(), font.into(), is_filled);
    }
    let names = tabs.iter().map(|tab| tab.name.clone()).collect();
    let reader = Reader {
        stream,
        version,
        tables,
        starts,
        names,
        formulas: OnceCell::new(),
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
    /// Each one's format, font and whether it has a fill. The epoch can come after them.
    styles: Vec<(u16, u16, bool)>,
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
                let pattern = match version {
                    Version::Five(_) => fields.skip(6)?.u8()? & 0x3F,
                    Version::Eight => fields.skip(13)?.u8()? >> 2,
                };
                self.styles.push((format, font, pattern != 0));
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

impl Reader {
    /// A formula is stored compiled, and the library turns it back into text.
    fn formula(&self, sheet: usize, place: Place) -> Option<&str> {
        let formulas = self
            .formulas
            .get_or_init(|| self.decompile().unwrap_or_default());
        formulas.get(sheet)?.get(&place).map(String::as_str)
    }

    fn decompile(&self) -> Option<Formulas> {
        // The library holds every sheet as a full grid, which one far-off cell makes too large.
        const BYTES_A_CELL: u64 = 128;
        let cells: u64 = self
            .starts
            .iter()
            .map(|start| worksheet::grid_size(self, *start))
            .sum();
        if cells * BYTES_A_CELL > memory() {
            return None;
        }
        let file = BufReader::new(filecell_decoder_sdk::Source::default());
        let mut workbook = calamine::Xls::new(file).ok()?;
        let of_sheet = |name: String| {
            let grid = workbook.worksheet_formula(&name).unwrap_or_default();
            let (top, left) = grid.start().unwrap_or_default();
            let placed = |(row, column, text): (usize, usize, &String)| {
                (
                    Place::new(top + row as u32, left + column as u32),
                    text.clone(),
                )
            };
            grid.used_cells().map(placed).collect()
        };
        Some(self.names.iter().cloned().map(of_sheet).collect())
    }
}

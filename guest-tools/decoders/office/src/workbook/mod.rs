//! Opening a workbook, and getting one sheet's cells out of it.

use crate::overlay::Overlays;
use crate::package::Package;
use crate::sheet::Sheet;
use calamine::{
    Data, Error, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb, Xlsx,
    XlsxError,
};
use filecell_decoder_contract::{DecodeError, Lock, Page, Source, corrupt};
use std::io::BufReader;

const MAX_SHEETS_NAMED: usize = 40;

pub struct Workbook {
    sheets: Sheets<BufReader<Source>>,
    /// Only xlsx has them. If they are damaged, the cells can still be read.
    overlays: Option<Result<Overlays, DecodeError>>,
}

fn file() -> BufReader<Source> {
    BufReader::with_capacity(64 << 10, Source::default())
}

fn decode_error(error: impl Into<Error>) -> DecodeError {
    match error.into() {
        Error::Xls(XlsError::Password)
        | Error::Xlsx(XlsxError::Password)
        | Error::Ods(OdsError::Password) => DecodeError::Locked(Lock::Unsupported),
        other => corrupt(format!("it cannot be read as a workbook ({other})")),
    }
}

impl Workbook {
    fn without_overlays(sheets: Sheets<BufReader<Source>>) -> Self {
        Self {
            sheets,
            overlays: None,
        }
    }

    pub fn xls() -> Result<Self, DecodeError> {
        Xls::new(file())
            .map(Sheets::Xls)
            .map(Self::without_overlays)
            .map_err(decode_error)
    }

    pub fn xlsx(package: Package, main: &str) -> Result<Self, DecodeError> {
        let sheets = Sheets::Xlsx(Xlsx::new(file()).map_err(decode_error)?);
        Ok(Self {
            sheets,
            overlays: Some(Overlays::open(package, main)),
        })
    }

    pub fn xlsb() -> Result<Self, DecodeError> {
        Xlsb::new(file())
            .map(Sheets::Xlsb)
            .map(Self::without_overlays)
            .map_err(decode_error)
    }

    pub fn ods() -> Result<Self, DecodeError> {
        Ods::new(file())
            .map(Sheets::Ods)
            .map(Self::without_overlays)
            .map_err(decode_error)
    }

    pub fn count(&self) -> usize {
        self.sheets.sheets_metadata().len()
    }

    /// So that a model can go straight to the sheet that it wants.
    pub fn notes(&self) -> Vec<String> {
        let sheets = self
            .sheets
            .sheets_metadata()
            .iter()
            .take(MAX_SHEETS_NAMED)
            .enumerate();
        let names: Vec<_> = sheets
            .map(|(index, sheet)| {
                format!(
                    "{} {:?}",
                    index + 1,
                    &sheet.name[..sheet.name.floor_char_boundary(100)]
                )
            })
            .collect();
        let more = if self.count() > MAX_SHEETS_NAMED {
            " and more"
        } else {
            ""
        };
        Vec::from_iter((names.len() > 1).then(|| {
            format!(
                "The sheets, for the pages argument: {}{more}.",
                names.join(", ")
            )
        }))
    }

    pub fn read(&mut self, index: usize) -> Result<(Page, String), DecodeError> {
        let about = self
            .sheets
            .sheets_metadata()
            .get(index)
            .cloned()
            .ok_or_else(|| corrupt("a sheet is missing"))?;
        let (mut sheet, mut notes) = (Sheet::default(), Vec::new());
        if about.visible != SheetVisible::Visible {
            notes.push("This sheet is hidden.".into());
        }
        match &mut self.sheets {
            _ if about.typ != SheetType::WorkSheet => {
                notes.push("This is a chart or macro sheet, which is not shown.".into())
            }
            // Cell by cell, since one far-off cell would make a dense range too large to hold.
            Sheets::Xlsx(workbook) => {
                let (mut cells, mut has_formulas) = (
                    workbook
                        .worksheet_cells_reader(&about.name)
                        .map_err(decode_error)?,
                    false,
                );
                while let Some(cell) = cells.next_cell_with_formula().map_err(decode_error)? {
                    match (
                        Data::from(cell.value),
                        cell.formula.filter(|formula| !formula.is_empty()),
                    ) {
                        (Data::Empty, Some(formula)) => {
                            has_formulas = true;
                            sheet.add(cell.pos, &Data::String(format!("={formula}")));
                        }
                        (value, _) => sheet.add(cell.pos, &value),
                    }
                }
                notes.extend(has_formulas.then(|| {
                    "Formulas that have no stored result are shown as they are written.".into()
                }));
            }
            workbook => {
                let range = workbook
                    .worksheet_range(&about.name)
                    .map_err(decode_error)?;
                let (top, left) = range.start().unwrap_or_default();
                range.used_cells().for_each(|(row, column, value)| {
                    sheet.add((top + row as u32, left + column as u32), value)
                });
            }
        }
        let (heading, mut rows) = sheet.table(&about.name);
        let mut lines = Vec::new();
        let incomplete = self.overlays.as_ref().is_some_and(|overlays| {
            !overlays
                .as_ref()
                .is_ok_and(|overlays| overlays.read(&about.name, &mut lines, &mut notes).is_ok())
        });
        notes.extend(incomplete.then(|| "Its comments or drawings could not be read.".into()));
        if !lines.is_empty() {
            rows += &format!("\n{}\n", lines.join("\n"));
        }
        Ok((
            Page {
                heading,
                pictorial: false,
                incomplete,
                notes,
            },
            rows,
        ))
    }
}

//! Opening a workbook, and getting one sheet's cells out of it.

use crate::sheet::Sheet;
use calamine::{
    Data, Error, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb, Xlsx, XlsxError,
};
use filecell_decoder_contract::{DecodeError, Lock, Source, corrupt};
use std::io::BufReader;

const MOST_NAMED: usize = 40;

pub struct Workbook(Sheets<BufReader<Source>>);

fn file() -> BufReader<Source> {
    BufReader::with_capacity(64 << 10, Source::default())
}

fn refusal(error: impl Into<Error>) -> DecodeError {
    match error.into() {
        Error::Xls(XlsError::Password)
        | Error::Xlsx(XlsxError::Password)
        | Error::Ods(OdsError::Password) => DecodeError::Locked(Lock::Unsupported),
        other => corrupt(format!("it cannot be read as a workbook ({other})")),
    }
}

impl Workbook {
    pub fn xls() -> Result<Self, DecodeError> {
        Xls::new(file()).map(Sheets::Xls).map(Self).map_err(refusal)
    }

    pub fn xlsx() -> Result<Self, DecodeError> {
        Xlsx::new(file()).map(Sheets::Xlsx).map(Self).map_err(refusal)
    }

    pub fn xlsb() -> Result<Self, DecodeError> {
        Xlsb::new(file()).map(Sheets::Xlsb).map(Self).map_err(refusal)
    }

    pub fn ods() -> Result<Self, DecodeError> {
        Ods::new(file()).map(Sheets::Ods).map(Self).map_err(refusal)
    }

    pub fn count(&self) -> usize {
        self.0.sheets_metadata().len()
    }

    /// So that a model can go straight to the sheet that it wants.
    pub fn notes(&self) -> Vec<String> {
        let sheets = self.0.sheets_metadata().iter().take(MOST_NAMED).enumerate();
        let names: Vec<_> = sheets
            .map(|(index, sheet)| {
                format!("{} {:?}", index + 1, &sheet.name[..sheet.name.floor_char_boundary(100)])
            })
            .collect();
        let more = if self.count() > MOST_NAMED { " and more" } else { "" };
        Vec::from_iter(
            (names.len() > 1)
                .then(|| format!("The sheets, for the pages argument: {}{more}.", names.join(", "))),
        )
    }

    /// The heading, the rows, and notes.
    pub fn read(&mut self, index: usize) -> Result<(String, String, Vec<String>), DecodeError> {
        let about =
            self.0.sheets_metadata().get(index).cloned().ok_or_else(|| corrupt("a sheet is missing"))?;
        let (mut sheet, mut notes) = (Sheet::default(), Vec::new());
        if about.visible != SheetVisible::Visible {
            notes.push("This sheet is hidden.".into());
        }
        match &mut self.0 {
            _ if about.typ != SheetType::WorkSheet => {
                notes.push("This is a chart or macro sheet, which is not shown.".into())
            }
            // Cell by cell, since one far-off cell would make a dense range too large to hold.
            Sheets::Xlsx(workbook) => {
                let (mut cells, mut has_formulas) =
                    (workbook.worksheet_cells_reader(&about.name).map_err(refusal)?, false);
                while let Some(cell) = cells.next_cell_with_formula().map_err(refusal)? {
                    match (Data::from(cell.value), cell.formula.filter(|formula| !formula.is_empty())) {
                        (Data::Empty, Some(formula)) => {
                            has_formulas = true;
                            sheet.add(cell.pos, &Data::String(format!("={formula}")));
                        }
                        (value, _) => sheet.add(cell.pos, &value),
                    }
                }
                notes
                    .extend(has_formulas.then(|| {
                        "Formulas that have no stored result are shown as they are written.".into()
                    }));
            }
            workbook => {
                let range = workbook.worksheet_range(&about.name).map_err(refusal)?;
                let (top, left) = range.start().unwrap_or_default();
                range.used_cells().for_each(|(row, column, value)| {
                    sheet.add((top + row as u32, left + column as u32), value)
                });
            }
        }
        let (heading, rows) = sheet.table(&about.name);
        Ok((heading, rows, notes))
    }
}

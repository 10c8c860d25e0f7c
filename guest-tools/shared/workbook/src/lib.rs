//! What the spreadsheet formats share. Each has a reader that fills a [`Sheet`] with [`Value`]s, and
//! a [`Workbook`] makes pages of those, so that all of them read alike.
//!
//! The readers are our own, since the libraries give a cell's value but not its format, its font or
//! whether its row is hidden.

mod cell;
pub mod compiled;
mod fill;
mod sheet;
mod strings;
mod tables;

pub use cell::{CellStyle, Font, RichText, Value};
pub use fill::Fill;
pub use sheet::Sheet;
pub use strings::SharedStrings;
pub use tables::Tables;

use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview, corrupt};
use filecell_document::{Detail, Notice, Page};
use filecell_office::embedded::Embedded;
use filecell_office::reader::Reader;

/// A sheet as the workbook lists it.
pub struct Tab {
    pub name: String,
    pub is_hidden: bool,
}

/// A format whose sheets are read one at a time.
pub trait SheetReader {
    /// Such a sheet is written while it is read.
    fn is_too_long_to_hold(&self, _index: usize) -> bool {
        false
    }

    fn read(&self, index: usize, sheet: &mut Sheet) -> Result<(), DecodeError>;
}

pub enum Sheets {
    OnDemand(Box<dyn SheetReader>),
    /// They are all in one part, so they were read together.
    Held(Vec<Sheet>),
}

pub struct Workbook {
    pub tabs: Vec<Tab>,
    pub sheets: Sheets,
    pub members: Box<dyn Fn() -> Result<Vec<Embedded>, DecodeError>>,
}

impl Reader for Workbook {
    fn overview(&self) -> Overview {
        let mut overview = Overview::paged("Workbook", "sheet", self.tabs.len());
        overview.page_names = self.tabs.iter().map(|tab| tab.name.clone()).collect();
        // With their names, a model can go straight to the sheet that it wants.
        if self.tabs.len() > 1 {
            overview
                .notices
                .add(Detail::Sheets(overview.page_names.clone()));
        }
        overview.holding(ContainerKind::Document)
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        (self.members)()
    }

    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        let tab = self
            .tabs
            .get(index)
            .ok_or_else(|| corrupt("a sheet is missing"))?;
        let mut fresh = Sheet::default();
        let (outcome, sheet) = match &mut self.sheets {
            Sheets::OnDemand(reader) => {
                if reader.is_too_long_to_hold(index) {
                    fresh = Sheet::streamed(&tab.name, std::mem::take(page));
                }
                (reader.read(index, &mut fresh), &mut fresh)
            }
            Sheets::Held(sheets) => (Ok(()), &mut sheets[index]),
        };
        // What was read stands, and so do the sheets after this one.
        match outcome {
            Err(DecodeError::Corrupt(_)) if sheet.is_empty() => {
                sheet.notices.add(Notice::SheetLost)
            }
            Err(DecodeError::Corrupt(_)) => sheet.notices.add(Notice::SheetCut),
            other => other?,
        }
        sheet
            .notices
            .extend(tab.is_hidden.then_some(Notice::SheetHidden));
        sheet.write(&tab.name, page);
        Ok(())
    }
}

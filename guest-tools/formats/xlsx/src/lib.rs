//! Excel's xlsx and xlsb, which differ only in how their main parts are written. [`open_xlsx`] and
//! [`open_xlsb`] read the list of sheets, and each sheet is read when it is asked for.

mod escapes;
mod overlay;
mod xlsb;
mod xlsx;

pub use xlsb::open as open_xlsb;
pub use xlsx::open as open_xlsx;

use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_document::{Notices, Part};
use filecell_office::embedded::parts;
use filecell_office::package::{Package, Relations};
use filecell_workbook::{Fill, Sheet, SheetReader, Sheets, Tab, Tables, Workbook};

struct Packaged {
    package: Package,
    /// Of the workbook.
    relations: Relations,
    /// For each tab, the id of the relation to its part.
    sheet_ids: Vec<String>,
    tables: Tables,
    /// On the parts that all sheets share.
    notices: Notices,
    /// A sheet whose part is larger has over a million cells or so, and is streamed.
    max_held_bytes: u64,
    read_cells: fn(&Self, &str, &Relations, &mut Sheet) -> Result<(), DecodeError>,
}

impl Packaged {
    /// `main` is the name of the workbook's own part.
    fn into_workbook(self, tabs: Vec<Tab>, main: &str) -> Workbook {
        let (main, reopen) = (main.to_owned(), self.package.opener());
        Workbook {
            tabs,
            sheets: Sheets::OnDemand(Box::new(self)),
            members: Box::new(move || parts::of_open_xml(reopen()?, &main)),
        }
    }

    fn part_of(&self, index: usize) -> Option<&str> {
        self.relations.target(self.sheet_ids.get(index)?)
    }
}

impl SheetReader for Packaged {
    fn is_too_long_to_hold(&self, index: usize) -> bool {
        let part = self
            .part_of(index)
            .and_then(|part| self.package.describe(part));
        part.is_some_and(|(_, size)| size > self.max_held_bytes)
    }

    fn read(&self, index: usize, sheet: &mut Sheet) -> Result<(), DecodeError> {
        sheet.notices = self.notices.clone();
        let part = self
            .part_of(index)
            .ok_or_else(|| corrupt("a sheet is missing"))?;
        let relations = self.package.relations(part);
        let relations = sheet
            .notices
            .unless_lost(Part::Overlays, relations)
            .unwrap_or_default();
        sheet.has_other_fills = ["table", "pivotTable", "image"]
            .into_iter()
            .any(|kind| relations.of_kind(kind).next().is_some());
        (self.read_cells)(self, part, &relations, sheet)?;
        let found = overlay::drawings(&self.package, &relations, sheet);
        sheet.notices.unless_lost(Part::Drawings, found);
        Ok(())
    }
}

/// Excel takes the first for none, whatever the file says of it.
fn nth_fill(fills: &[Fill], index: usize) -> Fill {
    if index == 0 {
        Fill::None
    } else {
        fills.get(index).copied().unwrap_or(Fill::Plain)
    }
}

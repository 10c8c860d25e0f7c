//! Workbooks. Each format has a reader that fills a [`Sheet`], so that all of them read alike.
//!
//! The readers are our own, since the libraries give a cell's value but not its format, its font or
//! whether its row is hidden.

mod cell;
mod ods;
mod overlay;
mod place;
mod sheet;
mod strings;
mod xls;
mod xlsb;
mod xlsx;

use crate::embedded::{Embedded, parts};
use crate::notes::Notes;
use crate::package::{Package, Relations};
use crate::reader::{Reader, paged};
use cell::Tables;
use filecell_decoder_contract::{DecodeError, Outline, Page, corrupt, write_whole};
use sheet::Sheet;

const MAX_SHEETS_NAMED: usize = 40;
const MAX_NAME_BYTES: usize = 100;
const FORMATS: &str = "formats, which tell dates and percentages from plain numbers,";

/// A sheet as the workbook lists it.
struct Tab {
    name: String,
    is_hidden: bool,
}

/// An xlsx or xlsb file, which differ only in how the main parts are written.
struct Packaged {
    package: Package,
    main: String,
    /// Of the workbook.
    relations: Relations,
    /// For each tab, the id of the relation to its part.
    sheet_ids: Vec<String>,
    tables: Tables,
    /// On the parts that all sheets share.
    notes: Notes,
    /// A sheet whose part is larger has over a million cells or so, and is streamed.
    max_held_bytes: u64,
    read_cells: fn(&Self, &str, &Relations, &mut Sheet) -> Result<(), DecodeError>,
}

enum Source {
    Packaged(Box<Packaged>),
    Xls(Box<xls::Reader>),
    /// All sheets are in one part, so they are read together.
    Ods(Vec<Sheet>),
}

pub struct Workbook {
    tabs: Vec<Tab>,
    source: Source,
}

impl Workbook {
    fn count(&self) -> usize {
        self.tabs.len()
    }

    /// So that a model can go straight to the sheet that it wants.
    fn notes(&self) -> Vec<String> {
        if self.count() < 2 {
            return Vec::new();
        }
        let named = |(tab, number): (&Tab, usize)| {
            format!(
                "{number} {:?}",
                &tab.name[..tab.name.floor_char_boundary(MAX_NAME_BYTES)]
            )
        };
        let names: Vec<_> = self
            .tabs
            .iter()
            .zip(1..=MAX_SHEETS_NAMED)
            .map(named)
            .collect();
        let more = if self.count() > MAX_SHEETS_NAMED {
            " and more"
        } else {
            ""
        };
        vec![format!(
            "The sheets, for the pages argument: {}{more}.",
            names.join(", ")
        )]
    }
}

impl Reader for Workbook {
    fn outline(&self) -> Outline {
        Outline {
            notes: self.notes(),
            ..paged("Workbook", "sheet", self.count())
        }
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        match &self.source {
            Source::Packaged(workbook) => parts::of_open_xml(&workbook.main),
            Source::Xls(_) => xls::members(),
            Source::Ods(_) => parts::of_open_document(),
        }
    }

    fn read(&mut self, index: usize) -> Result<(Page, String), DecodeError> {
        self.with_sheet(index, Sheet::default(), Sheet::write)
    }

    fn write(&mut self, index: usize, enough: u64) -> Result<(Page, bool), DecodeError> {
        match &self.source {
            Source::Packaged(workbook) if workbook.is_too_long_to_hold(index) => {
                self.with_sheet(index, Sheet::streamed(enough), Sheet::end_stream)
            }
            _ => self.read(index).map(write_whole),
        }
    }
}

impl Workbook {
    /// Reads a sheet into `fresh`, and hands it to `finish` with its name.
    fn with_sheet<T>(
        &mut self,
        index: usize,
        mut fresh: Sheet,
        finish: fn(&mut Sheet, &str) -> T,
    ) -> Result<T, DecodeError> {
        let tab = self
            .tabs
            .get(index)
            .ok_or_else(|| corrupt("a sheet is missing"))?;
        let (outcome, sheet) = match &mut self.source {
            Source::Packaged(workbook) => (workbook.read(index, &mut fresh), &mut fresh),
            Source::Xls(workbook) => (workbook.read(index, &mut fresh), &mut fresh),
            Source::Ods(sheets) => (Ok(()), &mut sheets[index]),
        };
        // What was read stands, and so do the sheets after this one.
        match outcome {
            Err(DecodeError::Corrupt(_)) if sheet.is_empty() => {
                sheet.notes.add_loss("This sheet is missing or damaged.")
            }
            Err(DecodeError::Corrupt(_)) => sheet
                .notes
                .add_loss("This sheet is damaged, and any cells after those shown are lost."),
            other => other?,
        }
        if tab.is_hidden {
            sheet.notes.add("This sheet is hidden.");
        }
        Ok(finish(sheet, &tab.name))
    }
}

impl Packaged {
    fn part_of(&self, index: usize) -> Option<&str> {
        self.relations.target(self.sheet_ids.get(index)?)
    }

    fn is_too_long_to_hold(&self, index: usize) -> bool {
        let part = self
            .part_of(index)
            .and_then(|part| self.package.describe(part));
        part.is_some_and(|(_, size)| size > self.max_held_bytes)
    }

    fn read(&self, index: usize, sheet: &mut Sheet) -> Result<(), DecodeError> {
        sheet.notes = self.notes.clone();
        let part = self
            .part_of(index)
            .ok_or_else(|| corrupt("a sheet is missing"))?;
        let relations = self.package.relations(part);
        let relations = sheet
            .notes
            .unless_lost("links, comments and drawings", relations)
            .unwrap_or_default();
        sheet.has_other_fills = ["table", "pivotTable", "image"]
            .into_iter()
            .any(|kind| relations.of_kind(kind).next().is_some());
        (self.read_cells)(self, part, &relations, sheet)?;
        let found = overlay::drawings(&self.package, &relations, sheet);
        sheet.notes.unless_lost("drawings", found);
        Ok(())
    }
}

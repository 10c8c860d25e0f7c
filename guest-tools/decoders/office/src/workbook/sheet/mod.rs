//! A sheet as a table with its own column letters and row numbers, so that a cell can be cited.
//! Empty rows and columns are left out.

mod stream;

use super::cell::{CellStyle, Value};
use super::place::{Area, Place, letters};
use crate::notes::Notes;
use filecell_decoder_contract::Page;
use filecell_markup::{Inline, Style, mark, one_line, push_cell};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::{Range, RangeInclusive};
use stream::Stream;

/// A longer list of merged ranges follows the rows, since the heading is repeated in every answer.
const MAX_MERGES_IN_HEADING: usize = 20;
const HIDDEN: &str = " hidden";

struct Cell {
    place: Place,
    /// In [`Sheet::text`].
    text: Range<u32>,
}

/// What a reader finds in a sheet. The cells' text is in one string, since there can be millions.
#[derive(Default)]
pub struct Sheet {
    text: String,
    cells: Vec<Cell>,
    pub hidden_rows: Vec<RangeInclusive<u32>>,
    pub hidden_columns: Vec<RangeInclusive<u32>>,
    pub merges: Vec<Area>,
    /// With their addresses.
    pub links: Vec<(Area, String)>,
    /// Something other than a cell's own fill may colour it, so white text may well be legible.
    pub has_other_fills: bool,
    /// A line for each comment and drawing.
    overlays: Vec<String>,
    pub notes: Notes,
    /// The range that the file claims for the sheet, which may well be wrong.
    pub stated_extent: Option<Area>,
    /// `None` if all of it is held.
    stream: Option<Stream>,
}

impl Sheet {
    pub fn add(&mut self, place: Place, value: Value<'_>, style: &CellStyle) {
        let start = self.text.len();
        style.write(&mut self.text, value, !self.has_other_fills);
        let from_first_word = self.text[start..].trim_start();
        if !from_first_word.is_empty() {
            let start = self.text.len() - from_first_word.len();
            let text = start as u32..(start + from_first_word.trim_end().len()) as u32;
            self.cells.push(Cell { place, text });
        }
    }

    /// For a formula whose result is missing or a mere placeholder.
    pub fn add_formula(&mut self, place: Place, formula: &str, style: &CellStyle) {
        self.notes
            .add("Formulas that have no stored result are shown as they are written.");
        let formula = format!("={}", formula.trim_start_matches('='));
        self.add(place, Value::Literal(&formula), style);
    }

    /// Keeps the address of a formula that makes a link, since its result is only the label.
    pub fn add_link_of(&mut self, place: Place, formula: &str) {
        let Some(arguments) = formula.trim_start_matches('=').strip_prefix("HYPERLINK(") else {
            return;
        };
        let quoted = arguments
            .strip_prefix('"')
            .and_then(|rest| rest.split_once('"'));
        match quoted.filter(|(_, rest)| rest.starts_with([',', ';', ')'])) {
            Some((address, _)) if address.starts_with('#') => {}
            Some((address, _)) => self.links.push((
                Area {
                    first: place,
                    last: place,
                },
                address.into(),
            )),
            None => self
                .notes
                .add("Links whose address is calculated are shown without it."),
        }
    }

    pub fn add_comment(&mut self, place: Place, author: Option<&str>, text: &str) {
        let author = author.filter(|author| !author.trim().is_empty());
        // Excel starts a note with its author's name.
        let own_words = author.and_then(|author| text.strip_prefix(author)?.strip_prefix(':'));
        let by = author
            .map(|author| format!(" by {}", one_line(author)))
            .unwrap_or_default();
        self.overlays.push(mark(
            &format!("comment on {place}{by}"),
            own_words.unwrap_or(text),
        ));
    }

    /// `place` is that of its top left corner.
    pub fn add_drawing(&mut self, place: Option<Place>, mark: &str) {
        self.overlays.push(match place {
            Some(place) => format!("{mark} at {place}"),
            None => mark.into(),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && !self.has_written()
    }

    /// The page's heading is repeated above each part of a long sheet.
    pub fn write(&mut self, name: &str) -> (Page, String) {
        self.settle_cells();
        let columns = Vec::from_iter(self.filled_columns());
        let (mut above, mut below) = (String::new(), self.overlays.clone());
        match self.filled_merges().as_slice() {
            [] => {}
            merges if merges.len() <= MAX_MERGES_IN_HEADING => {
                above = mark("merged", &merges.join(", ")) + "\n"
            }
            merges => {
                self.notes
                    .add("Its merged ranges are listed after its rows.");
                below.extend(merge_lines(merges));
            }
        }
        let heading = match self.extent(&columns) {
            Some(extent) => format!(
                "## {} ({extent})\n{above}{}",
                one_line(name),
                self.header(&columns)
            ),
            None => format!("## {} (empty)\n", one_line(name)),
        };
        let mut text = self.rows(&columns);
        if !below.is_empty() {
            let _ = writeln!(text, "\n{}", below.join("\n"));
        }
        (self.notes.clone().into_page(heading), text)
    }

    /// Puts the cells in order, and gives them their links.
    fn settle_cells(&mut self) {
        self.cells.sort_by_key(|cell| cell.place);
        self.cells.dedup_by_key(|cell| cell.place);
        self.apply_links();
    }

    fn filled_columns(&self) -> BTreeSet<u32> {
        let mut columns = BTreeSet::new();
        // Collecting would first copy and sort every cell's.
        columns.extend(self.cells.iter().map(|cell| cell.place.column));
        columns
    }

    fn extent(&self, columns: &[u32]) -> Option<Area> {
        let (top, bottom) = (self.cells.first()?.place.row, self.cells.last()?.place.row);
        Some(Area::from_sides([
            top,
            bottom,
            *columns.first()?,
            *columns.last()?,
        ]))
    }

    fn text_of(&self, cell: &Cell) -> &str {
        &self.text[cell.text.start as usize..cell.text.end as usize]
    }

    /// The index of the first cell that is not before a place.
    fn first_from(&self, place: Place) -> usize {
        self.cells.partition_point(|cell| cell.place < place)
    }

    /// A merged range with nothing in it says nothing.
    fn filled_merges(&mut self) -> Vec<String> {
        self.merges.sort_by_key(|merge| merge.first);
        let is_filled = |merge: &&Area| {
            self.cells
                .get(self.first_from(merge.first))
                .is_some_and(|cell| cell.place == merge.first)
        };
        self.merges
            .iter()
            .filter(is_filled)
            .map(Area::to_string)
            .collect()
    }

    fn apply_links(&mut self) {
        for (area, address) in std::mem::take(&mut self.links) {
            for index in self.first_from(area.first)..self.cells.len() {
                let cell = &self.cells[index];
                if cell.place > area.last {
                    break;
                }
                if (area.first.column..=area.last.column).contains(&cell.place.column) {
                    let mut link = Inline::default();
                    link.push_linked(self.text_of(cell), Style::default(), Some(&address));
                    let start = self.text.len() as u32;
                    self.text += &link.finish();
                    self.cells[index].text = start..self.text.len() as u32;
                }
            }
        }
    }

    fn header(&self, columns: &[u32]) -> String {
        let mut is_hidden = membership(&self.hidden_columns);
        let mut header = String::from("| |");
        for column in columns {
            let state = if is_hidden(*column) { HIDDEN } else { "" };
            let _ = write!(header, " {}{state} |", letters(*column));
        }
        format!("{header}\n|{}\n", "-|".repeat(columns.len() + 1))
    }

    fn rows(&self, columns: &[u32]) -> String {
        let mut is_hidden = membership(&self.hidden_rows);
        let mut rows = String::with_capacity(self.text.len() + 4 * self.cells.len());
        for row in self.cells.chunk_by(|a, b| a.place.row == b.place.row) {
            let index = row[0].place.row;
            let state = if is_hidden(index) { HIDDEN } else { "" };
            let _ = write!(rows, "| {}{state} |", u64::from(index) + 1);
            let (mut ahead, mut strays) = (columns, String::new());
            for cell in row {
                let skipped = ahead
                    .iter()
                    .take_while(|column| **column < cell.place.column)
                    .count();
                if ahead.get(skipped) != Some(&cell.place.column) {
                    // A streamed sheet's header was written before this column had anything in it.
                    strays.push(' ');
                    push_cell(
                        &mut strays,
                        &mark(&cell.place.to_string(), self.text_of(cell)),
                    );
                    continue;
                }
                ahead = &ahead[skipped + 1..];
                rows.extend(std::iter::repeat_n(" |", skipped));
                rows.push(' ');
                push_cell(&mut rows, self.text_of(cell));
                rows += " |";
            }
            if !strays.is_empty() {
                rows.extend(ahead.iter().map(|_| " |").chain([&strays, " |"]));
            }
            rows.push('\n');
        }
        rows
    }
}

fn merge_lines(merges: &[String]) -> impl Iterator<Item = String> {
    let lines = merges.chunks(MAX_MERGES_IN_HEADING);
    lines.map(|merges| mark("merged", &merges.join(", ")))
}

/// Tells whether numbers, asked in rising order, are in any of the ranges.
fn membership(ranges: &[RangeInclusive<u32>]) -> impl FnMut(u32) -> bool {
    let mut ahead = ranges.to_vec();
    ahead.sort_by_key(|range| std::cmp::Reverse(*range.start()));
    move |number| {
        while ahead.pop_if(|range| *range.end() < number).is_some() {}
        ahead.last().is_some_and(|range| range.contains(&number))
    }
}

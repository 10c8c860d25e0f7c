//! What a reader finds in a sheet. Empty rows and columns are left out of its page.

mod fills;
mod formulas;
mod stream;

use crate::cell::{CellStyle, Value};
use crate::compiled::Found;
use crate::fill::Fill;
use filecell_document::{
    Annotation, Area, Block, Blocks, CellText, Column, Extent, Notice, Notices, Object, ObjectKind,
    Page, Place, SheetCell, SheetHead, Style, Text,
};
use formulas::Formulas;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use stream::Stream;

/// A longer list of merged ranges follows the rows, since the heading is repeated in every answer.
const MAX_MERGES_IN_HEADING: usize = 20;

struct Cell {
    place: Place,
    value: filecell_document::Value,
    /// In [`Sheet::text`]. If it is empty, its start is an index into [`Sheet::styled`].
    text: Range<u32>,
    fill: Fill,
}

/// The cells' text is in one string, since there can be millions.
#[derive(Default)]
pub struct Sheet {
    text: String,
    /// Of the few cells that have more than words.
    styled: Vec<Text>,
    cells: Vec<Cell>,
    pub hidden_rows: Vec<RangeInclusive<u32>>,
    pub hidden_columns: Vec<RangeInclusive<u32>>,
    pub merges: Vec<Area>,
    /// With their addresses.
    pub links: Vec<(Area, String)>,
    /// Something other than a cell's own fill may colour it, so white text may well be legible.
    pub has_other_fills: bool,
    formulas: Formulas,
    comments: Vec<(Place, Annotation, Blocks)>,
    /// Its drawings.
    overlays: Blocks,
    pub notices: Notices,
    /// The range that the file claims for the sheet, which may well be wrong.
    pub stated_extent: Option<Area>,
    /// `None` if all of it is held.
    stream: Option<Stream>,
}

impl Sheet {
    pub fn add(&mut self, place: Place, value: Value<'_>, style: &CellStyle) {
        let start = self.text.len();
        match style.write(&mut self.text, value, !self.has_other_fills) {
            (value, None) => self.add_words(place, start, value, style.fill),
            (value, Some(text)) => self.add_text(place, &text, value, style.fill),
        }
    }

    /// For a value that has been formatted already.
    pub fn add_text(
        &mut self,
        place: Place,
        text: &Text,
        value: filecell_document::Value,
        fill: Fill,
    ) {
        if text.is_plain() {
            let start = self.text.len();
            self.text += text.plain();
            self.add_words(place, start, value, fill);
        } else if !text.is_blank() {
            let text = self.keep_styled(text.clone());
            self.cells.push(Cell {
                place,
                value,
                text,
                fill,
            });
        }
    }

    /// The words are in [`Self::text`], from `start` on.
    fn add_words(
        &mut self,
        place: Place,
        start: usize,
        value: filecell_document::Value,
        fill: Fill,
    ) {
        let from_first_word = self.text[start..].trim_start();
        if !from_first_word.is_empty() {
            let start = self.text.len() - from_first_word.len();
            let text = start as u32..(start + from_first_word.trim_end().len()) as u32;
            self.cells.push(Cell {
                place,
                value,
                text,
                fill,
            });
        }
    }

    fn keep_styled(&mut self, text: Text) -> Range<u32> {
        let index = self.styled.len() as u32;
        self.styled.push(text);
        index..index
    }

    /// For a formula that has its result in the cells. Its text starts with `=`, or an array's with `{=`.
    pub fn add_formula(&mut self, area: Area, formula: String) {
        self.add_link_of(area.first, &formula);
        // That is how LibreOffice stores a plain truth value.
        if !matches!(&*formula, "=" | "=TRUE()" | "=FALSE()") {
            self.formulas.add(area, formula);
        }
    }

    pub fn add_decompiled(&mut self, found: Option<Found>) {
        match found {
            Some(Found {
                area,
                text: Some(text),
            }) => self.add_formula(area, text),
            Some(Found { area, text: None }) => {
                self.notices.add(Notice::UnreadFormulas);
                self.formulas.add(area, String::new());
            }
            None => {}
        }
    }

    /// For a formula whose result is missing or a mere placeholder. It stands in the cell.
    pub fn add_uncalculated(&mut self, place: Place, formula: &str, style: &CellStyle) {
        self.notices.add(Notice::FormulasWithoutResults);
        self.add_link_of(place, formula);
        self.add(place, Value::Literal(formula), style);
    }

    /// Keeps the address of a formula that makes a link, since its result is only the label.
    fn add_link_of(&mut self, place: Place, formula: &str) {
        let Some(arguments) = formula.trim_start_matches('=').strip_prefix("HYPERLINK(") else {
            return;
        };
        let quoted = arguments
            .strip_prefix('"')
            .and_then(|rest| rest.split_once('"'));
        match quoted.filter(|(_, rest)| rest.starts_with([',', ';', ')'])) {
            Some((address, _)) if address.starts_with('#') => {}
            Some((address, _)) => self.links.push((Area::of(place), address.into())),
            None => self.notices.add(Notice::CalculatedLinks),
        }
    }

    pub fn add_comment(&mut self, place: Place, about: Annotation, text: &str) {
        // Excel starts a note with its author's name.
        let own_words = text
            .strip_prefix(&about.author)
            .and_then(|rest| rest.strip_prefix(':'));
        self.add_rich_comment(place, about, own_words.unwrap_or(text).into());
    }

    pub fn add_rich_comment(&mut self, place: Place, about: Annotation, text: Blocks) {
        self.comments.push((place, about, text));
    }

    /// The formulas, the comments, and what else lies on the cells, which must be in order.
    fn notes(&self) -> Blocks {
        let mut notes = Blocks::default();
        self.formulas.write(&mut notes);
        for (place, about, text) in &self.comments {
            let cell = self
                .cells
                .get(self.first_from(*place))
                .filter(|cell| cell.place == *place);
            let quote = cell
                .map(|cell| self.text_of(cell).words().into())
                .unwrap_or_default();
            let about = Annotation {
                quote,
                ..about.clone()
            };
            notes.paragraph(
                ObjectKind::Comment {
                    place: Some(*place),
                    about,
                }
                .with(text.clone()),
            );
        }
        notes.append(self.overlays.clone());
        notes
    }

    /// `place` is that of its top left corner.
    pub fn add_drawing(&mut self, place: Option<Place>, drawing: impl Into<Blocks>) {
        self.overlays.push(match place {
            Some(place) => Block::Anchored(place, drawing.into()),
            None => Block::Group(drawing.into()),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && !self.has_written()
    }

    /// Writes the sheet, or the rest of one that is streamed.
    pub(crate) fn write(&mut self, name: &str, page: &mut Page) {
        if !self.end_stream(page) {
            self.write_whole(name, page);
        }
        page.notices.append(self.notices.clone());
    }

    fn write_whole(&mut self, name: &str, page: &mut Page) {
        self.settle_cells();
        let columns = self.filled_columns();
        let (mut merges, mut below) = (self.filled_merges(), self.notes());
        fills::write(&self.cells, columns.len(), &mut below);
        if merges.len() > MAX_MERGES_IN_HEADING {
            self.notices.add(Notice::MergesAfterRows);
            list_merges(&std::mem::take(&mut merges), &mut below);
        }
        page.start_sheet(SheetHead {
            name: name.into(),
            extent: self.extent(&columns).map_or(Extent::Empty, Extent::Known),
            merges,
            columns: self.columns(columns),
        });
        self.write_rows(page);
        page.write(&below.stacked());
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

    fn extent(&self, columns: &BTreeSet<u32>) -> Option<Area> {
        let (top, bottom) = (self.cells.first()?.place.row, self.cells.last()?.place.row);
        Some(Area::from_sides([
            top,
            bottom,
            *columns.first()?,
            *columns.last()?,
        ]))
    }

    fn text_of(&self, cell: &Cell) -> CellText<'_> {
        let range = cell.text.start as usize..cell.text.end as usize;
        if range.is_empty() {
            CellText::Styled(&self.styled[range.start])
        } else {
            CellText::Plain(&self.text[range])
        }
    }

    /// The index of the first cell that is not before a place.
    fn first_from(&self, place: Place) -> usize {
        self.cells.partition_point(|cell| cell.place < place)
    }

    /// A merged range with nothing in it says nothing.
    fn filled_merges(&mut self) -> Vec<Area> {
        self.merges.sort_by_key(|merge| merge.first);
        let is_filled = |merge: &&Area| {
            self.cells
                .get(self.first_from(merge.first))
                .is_some_and(|cell| cell.place == merge.first)
        };
        self.merges.iter().filter(is_filled).copied().collect()
    }

    fn apply_links(&mut self) {
        for (area, address) in std::mem::take(&mut self.links) {
            for index in self.first_from(area.first)..self.cells.len() {
                let cell = &self.cells[index];
                if cell.place > area.last {
                    break;
                }
                if (area.first.column..=area.last.column).contains(&cell.place.column) {
                    let label = match self.text_of(cell) {
                        CellText::Plain(words) => words.into(),
                        CellText::Styled(text) => text.clone(),
                    };
                    self.cells[index].text =
                        self.keep_styled(Text::styled(label, Style::default(), Some(&address)));
                }
            }
        }
    }

    fn columns(&self, indexes: BTreeSet<u32>) -> Vec<Column> {
        let mut is_hidden = membership(&self.hidden_columns);
        let column = |index| Column {
            index,
            is_hidden: is_hidden(index),
        };
        indexes.into_iter().map(column).collect()
    }

    fn write_rows(&self, page: &mut Page) {
        let mut is_hidden = membership(&self.hidden_rows);
        for row in self.cells.chunk_by(|a, b| a.place.row == b.place.row) {
            let cells = row.iter().map(|cell| SheetCell {
                column: cell.place.column,
                value: cell.value,
                text: self.text_of(cell),
            });
            page.row(row[0].place.row, is_hidden(row[0].place.row), cells);
        }
    }
}

fn list_merges(merges: &[Area], out: &mut Blocks) {
    for line in merges.chunks(MAX_MERGES_IN_HEADING) {
        out.paragraph(Object::merged(line));
    }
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

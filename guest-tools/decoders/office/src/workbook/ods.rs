//! The OpenDocument spreadsheet.

use super::cell::{CellStyle, Font, Value};
use super::place::{Area, Place};
use super::sheet::Sheet;
use super::{Source, Tab, Workbook};
use crate::notes::Notes;
use crate::number_format::NumberFormat;
use crate::open_document::{self, Aside, Look, Styles, TextReader};
use crate::package::Package;
use crate::xml;
use filecell_decoder_contract::{DecodeError, memory};
use filecell_xml_stream::{Tag, XmlStream};
use std::ops::RangeInclusive;

impl Workbook {
    pub fn ods(package: &Package) -> Result<Self, DecodeError> {
        let (mut styles, mut notes) = (Styles::default(), Notes::default());
        if package.has("styles.xml") {
            let found = package.stream_xml("styles.xml", |xml| {
                let root = xml.root()?;
                styles.read(xml, &root)
            });
            notes.unless_lost("formats, which hold currencies and units,", found);
        }
        let mut book = Book {
            styles,
            notes,
            tabs: Vec::new(),
            sheets: Vec::new(),
            room: memory() / 2,
        };
        package.stream_xml("content.xml", |xml| {
            let root = xml.root()?;
            book.read(xml, &root)
        })?;
        Ok(Self {
            tabs: book.tabs,
            source: Source::Ods(book.sheets),
        })
    }
}

struct Book {
    styles: Styles,
    /// For every sheet.
    notes: Notes,
    tabs: Vec<Tab>,
    sheets: Vec<Sheet>,
    /// The bytes that cells may still take. A few bytes of XML can repeat one a billion times.
    room: u64,
}

impl Book {
    fn read(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        while let Some(node) = xml.child(parent)? {
            match node.name() {
                "automatic-styles" => self.styles.read(xml, &node)?,
                "body" | "spreadsheet" => self.read(xml, &node)?,
                "table" => {
                    let mut reader = SheetReader {
                        styles: &self.styles,
                        room: &mut self.room,
                        sheet: Sheet::default(),
                        columns: Vec::new(),
                        next_row: 0,
                    };
                    reader.sheet.notes = self.notes.clone();
                    reader.lines(xml, &node)?;
                    self.sheets.push(reader.sheet);
                    self.tabs.push(Tab {
                        name: node.attr("name").unwrap_or_default().into(),
                        is_hidden: self.styles.look_of(&node, &Look::default()).style().hidden,
                    });
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A cell as it is stored, which can stand for many.
struct Cell {
    columns: RangeInclusive<u32>,
    /// With its marks.
    text: String,
    /// Set in place of the text if it has no stored result.
    formula: Option<String>,
}

struct SheetReader<'a> {
    styles: &'a Styles,
    room: &'a mut u64,
    sheet: Sheet,
    /// The last column of each run of columns, and the look of its cells.
    columns: Vec<(u32, Look)>,
    next_row: u32,
}

/// The rows or columns that an element stands for, given the attribute with their count.
fn repeated(element: &Tag, count: &str, first: u32) -> RangeInclusive<u32> {
    first..=first.saturating_add(element.number(count).unwrap_or(1u32).saturating_sub(1))
}

fn is_hidden(line: &Tag) -> bool {
    line.attr("visibility")
        .is_some_and(|visibility| visibility != "visible")
}

impl SheetReader<'_> {
    /// Reads the rows and columns below an element, through the groups that they are in.
    fn lines(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        while let Some(node) = xml.child(parent)? {
            match node.name() {
                "table-row" => self.row(xml, &node)?,
                "table-column" => {
                    let first = self
                        .columns
                        .last()
                        .map_or(0, |(last, _)| last.saturating_add(1));
                    let columns = repeated(&node, "number-columns-repeated", first);
                    let style = node.attr("default-cell-style-name").unwrap_or_default();
                    self.columns
                        .push((*columns.end(), self.styles.look(&style)));
                    self.sheet
                        .hidden_columns
                        .extend(is_hidden(&node).then_some(columns));
                }
                "shapes" => {
                    let mut reader = self.text_reader();
                    reader.aside(xml, &node, &Look::default())?;
                    let asides = reader.asides;
                    self.add_asides(asides, None);
                }
                _ => self.lines(xml, &node)?,
            }
        }
        Ok(())
    }

    fn row(&mut self, xml: &mut XmlStream<'_>, row: &Tag) -> Result<(), DecodeError> {
        const BYTES_A_CELL: u64 = 32;
        let rows = repeated(row, "number-rows-repeated", self.next_row);
        self.next_row = rows.end().saturating_add(1);
        self.sheet
            .hidden_rows
            .extend(is_hidden(row).then_some(rows.clone()));
        let mut place = Place::new(*rows.start(), 0u32);
        while let Some(node) = xml.child(row)? {
            let cell = self.cell(xml, &node, place, row)?;
            place.column = cell.columns.end().saturating_add(1);
            let text = cell.formula.as_ref().unwrap_or(&cell.text);
            if text.is_empty() {
                continue;
            }
            let count = |range: &RangeInclusive<u32>| u64::from(range.end() - range.start()) + 1;
            let bytes = count(&rows)
                .saturating_mul(count(&cell.columns))
                .saturating_mul(BYTES_A_CELL + text.len() as u64);
            *self.room = self
                .room
                .checked_sub(bytes)
                .ok_or_else(|| DecodeError::TooLarge("it has too many cells".into()))?;
            let plain = CellStyle::default();
            for place in rows.clone().flat_map(|row| {
                cell.columns
                    .clone()
                    .map(move |column| Place::new(row, column))
            }) {
                match &cell.formula {
                    Some(formula) => self.sheet.add_formula(place, formula, &plain),
                    None => self.sheet.add(place, Value::Literal(text), &plain),
                }
            }
        }
        Ok(())
    }

    fn cell(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        place: Place,
        row: &Tag,
    ) -> Result<Cell, DecodeError> {
        let look = match node
            .attr("style-name")
            .or(row.attr("default-cell-style-name"))
        {
            Some(name) => self.styles.look(&name),
            None => {
                let index = self
                    .columns
                    .partition_point(|(last, _)| *last < place.column);
                self.columns
                    .get(index)
                    .map(|(_, look)| look.clone())
                    .unwrap_or_default()
            }
        };
        let mut reader = self.text_reader();
        let shown = reader.lines(xml, node, &look)?;
        let asides = reader.asides;
        self.add_asides(asides, Some(place));
        let merge = Area::from_sides([
            place.row,
            *repeated(node, "number-rows-spanned", place.row).end(),
            place.column,
            *repeated(node, "number-columns-spanned", place.column).end(),
        ]);
        self.sheet
            .merges
            .extend((merge.last != place).then_some(merge));
        let text = value(node, &look).unwrap_or(shown);
        // A formula starts with the name of its syntax, as in `of:=`.
        let formula = node
            .attr("formula")
            .map(|formula| formula[formula.find('=').unwrap_or(0)..].to_owned());
        if let Some(formula) = &formula {
            self.sheet.add_link_of(place, formula);
        }
        // An empty text as the result still has a paragraph, or a type.
        let has_result = !text.is_empty()
            || node.attr("value-type").is_some()
            || node.attr("string-value").is_some();
        Ok(Cell {
            columns: repeated(node, "number-columns-repeated", place.column),
            formula: formula.filter(|_| !has_result),
            text,
        })
    }

    fn text_reader(&mut self) -> TextReader<'_> {
        TextReader::new(self.styles, &mut self.sheet.notes)
    }

    fn add_asides(&mut self, asides: Vec<Aside>, place: Option<Place>) {
        for aside in asides {
            match aside {
                Aside::Comment { author, text } => {
                    self.sheet
                        .add_comment(place.unwrap_or_default(), author.as_deref(), &text)
                }
                Aside::Drawing(mark) => self.sheet.add_drawing(place, &mark),
                Aside::Text(text) => self
                    .sheet
                    .add_drawing(place, &filecell_markup::mark("text box", &text)),
            }
        }
    }
}

/// A cell's value from its attributes, which have all the digits that its paragraphs round away.
/// `None` for text and errors.
fn value(cell: &Tag, look: &Look) -> Option<String> {
    // LibreOffice adds a second type, which tells an error from the 0 that stands for it.
    let (_, kind) = cell
        .attrs()
        .filter(|(name, _)| *name == "value-type")
        .last()?;
    let literal;
    let (value, fallback_code) = match &*kind {
        "float" => (Value::Number(cell.number("value")?), String::new()),
        "percentage" => (Value::Number(cell.number("value")?), "0%".into()),
        "currency" => (
            Value::Number(cell.number("value")?),
            format!("0 [${}]", cell.attr("currency").unwrap_or_default()),
        ),
        "boolean" => (
            Value::boolean(xml::is_true(cell.attr("boolean-value").as_deref())),
            String::new(),
        ),
        _ => {
            literal = match &*kind {
                "date" => open_document::date(&cell.attr("date-value")?),
                "time" => open_document::clock_time(&cell.attr("time-value")?)?,
                "string" => cell.attr("string-value")?.into(),
                _ => return None,
            };
            (Value::Literal(&literal), String::new())
        }
    };
    let style = CellStyle {
        format: look
            .format
            .clone()
            .unwrap_or_else(|| NumberFormat::parse(&fallback_code).into()),
        font: Font {
            style: look.style(),
            ..Font::default()
        },
        ..CellStyle::default()
    };
    let mut text = String::new();
    style.write(&mut text, value, false);
    Some(text)
}

//! The OpenDocument spreadsheet.

use crate::styles::{Look, Styles};
use crate::text::{Aside, TextReader};
use filecell_decoder_sdk::{DecodeError, memory};
use filecell_document::{Area, Notices, ObjectKind, Part, Place, Text};
use filecell_office::embedded::parts;
use filecell_office::number_format::{NumberFormat, iso_date};
use filecell_office::package::Package;
use filecell_office::xml;
use filecell_workbook::{CellStyle, Fill, Font, Sheet, Sheets, Tab, Value, Workbook};
use filecell_xml_stream::{Tag, XmlStream};
use std::ops::RangeInclusive;

pub fn read(package: &Package) -> Result<Workbook, DecodeError> {
    let (mut styles, mut notices) = (Styles::default(), Notices::default());
    if package.has("styles.xml") {
        let found = package.stream_xml("styles.xml", |xml| {
            let root = xml.root()?;
            styles.read(xml, &root)
        });
        notices.unless_lost(Part::Units, found);
    }
    let mut book = Book {
        styles,
        notices,
        tabs: Vec::new(),
        sheets: Vec::new(),
        room: memory() / 2,
    };
    package.stream_xml("content.xml", |xml| {
        let root = xml.root()?;
        book.read(xml, &root)
    })?;
    Ok(Workbook {
        tabs: book.tabs,
        sheets: Sheets::Held(book.sheets),
        members: Box::new(parts::of_open_document),
    })
}

struct Book {
    styles: Styles,
    /// For every sheet.
    notices: Notices,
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
                    reader.sheet.notices = self.notices.clone();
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
    text: Text,
    value: filecell_document::Value,
    fill: Fill,
    /// With the cells that it gives a result for.
    formula: Option<(Area, String)>,
    has_result: bool,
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
        const BYTES_A_CELL: u64 = 48;
        let rows = repeated(row, "number-rows-repeated", self.next_row);
        self.next_row = rows.end().saturating_add(1);
        self.sheet
            .hidden_rows
            .extend(is_hidden(row).then_some(rows.clone()));
        let mut place = Place::new(*rows.start(), 0u32);
        while let Some(node) = xml.child(row)? {
            let cell = self.cell(xml, &node, place, row)?;
            place.column = cell.columns.end().saturating_add(1);
            let formula = cell.formula.as_ref().map_or("", |(_, formula)| formula);
            let length = formula.len() + cell.text.plain().len();
            if length == 0 {
                continue;
            }
            let count = |range: &RangeInclusive<u32>| u64::from(range.end() - range.start()) + 1;
            let style_bytes = if cell.text.is_plain() { 0 } else { 256 };
            let bytes = count(&rows)
                .saturating_mul(count(&cell.columns))
                .saturating_mul(BYTES_A_CELL + length as u64 + style_bytes);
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
                self.sheet
                    .add_text(place, &cell.text, cell.value, cell.fill);
                match &cell.formula {
                    Some((_, formula)) if !cell.has_result => {
                        self.sheet.add_uncalculated(place, formula, &plain)
                    }
                    Some((area, formula)) if area.first == place => {
                        self.sheet.add_formula(*area, formula.clone())
                    }
                    Some((_, formula)) => self.sheet.add_formula(Area::of(place), formula.clone()),
                    None => {}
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
        let spanned = |rows, columns| Area {
            first: place,
            last: Place::new(
                *repeated(node, rows, place.row).end(),
                *repeated(node, columns, place.column).end(),
            ),
        };
        let merge = spanned("number-rows-spanned", "number-columns-spanned");
        self.sheet
            .merges
            .extend((merge.last != place).then_some(merge));
        let (text, value) = value(node, &look).unwrap_or((shown, filecell_document::Value::Text));
        let formula = node
            .attr("formula")
            .map(|formula| filecell_formula::from_open_document(&formula));
        let formula = formula.map(|formula| match node.attr("number-matrix-rows-spanned") {
            Some(_) => (
                spanned(
                    "number-matrix-rows-spanned",
                    "number-matrix-columns-spanned",
                ),
                format!("{{{formula}}}"),
            ),
            None => (Area::of(place), formula),
        });
        // An empty text as the result still has a paragraph, or a type.
        let has_result = !text.plain().is_empty()
            || node.attr("value-type").is_some()
            || node.attr("string-value").is_some();
        Ok(Cell {
            columns: repeated(node, "number-columns-repeated", place.column),
            fill: look.fill.unwrap_or_default(),
            formula,
            has_result,
            text,
            value,
        })
    }

    fn text_reader(&mut self) -> TextReader<'_> {
        TextReader::new(self.styles, &mut self.sheet.notices)
    }

    fn add_asides(&mut self, asides: Vec<Aside>, place: Option<Place>) {
        for aside in asides {
            match aside {
                Aside::Comment { about, text } => {
                    self.sheet
                        .add_rich_comment(place.unwrap_or_default(), about, text)
                }
                Aside::Drawing(mark) => self.sheet.add_drawing(place, mark),
                Aside::Text(text) => self
                    .sheet
                    .add_drawing(place, ObjectKind::TextBox.with(text)),
            }
        }
    }
}

/// A cell's value from its attributes, which have all the digits that its paragraphs round away.
/// `None` for text and errors.
fn value(cell: &Tag, look: &Look) -> Option<(Text, filecell_document::Value)> {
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
            Value::Boolean(xml::is_true(cell.attr("boolean-value").as_deref())),
            String::new(),
        ),
        _ => {
            literal = match &*kind {
                "date" => iso_date(&cell.attr("date-value")?),
                "time" => clock_time(&cell.attr("time-value")?)?,
                "string" => cell.attr("string-value")?.into(),
                _ => return None,
            };
            let value = if kind == "date" {
                Value::Date(&literal)
            } else {
                Value::Literal(&literal)
            };
            (value, String::new())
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
    let mut plain = String::new();
    let (value, styled) = style.write(&mut plain, value, false);
    Some((styled.unwrap_or_else(|| plain.into()), value))
}

/// Ten past ten is stored as `PT10H10M00S`.
fn clock_time(duration: &str) -> Option<String> {
    let (sign, duration) = duration.split_at(usize::from(duration.starts_with('-')));
    let (hours, rest) = duration
        .strip_prefix("PT")?
        .strip_suffix('S')?
        .split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    let (seconds, fraction) = seconds.split_at(seconds.find('.').unwrap_or(seconds.len()));
    let fraction = fraction.trim_end_matches(['0', '.']);
    Some(format!(
        "{sign}{hours:0>2}:{minutes:0>2}:{seconds:0>2}{fraction}"
    ))
}

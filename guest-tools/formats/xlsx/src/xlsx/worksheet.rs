//! One sheet of an xlsx workbook.

use super::{append_unescaped, read_text};
use crate::{Packaged, overlay};
use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_document::{Area, Notice, ObjectKind, Part, Place, checkbox};
use filecell_formula::{as_typed, moved};
use filecell_office::package::Relations;
use filecell_office::xml::{self, number};
use filecell_workbook::Sheet;
use filecell_workbook::{RichText, Tables, Value};
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;

pub fn read(
    workbook: &Packaged,
    part: &str,
    relations: &Relations,
    sheet: &mut Sheet,
) -> Result<(), DecodeError> {
    let package = &workbook.package;
    // A sheet names its own after its rows, too late for the first of them.
    if sheet.is_streamed() && workbook.tables.has_telling_conditions {
        sheet.notices.add(Notice::ConditionalFormats);
    }
    let mut reader = Reader {
        tables: &workbook.tables,
        relations,
        sheet,
        shared_formulas: BTreeMap::new(),
        controls: Vec::new(),
        stored: RichText::default(),
    };
    package.stream_xml(part, |xml| {
        let root = xml.root()?;
        reader.sections(xml, &root)
    })?;
    for control in reader.controls {
        let part = relations
            .target(&control.id)
            .ok_or_else(|| corrupt("a control is missing"));
        let state = part.and_then(|part| package.stream_xml(part, tick_state));
        if let Some(Some(is_checked)) = sheet.notices.unless_lost(Part::FormControls, state) {
            sheet.add_drawing(
                control.place,
                ObjectKind::TickBox.with(checkbox(is_checked)),
            );
        }
    }
    let found = overlay::comments(package, &workbook.relations, relations, sheet);
    sheet.notices.unless_lost(Part::Comments, found);
    Ok(())
}

/// `None` for a control that cannot be ticked.
fn tick_state(xml: &mut XmlStream<'_>) -> Result<Option<bool>, DecodeError> {
    let control = xml.root()?;
    let is_box = control.is("objectType", "CheckBox") || control.is("objectType", "Radio");
    Ok(is_box.then(|| control.is("checked", "Checked")))
}

struct Control {
    /// Of the relation to the part that holds its state.
    id: String,
    place: Option<Place>,
}

struct Reader<'a> {
    tables: &'a Tables,
    relations: &'a Relations,
    sheet: &'a mut Sheet,
    /// A formula that is filled down is written once. By its number, where and what that is.
    shared_formulas: BTreeMap<u32, (Place, String)>,
    controls: Vec<Control>,
    /// The present cell's value. Its room is used again for each.
    stored: RichText,
}

impl Reader<'_> {
    fn sections(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        while !self.sheet.has_enough()
            && let Some(node) = xml.child(parent)?
        {
            let area = || Area::parse(&node.attr("ref")?);
            match node.name() {
                "dimension" => self.sheet.stated_extent = area(),
                "sheetData" => self.rows(xml, &node)?,
                "col" if is_hidden(&node, "width") => {
                    let column = |name| node.number::<u32>(name).unwrap_or(1).saturating_sub(1);
                    self.sheet
                        .hidden_columns
                        .push(column("min")..=column("max"));
                }
                "mergeCell" => self.sheet.merges.extend(area()),
                "hyperlink" => self.sheet.links.extend(area().zip(self.address(&node))),
                "conditionalFormatting" if self.tables.has_telling_conditions => {
                    self.sheet.notices.add(Notice::ConditionalFormats)
                }
                "control" => {
                    let id = node.attr("id").unwrap_or_default().into();
                    self.controls.push(Control {
                        id,
                        place: corner(xml, &node)?,
                    });
                }
                "Fallback" | "extLst" | "customSheetViews" => {}
                _ => self.sections(xml, &node)?,
            }
        }
        Ok(())
    }

    fn address(&self, link: &Tag) -> Option<String> {
        let address = self.relations.address(&link.attr("id")?)?;
        Some(match link.attr("location") {
            Some(place) if !place.is_empty() => format!("{address}#{place}"),
            _ => address.into(),
        })
    }

    /// A row or a cell that does not say where it is follows the one before.
    fn rows(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        let mut next_row = 0;
        while !self.sheet.has_enough()
            && let Some(row) = xml.child(parent)?
        {
            let index = row
                .number("r")
                .map_or(next_row, |number: u32| number.saturating_sub(1));
            if is_hidden(&row, "ht") {
                self.sheet.hidden_rows.push(index..=index);
            }
            let mut next = Place::new(index, 0u32);
            while let Some(cell) = xml.child(&row)? {
                next = self.cell(xml, &cell, next)?;
                next.column = next.column.saturating_add(1);
            }
            next_row = index.saturating_add(1);
            self.sheet.end_row();
        }
        Ok(())
    }

    /// Gives the place where the cell turned out to be.
    fn cell(
        &mut self,
        xml: &mut XmlStream<'_>,
        cell: &Tag,
        mut place: Place,
    ) -> Result<Place, DecodeError> {
        let (mut kind, mut style, mut is_rich_value) = ("n".into(), 0, false);
        for (name, value) in cell.attrs() {
            match name {
                "r" => place = Place::parse(&value).unwrap_or(place),
                "s" => style = value.parse().unwrap_or(0),
                "t" => kind = value,
                "vm" => is_rich_value = true,
                _ => {}
            }
        }
        let style = self.tables.style(style);
        let (mut is_stored, mut formula) = (false, None);
        self.stored.text.clear();
        self.stored.runs.clear();
        while let Some(node) = xml.child(cell)? {
            match node.name() {
                "v" if !is_stored => {
                    append_unescaped(xml, &node, &mut self.stored.text)?;
                    is_stored = true;
                }
                "is" => (self.stored, is_stored) = (read_text(xml, &node)?, true),
                "f" => formula = Some(self.formula(xml, &node, place)?),
                _ => {}
            }
        }
        let (stored, text) = (&self.stored, self.stored.text.as_str());
        if let Some((area, formula)) = formula {
            // A program that cannot calculate stores 0, and asks Excel to calculate on opening.
            let is_placeholder =
                self.tables.awaits_calculation && kind == "n" && number(Some(text)) == Some(0.0);
            let is_missing = !is_stored || (text.is_empty() && kind != "str");
            if is_placeholder || is_missing {
                self.sheet.add_uncalculated(place, &formula, style);
                return Ok(place);
            }
            self.sheet.add_formula(area, formula);
        }
        if text.is_empty() {
            return Ok(place);
        }
        let date;
        let value = match &*kind {
            "s" => {
                let index = number(Some(text)).unwrap_or(usize::MAX);
                self.tables.shared_text(index, &mut self.sheet.notices)
            }
            "b" => Value::Boolean(xml::is_true(Some(text))),
            // Older programs are told of an error where a picture is placed in the cell.
            "e" if is_rich_value && text == "#VALUE!" => {
                self.sheet.notices.add(Notice::Pictures);
                Value::Object(&ObjectKind::PictureOrLinkedData)
            }
            "e" => Value::Error(text),
            "d" => {
                date = filecell_office::number_format::iso_date(text);
                Value::Date(&date)
            }
            "n" => number(Some(text)).map_or(stored.value(), Value::Number),
            _ => stored.value(),
        };
        self.sheet.add(place, value, style);
        Ok(place)
    }

    /// A cell's formula, and the cells that it gives a result for.
    fn formula(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        place: Place,
    ) -> Result<(Area, String), DecodeError> {
        let text = as_typed(&xml.text(node)?);
        if node.is("t", "array") {
            let area = node.attr("ref").and_then(|area| Area::parse(&area));
            return Ok((area.unwrap_or(Area::of(place)), format!("{{{text}}}")));
        }
        let text = match node.number("si") {
            Some(number) if text == "=" => self
                .shared_formulas
                .get(&number)
                .map_or(text, |(first, shared)| moved(shared, *first, place)),
            Some(number) => {
                self.shared_formulas.insert(number, (place, text.clone()));
                text
            }
            None => text,
        };
        Ok((Area::of(place), text))
    }
}

/// `size` names the attribute for the height or the width, since 0 hides it too.
fn is_hidden(line: &Tag, size: &str) -> bool {
    line.is_true("hidden") || line.number(size) == Some(0.0)
}

/// The top left corner of the anchor below an element.
fn corner(xml: &mut XmlStream<'_>, parent: &Tag) -> Result<Option<Place>, DecodeError> {
    let (mut row, mut column) = (None::<u32>, None::<u32>);
    while let Some(node) = xml.child(parent)? {
        match node.name() {
            "controlPr" | "anchor" | "from" => return corner(xml, &node),
            "row" => row = number(Some(&xml.text(&node)?)),
            "col" => column = number(Some(&xml.text(&node)?)),
            _ => {}
        }
    }
    Ok(row.zip(column).map(|(row, column)| Place::new(row, column)))
}

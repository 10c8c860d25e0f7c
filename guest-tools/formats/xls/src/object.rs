//! What lies on top of an xls sheet's cells: comments, text boxes, tick boxes, charts and pictures.

use super::record::{Record, Version};
use filecell_document::{Annotation, Notice, ObjectKind, Place, checkbox};
use filecell_office::binary::Fields;
use filecell_workbook::Sheet;
use std::collections::BTreeMap;

const COMMENT: u16 = 0x1C;
const OBJECT: u16 = 0x5D;
const DRAWING: u16 = 0xEC;
const OBJECT_TEXT: u16 = 0x1B6;
/// The header of a shape's anchor, among the records of a drawing.
const ANCHOR: [u8; 8] = [0, 0, 0x10, 0xF0, 18, 0, 0, 0];

const CHART_OBJECT: u16 = 0x05;
const PICTURE_OBJECT: u16 = 0x08;
const TICK_BOX_OBJECT: u16 = 0x0B;
const RADIO_OBJECT: u16 = 0x0C;
const COMMENT_OBJECT: u16 = 0x19;
/// The parts of an object's record.
const EMBEDDING: u16 = 0x09;
const TICK_STATE: u16 = 0x12;

#[derive(Default)]
struct Object {
    kind: u16,
    place: Option<Place>,
    text: String,
    is_checked: bool,
    is_embedded_file: bool,
}

/// An object comes as a drawing with its anchor, then its own record, then perhaps its text.
#[derive(Default)]
pub struct Objects {
    list: Vec<Object>,
    /// Places in `list`, by the id that a comment refers to.
    by_id: BTreeMap<u16, usize>,
    next_place: Option<Place>,
}

impl Objects {
    pub fn read(
        &mut self,
        record: &mut Record<'_>,
        version: Version,
        sheet: &mut Sheet,
    ) -> Option<()> {
        let fields = &mut record.fields;
        match (record.kind, version) {
            (DRAWING, _) => self.next_place = anchor(fields.0).or(self.next_place),
            (OBJECT, _) => {
                let mut object = Object {
                    kind: fields.skip(4)?.u16()?,
                    place: self.next_place.take(),
                    ..Object::default()
                };
                self.by_id.insert(fields.u16()?, self.list.len());
                if let Version::Eight = version {
                    read_parts(fields, &mut object);
                }
                self.list.push(object);
            }
            (OBJECT_TEXT, _) => {
                let count = fields.skip(10)?.u16()?;
                if count > 0 {
                    record.go_on()?;
                    self.list.last_mut()?.text = record.text_of(count.into(), version)?;
                }
            }
            (COMMENT, Version::Five(_)) => {
                let place = Place::new(fields.u16()?, fields.u16()?);
                sheet.add_comment(place, Annotation::default(), &record.text(version)?);
            }
            (COMMENT, Version::Eight) => {
                let place = Place::new(fields.u16()?, fields.u16()?);
                let object = &self.list[*self.by_id.get(&fields.skip(2)?.u16()?)?];
                sheet.add_comment(
                    place,
                    Annotation::by(record.text(version).as_deref()),
                    &object.text,
                );
            }
            _ => {}
        }
        Some(())
    }

    pub fn finish(self, sheet: &mut Sheet) {
        for object in self.list {
            let drawing = match object.kind {
                COMMENT_OBJECT => continue,
                CHART_OBJECT => ObjectKind::Chart.bare(),
                PICTURE_OBJECT if object.is_embedded_file => {
                    sheet.notices.add(Notice::EmbeddedFiles);
                    ObjectKind::EmbeddedFile.bare()
                }
                PICTURE_OBJECT => {
                    sheet.notices.add(Notice::Pictures);
                    ObjectKind::Picture.bare()
                }
                TICK_BOX_OBJECT | RADIO_OBJECT => ObjectKind::TickBox.with(format!(
                    "{} {}",
                    checkbox(object.is_checked),
                    object.text
                )),
                _ if object.text.trim().is_empty() => continue,
                _ => ObjectKind::TextBox.with(object.text),
            };
            sheet.add_drawing(object.place, drawing);
        }
    }
}

/// Only the anchor matters here, so it is searched for, and the drawing's tree is not walked.
fn anchor(drawing: &[u8]) -> Option<Place> {
    let start = drawing
        .windows(ANCHOR.len())
        .rposition(|bytes| bytes == ANCHOR)?;
    let mut fields = Fields(&drawing[start + ANCHOR.len()..]);
    let column = fields.skip(2)?.u16()?;
    Some(Place::new(fields.skip(2)?.u16()?, column))
}

/// Reads until the record ends, or a part does whose length is not to be trusted.
fn read_parts(fields: &mut Fields<'_>, object: &mut Object) -> Option<()> {
    fields.skip(14)?;
    loop {
        let (kind, length) = (fields.u16()?, fields.u16()?);
        let mut part = Fields(fields.take(length.into())?);
        match kind {
            EMBEDDING => object.is_embedded_file = true,
            TICK_STATE => object.is_checked = part.u16()? == 1,
            _ => {}
        }
    }
}

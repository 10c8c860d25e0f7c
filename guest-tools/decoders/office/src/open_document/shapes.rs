//! An OpenDocument's shapes, frames and comments.

use super::blocks::Writing;
use super::styles::Look;
use super::text::{Aside, TextReader};
use crate::notes;
use filecell_decoder_contract::DecodeError;
use filecell_markup::mark;
use filecell_xml_stream::{Tag, XmlStream};

pub const SHAPES: [&str; 13] = [
    "frame",
    "g",
    "custom-shape",
    "rect",
    "ellipse",
    "circle",
    "line",
    "polygon",
    "polyline",
    "path",
    "connector",
    "caption",
    "control",
];

impl TextReader<'_> {
    /// Reads a comment, a shape or a group of shapes, and adds what it holds to the asides.
    pub fn aside(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        outer: &Look,
    ) -> Result<(), DecodeError> {
        // A shape's fill is not followed, so its text is never taken to blend in.
        let look = Look::filled().hiding_if(outer.is_switched_off() || node.is("display", "none"));
        let (mut kind, mut author, mut description) = (None, None, String::new());
        let mut writing = Writing::default();
        let mut is_told = false;
        while let Some(part) = xml.child(node)? {
            let object = part.attr("href").and_then(|folder| {
                self.running
                    .objects
                    .get(folder.trim_start_matches("./").trim_end_matches('/'))
            });
            match (part.name(), object.cloned()) {
                ("p" | "h" | "list" | "table" | "text-box", _) => {
                    is_told |= part.name() == "table";
                    self.block(xml, &part, &look, &mut writing)?;
                }
                ("creator", _) => author = Some(xml.text(&part)?),
                ("title" | "desc", _) => description = xml.text(&part)?,
                ("object", Some(text)) => {
                    writing.out.paragraph(&text);
                    is_told = true;
                }
                ("object", None) if part.attr("notify-on-update-of-ranges").is_some() => {
                    kind = Some("chart")
                }
                ("object" | "object-ole", _) => kind = Some("embedded file"),
                ("plugin", _) => kind = Some("video or sound"),
                // An object or a table is followed by a picture of it.
                ("image", _) => kind = kind.or((!is_told).then_some("picture")),
                _ => self.aside(xml, &part, &look)?,
            }
        }
        let text = writing.out.finish().trim().to_owned();
        match kind {
            Some("picture") => self.notes.add(notes::PICTURES),
            Some("embedded file") => self.notes.add_loss(notes::EMBEDDED_FILES),
            _ => {}
        }
        if node.name() == "annotation" {
            self.asides.push(Aside::Comment {
                author,
                text: text.replace("\n\n", "\n"),
            });
            return Ok(());
        }
        let control = node.attr("control").map(|id| {
            self.running
                .controls
                .get(&*id)
                .cloned()
                .unwrap_or(mark("form control", ""))
        });
        self.asides.extend(
            kind.map(|kind| mark(kind, &description))
                .or(control)
                .map(Aside::Drawing),
        );
        self.asides
            .extend((!text.is_empty()).then_some(Aside::Text(text)));
        Ok(())
    }
}

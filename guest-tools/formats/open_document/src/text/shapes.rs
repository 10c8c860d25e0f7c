//! An OpenDocument's shapes, frames and comments.

use super::blocks::Writing;
use super::{Aside, TextReader};
use crate::connections;
use crate::styles::Look;
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Annotation, Notice, ObjectKind, Text};
use filecell_xml_stream::{Tag, XmlStream};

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
        let (mut kind, mut about, mut description) = (None, Annotation::default(), String::new());
        // A comment is not part of the change that it is on.
        let is_comment = node.name() == "annotation";
        let changes = is_comment.then(|| std::mem::take(&mut self.running.changes));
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
                ("creator", _) => about.author = xml.text(&part)?,
                ("date", _) => about.date = xml.text(&part)?,
                ("title" | "desc", _) => description = xml.text(&part)?,
                ("object", Some(content)) => {
                    writing.out.group(content);
                    is_told = true;
                }
                ("object", None) if part.attr("notify-on-update-of-ranges").is_some() => {
                    kind = Some(ObjectKind::Chart)
                }
                ("object" | "object-ole", _) => kind = Some(ObjectKind::EmbeddedFile),
                ("plugin", _) => kind = Some(ObjectKind::Media),
                // An object or a table is followed by a picture of it.
                ("image", _) => kind = kind.or((!is_told).then_some(ObjectKind::Picture)),
                _ => self.aside(xml, &part, &look)?,
            }
        }
        let text = writing.out;
        match kind {
            Some(ObjectKind::Picture) => self.notices.add(Notice::Pictures),
            Some(ObjectKind::EmbeddedFile) => self.notices.add(Notice::EmbeddedFiles),
            _ => {}
        }
        if let Some(changes) = changes {
            self.running.changes = changes;
            about.is_resolved = node.is_true("resolved");
            self.asides.push(Aside::Comment {
                about,
                text: text.stacked(),
            });
            return Ok(());
        }
        connections::note(&mut self.running.diagram, node, &text, self.styles);
        let control = node
            .attr("control")
            .map(|id| match self.running.controls.get(&*id) {
                Some(value) => Text::from(value.as_str()),
                None => ObjectKind::FormControl.bare().into(),
            });
        let object = kind.map(|kind| kind.with(description).into());
        self.asides.extend(object.or(control).map(Aside::Drawing));
        self.asides
            .extend((!text.is_empty()).then_some(Aside::Text(text)));
        Ok(())
    }
}

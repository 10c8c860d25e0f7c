//! The paragraphs of an OpenDocument cell or shape.

use super::styles::{Look, Styles};
use crate::notes::{self, Notes};
use crate::stream::{Content, Tag, XmlStream};
use filecell_decoder_contract::DecodeError;
use filecell_markup::{Inline, mark};

/// A run of spaces is stored as a count, and a longer one says no more.
const MAX_SPACES: usize = 64;

/// What is anchored among the paragraphs, and is not part of their text.
pub enum Aside {
    Comment {
        author: Option<String>,
        text: String,
    },
    /// A mark such as `[picture]`.
    Drawing(String),
}

pub struct TextReader<'a> {
    pub styles: &'a Styles,
    pub notes: &'a mut Notes,
    pub asides: Vec<Aside>,
}

impl TextReader<'_> {
    /// The paragraphs below an element, a line each, with their marks.
    pub fn lines(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        look: &Look,
    ) -> Result<String, DecodeError> {
        let mut lines = Vec::new();
        while let Some(node) = xml.child(parent)? {
            match node.name() {
                "p" | "h" => lines.push(self.paragraph(xml, &node, look)?),
                "list" | "list-item" => lines.push(self.lines(xml, &node, look)?),
                _ => self.aside(xml, &node)?,
            }
        }
        Ok(lines.join("\n"))
    }

    fn paragraph(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        outer: &Look,
    ) -> Result<String, DecodeError> {
        let mut out = Inline::default();
        self.runs(xml, node, outer, None, &mut out)?;
        Ok(out.finish())
    }

    fn runs(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        outer: &Look,
        address: Option<&str>,
        out: &mut Inline,
    ) -> Result<(), DecodeError> {
        let look = self.styles.look_of(parent, outer);
        while let Some(content) = xml.content(parent)? {
            let text = match content {
                Content::Text(text) => look.font().map(|font| font.text(&text)).unwrap_or(text),
                Content::Element(node) => match node.name() {
                    "s" => " ".repeat(node.number("c").unwrap_or(1).min(MAX_SPACES)),
                    "tab" => "\t".into(),
                    "line-break" => "\n".into(),
                    name => {
                        let own = node
                            .attr("href")
                            .filter(|address| name == "a" && !address.starts_with('#'));
                        self.runs(xml, &node, &look, own.as_deref().or(address), out)?;
                        continue;
                    }
                },
            };
            out.push_linked(&text, look.style(), address);
        }
        Ok(())
    }

    /// Reads a comment, a shape or a group of shapes.
    pub fn aside(&mut self, xml: &mut XmlStream<'_>, node: &Tag) -> Result<(), DecodeError> {
        // A shape's fill is not followed, so its text is never taken to blend in.
        let look = Look::filled();
        let (mut kind, mut author, mut description, mut lines) =
            (None, None, String::new(), Vec::new());
        while let Some(part) = xml.child(node)? {
            match part.name() {
                "p" | "h" => lines.push(self.paragraph(xml, &part, &look)?),
                "text-box" | "list" => lines.push(self.lines(xml, &part, &look)?),
                "creator" => author = Some(xml.text(&part)?),
                "title" | "desc" => description = xml.text(&part)?,
                "object" if part.attr("notify-on-update-of-ranges").is_some() => {
                    kind = Some("chart")
                }
                "object" | "object-ole" => kind = Some("embedded file"),
                // An object is followed by a picture of it.
                "image" => kind = kind.or(Some("picture")),
                _ => self.aside(xml, &part)?,
            }
        }
        let text = lines.join("\n");
        match kind {
            Some("picture") => self.notes.add(notes::PICTURES),
            Some("embedded file") => self.notes.add_loss(notes::EMBEDDED_FILES),
            _ => {}
        }
        self.asides.extend(
            match kind.or((node.name() == "control").then_some("form control")) {
                _ if node.name() == "annotation" => Some(Aside::Comment { author, text }),
                Some(kind) => Some(Aside::Drawing(mark(kind, &description))),
                None if text.trim().is_empty() => None,
                None => Some(Aside::Drawing(mark("text box", &text))),
            },
        );
        Ok(())
    }
}

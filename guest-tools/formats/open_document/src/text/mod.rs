//! The text within an OpenDocument paragraph.

mod blocks;
mod shapes;

pub use blocks::Writing;

use crate::forms;
use crate::lists::Counts;
use crate::styles::{Look, Styles};
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Block, Blocks, NoteId, NoteKind, Notices, ObjectKind, Text, one_line};
use filecell_xml_stream::{Content, Tag, XmlStream};
use std::collections::BTreeMap;

/// A run of spaces is stored as a count, and a longer one says no more.
const MAX_SPACES: usize = 64;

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

/// What is anchored among the paragraphs, and is not part of their text.
pub enum Aside {
    Comment {
        author: Option<String>,
        text: Blocks,
    },
    /// What stands for a picture or a form control.
    Drawing(Text),
    /// What a shape or a chart says,.
    Text(Blocks),
}

/// What lasts for a whole text or presentation. A spreadsheet has none of it.
#[derive(Default)]
pub struct Running {
    /// The text of each chart and formula, by its folder.
    pub objects: BTreeMap<String, Blocks>,
    /// What each form control shows, by its id.
    pub controls: BTreeMap<String, String>,
    /// Where lists have got to, by their ids and by their styles, for one that goes on with another.
    pub lists: BTreeMap<String, Counts>,
    pub headings: Counts,
    /// What follows the text.
    pub footnotes: Vec<Block>,
    pub comments: Vec<Block>,
}

pub struct TextReader<'a> {
    pub(crate) styles: &'a Styles,
    pub(crate) notices: &'a mut Notices,
    pub asides: Vec<Aside>,
    pub(crate) running: Running,
}

impl<'a> TextReader<'a> {
    pub fn new(styles: &'a Styles, notices: &'a mut Notices) -> Self {
        Self {
            styles,
            notices,
            asides: Vec::new(),
            running: Running::default(),
        }
    }

    /// The paragraphs below an element, a line each.
    pub fn lines(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        look: &Look,
    ) -> Result<Text, DecodeError> {
        let mut lines = Vec::new();
        while let Some(node) = xml.child(parent)? {
            match node.name() {
                "p" | "h" => lines.push(self.paragraph(xml, &node, look)?),
                "list" | "list-item" => lines.push(self.lines(xml, &node, look)?),
                _ => self.aside(xml, &node, look)?,
            }
        }
        Ok(Text::join(lines, "\n"))
    }

    pub(super) fn paragraph(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        outer: &Look,
    ) -> Result<Text, DecodeError> {
        let mut out = Text::default();
        self.runs(xml, node, outer, None, &mut out)?;
        Ok(out)
    }

    fn runs(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        outer: &Look,
        address: Option<&str>,
        out: &mut Text,
    ) -> Result<(), DecodeError> {
        let look = self
            .styles
            .look_of(parent, outer)
            .hiding_if(parent.is_true("is-hidden"));
        while let Some(content) = xml.content(parent)? {
            let node = match content {
                Content::Element(node) => node,
                Content::Text(text) => {
                    let text = collapsed(text);
                    out.push_linked(
                        &look.font().map(|font| font.text(&text)).unwrap_or(text),
                        look.style(),
                        address,
                    );
                    continue;
                }
            };
            let text: Text = match node.name() {
                "s" => " "
                    .repeat(node.number("c").unwrap_or(1).min(MAX_SPACES))
                    .into(),
                "tab" => "\t".into(),
                "line-break" => "\n".into(),
                "note" => self.footnote(xml, &node)?,
                "fieldmark" => forms::field_mark(xml, &node)?.into(),
                "placeholder" => ObjectKind::NotFilledIn.with(xml.text(&node)?).into(),
                // On a slide this holds only a prompt, such as `<number>`.
                "page-number" => Some(xml.text(&node)?)
                    .filter(|shown| !shown.starts_with('<'))
                    .unwrap_or_default()
                    .into(),
                // The first is counted anyway, and the second would split its word.
                "number" | "ruby-text" => continue,
                name if name == "annotation" || SHAPES.contains(&name) => {
                    self.anchor(xml, &node, &look)?
                }
                name => {
                    let own = node
                        .attr("href")
                        .filter(|address| name == "a" && !address.starts_with('#'));
                    self.runs(xml, &node, &look, own.as_deref().or(address), out)?;
                    continue;
                }
            };
            out.add(text, look.style(), address);
        }
        Ok(())
    }

    /// Gives the marks that stand for a comment or a shape. What a shape says stays among the asides.
    pub(super) fn anchor(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        look: &Look,
    ) -> Result<Text, DecodeError> {
        let known = self.asides.len();
        self.aside(xml, node, look)?;
        let mut marks = Text::default();
        for aside in self.asides.split_off(known) {
            match aside {
                Aside::Drawing(mark) => marks.append(mark),
                Aside::Comment { author, text } => {
                    let label = (self.running.comments.len() + 1).to_string();
                    let id = NoteId {
                        kind: NoteKind::Comment,
                        label,
                    };
                    marks.append(ObjectKind::Reference(id.clone()).bare());
                    self.running.comments.push(Block::Note {
                        id,
                        author,
                        body: text,
                    });
                }
                Aside::Text(_) => self.asides.push(aside),
            }
        }
        Ok(marks)
    }

    fn footnote(&mut self, xml: &mut XmlStream<'_>, note: &Tag) -> Result<Text, DecodeError> {
        let (mut citation, mut text) = (String::new(), Blocks::default());
        while let Some(part) = xml.child(note)? {
            match part.name() {
                "note-citation" => citation = one_line(&xml.text(&part)?),
                _ => text = self.content_of(xml, &part, &Look::default())?,
            }
        }
        let kind = if note.is("note-class", "endnote") {
            NoteKind::Endnote
        } else {
            NoteKind::Footnote
        };
        let id = NoteId {
            kind,
            label: citation,
        };
        let reference = ObjectKind::Reference(id.clone()).bare();
        self.running.footnotes.push(Block::Note {
            id,
            author: None,
            body: text,
        });
        Ok(reference.into())
    }
}

/// A line break or a tab in the XML itself is only a space.
fn collapsed(text: String) -> String {
    if !text.contains(['\n', '\t']) {
        return text;
    }
    let mut characters: Vec<_> = text
        .chars()
        .map(|c| if c.is_ascii_whitespace() { ' ' } else { c })
        .collect();
    characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
    characters.into_iter().collect()
}

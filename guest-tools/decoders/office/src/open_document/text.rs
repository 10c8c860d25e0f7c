//! The text within an OpenDocument paragraph.

use super::forms;
use super::lists::Counts;
use super::shapes::SHAPES;
use super::styles::{Look, Styles};
use crate::notes::Notes;
use filecell_decoder_contract::DecodeError;
use filecell_markup::{Inline, mark, one_line};
use filecell_xml_stream::{Content, Tag, XmlStream};
use std::collections::BTreeMap;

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
    /// What a shape or a chart says, as Markdown.
    Text(String),
}

/// What lasts for a whole text or presentation. A spreadsheet has none of it.
#[derive(Default)]
pub struct Running {
    /// The text of each chart and formula, by its folder.
    pub objects: BTreeMap<String, String>,
    /// What each form control shows, by its id.
    pub controls: BTreeMap<String, String>,
    /// Where lists have got to, by their ids and by their styles, for one that goes on with another.
    pub lists: BTreeMap<String, Counts>,
    pub headings: Counts,
    /// What follows the text.
    pub footnotes: Vec<String>,
    pub comments: Vec<String>,
}

pub struct TextReader<'a> {
    pub(super) styles: &'a Styles,
    pub(super) notes: &'a mut Notes,
    pub asides: Vec<Aside>,
    pub(super) running: Running,
}

impl<'a> TextReader<'a> {
    pub fn new(styles: &'a Styles, notes: &'a mut Notes) -> Self {
        Self {
            styles,
            notes,
            asides: Vec::new(),
            running: Running::default(),
        }
    }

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
                _ => self.aside(xml, &node, look)?,
            }
        }
        Ok(lines.join("\n"))
    }

    pub(super) fn paragraph(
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
            let text = match node.name() {
                "s" => " ".repeat(node.number("c").unwrap_or(1).min(MAX_SPACES)),
                "tab" => "\t".into(),
                "line-break" => "\n".into(),
                "note" => self.footnote(xml, &node)?,
                "fieldmark" => forms::field_mark(xml, &node)?,
                "placeholder" => mark("not filled in", &xml.text(&node)?),
                // On a slide this holds only a prompt, such as `<number>`.
                "page-number" => Some(xml.text(&node)?)
                    .filter(|shown| !shown.starts_with('<'))
                    .unwrap_or_default(),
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
            out.push_linked(&text, look.style(), address);
        }
        Ok(())
    }

    /// Gives the marks that stand for a comment or a shape. What a shape says stays among the asides.
    pub(super) fn anchor(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        look: &Look,
    ) -> Result<String, DecodeError> {
        let known = self.asides.len();
        self.aside(xml, node, look)?;
        let mut marks = String::new();
        for aside in self.asides.split_off(known) {
            match aside {
                Aside::Drawing(mark) => marks += &mark,
                Aside::Comment { author, text } => {
                    let label = format!("[^c{}]", self.running.comments.len() + 1);
                    let by = author
                        .map(|author| format!(" by {}", one_line(&author)))
                        .unwrap_or_default();
                    self.running
                        .comments
                        .push(format!("{label}: Comment{by}: {text}"));
                    marks += &label;
                }
                Aside::Text(_) => self.asides.push(aside),
            }
        }
        Ok(marks)
    }

    fn footnote(&mut self, xml: &mut XmlStream<'_>, note: &Tag) -> Result<String, DecodeError> {
        let (mut citation, mut text) = (String::new(), String::new());
        while let Some(part) = xml.child(note)? {
            match part.name() {
                "note-citation" => citation = one_line(&xml.text(&part)?),
                _ => text = self.markdown(xml, &part, &Look::default())?,
            }
        }
        let letter = if note.is("note-class", "endnote") {
            "e"
        } else {
            ""
        };
        let label = format!("[^{letter}{citation}]");
        self.running
            .footnotes
            .push(format!("{label}: {}", text.trim()));
        Ok(label)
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

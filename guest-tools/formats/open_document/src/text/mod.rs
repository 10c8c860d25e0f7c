//! The text within an OpenDocument paragraph.

mod blocks;
mod review;
mod shapes;

pub use blocks::Writing;

use crate::forms;
use crate::lists::Counts;
use crate::styles::{Look, Styles};
use filecell_decoder_sdk::DecodeError;
use filecell_document::{
    Annotation, Block, Blocks, NoteId, NoteKind, Notices, ObjectKind, Text, one_line,
};
use filecell_office::diagram::Diagram;
use filecell_office::review::Quotes;
use filecell_xml_stream::{Content, Tag, XmlStream};
use std::collections::BTreeMap;

/// A run of spaces is stored as a count, and a longer one says no more.
const MAX_SPACES: usize = 64;

/// The elements that stand in the text for a change, or for the end of what a comment is on.
const REVIEW_MARKS: [&str; 4] = ["change", "change-start", "change-end", "annotation-end"];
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
        about: Annotation,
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
    footnotes: Vec<Block>,
    /// Each with the name of the range that it is on.
    comments: Vec<(String, Annotation, Blocks)>,
    quotes: Quotes,
    pub diagram: Diagram,
    changes: review::Changes,
}

impl Running {
    /// The footnotes, and then the comments.
    pub fn take_notes(&mut self) -> Vec<Block> {
        let (mut notes, mut quotes) = (std::mem::take(&mut self.footnotes), self.quotes.take());
        for ((name, mut about, body), number) in self.comments.drain(..).zip(1..) {
            about.quote = quotes.remove(&name).unwrap_or_default();
            notes.push(Block::Note {
                id: comment_id(number),
                about,
                body,
            });
        }
        notes
    }
}

fn comment_id(number: usize) -> NoteId {
    NoteId {
        kind: NoteKind::Comment,
        label: number.to_string(),
    }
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
        self.running.quotes.add(" ", None);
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
                    let text = look.font().map(|font| font.text(&text)).unwrap_or(text);
                    match self.running.changes.present() {
                        None => {
                            self.running.quotes.add(&text, None);
                            out.push_linked(&text, look.style(), address);
                        }
                        Some(_) => out.add(self.tracked(text.into()), look.style(), address),
                    }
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
                name if REVIEW_MARKS.contains(&name) => {
                    out.add(self.review_mark(&node), look.style(), address);
                    continue;
                }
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
            out.add(self.tracked(text), look.style(), address);
        }
        Ok(())
    }

    /// Makes text a part of the tracked change and the comments' ranges that it lies in.
    fn tracked(&mut self, mut text: Text) -> Text {
        let change = self.running.changes.present();
        self.running
            .quotes
            .add(&text.plain().replace('\u{FFFC}', ""), change.as_deref());
        if let Some(change) = change {
            text.track(&change);
        }
        text
    }

    /// Gives the marks that stand for a comment or a shape. What a shape says stays among the asides.
    pub(super) fn anchor(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        look: &Look,
    ) -> Result<Text, DecodeError> {
        let known = self.asides.len();
        // What is said in it is no part of the text that it is anchored in.
        let outer = std::mem::take(&mut self.running.quotes);
        self.aside(xml, node, look)?;
        self.running.quotes = outer;
        let mut marks = Text::default();
        for aside in self.asides.split_off(known) {
            match aside {
                Aside::Drawing(mark) => marks.append(mark),
                Aside::Comment { about, text } => {
                    let name = node.attr("name").unwrap_or_default();
                    if !name.is_empty() {
                        self.running.quotes.begin(&name);
                    }
                    self.running.comments.push((name.into(), about, text));
                    marks.append(
                        ObjectKind::Reference(comment_id(self.running.comments.len())).bare(),
                    );
                }
                Aside::Text(_) => self.asides.push(aside),
            }
        }
        Ok(marks)
    }

    fn footnote(&mut self, xml: &mut XmlStream<'_>, note: &Tag) -> Result<Text, DecodeError> {
        let (mut citation, mut text) = (String::new(), Blocks::default());
        let outer = std::mem::take(&mut self.running.quotes);
        while let Some(part) = xml.child(note)? {
            match part.name() {
                "note-citation" => citation = one_line(&xml.text(&part)?),
                _ => text = self.content_of(xml, &part, &Look::default())?,
            }
        }
        self.running.quotes = outer;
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
            about: Annotation::default(),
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

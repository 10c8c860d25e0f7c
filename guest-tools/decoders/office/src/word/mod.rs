//! A Word document as Markdown, with tracked changes shown as accepted.

mod numbering;
mod runs;
mod styles;
mod table;
pub mod translation;

use crate::embedded::{Embedded, parts};
use crate::notes::{Notes, TRACKED};
use crate::package::{Package, Relations};
use crate::reader::{Reader, unpaged};
use crate::recognise;
use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, Outline, Page};
use filecell_markup::{Markdown, mark, one_line};
use numbering::Numbering;
use roxmltree::Node;
use runs::{OpenField, Paragraph};
use std::collections::{BTreeMap, BTreeSet};
use styles::Styles;

/// A document in Word's XML, as it was stored or as [`translation`] has made it.
pub struct Word {
    format: &'static str,
    package: Package,
    main: String,
    /// What the translation had to say.
    notes: Notes,
    /// `None` if they are parts of the package.
    members: Option<Vec<Embedded>>,
}

impl Word {
    pub fn docx(package: Package, main: &str) -> Self {
        Self {
            format: "Word document",
            package,
            main: main.into(),
            notes: Notes::default(),
            members: None,
        }
    }
}

impl Reader for Word {
    fn outline(&self) -> Outline {
        unpaged(self.format)
    }

    fn read(&mut self, _: usize) -> Result<(Page, String), DecodeError> {
        read(&self.package, &self.main, self.notes.clone())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        self.members
            .clone()
            .map_or_else(|| parts::of_open_xml(&self.main), Ok)
    }
}

/// What the text refers to and is listed after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aside {
    Footnote,
    Endnote,
    Comment,
}

impl Aside {
    /// The kind of part that holds them, and the letter in their marks.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Footnote => ("footnotes", ""),
            Self::Endnote => ("endnotes", "e"),
            Self::Comment => ("comments", "c"),
        }
    }
}

/// What lasts for the whole document.
#[derive(Default)]
struct Document {
    styles: Styles,
    numbering: Numbering,
    notes: Notes,
    /// The number of each aside by its id. Readers cite the number, which counts the references.
    asides: BTreeMap<Aside, BTreeMap<String, usize>>,
    /// There may be a colour or a picture behind the text, on which white can be read.
    has_backdrop: bool,
}

fn read(package: &Package, main: &str, notes: Notes) -> Result<(Page, String), DecodeError> {
    let relations = package.relations(main)?;
    let mut document = Document {
        notes,
        ..Document::default()
    };
    let found = package.visit_all(&relations, "styles", |root, _| {
        document.styles = Styles::read(root)
    });
    document
        .notes
        .unless_lost("styles, which can hide or strike out text,", found);
    let found = package.visit_all(&relations, "numbering", |root, _| {
        document.numbering = Numbering::read(root);
    });
    document.notes.unless_lost("list numbers", found);
    // These go last, but a picture in a header can lie behind the body.
    let margins = document.margins(package, &relations);
    let mut out = Markdown::default();
    package.visit(main, |root| {
        Writer::new(package, &relations, &mut document, root).blocks(root, &mut out);
    })?;
    for aside in [Aside::Footnote, Aside::Endnote, Aside::Comment] {
        document.write_asides(package, &relations, aside, &mut out);
    }
    margins.iter().for_each(|margin| out.paragraph(margin));
    Ok((document.notes.into_page(String::new()), out.finish()))
}

impl Document {
    /// Each section has its own headers and footers, which mostly repeat.
    fn margins(&mut self, package: &Package, relations: &Relations) -> Vec<String> {
        let (mut margins, mut seen) = (Vec::new(), BTreeSet::new());
        for kind in ["header", "footer"] {
            let found = package.visit_all(relations, kind, |root, own| {
                let text = one_line(&Writer::new(package, own, self, root).text_of(root));
                if !text.is_empty() && seen.insert(text.clone()) {
                    margins.push(mark(kind, &text));
                }
            });
            self.notes.unless_lost(&format!("{kind}s"), found);
        }
        margins
    }

    /// The mark for a reference, such as `[^3]`.
    fn refer(&mut self, aside: Aside, id: &str) -> String {
        let numbers = self.asides.entry(aside).or_default();
        let next = numbers.len() + 1;
        format!(
            "[^{}{}]",
            aside.names().1,
            numbers.entry(id.into()).or_insert(next)
        )
    }

    fn write_asides(
        &mut self,
        package: &Package,
        relations: &Relations,
        aside: Aside,
        out: &mut Markdown,
    ) {
        let mut awaited = self.asides.get(&aside).cloned().unwrap_or_default();
        let mut lines = Vec::new();
        let (kind, _) = aside.names();
        let found = package.visit_all(relations, kind, |root, own| {
            let mut writer = Writer::new(package, own, self, root);
            // Those with a type are the separator lines.
            let is_real =
                |note: &Node<'_, '_>| note.attr("type").is_none_or(|kind| kind == "normal");
            for note in root.children().filter(Node::is_element).filter(is_real) {
                let id = note.attr("id").unwrap_or_default();
                let text = writer.text_of(note);
                let place = awaited.remove(id);
                if place.is_none() && text.is_empty() {
                    continue;
                }
                let lead = match note.attr("author") {
                    _ if aside != Aside::Comment => String::new(),
                    None | Some("") => "Comment: ".into(),
                    Some(author) => format!("Comment by {}: ", one_line(author)),
                };
                let label = writer.document.refer(aside, id);
                lines.push((
                    place.unwrap_or(usize::MAX),
                    format!("{label}: {lead}{}", text.trim()),
                ));
            }
        });
        if self.notes.unless_lost(kind, found).is_some() && !awaited.is_empty() {
            self.notes
                .add_loss(&format!("Some of its {kind} are missing."));
        }
        lines.sort_by_key(|(place, _)| *place);
        lines.iter().for_each(|(_, line)| out.paragraph(line));
    }
}

/// Walks the XML of one part.
struct Writer<'a> {
    package: &'a Package,
    relations: &'a Relations,
    document: &'a mut Document,
    /// The fields that have begun and not ended, which can be in an earlier paragraph.
    fields: Vec<OpenField>,
    /// In a shaded cell or a text box.
    is_on_colour: bool,
    /// In a text box that is hidden.
    is_hidden: bool,
}

impl<'a> Writer<'a> {
    fn new(
        package: &'a Package,
        relations: &'a Relations,
        document: &'a mut Document,
        root: Node<'_, '_>,
    ) -> Self {
        document.has_backdrop |= root.descendants().any(|node| match node.name() {
            "background" => true,
            "anchor" => xml::is_true(node.attr("behindDoc")),
            "shape" | "rect" | "group" => node
                .attr("style")
                .is_some_and(|style| style.contains("z-index:-")),
            _ => false,
        });
        Self {
            package,
            relations,
            document,
            fields: Vec::new(),
            is_on_colour: false,
            is_hidden: false,
        }
    }

    fn text_of(&mut self, parent: Node<'_, '_>) -> String {
        let mut out = Markdown::default();
        self.blocks(parent, &mut out);
        out.finish()
    }

    /// Writes the paragraphs and tables below an element.
    fn blocks(&mut self, parent: Node<'_, '_>, out: &mut Markdown) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "p" => self.paragraph(node, out),
                "tbl" => out.table(&self.table(node)),
                "altChunk" => out.paragraph(&self.chunk(node)),
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.blocks(form, out);
                    }
                }
                "del" | "moveFrom" => self.document.notes.add(TRACKED),
                "sdtPr" | "sectPr" | "tcPr" => {}
                _ => self.blocks(node, out),
            }
        }
    }

    /// A file of another format, such as HTML, which Word converts when it opens the document.
    fn chunk(&mut self, node: Node<'_, '_>) -> String {
        let part = node
            .relation("id")
            .and_then(|id| self.relations.target(id))
            .unwrap_or_default();
        let notes = &mut self.document.notes;
        let text = self
            .package
            .bytes(part)
            .and_then(|bytes| recognise::chunk(bytes, part, notes));
        notes
            .unless_lost("embedded passages", text)
            .unwrap_or_else(|| mark("embedded content that could not be read", ""))
    }

    fn paragraph(&mut self, node: Node<'_, '_>, out: &mut Markdown) {
        let properties = node.child("pPr");
        let role = self.document.styles.role(properties);
        let mut paragraph = Paragraph::new(role.look);
        self.runs(node, &mut paragraph);
        // Word does not count an item that is deleted or hidden along with its paragraph mark.
        let end = properties.and_then(|properties| properties.child("rPr"));
        let is_deleted =
            end.is_some_and(|end| end.child("del").or(end.child("moveFrom")).is_some());
        let is_gone = is_deleted || self.document.styles.look(end, role.look).vanishes();
        let marker = if is_gone && paragraph.text.is_unseen() {
            None
        } else if let Some(label) =
            properties.and_then(|properties| properties.value(translation::LABEL))
        {
            Some((role.level.unwrap_or(0), label.into()))
        } else {
            self.document
                .numbering
                .next_marker(&role, &mut self.document.notes)
        };
        let text = paragraph.text.finish();
        match (role.heading, marker) {
            (Some(level), Some((_, marker))) if marker != "-" && !text.trim().is_empty() => {
                out.heading(level, &format!("{marker} {text}"))
            }
            (Some(level), _) => out.heading(level, &text),
            // A table's first column is often nothing but its automatic numbers.
            (None, Some((_, marker))) if marker != "-" && text.trim().is_empty() => {
                out.paragraph(&marker)
            }
            (None, Some((level, marker))) => out.item(level, &marker, &text),
            (None, None) => out.paragraph(&text),
        }
        paragraph
            .floating
            .iter()
            .for_each(|text| out.paragraph(text));
    }
}

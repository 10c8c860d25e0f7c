//! Walks a document's parts, and the blocks in each.

mod chunk;
mod review;
mod runs;
mod table;

use crate::bindings::Stores;
use crate::numbering;
use crate::styles::Styles;
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Annotation, Blocks, Detail, NoteKind, ObjectKind, Part};
use filecell_office::package::{Package, Relations};
use filecell_office::reader::Passage;
use filecell_office::xml::{self, Element};
use filecell_word_processing::{Document, Flow, Paragraph};
use roxmltree::{Node, NodeId};
use std::collections::{BTreeSet, HashMap};

/// What all the parts of a file share.
#[derive(Default)]
struct File {
    styles: Styles,
    stores: Stores,
    document: Document,
    /// There may be a colour or a picture behind the text, on which white can be read.
    has_backdrop: bool,
}

pub fn read(package: &Package, main: &str) -> Result<Passage, DecodeError> {
    let (relations, mut file) = (package.relations(main)?, File::default());
    let found = package.visit_all(&relations, "styles", |root, _| {
        file.styles = Styles::read(root)
    });
    file.document.notices.unless_lost(Part::Styles, found);
    let found = package.visit_all(&relations, "numbering", |root, _| {
        file.document.numbering = numbering::read(root)
    });
    file.document.notices.unless_lost(Part::ListNumbers, found);
    // These go last, but a picture in a header can lie behind the body.
    for (name, kind, part) in [
        ("header", ObjectKind::Header, Part::Headers),
        ("footer", ObjectKind::Footer, Part::Footers),
    ] {
        let found = package.visit_all(&relations, name, |root, own| {
            let content = Writer::new(package, own, &mut file, root).content_of(root);
            file.document.add_margin(kind.clone(), content);
        });
        file.document.notices.unless_lost(part, found);
    }
    let body = package.visit(main, |root| {
        Writer::new(package, &relations, &mut file, root).content_of(root)
    })?;
    let resolved = review::resolved(package, &relations);
    let resolved = file
        .document
        .notices
        .unless_lost(Part::Comments, resolved)
        .unwrap_or_default();
    for (name, kind, part) in [
        ("footnotes", NoteKind::Footnote, Part::Footnotes),
        ("endnotes", NoteKind::Endnote, Part::Endnotes),
        ("comments", NoteKind::Comment, Part::Comments),
    ] {
        let found = package.visit_all(&relations, name, |root, own| {
            Writer::new(package, own, &mut file, root).notes(root, kind, &resolved)
        });
        let document = &mut file.document;
        if document.notices.unless_lost(part, found).is_some() && document.lacks_notes(kind) {
            document.notices.add(Detail::SomeMissing(part));
        }
    }
    Ok(file.document.finish(body))
}

/// Walks the XML of one part.
struct Writer<'a> {
    package: &'a Package,
    relations: &'a Relations,
    styles: &'a Styles,
    document: &'a mut Document,
    flow: Flow,
    /// What bound controls show in place of their stored text.
    fresh_texts: HashMap<NodeId, String>,
}

impl<'a> Writer<'a> {
    fn new(
        package: &'a Package,
        relations: &'a Relations,
        file: &'a mut File,
        root: Node<'_, '_>,
    ) -> Self {
        file.has_backdrop |= root.descendants().any(|node| match node.name() {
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
            styles: &file.styles,
            document: &mut file.document,
            flow: Flow::new(file.has_backdrop),
            fresh_texts: file.stores.fresh_texts(package, root),
        }
    }

    /// `resolved` has the ids of resolved comments' paragraphs.
    fn notes(&mut self, root: Node<'_, '_>, kind: NoteKind, resolved: &BTreeSet<String>) {
        // Those with a type are the separator lines.
        let is_real = |note: &Node<'_, '_>| note.attr("type").is_none_or(|kind| kind == "normal");
        for note in root.children().filter(Node::is_element).filter(is_real) {
            let (id, body) = (note.attr("id").unwrap_or_default(), self.content_of(note));
            let mut paragraphs = note.descendants().filter_map(|node| node.attr("paraId"));
            let about = Annotation {
                is_resolved: paragraphs.any(|id| resolved.contains(id)),
                ..Annotation::by(note.attr("author")).dated(note.attr("date"))
            };
            self.document.add_note(kind, id, about, body);
        }
    }

    fn content_of(&mut self, parent: Node<'_, '_>) -> Blocks {
        let mut out = Blocks::default();
        self.blocks(parent, &mut out);
        out
    }

    /// Adds the paragraphs and tables below an element.
    fn blocks(&mut self, parent: Node<'_, '_>, out: &mut Blocks) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "p" => self.paragraph(node, out),
                "tbl" => out.table(self.table(node)),
                "altChunk" => out.group(self.chunk(node)),
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.blocks(form, out);
                    }
                }
                "commentRangeStart" | "commentRangeEnd" => self.comment_range(node),
                "sdtPr" | "sectPr" | "tcPr" => {}
                _ => self.tracking(Some(node), |writer| writer.blocks(node, out)),
            }
        }
    }

    fn chunk(&mut self, node: Node<'_, '_>) -> Blocks {
        let part = node
            .relation("id")
            .and_then(|id| self.relations.target(id))
            .unwrap_or_default();
        let passage = self
            .package
            .bytes(part)
            .and_then(|bytes| chunk::read(bytes, part));
        let Some(passage) = self.document.notices.unless_lost(Part::Passages, passage) else {
            return ObjectKind::UnreadContent.bare().into();
        };
        self.document.notices.append(passage.notices);
        passage.blocks
    }

    fn paragraph(&mut self, node: Node<'_, '_>, out: &mut Blocks) {
        let properties = node.child("pPr");
        let (role, mut paragraph) = (self.styles.role(properties), Paragraph::default());
        self.runs(node, role.look, &mut paragraph);
        self.flow.quotes.add(" ", None);
        let mark = properties.and_then(|properties| properties.child("rPr"));
        let is_deleted =
            mark.is_some_and(|mark| mark.child("del").or(mark.child("moveFrom")).is_some());
        let is_gone = is_deleted || self.styles.look(mark, role.look).vanishes();
        self.document.end_paragraph(paragraph, &role, is_gone, out);
    }
}

//! What lies on top of an xlsx or xlsb sheet's cells: comments, text boxes, charts and pictures.

use crate::escapes::unescaped;
use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_document::{Annotation, Notice, ObjectKind, Part, Place, Style, Text};
use filecell_office::drawing::{self, chart, text};
use filecell_office::package::{Package, Relations};
use filecell_office::xml::{self, Element, number};
use filecell_workbook::Sheet;
use roxmltree::Node;
use std::collections::BTreeMap;

/// `workbook` is what the workbook refers to, which includes those who wrote threaded comments.
pub fn comments(
    package: &Package,
    workbook: &Relations,
    relations: &Relations,
    sheet: &mut Sheet,
) -> Result<(), DecodeError> {
    let mut people = BTreeMap::<String, String>::new();
    let named = package.visit_all(workbook, "person", |root, _| {
        let named = |person: Node<'_, '_>| {
            Some((
                person.attr("id")?.into(),
                person.attr("displayName")?.into(),
            ))
        };
        people.extend(root.children_named("person").filter_map(named));
    });
    let place = |comment: Node<'_, '_>| {
        comment
            .attr("ref")
            .and_then(Place::parse)
            .unwrap_or_default()
    };
    let mut threaded = BTreeMap::new();
    let threads = package.visit_all(relations, "threadedComment", |root, _| {
        for comment in root.children_named("threadedComment") {
            let author = comment.attr("personId").and_then(|id| people.get(id));
            let text = unescaped(comment.texts("text").concat());
            // A thread's first comment says whether it is resolved.
            let is_resolved = *threaded
                .entry(place(comment))
                .or_insert(xml::is_true(comment.attr("done")));
            let about = Annotation::by(author.map(String::as_str)).dated(comment.attr("dT"));
            sheet.add_comment(
                place(comment),
                Annotation {
                    is_resolved,
                    ..about
                },
                &text,
            );
        }
    });
    let plain = package.visit_all(relations, "comments", |root, _| {
        let authors: Vec<_> = root
            .descendants_named("author")
            .map(|author| author.text())
            .collect();
        // Each thread is stored a second time, for older programs.
        for comment in root
            .descendants_named("comment")
            .filter(|comment| !threaded.contains_key(&place(*comment)))
        {
            let author = number(comment.attr("authorId")).and_then(|id: usize| *authors.get(id)?);
            sheet.add_comment(place(comment), Annotation::by(author), &words(comment));
        }
    });
    named.and(threads).and(plain)
}

/// The text below, without the readings that stand over Japanese words.
fn words(parent: Node<'_, '_>) -> String {
    let is_word = |text: &Node<'_, '_>| text.parent().is_some_and(|parent| parent.name() != "rPh");
    unescaped(
        parent
            .descendants_named("t")
            .filter(is_word)
            .filter_map(|text| text.text())
            .collect(),
    )
}

pub fn drawings(
    package: &Package,
    relations: &Relations,
    sheet: &mut Sheet,
) -> Result<(), DecodeError> {
    if ["oleObject", "package"]
        .into_iter()
        .any(|kind| relations.of_kind(kind).next().is_some())
    {
        sheet.add_drawing(None, ObjectKind::EmbeddedFile.bare());
        sheet.notices.add(Notice::EmbeddedFiles);
    }
    package.visit_all(relations, "drawing", |root, own| {
        let mut writer = Writer {
            package,
            relations: own,
            sheet,
        };
        writer.shapes(root, None);
    })
}

struct Writer<'a> {
    package: &'a Package,
    relations: &'a Relations,
    sheet: &'a mut Sheet,
}

impl Writer<'_> {
    fn shapes(&mut self, parent: Node<'_, '_>, place: Option<Place>) {
        let place = parent.child("from").and_then(corner).or(place);
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "sp" | "pic" => self.shape(node, place),
                "chart" => self.chart(node, place),
                "relIds" => {
                    let words = drawing::linked(
                        node,
                        self.package,
                        self.relations,
                        &mut self.sheet.notices,
                    );
                    self.sheet.add_drawing(place, words);
                }
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.shapes(form, place);
                    }
                }
                _ => self.shapes(node, place),
            }
        }
    }

    fn shape(&mut self, shape: Node<'_, '_>, place: Option<Place>) {
        let about = shape.descendants_named("cNvPr").next();
        // The twin of a form control is always hidden, since the control itself is drawn.
        let is_twin = shape.descendants_named("compatExt").next().is_some();
        let hidden = !is_twin && about.is_some_and(|about| xml::is_true(about.attr("hidden")));
        let words = text::lines(shape, self.relations, false);
        let object = match words.is_blank() {
            true => drawing::object(shape, about, &mut self.sheet.notices),
            false => Some(ObjectKind::TextBox.with(words)),
        };
        if let Some(object) = object {
            let address = about.and_then(|about| text::address(about, self.relations));
            self.sheet.add_drawing(
                place,
                Text::styled(object, Style::hidden_if(hidden), address),
            );
        }
    }

    /// A chart's numbers are in the cells, unless it has a sheet to itself.
    fn chart(&mut self, reference: Node<'_, '_>, place: Option<Place>) {
        let write = if self.sheet.is_empty() {
            chart::table
        } else {
            chart::label
        };
        let part = reference
            .relation("id")
            .and_then(|id| self.relations.target(id));
        let text = part
            .ok_or_else(|| corrupt("a chart is missing"))
            .and_then(|part| self.package.visit(part, write));
        if let Some(text) = self.sheet.notices.unless_lost(Part::Charts, text) {
            self.sheet.add_drawing(place, text);
        }
    }
}

fn corner(anchor: Node<'_, '_>) -> Option<Place> {
    let field = |name| number::<u32>(anchor.child(name)?.text());
    Some(Place::new(field("row")?, field("col")?))
}

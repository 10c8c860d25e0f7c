//! What lies on top of an xlsx sheet's cells: comments, text boxes, charts and pictures.

use crate::drawing;
use crate::markdown::one_line;
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, corrupt};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet};

pub struct Overlays {
    package: Package,
    /// By a sheet's name, its part.
    parts: BTreeMap<String, String>,
    /// By id, those who wrote threaded comments.
    people: BTreeMap<String, String>,
}

impl Overlays {
    pub fn open(package: Package, main: &str) -> Result<Self, DecodeError> {
        let (text, relations) = (package.required(main)?, package.relations(main)?);
        let part = |sheet: Node<'_, '_>| {
            Some((
                sheet.attr("name")?.into(),
                relations.target(sheet.relation("id")?)?.into(),
            ))
        };
        let parts = xml::parse(&text)?
            .root()
            .descendants_named("sheet")
            .filter_map(part)
            .collect();
        let mut people = BTreeMap::new();
        package.visit_parts(&relations, "person", |root, _| {
            let named = |person: Node<'_, '_>| {
                Some((
                    person.attr("id")?.into(),
                    person.attr("displayName")?.into(),
                ))
            };
            people.extend(root.children_named("person").filter_map(named));
            Ok(())
        })?;
        Ok(Self {
            package,
            parts,
            people,
        })
    }

    /// Adds a line for each to `lines`. What was added before an error stands.
    pub fn read(
        &self,
        sheet: &str,
        lines: &mut Vec<String>,
        notes: &mut Vec<String>,
    ) -> Result<(), DecodeError> {
        let Some(part) = self.parts.get(sheet) else {
            return Ok(());
        };
        let relations = self.package.relations(part)?;
        self.comments(&relations, lines)?;
        let mut parts = ["comments", "threadedComment", "drawing"]
            .into_iter()
            .flat_map(|kind| relations.of_kind(kind));
        if parts.any(|part| !self.package.has(part)) {
            return Err(corrupt("a part is missing"));
        }
        self.package
            .visit_parts(&relations, "drawing", |root, name| {
                let shown = |name: &'static str| {
                    root.descendants_named(name)
                        .filter(|shape| !xml::is_fallback(*shape))
                };
                for shape in shown("sp") {
                    let text = words(shape);
                    lines.extend((!text.is_empty()).then(|| format!("[text box: {text}]")));
                }
                lines
                    .extend(shown("pic").map(|picture| {
                        drawing::picture(picture.descendants_named("cNvPr").next())
                    }));
                notes.extend(shown("pic").next().map(|_| drawing::PICTURES_NOTE.into()));
                // A chart's numbers are in the cells.
                self.package
                    .visit_parts(&self.package.relations(name)?, "chart", |chart, _| {
                        lines.push(drawing::chart_label(chart));
                        Ok(())
                    })
            })
    }

    fn comments(&self, relations: &Relations, lines: &mut Vec<String>) -> Result<(), DecodeError> {
        let mut threaded = BTreeSet::new();
        self.package
            .visit_parts(relations, "threadedComment", |root, _| {
                for comment in root.children_named("threadedComment") {
                    let cell = comment.attr("ref").unwrap_or_default();
                    let author = comment.attr("personId").and_then(|id| self.people.get(id));
                    lines.push(comment_line(
                        cell,
                        author.map(String::as_str),
                        &unescaped(&comment.texts("text").concat()),
                    ));
                    threaded.insert(cell.to_owned());
                }
                Ok(())
            })?;
        self.package.visit_parts(relations, "comments", |root, _| {
            let authors: Vec<_> = root
                .descendants_named("author")
                .map(|author| author.text())
                .collect();
            for comment in root.descendants_named("comment") {
                let cell = comment.attr("ref").unwrap_or_default();
                let author = comment
                    .attr("authorId")
                    .and_then(|id| *authors.get(id.parse::<usize>().ok()?)?);
                // Each thread is stored a second time, for older programs.
                if !threaded.contains(cell) {
                    lines.push(comment_line(cell, author, &words(comment)));
                }
            }
            Ok(())
        })
    }
}

/// The text below, on one line and without the readings that stand over Japanese words.
fn words(parent: Node<'_, '_>) -> String {
    let pieces = parent.descendants().filter_map(|node| match node.name() {
        "p" | "br" => Some(" "),
        "t" if node.parent()?.name() != "rPh" => node.text(),
        _ => None,
    });
    one_line(&unescaped(&pieces.collect::<String>()))
}

/// A spreadsheet writes a character that XML cannot hold as `_x000D_`.
fn unescaped(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once("_x") {
        let code = after.get(..5).and_then(|code| code.strip_suffix('_'));
        let character = code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
        plain += before;
        if let Some(character) = character {
            plain.push(character);
            text = &after[5..];
        } else {
            plain += "_x";
            text = after;
        }
    }
    plain + text
}

fn comment_line(cell: &str, author: Option<&str>, text: &str) -> String {
    // Excel starts a note with its author's name.
    let text = author
        .and_then(|author| text.strip_prefix(author)?.strip_prefix(':'))
        .unwrap_or(text);
    let author = author
        .map(|author| format!(" by {author}"))
        .unwrap_or_default();
    one_line(&format!("[comment on {cell}{author}: {}]", text.trim()))
}

//! What lies on top of an xlsx sheet's cells: comments, text boxes, charts and pictures.

use crate::drawing;
use crate::markdown::one_line;
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use filecell_decoder_contract::DecodeError;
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
            Some((sheet.attr("name")?.into(), relations.target(sheet.relation("id")?)?.into()))
        };
        let parts = xml::parse(&text)?.root().all_below("sheet").filter_map(part).collect();
        let mut people = BTreeMap::new();
        package.each(&relations, "person", |root, _| {
            let named =
                |person: Node<'_, '_>| Some((person.attr("id")?.into(), person.attr("displayName")?.into()));
            people.extend(root.all("person").filter_map(named));
            Ok(())
        })?;
        Ok(Self { package, parts, people })
    }

    /// Adds a line for each to `lines`. What was added before an error stands.
    pub fn read(
        &self,
        sheet: &str,
        lines: &mut Vec<String>,
        notes: &mut Vec<String>,
    ) -> Result<(), DecodeError> {
        let Some(part) = self.parts.get(sheet) else { return Ok(()) };
        let relations = self.package.relations(part)?;
        self.comments(&relations, lines)?;
        self.package.each(&relations, "drawing", |root, name| {
            let shown = |name: &'static str| {
                root.all_below(name).filter(|shape| !shape.ancestors().any(|node| node.name() == "Fallback"))
            };
            for shape in shown("sp") {
                let paragraphs: Vec<_> =
                    shape.all_below("p").map(|paragraph| paragraph.texts("t").concat()).collect();
                let text = one_line(&paragraphs.join(" "));
                lines.extend((!text.is_empty()).then(|| format!("[text box: {text}]")));
            }
            lines.extend(shown("pic").map(|picture| drawing::picture(picture.all_below("cNvPr").next())));
            notes.extend(shown("pic").next().map(|_| drawing::PICTURES_NOTE.into()));
            // A chart's numbers are in the cells.
            self.package.each(&self.package.relations(name)?, "chart", |chart, _| {
                lines.push(drawing::chart_mark(chart));
                Ok(())
            })
        })
    }

    fn comments(&self, relations: &Relations, lines: &mut Vec<String>) -> Result<(), DecodeError> {
        let mut threaded = BTreeSet::new();
        self.package.each(relations, "threadedComment", |root, _| {
            for comment in root.all("threadedComment") {
                let cell = comment.attr("ref").unwrap_or_default();
                let author = comment.attr("personId").and_then(|id| self.people.get(id));
                lines.push(comment_line(cell, author.map(String::as_str), &comment.texts("text").concat()));
                threaded.insert(cell.to_owned());
            }
            Ok(())
        })?;
        self.package.each(relations, "comments", |root, _| {
            let authors: Vec<_> = root.all_below("author").map(|author| author.text()).collect();
            for comment in root.all_below("comment") {
                let cell = comment.attr("ref").unwrap_or_default();
                let author =
                    comment.attr("authorId").and_then(|id| *authors.get(id.parse::<usize>().ok()?)?);
                // Each thread is stored a second time, for older programs.
                if !threaded.contains(cell) {
                    lines.push(comment_line(cell, author, &comment.texts("t").concat()));
                }
            }
            Ok(())
        })
    }
}

fn comment_line(cell: &str, author: Option<&str>, text: &str) -> String {
    // Excel starts a note with its author's name.
    let text = author.and_then(|author| text.strip_prefix(author)?.strip_prefix(':')).unwrap_or(text);
    let author = author.map(|author| format!(" by {author}")).unwrap_or_default();
    one_line(&format!("[comment on {cell}{author}: {}]", text.trim()))
}

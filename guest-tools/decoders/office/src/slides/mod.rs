//! A presentation's slides as Markdown, each with its own notes and comments.

use crate::drawing;
use crate::markdown::{Markdown, link, one_line};
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, Page, corrupt};
use roxmltree::Node;

pub struct Slides {
    package: Package,
    /// In the order shown, which is not that of the parts' names.
    parts: Vec<String>,
}

impl Slides {
    pub fn open(package: Package, main: &str) -> Result<Self, DecodeError> {
        let (text, relations) = (package.required(main)?, package.relations(main)?);
        let presentation = xml::parse(&text)?;
        let slides = presentation
            .root_element()
            .child("sldIdLst")
            .into_iter()
            .flat_map(|list| list.children().filter(Node::is_element));
        let parts: Option<_> = slides
            .map(|slide| relations.target(slide.relation("id")?).map(String::from))
            .collect();
        Ok(Self {
            parts: parts.ok_or_else(|| corrupt("a slide that it lists is missing"))?,
            package,
        })
    }

    pub fn count(&self) -> usize {
        self.parts.len()
    }

    pub fn read(&self, index: usize) -> Result<(Page, String), DecodeError> {
        let part = self
            .parts
            .get(index)
            .ok_or_else(|| corrupt("a slide is missing"))?;
        let (text, relations) = (self.package.required(part)?, self.package.relations(part)?);
        let slide = xml::parse(&text)?;
        let mut writer = Writer {
            package: &self.package,
            relations: &relations,
            out: Markdown::default(),
            has_pictures: false,
        };
        for title in slide
            .root()
            .descendants_named("sp")
            .filter(|shape| is_title(*shape))
        {
            let text = writer.text_of(title);
            writer.out.heading(1, &text);
        }
        writer.shapes(slide.root_element());
        self.package
            .visit_parts(&relations, "notesSlide", |root, _| {
                let bodies = root
                    .descendants_named("sp")
                    .filter(|shape| placeholder(*shape).is_none_or(|kind| kind == "body"));
                let text = bodies
                    .map(|shape| writer.text_of(shape))
                    .collect::<Vec<_>>()
                    .join("\n");
                if !text.trim().is_empty() {
                    writer.out.heading(2, "Notes");
                    writer.out.paragraph(&text);
                }
                Ok(())
            })?;
        self.package
            .visit_parts(&relations, "comments", |root, _| {
                for comment in root.children_named("cm") {
                    writer.out.paragraph(&format!(
                        "[comment: {}]",
                        one_line(
                            &[comment.texts("text"), comment.texts("t")]
                                .concat()
                                .join(" ")
                        )
                    ));
                }
                Ok(())
            })?;
        let hidden = matches!(slide.root_element().attr("show"), Some("0" | "false"))
            .then_some("It is hidden in the show.");
        let notes = hidden
            .into_iter()
            .chain(writer.has_pictures.then_some(drawing::PICTURES_NOTE));
        Ok((crate::plain_page(notes), writer.out.finish()))
    }
}

/// The kind of placeholder that a shape fills, if any.
fn placeholder<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    Some(
        shape
            .child("nvSpPr")?
            .child("nvPr")?
            .child("ph")?
            .attr("type")
            .unwrap_or("body"),
    )
}

fn is_title(shape: Node<'_, '_>) -> bool {
    matches!(placeholder(shape), Some("title" | "ctrTitle")) && !xml::is_fallback(shape)
}

/// Writes the shapes of one slide.
struct Writer<'a> {
    package: &'a Package,
    relations: &'a Relations,
    out: Markdown,
    has_pictures: bool,
}

impl Writer<'_> {
    fn shapes(&mut self, parent: Node<'_, '_>) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "sp" if is_title(node) => {}
                "sp" => self.body(node),
                "pic" => {
                    self.has_pictures = true;
                    self.out
                        .paragraph(&drawing::picture(node.descendants_named("cNvPr").next()));
                }
                "tbl" => {
                    let rows: Vec<Vec<_>> = node
                        .children_named("tr")
                        .map(|row| {
                            row.children_named("tc")
                                .map(|cell| self.text_of(cell))
                                .collect()
                        })
                        .collect();
                    self.out.table(&rows);
                }
                "graphicFrame" => match drawing::linked(node, self.package, self.relations) {
                    Some(text) => self.out.paragraph(&text),
                    None => self.shapes(node),
                },
                "Fallback" => {}
                _ => self.shapes(node),
            }
        }
    }

    /// Writes a shape's paragraphs, as list items where they have bullets or numbers.
    fn body(&mut self, shape: Node<'_, '_>) {
        let mut counts = [0u32; 9];
        for paragraph in shape.descendants_named("p") {
            let (text, properties) = (self.line(paragraph), paragraph.child("pPr"));
            let has = |name: &'static str| properties.and_then(|properties| properties.child(name));
            let level = properties
                .and_then(|properties| properties.attr("lvl")?.parse().ok())
                .unwrap_or(0)
                .min(counts.len() - 1);
            counts[level + 1..].fill(0);
            if let Some(numbering) = has("buAutoNum").filter(|_| !text.trim().is_empty()) {
                let start: u32 = numbering
                    .attr("startAt")
                    .and_then(|start| start.parse().ok())
                    .unwrap_or(1);
                self.out.item(
                    level,
                    &format!("{}.", start.saturating_add(counts[level])),
                    &text,
                );
                counts[level] += 1;
            } else if has("buChar").is_some()
                || (placeholder(shape) == Some("body") && has("buNone").is_none())
            {
                self.out.item(level, "-", &text);
            } else {
                self.out.paragraph(&text);
            }
        }
    }

    fn text_of(&self, shape: Node<'_, '_>) -> String {
        shape
            .descendants_named("p")
            .map(|paragraph| self.line(paragraph))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn line(&self, paragraph: Node<'_, '_>) -> String {
        let piece = |node: Node<'_, '_>| match node.name() {
            "br" => "\n".into(),
            "m" => format!(
                "${}$",
                node.children().map(drawing::equation).collect::<String>()
            ),
            _ => link(
                &node.texts("t").concat(),
                node.descendants_named("hlinkClick")
                    .find_map(|click| self.relations.target(click.relation("id")?)),
            ),
        };
        paragraph.children().map(piece).collect()
    }
}

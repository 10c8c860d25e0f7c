//! An OpenDocument text, presentation or drawing, as Markdown.

use super::blocks::Writing;
use super::shapes::SHAPES;
use super::styles::{Look, Styles};
use super::text::{Running, TextReader};
use crate::embedded::parts;
use crate::notes::Notes;
use crate::package::Package;
use crate::reader::{Written, paged, unpaged};
use crate::slides::order::{self, Extent, Item, Place};
use crate::slides::template_mark;
use crate::xml::Element;
use filecell_decoder_contract::DecodeError;
use filecell_markup::{Markdown, mark, one_line};
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;
use std::mem;

pub fn read(package: &Package) -> Result<Written, DecodeError> {
    let mut file = File {
        objects: objects(package),
        ..File::default()
    };
    if package.has("styles.xml") {
        let found = package.stream_xml("styles.xml", |xml| {
            let root = xml.root()?;
            file.read(xml, &root)
        });
        file.notes
            .unless_lost("styles, which can hide or strike out text,", found);
    }
    package.stream_xml("content.xml", |xml| {
        let root = xml.root()?;
        file.read(xml, &root)
    })?;
    let outline = match file.is_text {
        true => unpaged("OpenDocument text"),
        false => paged("OpenDocument presentation", "slide", file.pages.len()),
    };
    Ok(Written {
        outline,
        pages: file.pages,
        members: Some(parts::of_open_document),
    })
}

#[derive(Default)]
struct File {
    styles: Styles,
    /// For every page.
    notes: Notes,
    objects: BTreeMap<String, String>,
    /// The marks for a text's headers and footers.
    margins: Vec<String>,
    /// What each of a presentation's masters says outside its placeholders, by its name.
    templates: BTreeMap<String, Vec<String>>,
    is_text: bool,
    pages: Vec<(Notes, String)>,
}

impl File {
    fn read(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        while let Some(node) = xml.child(parent)? {
            match (parent.name(), node.name()) {
                (_, "styles" | "automatic-styles") => self.styles.read(xml, &node)?,
                (_, "master-styles" | "master-page" | "body" | "presentation" | "drawing") => {
                    self.read(xml, &node)?
                }
                ("master-page", name)
                    if name.starts_with("header") || name.starts_with("footer") =>
                {
                    self.margin(xml, &node)?
                }
                ("master-page", name) if SHAPES.contains(&name) && node.attr("class").is_none() => {
                    let text = TextReader::new(&self.styles, &mut Notes::default()).markdown(
                        xml,
                        &node,
                        &Look::filled(),
                    )?;
                    self.templates
                        .entry(parent.attr("name").unwrap_or_default().into())
                        .or_default()
                        .push(text);
                }
                ("body", "text") => {
                    self.is_text = true;
                    self.page(xml, &node, text)?;
                }
                (_, "page") => self.page(xml, &node, slide)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn margin(&mut self, xml: &mut XmlStream<'_>, node: &Tag) -> Result<(), DecodeError> {
        let text =
            TextReader::new(&self.styles, &mut self.notes).markdown(xml, node, &Look::default())?;
        let margin = mark(node.name().split('-').next().unwrap_or_default(), &text);
        if !text.trim().is_empty()
            && !node.is("display", "false")
            && !self.margins.contains(&margin)
        {
            self.margins.push(margin);
        }
        Ok(())
    }

    fn page(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        write: WritePage,
    ) -> Result<(), DecodeError> {
        let mut notes = self.notes.clone();
        let mut reader = TextReader::new(&self.styles, &mut notes);
        reader.running.objects = mem::take(&mut self.objects);
        let mut out = write(&mut reader, xml, node)?;
        let Running {
            objects,
            footnotes,
            comments,
            ..
        } = reader.running;
        self.objects = objects;
        if let Some(texts) = node
            .attr("master-page-name")
            .and_then(|name| self.templates.get(&*name))
        {
            out.paragraph(&template_mark(texts));
        }
        footnotes
            .iter()
            .chain(&comments)
            .chain(&self.margins)
            .for_each(|line| out.paragraph(line));
        self.pages.push((notes, out.finish()));
        Ok(())
    }
}

type WritePage = fn(&mut TextReader<'_>, &mut XmlStream<'_>, &Tag) -> Result<Markdown, DecodeError>;

fn text(
    reader: &mut TextReader<'_>,
    xml: &mut XmlStream<'_>,
    body: &Tag,
) -> Result<Markdown, DecodeError> {
    let mut writing = Writing::default();
    reader.blocks(xml, body, &Look::default(), &mut writing)?;
    Ok(writing.out)
}

fn slide(
    reader: &mut TextReader<'_>,
    xml: &mut XmlStream<'_>,
    page: &Tag,
) -> Result<Markdown, DecodeError> {
    if reader
        .styles
        .look_of(page, &Look::default())
        .is_switched_off()
    {
        reader.notes.add("It is hidden in the show.");
    }
    let (mut items, mut speaker_notes) = (Vec::new(), String::new());
    while let Some(node) = xml.child(page)? {
        if node.name() == "notes" {
            speaker_notes = reader.markdown(xml, &node, &Look::default())?;
            continue;
        }
        let mut writing = Writing::default();
        if SHAPES.contains(&node.name()) || matches!(node.name(), "a" | "annotation" | "forms") {
            reader.block(xml, &node, &Look::default(), &mut writing)?;
        }
        let (text, is_title) = (writing.out.finish(), node.is("class", "title"));
        if !text.is_empty() {
            let text = if is_title {
                format!("# {}", one_line(&text))
            } else {
                text
            };
            items.push(Item {
                shape: text,
                place: place(&node),
                is_title,
                is_picture: false,
            });
        }
    }
    let mut out = Markdown::default();
    order::arrange(items, None)
        .iter()
        .for_each(|(text, _)| out.paragraph(text));
    if !speaker_notes.is_empty() {
        out.heading(2, "Notes");
        out.paragraph(&speaker_notes);
    }
    Ok(out)
}

fn place(shape: &Tag) -> Option<Place> {
    let points = |name: &str| {
        let length = shape.attr(name)?;
        let units = [
            ("cm", 72.0 / 2.54),
            ("mm", 72.0 / 25.4),
            ("in", 72.0),
            ("pt", 1.0),
            ("pc", 12.0),
            ("px", 0.75),
        ];
        units
            .into_iter()
            .find_map(|(unit, size)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * size))
    };
    let extent = |start, length| {
        Some(Extent {
            start: points(start)?,
            length: points(length)?,
        })
    };
    Some(Place {
        across: extent("x", "width")?,
        down: extent("y", "height")?,
    })
}

/// What each chart, formula or table that is a document of its own says, by its folder.
fn objects(package: &Package) -> BTreeMap<String, String> {
    let parts = package
        .names()
        .filter(|name| name.ends_with("/content.xml"));
    let object = |part: &str| {
        let folder = package.describe(part)?.0.rsplit_once('/')?.0.to_owned();
        Some((folder, object_text(package, part).ok()?))
    };
    parts.filter_map(object).collect()
}

fn object_text(package: &Package, part: &str) -> Result<String, DecodeError> {
    if package.root_name(part)? == "math" {
        return package.visit(part, |root| {
            let tokens = || {
                root.descendants()
                    .filter(|node| node.is_text())
                    .filter_map(|node| node.text())
                    .collect::<String>()
            };
            format!(
                "${}$",
                one_line(
                    &root
                        .texts("annotation")
                        .first()
                        .map_or_else(tokens, |typed| (*typed).into())
                )
            )
        });
    }
    let (styles, mut notes) = (Styles::default(), Notes::default());
    let text = package.stream_xml(part, |xml| {
        let root = xml.root()?;
        TextReader::new(&styles, &mut notes).markdown(xml, &root, &Look::default())
    })?;
    let is_chart = package.text(part)?.contains("office:chart");
    Ok(format!(
        "{}\n{text}",
        mark(
            if is_chart {
                "chart"
            } else {
                "embedded document"
            },
            ""
        )
    ))
}

//! An OpenDocument text, presentation or drawing.

use super::connections::place;
use super::styles::{Look, Styles};
use super::text::{SHAPES, TextReader, Writing};
use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview};
use filecell_document::{Block, Blocks, Notice, Notices, Object, ObjectKind, Part, Text, one_line};
use filecell_office::embedded::parts;
use filecell_office::package::Package;
use filecell_office::reader::{Parsed, Passage};
use filecell_office::slides::template_text;
use filecell_office::slides::{self, Item};
use filecell_office::xml::Element;
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;
use std::mem;

pub fn read(package: &Package) -> Result<Parsed, DecodeError> {
    let mut file = File {
        objects: objects(package),
        ..File::default()
    };
    if package.has("styles.xml") {
        let found = package.stream_xml("styles.xml", |xml| {
            let root = xml.root()?;
            file.read(xml, &root)
        });
        file.notices.unless_lost(Part::Styles, found);
    }
    package.stream_xml("content.xml", |xml| {
        let root = xml.root()?;
        file.read(xml, &root)
    })?;
    let overview = match file.is_text {
        true => Overview::unpaged("OpenDocument text"),
        false => Overview::paged("OpenDocument presentation", "slide", file.pages.len()),
    };
    Ok(Parsed {
        overview: overview.holding(ContainerKind::Document),
        pages: file.pages,
        members: Box::new(parts::of_open_document),
    })
}

#[derive(Default)]
struct File {
    styles: Styles,
    /// For every page.
    notices: Notices,
    objects: BTreeMap<String, Blocks>,
    /// A text's headers and footers.
    margins: Vec<Object>,
    /// What each of a presentation's masters says outside its placeholders, by its name.
    templates: BTreeMap<String, Vec<Text>>,
    is_text: bool,
    pages: Vec<Passage>,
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
                    let text = TextReader::new(&self.styles, &mut Notices::default()).content_of(
                        xml,
                        &node,
                        &Look::filled(),
                    )?;
                    self.templates
                        .entry(parent.attr("name").unwrap_or_default().into())
                        .or_default()
                        .push(Text::join(text.texts().into_iter().cloned(), " "));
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
        let text = TextReader::new(&self.styles, &mut self.notices).content_of(
            xml,
            node,
            &Look::default(),
        )?;
        let kind = if node.name().starts_with("header") {
            ObjectKind::Header
        } else {
            ObjectKind::Footer
        };
        let line = |content: &Blocks| one_line(&content.to_markdown());
        let is_new = !self
            .margins
            .iter()
            .any(|margin| margin.kind == kind && line(&margin.content) == line(&text));
        if is_new && !text.is_empty() && !node.is("display", "false") {
            self.margins.push(kind.with(text));
        }
        Ok(())
    }

    fn page(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        write: WritePage,
    ) -> Result<(), DecodeError> {
        let mut notices = self.notices.clone();
        let mut reader = TextReader::new(&self.styles, &mut notices);
        reader.running.objects = mem::take(&mut self.objects);
        let mut out = write(&mut reader, xml, node)?;
        let notes = reader.running.take_notes();
        self.objects = reader.running.objects;
        if let Some(texts) = node
            .attr("master-page-name")
            .and_then(|name| self.templates.get(&*name))
        {
            out.paragraph(template_text(texts));
        }
        notes.into_iter().for_each(|note| out.push(note));
        self.margins
            .iter()
            .for_each(|margin| out.paragraph(margin.clone()));
        self.pages.push(Passage {
            blocks: out,
            notices,
        });
        Ok(())
    }
}

type WritePage = fn(&mut TextReader<'_>, &mut XmlStream<'_>, &Tag) -> Result<Blocks, DecodeError>;

fn text(
    reader: &mut TextReader<'_>,
    xml: &mut XmlStream<'_>,
    body: &Tag,
) -> Result<Blocks, DecodeError> {
    let mut writing = Writing::default();
    reader.blocks(xml, body, &Look::default(), &mut writing)?;
    Ok(writing.out)
}

fn slide(
    reader: &mut TextReader<'_>,
    xml: &mut XmlStream<'_>,
    page: &Tag,
) -> Result<Blocks, DecodeError> {
    if reader
        .styles
        .look_of(page, &Look::default())
        .is_switched_off()
    {
        reader.notices.add(Notice::SlideHidden);
    }
    let (mut items, mut speaker_notes) = (Vec::new(), Blocks::default());
    while let Some(node) = xml.child(page)? {
        if node.name() == "notes" {
            speaker_notes = reader.content_of(xml, &node, &Look::default())?;
            continue;
        }
        let mut writing = Writing::default();
        if SHAPES.contains(&node.name()) || matches!(node.name(), "a" | "annotation" | "forms") {
            reader.block(xml, &node, &Look::default(), &mut writing)?;
        }
        let (text, is_title) = (writing.out, node.is("class", "title"));
        if !text.is_empty() {
            let text = if is_title {
                Block::Heading(1, Text::join(text.texts().into_iter().cloned(), " ")).into()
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
    let mut out = Blocks::default();
    slides::arrange(items, None)
        .into_iter()
        .for_each(|(content, _)| out.group(content));
    reader.running.diagram.write(&mut out);
    slides::add_speaker_notes(&mut out, speaker_notes);
    Ok(out)
}

/// What each chart, formula or table that is a document of its own says, by its folder.
fn objects(package: &Package) -> BTreeMap<String, Blocks> {
    let parts = package
        .names()
        .filter(|name| name.ends_with("/content.xml"));
    let object = |part: &str| {
        let folder = package.describe(part)?.0.rsplit_once('/')?.0.to_owned();
        Some((folder, object_text(package, part).ok()?))
    };
    parts.filter_map(object).collect()
}

fn object_text(package: &Package, part: &str) -> Result<Blocks, DecodeError> {
    if package.root_name(part)? == "math" {
        return package.visit(part, |root| {
            let tokens = || {
                root.descendants()
                    .filter(|node| node.is_text())
                    .filter_map(|node| node.text())
                    .collect::<String>()
            };
            let typed = root
                .texts("annotation")
                .first()
                .map(|typed| (*typed).into());
            ObjectKind::Equation
                .with(typed.unwrap_or_else(tokens))
                .into()
        });
    }
    let (styles, mut notices) = (Styles::default(), Notices::default());
    let text = package.stream_xml(part, |xml| {
        let root = xml.root()?;
        TextReader::new(&styles, &mut notices).content_of(xml, &root, &Look::default())
    })?;
    let is_chart = package.text(part)?.contains("office:chart");
    let kind = if is_chart {
        ObjectKind::Chart
    } else {
        ObjectKind::EmbeddedDocument
    };
    let mut object = Blocks::from(kind.bare());
    object.group(text);
    Ok(object.stacked())
}

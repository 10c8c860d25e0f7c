//! An EPUB book, with a page for each file of its reading order. [`Epub`] is its reader.

use filecell_decoder_sdk::{ContainerKind, DecodeError, Lock, Overview, corrupt};
use filecell_document::{Detail, Notice, Page, Part};
use filecell_html::{self as html, Converted};
use filecell_office::embedded::Embedded;
use filecell_office::embedded::parts::Parts;
use filecell_office::package::{self, Package};
use filecell_office::reader::Reader;
use filecell_office::xml::Element;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The elements that HTML itself writes with no end tag.
const VOID: [&str; 13] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
];

pub struct Epub {
    package: Rc<Package>,
    title: Option<String>,
    /// The names of the parts, in the order of reading. One that is not listed is empty.
    sections: Vec<String>,
    /// All the book's style sheets.
    styles: String,
}

fn folder_of(part: &str) -> &str {
    &part[..part.rfind('/').map_or(0, |slash| slash + 1)]
}

impl Epub {
    pub fn open(package: Package) -> Result<Self, DecodeError> {
        let index = package.visit("META-INF/container.xml", |root| {
            root.descendants_named("rootfile")
                .find_map(|file| file.attr("full-path").map(String::from))
        })?;
        let index =
            index.ok_or_else(|| corrupt("it does not say where its list of contents is"))?;
        let (title, sections, sheets) = package.visit(&index, |root| {
            let part = |item: roxmltree::Node<'_, '_>| {
                package::resolve(folder_of(&index), item.attr("href").unwrap_or_default())
            };
            let items: BTreeMap<_, _> = root
                .descendants_named("item")
                .map(|item| (item.attr("id"), item))
                .collect();
            let section = |reference: roxmltree::Node<'_, '_>| {
                items
                    .get(&reference.attr("idref"))
                    .copied()
                    .map(part)
                    .unwrap_or_default()
            };
            let sheets = items
                .values()
                .copied()
                .filter(|item| item.attr("media-type") == Some("text/css"));
            let sections: Vec<_> = root.descendants_named("itemref").map(section).collect();
            (
                root.texts("title")
                    .first()
                    .map(|title| filecell_document::one_line(title)),
                sections,
                Vec::from_iter(sheets.map(part)),
            )
        })?;
        // A book with no lock can still have its fonts listed there.
        let encrypted = package.text("META-INF/encryption.xml").unwrap_or_default();
        if sections
            .iter()
            .any(|section| !section.is_empty() && encrypted.contains(section.as_str()))
        {
            return Err(DecodeError::Locked(Lock::Unsupported));
        }
        let styles = sheets
            .iter()
            .filter_map(|sheet| package.text(sheet).ok())
            .collect();
        Ok(Self {
            package: package.into(),
            title,
            sections,
            styles,
        })
    }

    fn convert(&self, section: &str) -> Result<Converted, DecodeError> {
        Ok(html::convert(
            &with_end_tags(&html::decode(&self.package.bytes(section)?)),
            &self.styles,
        ))
    }
}

impl Reader for Epub {
    fn overview(&self) -> Overview {
        let mut overview = Overview::paged("EPUB book", "section", self.sections.len());
        overview
            .notices
            .extend(self.title.clone().map(|title| Detail::Title(title).into()));
        overview.holding(ContainerKind::Document)
    }

    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        if let Some(converted) = page
            .notices
            .unless_lost(Part::Contents, self.convert(&self.sections[index]))
        {
            page.notices
                .extend(converted.has_pictures.then_some(Notice::Pictures));
            page.write(&converted.blocks);
        }
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        let mut parts = Parts::new(self.package.clone());
        for (section, number) in self.sections.iter().zip(1..) {
            for picture in self
                .convert(section)
                .into_iter()
                .flat_map(|converted| converted.pictures)
            {
                parts.add(
                    &package::resolve(folder_of(section), &picture),
                    Some(number),
                );
            }
        }
        Ok(parts.finish(None))
    }
}

/// XHTML can close any element in its start tag. To an HTML parser `<title/>` never ends, and takes
/// the whole chapter with it.
fn with_end_tags(xhtml: &str) -> String {
    let mut html = String::with_capacity(xhtml.len());
    for piece in xhtml.split_inclusive("/>") {
        html += piece;
        let tag = piece.rsplit_once('<').map_or("", |(_, tag)| tag);
        let name = tag
            .split(|c: char| c.is_whitespace() || c == '/')
            .next()
            .unwrap_or_default();
        let is_closed = tag
            .strip_suffix("/>")
            .is_some_and(|inside| !inside.contains('>'));
        // In a drawing, HTML knows the short form too.
        if is_closed && !name.is_empty() && !VOID.contains(&name) && name != "image" {
            html.extend(["</", name, ">"]);
        }
    }
    html
}

//! The parts of a zipped document that are pictures or embedded files, under the names that they are
//! stored by.

use super::{Data, Embedded, UNKNOWN_PAGE, ole};
use crate::package::{self, Package};
use filecell_decoder_sdk::DecodeError;
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The kinds of relation that lead to a page, to a member, and to a part of a page that has members.
const PAGES: [&str; 5] = [
    "slide",
    "worksheet",
    "chartsheet",
    "dialogsheet",
    "xlMacrosheet",
];
const MEMBERS: [&str; 6] = ["image", "oleObject", "package", "video", "audio", "media"];
const HOLDERS: [&str; 8] = [
    "drawing",
    "vmlDrawing",
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "comments",
    "diagramData",
];
/// Where programs keep them, for those that no page refers to.
const FOLDERS: [&str; 4] = ["media", "embeddings", "pictures", "images"];

/// Collects each part once, with all the pages that it is on.
pub struct Parts {
    package: Rc<Package>,
    members: Vec<Embedded>,
    /// Places in `members`, by the part's key.
    places: BTreeMap<String, usize>,
}

impl Parts {
    pub fn new(package: Rc<Package>) -> Self {
        Self {
            package,
            members: Vec::new(),
            places: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, part: &str, page: Option<u32>) {
        let key = package::key(part);
        if let Some(place) = self.places.get(&key) {
            let pages = &mut self.members[*place].pages;
            return pages.extend(page.filter(|page| pages.last() != Some(page)));
        }
        let Some((name, size)) = self.package.describe(part) else {
            return;
        };
        let unwrapped = match name.strip_suffix(".bin") {
            _ if name.starts_with("Object") && !name.contains('/') => Some(name.as_str()),
            stem => stem,
        };
        let unwrapped =
            unwrapped.and_then(|stem| ole::of_bytes(self.package.bytes(part).ok()?, stem));
        let (name, data) = match unwrapped {
            Some(object) => (object.name, object.data),
            None => (name, Data::Part(self.package.clone(), size)),
        };
        self.places.insert(key, self.members.len());
        self.members.push(Embedded {
            name,
            spellings: Vec::new(),
            pages: Vec::from_iter(page),
            data,
        });
    }

    /// Adds those that nothing was seen to refer to, as if they were on `page`.
    pub fn finish(mut self, page: Option<u32>) -> Vec<Embedded> {
        let package = self.package.clone();
        let is_member = |name: &&str| {
            name.rsplit('/')
                .nth(1)
                .is_some_and(|folder| FOLDERS.contains(&folder))
        };
        for name in package.names().filter(is_member) {
            if !self.places.contains_key(name) {
                self.add(name, page);
            }
        }
        self.members
    }

    /// `xml` is the part's text, or empty if the order does not matter enough to read it.
    fn add_related(&mut self, part: &str, xml: &str, page: u32, visited: &mut BTreeSet<String>) {
        let relations = self.package.relations(part).unwrap_or_default();
        for (kind, name) in relations.in_order_of(xml) {
            if MEMBERS.contains(&kind) {
                self.add(name, Some(page));
            } else if HOLDERS.contains(&kind) && visited.insert(name.into()) {
                self.add_related(
                    name,
                    &self.package.text(name).unwrap_or_default(),
                    page,
                    visited,
                );
            }
        }
    }
}

/// Of the decoder's own file, which is a docx, pptx, xlsx or xlsb.
pub fn of_open_xml(package: Package, main: &str) -> Result<Vec<Embedded>, DecodeError> {
    let package = Rc::new(package);
    let (relations, xml) = (package.relations(main)?, package.text(main)?);
    let pages: Vec<_> = relations
        .in_order_of(&xml)
        .filter(|(kind, _)| PAGES.contains(kind))
        .collect();
    let mut parts = Parts::new(package.clone());
    if pages.is_empty() {
        parts.add_related(main, &xml, 1, &mut BTreeSet::new());
    }
    for ((kind, name), number) in pages.iter().zip(1..) {
        // A sheet can be very long, and its pictures are in a part of their own.
        let xml = if *kind == "slide" {
            package.text(name).unwrap_or_default()
        } else {
            String::new()
        };
        parts.add_related(name, &xml, number, &mut BTreeSet::new());
    }
    // In a presentation, the others belong to its template.
    let is_presentation = pages.iter().any(|(kind, _)| *kind == "slide");
    Ok(parts.finish(Some(UNKNOWN_PAGE).filter(|_| !is_presentation)))
}

/// Of the decoder's own file, which is an odt, odp or ods.
pub fn of_open_document() -> Result<Vec<Embedded>, DecodeError> {
    let package = Rc::new(Package::open()?);
    let mut linked = Vec::new();
    package.stream_xml("content.xml", |xml| {
        let root = xml.root()?;
        find_links(xml, &root, &mut 0, &mut linked)
    })?;
    let mut parts = Parts::new(package);
    for (part, page) in linked {
        parts.add(&part, Some(page));
    }
    Ok(parts.finish(Some(UNKNOWN_PAGE)))
}

/// `page` is the number of the last page or sheet that has begun.
fn find_links(
    xml: &mut XmlStream<'_>,
    parent: &Tag,
    page: &mut u32,
    found: &mut Vec<(String, u32)>,
) -> Result<(), DecodeError> {
    while let Some(node) = xml.child(parent)? {
        let is_page = matches!(
            (parent.name(), node.name()),
            ("presentation" | "drawing", "page") | ("spreadsheet", "table")
        );
        *page += u32::from(is_page);
        if matches!(node.name(), "image" | "object-ole" | "plugin")
            && let Some(part) = node
                .attr("href")
                .filter(|part| !part.contains("ObjectReplacements"))
        {
            found.push((package::resolve("", &part), (*page).max(1)));
        }
        find_links(xml, &node, page, found)?;
    }
    Ok(())
}

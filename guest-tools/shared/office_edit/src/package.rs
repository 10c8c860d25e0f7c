//! The zip of an Office file, with the parts that have been changed.

use crate::xml::{attribute, descendants};
use filecell_sdk::Error;
use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Slides,
    Workbook,
}

pub struct Relation {
    pub id: String,
    /// The last part of its type, such as `styles`.
    pub kind: String,
    pub target: String,
}

pub struct Package {
    pub path: String,
    pub kind: Kind,
    /// The name of the part that leads to the others.
    pub main: String,
    zip: ZipArchive<Cursor<Vec<u8>>>,
    /// Places in the zip, by names in lower case.
    places: BTreeMap<String, usize>,
    /// `None` for a part that is removed.
    changed: BTreeMap<usize, Option<String>>,
}

pub fn relations_part(part: &str) -> String {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{name}.rels")
}

fn resolve(from: &str, target: &str) -> String {
    let mut names = Vec::from_iter(from.split('/').filter(|_| !target.starts_with('/')));
    names.pop();
    for name in target
        .split(['/', '\\'])
        .filter(|name| !matches!(*name, "" | "."))
    {
        if name == ".." {
            names.pop();
        } else {
            names.push(name);
        }
    }
    names.join("/")
}

pub fn parse<'i>(path: &str, xml: &'i str) -> Result<roxmltree::Document<'i>, Error> {
    // The tree's parser recurses.
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0_usize);
    while depth < MAX_DEPTH {
        match reader.read_event() {
            Ok(quick_xml::events::Event::Start(_)) => depth += 1,
            Ok(quick_xml::events::Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(quick_xml::events::Event::Eof) => {
                return roxmltree::Document::parse(xml).map_err(|_| invalid(path));
            }
            Err(_) => break,
            Ok(_) => {}
        }
    }
    Err(invalid(path))
}

pub fn invalid(path: &str) -> Error {
    Error::corrupt(path, "a part of it is not valid XML")
}

impl Package {
    /// `None` if it is no docx, pptx or xlsx file.
    pub fn open(path: &str, bytes: Vec<u8>) -> Result<Option<Self>, Error> {
        let zip =
            ZipArchive::new(Cursor::new(bytes)).map_err(|error| Error::corrupt(path, error))?;
        let names = zip
            .file_names()
            .map(|name| name.unwrap_or_default().to_lowercase().replace('\\', "/"));
        let places = BTreeMap::from_iter(names.zip(0..));
        let mut package = Self {
            path: path.into(),
            kind: Kind::Word,
            main: String::new(),
            zip,
            places,
            changed: BTreeMap::new(),
        };
        let top = package.relations("")?;
        let Some(main) = top.iter().find(|relation| {
            relation.kind == "officeDocument" && !relation.target.ends_with(".bin")
        }) else {
            return Ok(None);
        };
        package.main.clone_from(&main.target);
        let xml = package.read(&main.target)?;
        let start = &xml[..xml.floor_char_boundary(1000)];
        let kinds = [
            ("document", Kind::Word),
            ("presentation", Kind::Slides),
            ("workbook", Kind::Workbook),
        ];
        let is_root = |root: &str| {
            start.split('<').any(|tag| {
                tag.split([' ', '\n', '\r', '\t', '>'])
                    .next()
                    .is_some_and(|name| name.rsplit(':').next() == Some(root))
            })
        };
        let Some((_, kind)) = kinds.into_iter().find(|(root, _)| is_root(root)) else {
            return Ok(None);
        };
        if top.iter().any(|relation| relation.kind == "origin")
            || package
                .places
                .keys()
                .any(|name| name.starts_with("_xmlsignatures/"))
        {
            return Err(Error::unsupported(
                path,
                "it is signed, and a change would break its signature",
            ));
        }
        Ok(Some(Self { kind, ..package }))
    }

    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(&name.to_lowercase())
    }

    /// With the changes so far.
    pub fn read(&mut self, name: &str) -> Result<String, Error> {
        let missing =
            || Error::corrupt(&self.path, format!("its part {name} is missing or damaged"));
        let place = *self.places.get(&name.to_lowercase()).ok_or_else(missing)?;
        if let Some(changed) = self.changed.get(&place) {
            return changed.clone().ok_or_else(missing);
        }
        // The old text, the new, and what is known about them are all in memory.
        let (allowed, mut bytes) = (
            filecell_sdk::limit("memory").unwrap_or(64 << 20) / 6,
            Vec::new(),
        );
        self.zip
            .by_index(place)
            .map_err(|_| missing())?
            .take(allowed + 1)
            .read_to_end(&mut bytes)
            .map_err(|_| missing())?;
        if bytes.len() as u64 > allowed {
            return Err(Error::unsupported(
                &self.path,
                format!(
                    "its part {name} unpacks to more than the {} MB that can be edited",
                    allowed / 1_000_000
                ),
            ));
        }
        String::from_utf8(bytes)
            .map_err(|_| Error::unsupported(&self.path, format!("its part {name} is not in UTF-8")))
    }

    /// `None` removes it.
    pub fn write(&mut self, name: &str, xml: Option<String>) {
        self.changed.extend(
            self.places
                .get(&name.to_lowercase())
                .map(|place| (*place, xml)),
        );
    }

    /// Those of a part, or of the package for "", that lead to a part which is there.
    pub fn relations(&mut self, part: &str) -> Result<Vec<Relation>, Error> {
        if !self.has(&relations_part(part)) {
            return Ok(Vec::new());
        }
        let xml = self.read(&relations_part(part))?;
        let relation = |node| {
            let target = resolve(part, attribute(node, "Target")?);
            Some(Relation {
                id: attribute(node, "Id")?.into(),
                kind: attribute(node, "Type")?.rsplit('/').next()?.into(),
                target,
            })
        };
        let tree = parse(&self.path, &xml)?;
        Ok(descendants(tree.root(), "Relationship")
            .filter_map(relation)
            .filter(|relation| self.has(&relation.target))
            .collect())
    }

    pub fn related(&mut self, part: &str, kinds: &[&str]) -> Result<Vec<String>, Error> {
        Ok(self
            .relations(part)?
            .into_iter()
            .filter(|relation| kinds.contains(&&*relation.kind))
            .map(|relation| relation.target)
            .collect())
    }

    /// `None` if nothing has changed.
    pub fn finish(mut self) -> Result<Option<Vec<u8>>, Error> {
        if self.changed.is_empty() {
            return Ok(None);
        }
        let mut pack = || {
            let mut out = ZipWriter::new(Cursor::new(Vec::new()));
            for place in 0..self.zip.len() {
                let entry = self.zip.by_index_raw(place)?;
                match self.changed.get(&place) {
                    None => out.raw_copy_file(entry)?,
                    Some(None) => {}
                    Some(Some(xml)) => {
                        out.start_file(
                            entry.name()?,
                            SimpleFileOptions::default()
                                .last_modified_time(entry.last_modified().unwrap_or_default()),
                        )?;
                        out.write_all(xml.as_bytes())?;
                    }
                }
            }
            out.finish()
        };
        Ok(Some(
            pack()
                .map_err(|error| Error::corrupt(&self.path, error))?
                .into_inner(),
        ))
    }
}

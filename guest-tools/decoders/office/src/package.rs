//! The ZIP archive that an Office file is, and the relations between its parts.

use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, Lock, Source, corrupt, memory, source};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use zip::ZipArchive;
use zip::result::ZipError;

/// What the first entries of an Office file are called.
const OFFICE_PART_NAMES: [&str; 7] = [
    "[Content_Types].xml",
    "_rels/",
    "docProps/",
    "word/",
    "ppt/",
    "xl/",
    "opendocument",
];

/// An Office file, whose parts are unpacked one at a time.
pub struct Package(RefCell<ZipArchive<BufReader<Source>>>);

/// What one part refers to, by the id that its XML uses.
#[derive(Default)]
pub struct Relations(BTreeMap<String, Relation>);

struct Relation {
    /// The last word of its type, such as `styles`.
    kind: String,
    /// A part's name, or a URL.
    target: String,
}

impl Relations {
    pub fn target(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(|relation| relation.target.as_str())
    }

    /// The targets of every relation of one kind.
    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        let matching = self
            .0
            .values()
            .filter(move |relation| relation.kind == kind);
        matching.map(|relation| relation.target.as_str())
    }
}

impl Package {
    pub fn open() -> Result<Self, DecodeError> {
        ZipArchive::new(BufReader::new(Source::default()))
            .map(|archive| Self(archive.into()))
            .map_err(|_| {
                // A cut Office file still starts with its own parts. Any other broken ZIP is not
                // ours.
                let head = String::from_utf8_lossy(&source::read(0, 2048)).into_owned();
                if OFFICE_PART_NAMES.iter().any(|name| head.contains(name)) {
                    corrupt("the index at its end is missing")
                } else {
                    DecodeError::NotMine
                }
            })
    }

    /// Sheets are streamed, so they may be larger than memory, but not without bound.
    pub fn check_unpacked_size(&self) -> Result<(), DecodeError> {
        match self
            .0
            .borrow()
            .decompressed_size()
            .filter(|size| *size > 2 * u128::from(memory()))
        {
            Some(size) => Err(DecodeError::TooLarge(format!("it unpacks to {size} bytes"))),
            None => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.borrow().index_for_name(name).is_some()
    }

    /// `None` if there is no such part.
    pub fn text(&self, name: &str) -> Result<Option<String>, DecodeError> {
        let mut archive = self.0.borrow_mut();
        let part = match archive.by_name(name) {
            Ok(part) => part,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                return Err(DecodeError::Locked(Lock::Unsupported));
            }
            Err(_) => {
                return Err(corrupt(format!(
                    "its part {name} cannot be found or unpacked"
                )));
            }
        };
        // The tree that is made of it takes several times as much.
        let size = part.size();
        if size > memory() / 6 {
            return Err(DecodeError::TooLarge(format!(
                "its part {name} unpacks to {size} bytes"
            )));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if part.take(size + 1).read_to_end(&mut bytes).is_err() || bytes.len() as u64 > size {
            return Err(corrupt(format!(
                "its part {name} does not unpack to what its index says"
            )));
        }
        Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into()))
    }

    pub fn required(&self, name: &str) -> Result<String, DecodeError> {
        self.text(name)?
            .ok_or_else(|| corrupt(format!("its part {name} is missing")))
    }

    /// Visits the root of each part of one kind, with that part's name.
    pub fn visit_parts(
        &self,
        relations: &Relations,
        kind: &'static str,
        mut visit: impl FnMut(roxmltree::Node<'_, '_>, &str) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        for name in relations.of_kind(kind) {
            if let Some(text) = self.text(name)? {
                visit(xml::parse(&text)?.root_element(), name)?;
            }
        }
        Ok(())
    }

    /// Of the package itself if `part` is empty.
    pub fn relations(&self, part: &str) -> Result<Relations, DecodeError> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let Some(text) = self.text(&format!("{folder}_rels/{name}.rels"))? else {
            return Ok(Relations::default());
        };
        let document = xml::parse(&text)?;
        let relations = document.root_element().children().filter_map(|relation| {
            let (kind, target) = (
                relation.attr("Type")?.rsplit('/').next()?,
                relation.attr("Target")?,
            );
            let target = if relation.attr("TargetMode") == Some("External") {
                target.into()
            } else {
                resolve(folder, target)
            };
            Some((
                relation.attr("Id")?.into(),
                Relation {
                    kind: kind.into(),
                    target,
                },
            ))
        });
        Ok(Relations(relations.collect()))
    }
}

/// The part that a relation's target names, from the folder of the part that holds it.
fn resolve(folder: &str, target: &str) -> String {
    let mut names = Vec::new();
    for name in (if target.starts_with('/') { "" } else { folder })
        .split('/')
        .chain(target.split('/'))
    {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
}

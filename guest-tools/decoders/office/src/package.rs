//! The ZIP archive that an Office file is, and the relations between its parts.

use crate::stream::XmlStream;
use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, Lock, Source, corrupt, memory, source};
use percent_encoding::percent_decode_str;
use roxmltree::Node;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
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
const BUFFER_BYTES: usize = 64 << 10;

/// An Office file, whose parts are unpacked one at a time.
pub struct Package {
    archive: RefCell<ZipArchive<BufReader<Source>>>,
    /// Each part's place in the archive, by its [`key`].
    parts: BTreeMap<String, usize>,
}

/// What one part refers to, in the order in which it lists them.
#[derive(Default)]
pub struct Relations {
    list: Vec<Relation>,
    /// Places in `list`, by the id that the part's XML uses.
    by_id: BTreeMap<String, usize>,
}

struct Relation {
    /// The last word of its type, such as `styles`.
    kind: String,
    /// A part's name, or an address.
    target: String,
    is_external: bool,
}

impl Relations {
    fn get(&self, id: &str) -> Option<&Relation> {
        self.list.get(*self.by_id.get(id)?)
    }

    pub fn target(&self, id: &str) -> Option<&str> {
        Some(&self.get(id)?.target)
    }

    /// Where a link leads, if that is outside the file.
    pub fn address(&self, id: &str) -> Option<&str> {
        let relation = self.get(id)?;
        let is_outside = relation.is_external && !relation.target.starts_with('#');
        is_outside.then_some(&relation.target)
    }

    /// The parts of one kind.
    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        self.list
            .iter()
            .filter(move |relation| relation.kind == kind && !relation.is_external)
            .map(|relation| relation.target.as_str())
    }
}

impl Package {
    pub fn open() -> Result<Self, DecodeError> {
        let Ok(archive) = ZipArchive::new(BufReader::new(Source::default())) else {
            // A cut Office file still starts with its own parts. Any other broken ZIP is not ours.
            let head = String::from_utf8_lossy(&source::read(0, 2048)).into_owned();
            let is_ours = OFFICE_PART_NAMES.iter().any(|name| head.contains(name));
            return Err(if is_ours {
                corrupt("the index at its end is missing")
            } else {
                DecodeError::NotMine
            });
        };
        let parts = (0..archive.len())
            .filter_map(|index| Some((key(&archive.name_for_index(index)?.ok()?), index)))
            .collect();
        Ok(Self {
            archive: archive.into(),
            parts,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.parts.contains_key(&key(name))
    }

    /// Unpacks a part as `read` takes it, unless it is larger than `max_size`.
    fn unpack<T>(
        &self,
        name: &str,
        max_size: u64,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let Some(index) = self.parts.get(&key(name)) else {
            return Err(corrupt(format!("its part {name} is missing")));
        };
        let mut archive = self.archive.borrow_mut();
        let part = archive.by_index(*index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
                DecodeError::Locked(Lock::Unsupported)
            }
            ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
                DecodeError::Unsupported(
                    "it is compressed in a way that Office files do not use; it needs saving again"
                        .into(),
                )
            }
            _ => does_not_unpack(name),
        })?;
        let size = part.size();
        if size > max_size {
            return Err(DecodeError::TooLarge(format!(
                "its part {name} unpacks to {size} bytes"
            )));
        }
        // One byte more lets the archive meet the part's end, where it checks the checksum.
        let part = part.take(size + 1);
        let capacity = BUFFER_BYTES.min(size as usize + 1);
        read(&mut BufReader::with_capacity(capacity, part))
    }

    /// Hands over a part that is read from start to end. It may be larger than memory, but not
    /// without bound.
    pub fn stream<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        self.unpack(name, memory().saturating_mul(2), read)
    }

    /// As [`Self::stream`], for XML. The package cannot be used meanwhile.
    pub fn stream_xml<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut XmlStream<'_>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        self.stream(name, |part| xml_stream(part, name, read))
    }

    /// The name of a part's root element. Little of the part is unpacked for it.
    pub fn root_name(&self, name: &str) -> Result<String, DecodeError> {
        self.unpack(name, u64::MAX, |part| {
            Ok(xml_stream(part, name, |xml| xml.root())?.name().into())
        })
    }

    pub fn text(&self, name: &str) -> Result<String, DecodeError> {
        let mut bytes = Vec::new();
        // The tree that is made of it takes several times as much.
        self.unpack(name, memory() / 6, |part| {
            part.read_to_end(&mut bytes)
                .map_err(|_| does_not_unpack(name))
        })?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
    }

    /// Parses a part, and hands over its root.
    pub fn visit<T>(
        &self,
        name: &str,
        visit: impl FnOnce(Node<'_, '_>) -> T,
    ) -> Result<T, DecodeError> {
        let text = self.text(name)?;
        Ok(visit(xml::parse(&text, name)?.root_element()))
    }

    /// Visits each part of one kind, with what that part refers to. A part that is lost does not
    /// cost those after it, but the result is its error.
    pub fn visit_all(
        &self,
        relations: &Relations,
        kind: &'static str,
        mut visit: impl FnMut(Node<'_, '_>, &Relations),
    ) -> Result<(), DecodeError> {
        let mut outcome = Ok(());
        for name in relations.of_kind(kind) {
            let visited = self
                .relations(name)
                .and_then(|own| self.visit(name, |root| visit(root, &own)));
            outcome = outcome.and(visited);
        }
        outcome
    }

    /// Of the package itself if `part` is empty.
    pub fn relations(&self, part: &str) -> Result<Relations, DecodeError> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let listing = format!("{folder}_rels/{name}.rels");
        let mut relations = Relations::default();
        if !self.has(&listing) {
            return Ok(relations);
        }
        self.visit(&listing, |root| {
            for node in root.children_named("Relationship") {
                let [id, kind, target] =
                    ["Id", "Type", "Target"].map(|name| node.attr(name).unwrap_or_default());
                let is_external = node.attr("TargetMode") == Some("External");
                relations.by_id.insert(id.into(), relations.list.len());
                relations.list.push(Relation {
                    kind: kind.rsplit('/').next().unwrap_or_default().into(),
                    target: if is_external {
                        target.into()
                    } else {
                        resolve(folder, target)
                    },
                    is_external,
                });
            }
        })?;
        Ok(relations)
    }
}

/// A part is in UTF-8, or in UTF-16 with a byte order mark.
fn xml_stream<T>(
    part: &mut dyn BufRead,
    name: &str,
    read: impl FnOnce(&mut XmlStream<'_>) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let mut text = BufReader::new(encoding_rs_io::DecodeReaderBytes::new(part));
    read(&mut XmlStream::new(&mut text, name))
}

pub fn does_not_unpack(part: &str) -> DecodeError {
    corrupt(format!("its part {part} cannot be unpacked"))
}

/// What two names of one part have in common. A part's name is a URL in any letter case, and some
/// archivers write it with backslashes.
fn key(name: &str) -> String {
    let name = percent_decode_str(name).decode_utf8_lossy();
    name.replace('\\', "/")
        .trim_start_matches('/')
        .to_lowercase()
}

/// The part that a relation's target names, from the folder of the part that holds it.
fn resolve(folder: &str, target: &str) -> String {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let base = if target.starts_with(SEPARATORS) {
        ""
    } else {
        folder
    };
    let mut names = Vec::new();
    for name in base.split('/').chain(target.split(SEPARATORS)) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_finds_its_part_however_either_is_spelled() {
        for (folder, target, stored) in [
            ("word/", "media/../Styles.xml", "word/styles.xml"),
            ("xl/", "/xl/sheet%201.xml", "xl/sheet 1.xml"),
            ("xl/worksheets/", "..\\drawing.xml", "\\XL\\drawing.xml"),
        ] {
            assert_eq!(key(&resolve(folder, target)), key(stored));
        }
    }
}

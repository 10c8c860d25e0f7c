//! The ZIP archive that an Office file is, and the relations between its parts.

mod relations;

pub use relations::Relations;

use crate::binary::Fields;
use crate::xml::{self, Element};
use filecell_decoder_sdk::{DecodeError, Lock, Source, corrupt, memory, source};
use filecell_xml_stream::XmlStream;
use percent_encoding::percent_decode_str;
use relations::Relation;
use roxmltree::Node;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::rc::Rc;
use zip::ZipArchive;
use zip::result::ZipError;

/// What the first entries of an Office file are called.
const OFFICE_PART_NAMES: [&str; 8] = [
    "[Content_Types].xml",
    "_rels/",
    "docProps/",
    "word/",
    "ppt/",
    "xl/",
    "opendocument",
    "Configurations2/",
];
const BUFFER_BYTES: usize = 64 << 10;

pub const SIGNATURE: &[u8] = filecell_file_types::ZIP_SIGNATURES[0];
/// A zip with more is an archive, whose index is not worth loading to find that out.
const MAX_PARTS: u16 = 60_000;

trait Bytes: Read + Seek {}

impl<T: Read + Seek> Bytes for T {}

/// An Office file, whose parts are unpacked one at a time.
pub struct Package {
    archive: RefCell<ZipArchive<Box<dyn Bytes>>>,
    /// Each part's place in the archive, by its [`key`].
    parts: BTreeMap<String, usize>,
    /// The zip, unless it is the decoder's own file.
    bytes: Option<Rc<[u8]>>,
}

impl Package {
    pub fn open() -> Result<Self, DecodeError> {
        if stated_part_count() > Some(MAX_PARTS) {
            return Err(DecodeError::NotMine);
        }
        let Some(package) = Self::of_zip(Box::new(BufReader::new(Source::default()))) else {
            // A cut Office file still starts with its own parts. Any other broken ZIP is not ours.
            let head = String::from_utf8_lossy(&source::read(0, 2048)).into_owned();
            let is_ours = OFFICE_PART_NAMES.iter().any(|name| head.contains(name));
            return Err(if is_ours {
                corrupt("the index at its end is missing")
            } else {
                DecodeError::NotMine
            });
        };
        Ok(package)
    }

    pub fn of_bytes(zip: Rc<[u8]>) -> Result<Self, DecodeError> {
        let package = Self::of_zip(Box::new(Cursor::new(zip.clone())))
            .ok_or_else(|| corrupt("the index at its end is missing"))?;
        Ok(Self {
            bytes: Some(zip),
            ..package
        })
    }

    /// The same zip, for reading one part in the middle of another.
    pub fn reopen(&self) -> Result<Self, DecodeError> {
        self.opener()()
    }

    /// What reopens it later, if that is ever needed.
    pub fn opener(&self) -> impl Fn() -> Result<Self, DecodeError> + use<> {
        let bytes = self.bytes.clone();
        move || bytes.clone().map_or_else(Self::open, Self::of_bytes)
    }

    fn of_zip(bytes: Box<dyn Bytes>) -> Option<Self> {
        let archive = ZipArchive::new(bytes).ok()?;
        let parts = (0..archive.len())
            .filter_map(|index| Some((key(&archive.name_for_index(index)?.ok()?), index)))
            .collect();
        Some(Self {
            archive: archive.into(),
            parts,
            bytes: None,
        })
    }

    /// The name of a part as it is stored, and its size.
    pub fn describe(&self, name: &str) -> Option<(String, u64)> {
        let mut archive = self.archive.borrow_mut();
        let part = archive.by_index_raw(*self.parts.get(&key(name))?).ok()?;
        Some((part.name().ok()?.into(), part.size()))
    }

    /// In lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts
            .keys()
            .map(String::as_str)
            .filter(|name| !name.ends_with('/'))
    }

    pub fn has(&self, name: &str) -> bool {
        self.parts.contains_key(&key(name))
    }

    /// Unpacks a part as `read` takes it, unless it is larger than `max_size`.
    pub fn unpack<T>(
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
        self.stream(name, |part| read(&mut XmlStream::new(part, name)))
    }

    /// The name of an Office Open XML file's main part.
    pub fn main_part(&self) -> Result<String, DecodeError> {
        const USUAL: [&str; 3] = [
            "word/document.xml",
            "ppt/presentation.xml",
            "xl/workbook.xml",
        ];
        let relations = self.relations("")?;
        let usual = USUAL.into_iter().find(|name| self.has(name));
        let main = relations.of_kind("officeDocument").next().or(usual);
        main.map(String::from).ok_or(DecodeError::NotMine)
    }

    /// The name of a part's root element. Little of the part is unpacked for it.
    pub fn root_name(&self, name: &str) -> Result<String, DecodeError> {
        self.unpack(name, u64::MAX, |part| {
            Ok(XmlStream::new(part, name).root()?.name().into())
        })
    }

    pub fn text(&self, name: &str) -> Result<String, DecodeError> {
        Ok(encoding_rs::UTF_8.decode(&self.bytes(name)?).0.into())
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, DecodeError> {
        let mut bytes = Vec::new();
        // The tree that is made of it takes several times as much.
        self.unpack(name, memory() / 6, |part| {
            part.read_to_end(&mut bytes)
                .map_err(|_| does_not_unpack(name))
        })?;
        Ok(bytes)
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

/// From the record at the end of the decoder's file.
fn stated_part_count() -> Option<u16> {
    const TAIL_BYTES: u64 = 1024;
    let tail = source::read(source::size().saturating_sub(TAIL_BYTES), TAIL_BYTES);
    let record = &tail[memchr::memmem::rfind(&tail, b"PK\x05\x06")?..];
    // Some programs write the largest count always, and the true one in the record for large files.
    let large = memchr::memmem::rfind(&tail, b"PK\x06\x06")
        .and_then(|at| Fields(&tail[at..]).skip(32)?.u32());
    large
        .map(|count| count.try_into().unwrap_or(u16::MAX))
        .or(Fields(record).skip(10)?.u16())
}

pub fn does_not_unpack(part: &str) -> DecodeError {
    corrupt(format!("its part {part} cannot be unpacked"))
}

/// What two names of one part have in common. A part's name is a URL in any letter case, and some
/// archivers write it with backslashes.
pub fn key(name: &str) -> String {
    let name = percent_decode_str(name).decode_utf8_lossy();
    name.replace('\\', "/")
        .trim_start_matches('/')
        .to_lowercase()
}

/// The part that a relation's target names, from the folder of the part that holds it.
pub fn resolve(folder: &str, target: &str) -> String {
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

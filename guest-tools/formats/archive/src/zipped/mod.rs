//! zip. A member's id is its place in the list.
//!
//! The list comes from `rawzip`, since `zip` keeps only one of two members with the same name. The
//! members are unpacked by `zip`, which knows the kinds of compression and encryption.

mod directory;
mod names;
mod salvage;

use encoding_rs::Encoding;
use filecell_decoder_sdk::{
    Contents, DecodeError, Lock, Member, Opening, Source, check_decode_limit, copy_to_sink,
    corrupt, source,
};
use filecell_document::Notice;
use std::cell::OnceCell;
use zip::read::{ZipReadOptions, read_zipfile_from_stream_with_options};
use zip::result::ZipError;

/// Stored, Deflate, Deflate64, bzip2, and what stands for any of them under AES.
const METHODS: [u16; 5] = [0, 8, 9, 12, 99];
/// Only the mark of a split archive comes before the first member.
const MAX_FIRST_OFFSET: u64 = 4;
/// The main parts of the zips that are documents.
const DOCUMENT_PARTS: [&str; 6] = [
    "word/document.xml",
    "ppt/presentation.xml",
    "xl/workbook.xml",
    "xl/workbook.bin",
    "META-INF/manifest.xml",
    "META-INF/container.xml",
];

/// A member, as the index or its own header describes it.
struct Entry {
    name: Vec<u8>,
    /// Of the usual field and the extra one for Unicode, the one that does not count.
    other_name: Option<Vec<u8>>,
    /// Of its own header.
    offset: u64,
    /// `None` if it is cut off before they are stated.
    sizes: Option<Sizes>,
    /// Of compression.
    method: u16,
    is_locked: bool,
    is_link: bool,
}

#[derive(Clone, Copy)]
struct Sizes {
    packed: u64,
    unpacked: u64,
    crc32: u32,
}

struct Index {
    entries: Vec<Entry>,
    is_salvaged: bool,
}

pub struct Zip {
    password: Option<String>,
    /// Of the names that are not UTF-8.
    encoding: Option<&'static Encoding>,
    index: OnceCell<Index>,
}

impl Zip {
    fn new(opening: Opening, index: OnceCell<Index>) -> Self {
        let encoding = opening
            .encoding
            .and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        Self {
            password: opening.password,
            encoding: encoding.filter(|encoding| encoding.is_ascii_compatible()),
            index,
        }
    }

    pub fn open(opening: Opening) -> Result<Self, DecodeError> {
        let zip = Self::new(opening, OnceCell::new());
        // A document that is too large to decode must be reported as that, not listed as its parts.
        if let Err(too_large) = check_decode_limit(source::size())
            && zip.index().entries.iter().any(|entry| {
                DOCUMENT_PARTS
                    .iter()
                    .any(|part| part.as_bytes() == entry.name)
            })
        {
            return Err(too_large);
        }
        Ok(zip)
    }

    /// One that does not start as a zip does, since a program that unpacks it comes first.
    pub fn behind_prefix(opening: Opening) -> Option<Self> {
        let index = Index {
            entries: directory::entries(u64::MAX)?,
            is_salvaged: false,
        };
        Some(Self::new(opening, index.into()))
    }

    fn index(&self) -> &Index {
        self.index
            .get_or_init(|| match directory::entries(MAX_FIRST_OFFSET) {
                Some(entries) => Index {
                    entries,
                    is_salvaged: false,
                },
                None => Index {
                    entries: salvage::entries(),
                    is_salvaged: true,
                },
            })
    }

    pub fn list(&self) -> Result<Contents, DecodeError> {
        let Index {
            entries,
            is_salvaged,
        } = self.index();
        if *is_salvaged && entries.is_empty() {
            return Err(corrupt("neither its index nor any member can be found"));
        }
        // Past the limit, the host must see them all, or it would take a part for the whole.
        let is_whole = entries.len() < crate::max_listed();
        // macOS keeps its files' icons and tags in a folder that its own programs never show.
        let is_shown =
            |entry: &Entry| !is_whole || !(entry.is_link || entry.name.starts_with(b"__MACOSX/"));
        let member = |(entry, id): (&Entry, u64)| {
            let stored = [&entry.name].into_iter().chain(&entry.other_name);
            let mut names = stored.flat_map(|name| names::spellings(name, self.encoding));
            let member = Member {
                name: names.next().unwrap_or_default(),
                id,
                size: entry.sizes.map(|sizes| sizes.unpacked),
                pages: Vec::new(),
            };
            // A folder is found through its files.
            let is_file = !member.name.ends_with(['/', '\\']);
            member.with_spellings(Vec::from_iter(names.filter(|_| is_file)))
        };
        let are_valid = |encoding| {
            entries
                .iter()
                .all(|entry| names::is_valid(&entry.name, encoding))
        };
        let notices = [
            match self.encoding {
                Some(named) => (!are_valid(named)).then_some(Notice::NamesNotInEncoding),
                None => (!are_valid(encoding_rs::UTF_8)).then_some(Notice::LocalNames),
            },
            is_salvaged.then_some(Notice::IndexLost),
            entries
                .iter()
                .any(|entry| entry.is_locked)
                .then_some(Notice::MembersLocked),
            entries
                .iter()
                .any(|entry| entry.is_link)
                .then_some(Notice::LinksLeftOut),
        ];
        Ok(Contents {
            members: entries
                .iter()
                .zip(0..)
                .filter(|(entry, _)| is_shown(entry))
                .flat_map(member)
                .collect(),
            notices: notices.into_iter().flatten().collect(),
        })
    }

    pub fn unpack(&self, id: u64) -> Result<(), DecodeError> {
        let entry = self
            .index()
            .entries
            .get(id as usize)
            .ok_or(DecodeError::NotMine)?;
        let is_there = |sizes: &Sizes| entry.offset.saturating_add(sizes.packed) <= source::size();
        let sizes = entry
            .sizes
            .filter(is_there)
            .ok_or_else(|| corrupt("the archive ends in the middle of it"))?;
        if !METHODS.contains(&entry.method) {
            return Err(DecodeError::Unsupported(
                "it is compressed in a way that is not read here; it needs zipping again with the usual method, Deflate".into(),
            ));
        }
        // A password that is not needed must not get in the way.
        let password = self.password.as_deref().filter(|_| entry.is_locked);
        if entry.is_locked && password.is_none() {
            return Err(DecodeError::Locked(Lock::PasswordMissing));
        }
        let options = ZipReadOptions::new()
            .password(password.map(str::as_bytes))
            .override_compressed_size(sizes.packed)
            .override_uncompressed_size(sizes.unpacked)
            .override_crc(sizes.crc32);
        let mut file = Source::buffered_from(entry.offset);
        let member = match read_zipfile_from_stream_with_options(&mut file, options) {
            Ok(Some(member)) => member,
            Err(ZipError::InvalidPassword) => return Err(DecodeError::Locked(Lock::PasswordWrong)),
            Err(ZipError::UnsupportedArchive(_)) if entry.is_locked => {
                return Err(DecodeError::Locked(Lock::Unsupported));
            }
            _ => return Err(corrupt("its header in the archive is damaged")),
        };
        match copy_to_sink(member) {
            Ok(_) => Ok(()),
            // The older encryption lets one wrong password in 256 get this far.
            Err(_) if entry.is_locked => Err(DecodeError::Locked(Lock::PasswordWrong)),
            Err(_) => Err(corrupt(
                "its data in the archive is cut or does not match its checksum",
            )),
        }
    }
}

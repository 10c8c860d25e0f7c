//! tar. A member's id is the offset of its header.

use crate::max_listed;
use filecell_decoder_sdk::{Contents, DecodeError, Member, Source, copy_to_sink, corrupt, source};
use filecell_document::{Notice, Notices};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use tar::{Archive, Entry, EntryType, Header};

pub const BLOCK_BYTES: u64 = 512;

/// Text can have the magic word at its place by chance, but not the checksum.
pub fn is_header(block: &[u8]) -> bool {
    if block.len() as u64 != BLOCK_BYTES {
        return false;
    }
    let stored = Header::from_byte_slice(block);
    let mut computed = stored.clone();
    computed.set_cksum();
    stored
        .cksum()
        .is_ok_and(|sum| computed.cksum().ok() == Some(sum))
}

/// One with no members is only its end, padded to one record.
pub fn is_empty() -> bool {
    const RECORD_BYTES: u64 = 20 * BLOCK_BYTES;
    let size = source::size();
    [2 * BLOCK_BYTES, RECORD_BYTES].contains(&size)
        && source::read(0, size).iter().all(|byte| *byte == 0)
}

/// The newer way to store a file with holes, whose data the library would give with its map and
/// without its holes.
fn is_sparse(entry: &mut Entry<'_, impl Read>) -> bool {
    let mut extensions = entry
        .pax_extensions()
        .ok()
        .flatten()
        .into_iter()
        .flatten()
        .flatten();
    extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse."))
}

/// A listing that is being made.
#[derive(Default)]
struct Listing {
    members: Vec<Member>,
    /// How many entries those are, since one can have two spellings.
    count: usize,
    notices: Notices,
}

pub fn list() -> Result<Contents, DecodeError> {
    let (mut listing, mut next) = (Listing::default(), Some(0));
    while let Some(start) = next {
        next = listing.read_from(start)?;
    }
    Ok(Contents {
        members: listing.members,
        notices: listing.notices,
    })
}

impl Listing {
    /// Gives the place to start again at, after a header that the library would stumble over.
    fn read_from(&mut self, start: u64) -> Result<Option<u64>, DecodeError> {
        // GNU tar's label for a volume has no size at all.
        let first = source::read(start, BLOCK_BYTES);
        if is_header(&first) && Header::from_byte_slice(&first).entry_type().as_byte() == b'V' {
            return Ok(Some(start + BLOCK_BYTES));
        }
        // Only headers are read, so a larger buffer would be wasted.
        let file = BufReader::with_capacity(
            BLOCK_BYTES as usize,
            Source::buffered_from(start).into_inner(),
        );
        let mut archive = Archive::new(Shifted { file, start });
        let entries = archive
            .entries_with_seek()
            .map_err(|_| corrupt("its first header is damaged"))?;
        let mut end = start;
        for entry in entries {
            let Ok(mut entry) = entry else {
                self.notices.add(Notice::ArchiveCut);
                return Ok(None);
            };
            self.add(&mut entry, start);
            let (data, stored_bytes) = (
                start + entry.raw_file_position(),
                entry.header().entry_size().unwrap_or(0),
            );
            if self.count == max_listed() {
                return Ok(None);
            } else if entry.header().entry_type().is_dir() && stored_bytes > 0 {
                // A folder can state a size, but no data follows it.
                return Ok(Some(data));
            }
            let stored_bytes = if entry.header().entry_type().is_gnu_sparse() {
                stored_bytes
            } else {
                entry.size()
            };
            end = data
                .saturating_add(stored_bytes)
                .div_ceil(BLOCK_BYTES)
                .saturating_mul(BLOCK_BYTES);
        }
        // A whole archive ends in blocks of zeros, also when it is cut between two members.
        if end.saturating_add(BLOCK_BYTES) > source::size() {
            self.notices.add(Notice::ArchiveCut);
        }
        Ok(None)
    }

    fn add(&mut self, entry: &mut Entry<'_, impl Read>, start: u64) {
        let mut name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            EntryType::Regular if is_sparse(entry) => {
                return self.notices.add(Notice::SparseLeftOut);
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {}
            // The second is a folder in an incremental backup.
            kind if kind.is_dir() || kind.as_byte() == b'D' => name.push('/'),
            EntryType::XGlobalHeader => return,
            // A hard link would give a denied member a second name.
            _ => return self.notices.add(Notice::LinksLeftOut),
        }
        // Where a long name is stored apart, the header usually has only its start.
        let in_header = String::from_utf8_lossy(&entry.header().path_bytes()).into_owned();
        let is_folder = name.ends_with('/');
        let other_name = (!is_folder && !name.starts_with(&in_header)).then_some(in_header);
        let is_file = entry.header().entry_type().is_file() || !is_folder;
        let member = Member {
            name,
            id: start + entry.raw_header_position(),
            size: Some(if is_file { entry.size() } else { 0 }),
            pages: Vec::new(),
        };
        self.members.extend(member.with_spellings(other_name));
        self.count += 1;
    }
}

/// The file from `start` on. The library takes the places that a seek gives for its own.
struct Shifted {
    file: BufReader<Source>,
    start: u64,
}

impl Read for Shifted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl Seek for Shifted {
    fn seek(&mut self, by: SeekFrom) -> io::Result<u64> {
        Ok(self.file.seek(by)?.saturating_sub(self.start))
    }
}

pub fn unpack(offset: u64) -> Result<(), DecodeError> {
    let mut archive = Archive::new(Source::buffered_from(offset));
    let entry = archive
        .entries()
        .ok()
        .and_then(|mut entries| entries.next()?.ok());
    let entry = entry.ok_or_else(|| corrupt("its header in the archive is damaged"))?;
    let size = entry.size();
    match copy_to_sink(entry) {
        Ok(length) if length == size => Ok(()),
        _ => Err(corrupt("the archive ends in the middle of it")),
    }
}

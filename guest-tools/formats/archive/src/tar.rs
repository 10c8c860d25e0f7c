//! tar. A member's id is the offset of its header.

use crate::max_listed;
use filecell_decoder_sdk::{Contents, DecodeError, Member, Source, copy_to_sink, corrupt, source};
use filecell_document::Notice;
use std::io::{BufReader, Read};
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

pub fn list() -> Result<Contents, DecodeError> {
    // Only headers are read, so a larger buffer would be wasted.
    let mut archive = Archive::new(BufReader::with_capacity(
        BLOCK_BYTES as usize,
        Source::default(),
    ));
    let entries = archive
        .entries_with_seek()
        .map_err(|_| corrupt("its first header is damaged"))?;
    let (mut members, mut is_cut, mut has_links) = (Vec::new(), false, false);
    let (mut room, mut has_sparse) = (max_listed(), false);
    for entry in entries {
        let Ok(mut entry) = entry else {
            is_cut = true;
            break;
        };
        let stored_bytes = entry.header().entry_size().unwrap_or(0);
        is_cut |= entry.raw_file_position().saturating_add(stored_bytes) > source::size();
        let mut name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            EntryType::Regular if is_sparse(&mut entry) => {
                has_sparse = true;
                continue;
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {}
            EntryType::Directory => name.push('/'),
            EntryType::XGlobalHeader => continue,
            // A hard link would give a denied member a second name.
            _ => {
                has_links = true;
                continue;
            }
        }
        // Where a long name is stored apart, the header usually has only its start.
        let in_header = String::from_utf8_lossy(&entry.header().path_bytes()).into_owned();
        let other_name = (!name.starts_with(&in_header)).then_some(in_header);
        let member = Member {
            name,
            id: entry.raw_header_position(),
            size: Some(entry.size()),
            pages: Vec::new(),
        };
        let is_folder = member.name.ends_with('/');
        members.extend(member.with_spellings(other_name.filter(|_| !is_folder)));
        room -= 1;
        if room == 0 {
            break;
        }
    }
    let notices = [
        is_cut.then_some(Notice::ArchiveCut),
        has_links.then_some(Notice::LinksLeftOut),
        has_sparse.then_some(Notice::SparseLeftOut),
    ];
    Ok(Contents {
        members,
        notices: notices.into_iter().flatten().collect(),
    })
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

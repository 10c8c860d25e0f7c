//! tar. A member's id is the offset of its header.

use crate::{LINKS, max_listed};
use filecell_decoder_contract::{
    Contents, DecodeError, Member, Source, copy_to_sink, corrupt, source,
};
use std::io::BufReader;
use tar::{Archive, EntryType, Header};

pub const BLOCK_BYTES: u64 = 512;
const CUT: &str = "It is cut or damaged: any members after those listed are lost, and the last one stored may be too.";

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
    let max_listed = max_listed();
    for entry in entries {
        let Ok(entry) = entry else {
            is_cut = true;
            break;
        };
        let stored_bytes = entry.header().entry_size().unwrap_or(0);
        is_cut |= entry.raw_file_position().saturating_add(stored_bytes) > source::size();
        let mut name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {}
            EntryType::Directory => name.push('/'),
            EntryType::XGlobalHeader => continue,
            // A hard link would give a denied member a second name.
            _ => {
                has_links = true;
                continue;
            }
        }
        members.push(Member {
            name,
            id: entry.raw_header_position(),
            size: Some(entry.size()),
            pages: Vec::new(),
        });
        if members.len() == max_listed {
            break;
        }
    }
    let notes = [is_cut.then_some(CUT), has_links.then_some(LINKS)];
    Ok(Contents {
        members,
        notes: notes.into_iter().flatten().map(Into::into).collect(),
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

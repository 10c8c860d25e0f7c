//! The members of a zip that has lost its index, found by their own headers.

use super::{Entry, Sizes};
use crate::max_listed;
use filecell_decoder_sdk::source;
use memchr::memmem;

const HEADER: &[u8] = b"PK\x03\x04";
const HEADER_BYTES: u64 = 30;
/// What follows a member's data if its sizes were not known when its header was written.
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const DESCRIPTOR_BYTES: u64 = 16;
const IS_LOCKED: u16 = 1;
const HAS_DESCRIPTOR: u16 = 1 << 3;
const BLOCK_BYTES: u64 = 16 << 10;

pub fn entries() -> Vec<Entry> {
    let (mut entries, mut from, max_listed) = (Vec::new(), 0, max_listed());
    while entries.len() < max_listed
        && let Some((entry, end)) = find(HEADER, from).and_then(entry_at)
    {
        entries.push(entry);
        from = end;
    }
    entries
}

/// The member whose header is here, and where its data ends.
fn entry_at(offset: u64) -> Option<(Entry, u64)> {
    let header: [u8; HEADER_BYTES as usize] = source::read(offset, HEADER_BYTES).try_into().ok()?;
    let field = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let (flags, name_bytes, extra_bytes) = (field(6), u64::from(field(26)), u64::from(field(28)));
    let start = offset + HEADER_BYTES + name_bytes + extra_bytes;
    if start > source::size() {
        return None;
    }
    let sizes = if flags & HAS_DESCRIPTOR == 0 {
        sizes(&header[14..])
    } else {
        descriptor_after(start)
    };
    let entry = Entry {
        name: source::read(offset + HEADER_BYTES, name_bytes),
        other_name: None,
        offset,
        sizes,
        method: field(8),
        is_locked: flags & IS_LOCKED != 0,
        is_link: false,
    };
    Some((
        entry,
        sizes.map_or(source::size(), |sizes| start + sizes.packed),
    ))
}

/// The data can hold the descriptor's mark too, but only the true one states its own distance.
fn descriptor_after(start: u64) -> Option<Sizes> {
    let mut places =
        std::iter::successors(find(DESCRIPTOR, start), |place| find(DESCRIPTOR, place + 1));
    places.find_map(|place| {
        let descriptor = source::read(place, DESCRIPTOR_BYTES);
        sizes(descriptor.get(DESCRIPTOR.len()..)?).filter(|sizes| sizes.packed == place - start)
    })
}

fn sizes(fields: &[u8]) -> Option<Sizes> {
    let field = |index: usize| {
        fields
            .as_chunks()
            .0
            .get(index)
            .copied()
            .map(u32::from_le_bytes)
    };
    Some(Sizes {
        crc32: field(0)?,
        packed: field(1)?.into(),
        unpacked: field(2)?.into(),
    })
}

fn find(mark: &[u8], from: u64) -> Option<u64> {
    (from..source::size())
        .step_by(BLOCK_BYTES as usize)
        .find_map(|start| {
            let block = source::read(start, BLOCK_BYTES + mark.len() as u64);
            memmem::find(&block, mark).map(|place| start + place as u64)
        })
}

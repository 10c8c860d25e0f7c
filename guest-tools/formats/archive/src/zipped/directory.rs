//! The index at a zip's end.

use super::{Entry, Sizes};
use crate::max_listed;
use filecell_decoder_sdk::{Source, source};
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{ZipArchive, ZipFileHeaderRecord};

/// A record's name, extra fields and comment can each take 64 KiB.
const BUFFER_BYTES: usize = 256 << 10;

/// `None` if it is missing or damaged, or its first member lies further in than is allowed.
pub fn entries(max_first_offset: u64) -> Option<Vec<Entry>> {
    let mut buffer = vec![0; BUFFER_BYTES];
    let archive = ZipArchive::from_seekable(Source::default(), &mut buffer).ok()?;
    let (mut records, max_listed) = (archive.entries(&mut buffer), max_listed());
    let mut entries = Vec::new();
    while entries.len() < max_listed
        && let Some(record) = records.next_entry().ok()?
    {
        let (name, other_name) = names(&record);
        entries.push(Entry {
            name,
            other_name,
            offset: record.local_header_offset(),
            sizes: Some(Sizes {
                packed: record.compressed_size_hint(),
                unpacked: record.uncompressed_size_hint(),
                crc32: record.crc32(),
            }),
            method: record.compression_method().as_u16(),
            is_locked: record.flags().is_encrypted(),
            is_link: record.mode().is_symlink(),
        });
    }
    // The end of a cut zip can be the index of a zip that was stored inside it.
    // The library then shifts its offsets. Without that, a gap at the start is a member that was removed.
    const OFFSET_IN_RECORD: u64 = 42;
    let stated = source::read(archive.directory_offset() + OFFSET_IN_RECORD, 4);
    let is_unshifted = entries
        .first()
        .is_some_and(|first| first.offset.to_le_bytes().starts_with(&stated));
    let is_own = entries.len() == max_listed
        || is_unshifted
        || entries
            .iter()
            .map(|entry| entry.offset)
            .min()
            .is_none_or(|first| first <= max_first_offset);
    is_own.then_some(entries)
}

/// The name that counts, and the other if there are two.
fn names(record: &ZipFileHeaderRecord<'_>) -> (Vec<u8>, Option<Vec<u8>>) {
    let usual = record.file_path().as_bytes().to_vec();
    let unicode = record
        .extra_fields()
        .find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH);
    // After its version comes the usual name's checksum, which shows if a program has renamed only that.
    match unicode.and_then(|(_, field)| field.get(1..)?.split_first_chunk()) {
        None | Some((_, [])) => (usual, None),
        Some((sum, unicode)) if *sum == crc32fast::hash(&usual).to_le_bytes() => {
            (unicode.into(), Some(usual))
        }
        Some((_, stale)) => (usual, Some(stale.into())),
    }
}

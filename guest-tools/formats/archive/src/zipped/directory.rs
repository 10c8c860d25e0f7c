//! The index at a zip's end.

use super::{Entry, Sizes, decode_name};
use crate::max_listed;
use filecell_decoder_sdk::Source;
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
    let is_own = entries.len() == max_listed
        || entries
            .iter()
            .map(|entry| entry.offset)
            .min()
            .is_none_or(|first| first <= max_first_offset);
    is_own.then_some(entries)
}

fn names(record: &ZipFileHeaderRecord<'_>) -> (String, Option<String>) {
    // After its version and the checksum of the other name.
    let unicode = record
        .extra_fields()
        .find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH);
    let unicode = unicode
        .and_then(|(_, field)| field.get(5..))
        .filter(|name| !name.is_empty());
    let usual = decode_name(record.file_path().as_bytes());
    match unicode {
        Some(unicode) => (decode_name(unicode), Some(usual)),
        None => (usual, None),
    }
}

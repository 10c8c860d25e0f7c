//! A zip's parts as plain text, since no mutation gets past compression and checksums. Each part is
//! a mark, its name, a line feed and its content.

use std::collections::BTreeSet;
use std::io::{Cursor, Read, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MARK: &[u8] = b"\n@@part ";
/// Longer parts are a library's boilerplate, which would draw most mutations away from the content.
const MAX_PART_BYTES: u64 = 24 << 10;

/// `None` if the data is not in this form.
pub fn zipped(data: &[u8]) -> Option<Vec<u8>> {
    let mut rest = data.strip_prefix(MARK)?;
    let (mut zip, mut names) = (ZipWriter::new(Cursor::new(Vec::new())), BTreeSet::new());
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    while !rest.is_empty() {
        let part;
        (part, rest) = split_once(rest, MARK);
        let (name, content) = split_once(part, b"\n");
        let name = String::from_utf8_lossy(&name[..name.len().min(255)]);
        if names.insert(name.clone()) {
            zip.start_file(name, options).ok()?;
            zip.write_all(content).ok()?;
        }
    }
    Some(zip.finish().ok()?.into_inner())
}

/// `None` if the file is no zip.
pub fn unzipped(file: &[u8]) -> Option<Vec<u8>> {
    let mut zip = ZipArchive::new(Cursor::new(file))
        .ok()
        .filter(|_| file.starts_with(b"PK"))?;
    let mut data = Vec::new();
    for index in 0..zip.len() {
        let mut part = zip.by_index(index).ok()?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        let is_unused_layout = name.contains("slideLayout") && !name.contains("slideLayout1.");
        let is_unread = ["theme", "docProps", "Thumbnails", "printer"]
            .iter()
            .any(|word| name.contains(word));
        if part.size() <= MAX_PART_BYTES && !is_unused_layout && !is_unread {
            data.extend([MARK, name.as_bytes(), b"\n"].concat());
            part.read_to_end(&mut data).ok()?;
        }
    }
    Some(data)
}

fn split_once<'a>(bytes: &'a [u8], separator: &[u8]) -> (&'a [u8], &'a [u8]) {
    match memchr::memmem::find(bytes, separator) {
        Some(at) => (&bytes[..at], &bytes[at + separator.len()..]),
        None => (bytes, &[]),
    }
}

//! The pictures among drawing records.

use super::Record;
use crate::embedded::{Data, Embedded, bitmap_file};

const UID_BYTES: usize = 16;
const METAFILE_HEADER_BYTES: usize = 34;
const DEFLATED: u8 = 0;

/// Each picture in these streams, with its offset in its stream. They are found by their headers,
/// since each format leads to them in several ways of its own.
pub fn pictures(streams: &[&[u8]]) -> Vec<(usize, Embedded)> {
    let mut found = Vec::new();
    for stream in streams {
        let mut from = 0;
        // The fourth byte of each such header.
        while let Some(start) = stream
            .get(from + 3..)
            .and_then(|rest| memchr::memchr(0xF0, rest))
            .map(|at| from + at)
        {
            let record = Record::at(&stream[start..])
                .filter(|record| !record.is_cut && !record.is_container);
            from = start + 1;
            if let Some((record, (extension, data))) =
                record.and_then(|record| Some((record, picture(record)?)))
            {
                let name = format!("pictures/{}.{extension}", found.len() + 1);
                found.push((
                    start,
                    Embedded {
                        name,
                        spellings: Vec::new(),
                        pages: vec![1],
                        data,
                    },
                ));
                from = start + record.size();
            }
        }
    }
    found
}

/// The extension and the file, if the record is a picture.
fn picture(record: Record<'_>) -> Option<(&'static str, Data)> {
    // An odd instance says that there is a second identifier.
    let extension = match (record.kind, record.instance & !1) {
        (0xF01A, 0x3D4) => "emf",
        (0xF01B, 0x216) => "wmf",
        (0xF01C, 0x542) => "pict",
        (0xF01D | 0xF02A, 0x46A | 0x6E2) => "jpg",
        (0xF01E, 0x6E0) => "png",
        (0xF01F, 0x7A8) => "bmp",
        (0xF029, 0x6E4) => "tif",
        _ => return None,
    };
    let mut fields = record.fields();
    fields.skip(UID_BYTES * (1 + usize::from(record.instance & 1)))?;
    let data = match extension {
        "emf" | "wmf" | "pict" => match fields.take(METAFILE_HEADER_BYTES)?[32] {
            DEFLATED => Data::Deflated(fields.0.into()),
            _ => Data::Bytes(fields.0.into()),
        },
        "bmp" => Data::Bytes(bitmap_file(fields.skip(1)?.0)?.into()),
        _ => Data::Bytes(fields.skip(1)?.0.into()),
    };
    Some((extension, data))
}

//! An encrypted doc, xls or ppt. Each leaves other parts of its streams in the clear.

use crate::stream_cipher::Key;
use crate::{UNSUPPORTED, damaged};
use filecell_decoder_sdk::DecodeError;
use filecell_office::binary::Fields;
use filecell_office::compound::Compound;
use filecell_office::office_art::Record;

/// Makes the file what it would be with no password. One that has none stays as it is.
pub fn unlock(file: &Compound, password: Option<&str>) -> Result<(), DecodeError> {
    if file.has("WordDocument") {
        document(file, password)
    } else if file.has("PowerPoint Document") {
        presentation(file, password)
    } else if file.has("Workbook") {
        workbook(file, password)
    } else {
        Ok(())
    }
}

fn document(file: &Compound, password: Option<&str>) -> Result<(), DecodeError> {
    const CLEAR_BYTES: usize = 68;
    const BLOCK_BYTES: usize = 512;
    /// The flags in the header's twelfth byte.
    const IS_ENCRYPTED: u8 = 1;
    const HAS_SECOND_TABLE: u8 = 2;
    const IS_ONLY_OBFUSCATED: u8 = 0x80;
    let mut header = file.start_of("WordDocument", CLEAR_BYTES);
    let flags = header.get(11).copied().unwrap_or(0);
    let table_name = if flags & HAS_SECOND_TABLE == 0 {
        "0Table"
    } else {
        "1Table"
    };
    if flags & IS_ENCRYPTED == 0 {
        return Ok(());
    } else if flags & IS_ONLY_OBFUSCATED != 0 || !file.has(table_name) {
        return Err(UNSUPPORTED);
    }
    let key = Key::find(&file.stream(table_name)?, password)?;
    for name in [table_name, "Data"]
        .into_iter()
        .filter(|name| file.has(name))
    {
        file.replace(name, &key.decrypt_stream(&file.stream(name)?, BLOCK_BYTES))?;
    }
    let mut main = key.decrypt_stream(&file.stream("WordDocument")?, BLOCK_BYTES);
    header[11] &= !IS_ENCRYPTED;
    main.splice(..header.len().min(main.len()), header);
    file.replace("WordDocument", &main)
}

/// Each record's offset, kind and data.
fn workbook_records(stream: &[u8]) -> impl Iterator<Item = (usize, u16, &[u8])> {
    let mut rest = Fields(stream);
    std::iter::from_fn(move || {
        let (offset, kind, length) = (stream.len() - rest.0.len(), rest.u16()?, rest.u16()?);
        Some((offset, kind, rest.take(length.into())?))
    })
}

fn workbook(file: &Compound, password: Option<&str>) -> Result<(), DecodeError> {
    const PASSWORD: u16 = 0x2F;
    const SHEET: u16 = 0x85;
    /// The start of a part, and the records about who has the file open.
    const IN_THE_CLEAR: [u16; 6] = [0x809, 0x194, 0x195, 0xE1, 0x196, 0x138];
    let start = file.start_of("Workbook", 4096);
    let Some((.., about)) = workbook_records(&start)
        .take(8)
        .find(|(_, kind, _)| *kind == PASSWORD)
    else {
        return Ok(());
    };
    // The other kind only obfuscates.
    let key = Key::find(about.strip_prefix(&[1, 0]).ok_or(UNSUPPORTED)?, password)?;
    let stored = file.stream("Workbook")?;
    let mut plain = key.decrypt_stream(&stored, 1024);
    for (offset, kind, data) in workbook_records(&stored) {
        let clear_bytes = 4 + match kind {
            SHEET => data.len().min(4),
            _ if IN_THE_CLEAR.contains(&kind) => data.len(),
            _ => 0,
        };
        plain[offset..][..clear_bytes].copy_from_slice(&stored[offset..][..clear_bytes]);
        if kind == PASSWORD {
            // Sheets are found by their offsets, so it stays, as a record of no kind.
            plain[offset] = 0;
        }
    }
    file.replace("Workbook", &plain)
}

fn presentation(file: &Compound, password: Option<&str>) -> Result<(), DecodeError> {
    const ENCRYPTED: u32 = 0xF3D1_C4DF;
    const PLAIN: u32 = 0xE391_C05F;
    let mut user = file.stream("Current User").unwrap_or_default();
    let mut fields = Fields(&user);
    if fields.skip(12).and_then(Fields::u32) != Some(ENCRYPTED) {
        return Ok(());
    }
    let mut stream = file.stream("PowerPoint Document")?;
    let (header_id, places) = fields
        .u32()
        .and_then(|edit| slide_records(&stream, edit as usize))
        .ok_or_else(damaged)?;
    let header = places
        .iter()
        .find(|(id, _)| *id == header_id)
        .and_then(|(_, offset)| Record::at(stream.get(*offset..)?));
    let key = Key::find(header.ok_or_else(damaged)?.data, password)?;
    // Records do not overlap, which bounds the work where a file says that they do.
    let mut room = stream.len();
    for (id, offset) in places.into_iter().filter(|(id, _)| *id != header_id) {
        let rest = stream.get_mut(offset..).unwrap_or_default();
        let mut head = *rest.first_chunk::<8>().ok_or_else(damaged)?;
        key.decrypt(id, &mut head);
        let length = (Fields(&head[4..]).u32().unwrap_or(0) as usize)
            .saturating_add(8)
            .min(rest.len());
        room = room.checked_sub(length).ok_or_else(damaged)?;
        key.decrypt(id, &mut rest[..length]);
    }
    user[12..16].copy_from_slice(&PLAIN.to_le_bytes());
    file.replace("Current User", &user)?;
    // Its pictures are encrypted field by field, and are left out.
    file.replace("Pictures", &[])?;
    file.replace("PowerPoint Document", &stream)
}

/// The id of the record that says how the file is encrypted, and every record's id and offset. An
/// encrypted file has only one edit.
fn slide_records(stream: &[u8], edit: usize) -> Option<(u32, Vec<(u32, usize)>)> {
    let mut edit = Record::at(stream.get(edit..)?)?.fields();
    let (table, header_id) = (edit.skip(12)?.u32()? as usize, edit.skip(12)?.u32()?);
    let (mut entries, mut places) = (Record::at(stream.get(table..)?)?.fields(), Vec::new());
    while let Some(run) = entries.u32() {
        for id in (run & 0xF_FFFF..).take(run as usize >> 20) {
            places.push((id, entries.u32()? as usize));
        }
    }
    Some((header_id, places))
}

//! The hyperlink object of the binary Office formats, as [MS-OSHARED] describes it.

use filecell_office::binary::Fields;

const HAS_TARGET: u32 = 0x01;
const HAS_PLACE: u32 = 0x08;
const HAS_LABEL: u32 = 0x10;
const HAS_FRAME: u32 = 0x80;
const TARGET_IS_TEXT: u32 = 0x100;
/// How the class id of a URL begins. That of a file is the only other in use.
const URL_CLASS: [u8; 4] = [0xE0, 0xC9, 0xEA, 0x79];

/// Empty for a link to a place in the same file.
pub fn address(fields: &mut Fields<'_>) -> Option<String> {
    let flags = fields.skip(20)?.u32()?;
    if flags & HAS_TARGET == 0 {
        return Some(String::new());
    }
    for present in [HAS_LABEL, HAS_FRAME] {
        if flags & present != 0 {
            fields.counted_utf16()?;
        }
    }
    let target = if flags & TARGET_IS_TEXT != 0 {
        fields.counted_utf16()?
    } else if fields.take(16)?.starts_with(&URL_CLASS) {
        let bytes = fields.u32()?;
        fields.utf16(bytes as usize / 2)?
    } else {
        file_path(fields)?
    };
    let mut address = until_nul(&target).to_owned();
    if flags & HAS_PLACE != 0 {
        address = format!("{address}#{}", until_nul(&fields.counted_utf16()?));
    }
    Some(address)
}

/// A path is stored in a code page, and again in UTF-16 if that could not hold it.
fn file_path(fields: &mut Fields<'_>) -> Option<String> {
    let parents = "../".repeat(fields.u16()?.min(32).into());
    let length = fields.u32()?;
    let narrow = encoding_rs::WINDOWS_1252
        .decode(fields.take(length as usize)?)
        .0;
    if fields.skip(24)?.u32()? == 0 {
        return Some(parents + &narrow);
    }
    let bytes = fields.u32()?;
    Some(parents + &fields.skip(2)?.utf16(bytes as usize / 2)?)
}

fn until_nul(text: &str) -> &str {
    text.split('\0').next().unwrap_or_default()
}

//! The encoding of a file from Word 95 or before, which stores one byte for a character.

use super::header::{Header, Part};
use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};
use filecell_office::binary::Fields;
use filecell_word_processing::encoding_of_charset;

/// Those of the scripts that have no Latin letters, as a font names them.
const OTHER_SCRIPTS: [u8; 9] = [128, 129, 134, 136, 161, 177, 178, 204, 222];
const SAMPLE_BYTES: usize = 8192;

/// Word goes by each run's font, and formatting is not read here. So text that is mostly not ASCII
/// is taken to be in the script of the fonts, and other text in that of the program's language.
pub fn of(header: &Header<'_>, main: &[u8], length: usize) -> &'static Encoding {
    if header.is_macintosh {
        return MACINTOSH;
    }
    let sample = main
        .iter()
        .skip(header.text_start as usize)
        .take(length.min(SAMPLE_BYTES));
    let (high, latin) = (
        sample.clone().filter(|byte| **byte >= 0xC0).count(),
        sample.filter(|byte| byte.is_ascii_alphabetic()).count(),
    );
    let of_fonts = charsets(header.part(Part::Fonts))
        .find(|charset| OTHER_SCRIPTS.contains(charset) && 3 * high > latin);
    of_fonts
        .and_then(|charset| encoding_of_charset(charset.into()))
        .unwrap_or_else(|| code_page(header.language))
}

fn charsets(fonts: &[u8]) -> impl Iterator<Item = u8> {
    let mut fields = Fields(fonts.get(2..).unwrap_or_default());
    std::iter::from_fn(move || {
        let length = fields.u8()?;
        fields.take(length.into())?.get(3).copied()
    })
}

/// Word 95 wrote in the code page that Windows had for the language.
fn code_page(language: u16) -> &'static Encoding {
    const TRADITIONAL_CHINESE: u16 = 0x404;
    let page = match language & 0x3FF {
        0x05 | 0x0E | 0x15 | 0x18 | 0x1A | 0x1B | 0x1C | 0x24 => 1250,
        0x02 | 0x19 | 0x22 | 0x23 | 0x2F => 1251,
        0x08 => 1253,
        0x1F => 1254,
        0x0D => 1255,
        0x01 | 0x29 => 1256,
        0x25..=0x27 => 1257,
        0x1E => 874,
        0x11 => 932,
        0x04 if language == TRADITIONAL_CHINESE => 950,
        0x04 => 936,
        0x12 => 949,
        _ => 1252,
    };
    codepage::to_encoding(page).unwrap_or(WINDOWS_1252)
}

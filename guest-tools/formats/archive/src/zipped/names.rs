//! A member's name. Windows stores it in the code page of its own language, and does not say which.

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, IBM866, SHIFT_JIS, WINDOWS_1251};
use oem_cp::code_table::{DECODING_TABLE_CP437, DECODING_TABLE_CP850, DECODING_TABLE_CP852};
use oem_cp::decode_string_complete_table;

/// In these a character's second byte can be that of a backslash.
const DOUBLE_BYTE: [&Encoding; 4] = [GBK, SHIFT_JIS, BIG5, EUC_KR];
/// Looks like a backslash, and separates no folders.
const NOT_A_SEPARATOR: char = '\u{29F5}';

fn exactly(bytes: &[u8], encoding: &'static Encoding) -> Option<String> {
    Some(
        encoding
            .decode_without_bom_handling_and_without_replacement(bytes)?
            .into(),
    )
}

/// Whether it can be read in an encoding that the caller has named.
pub fn is_valid(bytes: &[u8], encoding: &'static Encoding) -> bool {
    str::from_utf8(bytes).is_ok() || exactly(bytes, encoding).is_some()
}

/// The name to list, and then every other that it may stand for. Most programs write UTF-8, flagged or not.
pub fn spellings(bytes: &[u8], named: Option<&'static Encoding>) -> Vec<String> {
    if let Ok(name) = str::from_utf8(bytes) {
        return vec![name.into()];
    }
    let double_byte = Vec::from_iter(
        DOUBLE_BYTE
            .into_iter()
            .filter_map(|encoding| exactly(bytes, encoding)),
    );
    // The format's own encoding, in which any bytes are valid.
    let official = decode_string_complete_table(bytes, &DECODING_TABLE_CP437);
    let separators = |name: &str| name.matches('\\').count();
    let may_be_split = double_byte
        .iter()
        .any(|name| separators(name) < separators(&official));
    let mut previous = ' ';
    let unsplit = official
        .chars()
        .map(|c| match std::mem::replace(&mut previous, c) {
            before if c == '\\' && !before.is_ascii() && may_be_split => NOT_A_SEPARATOR,
            _ => c,
        });
    let mut names = Vec::from_iter(named.and_then(|encoding| exactly(bytes, encoding)));
    names.push(unsplit.collect());
    names.extend(double_byte);
    names.extend(
        [IBM866, WINDOWS_1251]
            .into_iter()
            .filter_map(|encoding| exactly(bytes, encoding)),
    );
    names.extend(
        [&DECODING_TABLE_CP850, &DECODING_TABLE_CP852]
            .map(|table| decode_string_complete_table(bytes, table)),
    );
    names.push(official);
    names
}

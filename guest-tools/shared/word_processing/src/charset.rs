//! The encodings that Windows names by number.

use encoding_rs::Encoding;

const SYMBOL_CHARSET: i32 = 2;

pub fn code_page(number: i32) -> Option<&'static Encoding> {
    codepage::to_encoding(number.try_into().ok()?)
}

pub fn encoding_of_charset(charset: i32) -> Option<&'static Encoding> {
    code_page(match charset {
        // This keeps each byte's own number, which is what a symbol font goes by.
        SYMBOL_CHARSET => return Some(encoding_rs::X_USER_DEFINED),
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}

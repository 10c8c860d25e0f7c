//! The encoding of stored text. Only a BOM or the caller says what that is; nothing is guessed.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use filecell_sdk::Error;
use std::borrow::Cow;

/// How much of a file's start says whether it is text, and how it is stored.
pub const HEAD_BYTES: usize = 8 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub struct Charset {
    pub encoding: &'static Encoding,
    /// The length of the byte order mark.
    pub bom: usize,
    /// Lines end in a carriage return, as on old Macs. A line feed ends one too.
    pub has_cr_lines: bool,
}

/// The encoding that the `encoding` argument names, or else UTF-8.
pub fn encoding_named(label: Option<&str>) -> Result<&'static Encoding, Error> {
    let named = label.map_or(Some(UTF_8), |label| {
        Encoding::for_label_no_replacement(label.as_bytes())
    });
    named.ok_or_else(|| {
        Error::argument("encoding", "it is not a known label; try utf-8, utf-16le, windows-1252, latin1, shift_jis, gbk, big5 or euc-kr")
    })
}

impl Charset {
    /// By the BOM that a file starts with, or else UTF-8.
    pub fn of(head: &[u8]) -> Self {
        Self::with_default(head, UTF_8)
    }

    pub fn with_default(head: &[u8], default: &'static Encoding) -> Self {
        let (encoding, bom) = Encoding::for_bom(head).unwrap_or((default, 0));
        Self {
            encoding,
            bom,
            has_cr_lines: has_cr_lines(head),
        }
    }

    /// What to say of a text that has bytes which are not valid in it.
    pub fn damage_note(self) -> String {
        format!(
            "Some bytes are not valid {} and are shown as U+FFFD. If the file is in another encoding, name it in the encoding argument, such as \"windows-1252\".",
            self.encoding.name()
        )
    }

    pub fn ends_line(self, character: char) -> bool {
        character == '\n' || (character == '\r' && self.has_cr_lines)
    }

    pub fn is_utf16(self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    /// Text as it is stored in a charset from [`Self::of`], without the BOM.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.as_bytes().into()
        }
    }
}

/// A progress bar in a log has carriage returns too, and they end no line. But such a file also has
/// line feeds from its start, or after a carriage return.
fn has_cr_lines(head: &[u8]) -> bool {
    let head = &head[..head.len().min(HEAD_BYTES)];
    if memchr::memchr2(b'\r', b'\n', head).is_none_or(|at| head[at] == b'\n') {
        return false;
    }
    // Without the other halves of UTF-16's units.
    let bytes = || head.iter().filter(|byte| **byte != 0);
    let count = |end: u8| bytes().filter(|byte| **byte == end).count();
    let is_paired = bytes()
        .zip(bytes().skip(1))
        .any(|pair| pair == (&b'\r', &b'\n'));
    !is_paired && count(b'\r') > count(b'\n') + usize::from(head.len() == HEAD_BYTES)
}

//! Runs a decoder in a native `cargo test` or under a fuzzer, with stand-ins for the host's imports.

use crate::{DecodeError, Decoder, Opening};
use filecell_document::{Page, Written};
use std::cell::RefCell;

thread_local! {
    static FILE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes this the file that decoders on this thread read.
pub fn set_file(bytes: Vec<u8>) {
    FILE.set(bytes);
}

/// Opens a file, and writes one of its pages as Markdown.
pub fn read<T: Decoder>(file: &[u8], number: u32) -> Result<Written, DecodeError> {
    set_file(file.into());
    let mut page = Page::default();
    T::open(Opening::default())?.read(number, &mut page)?;
    Ok(page.finish())
}

/// The one file that a decoder can read.
pub mod source {
    use super::FILE;

    /// Its length in bytes.
    pub fn size() -> u64 {
        FILE.with_borrow(|file| file.len() as u64)
    }

    /// Up to `length` bytes from `offset`. Fewer only at the end of the file.
    pub fn read(offset: u64, length: u64) -> Vec<u8> {
        let end = offset.saturating_add(length).min(size());
        FILE.with_borrow(|file| file[offset.min(end) as usize..end as usize].to_vec())
    }
}

/// Where a decoder puts the member that it unpacks.
pub mod sink {
    /// In a native build, nothing reads it back.
    pub fn write(_: &[u8]) {}
}

/// Reads the text in pixels.
pub mod recognition {
    pub use crate::bindings::filecell::tool::recognition::{Legibility, Line, Pixels, Word};

    /// In a native build it is off.
    pub fn is_on() -> bool {
        false
    }

    /// In a native build it finds nothing.
    pub fn recognise(_: &Pixels) -> Vec<Line> {
        Vec::new()
    }
}

/// What a decoder may know about its surroundings.
pub mod context {
    /// Always `None` for a decoder.
    pub fn strip_root(_: &str) -> Option<String> {
        None
    }

    /// A limit by its name. In a native build they are low, so that a small file can reach them.
    pub fn limit(name: &str) -> Option<u64> {
        match name {
            "decoder-memory" => Some(64 << 20),
            "members" => Some(1000),
            _ => None,
        }
    }
}

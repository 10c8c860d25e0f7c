//! Stands in for the host's imports, so that a decoder can be tested and fuzzed natively.

use std::cell::RefCell;

thread_local! {
    static FILE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes this the file that decoders on this thread read.
pub fn set_file(bytes: Vec<u8>) {
    FILE.set(bytes);
}

pub mod source {
    use super::FILE;

    pub fn size() -> u64 {
        FILE.with_borrow(|file| file.len() as u64)
    }

    pub fn read(offset: u64, length: u64) -> Vec<u8> {
        let end = offset.saturating_add(length).min(size());
        FILE.with_borrow(|file| file[offset.min(end) as usize..end as usize].to_vec())
    }
}

pub mod sink {
    /// Nothing reads it back.
    pub fn write(_: &[u8]) {}
}

pub mod context {
    pub fn strip_root(_: &str) -> Option<String> {
        None
    }

    /// The limits are low, so that a small file can reach them.
    pub fn limit(name: &str) -> Option<u64> {
        match name {
            "decoder-memory" => Some(64 << 20),
            "members" => Some(1000),
            _ => None,
        }
    }
}

//! How the host knows which decoder to try, without running any.

use serde::{Deserialize, Serialize};

/// A format that a decoder says it reads.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Format {
    pub name: String,
    /// A file matches if it has every magic of one of these.
    pub signatures: Vec<Vec<Magic>>,
    /// It also matches if its name ends in one of these.
    pub extensions: Vec<String>,
}

/// Bytes at a fixed place near the start of a file.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Magic {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Format {
    /// How much of a file's start the signatures see.
    pub const HEAD_BYTES: usize = 512;

    pub(super) fn matches(&self, head: &[u8], path: &[u8]) -> bool {
        let has = |magic: &Magic| {
            head.get(magic.offset..)
                .is_some_and(|rest| rest.starts_with(&magic.bytes))
        };
        if self
            .signatures
            .iter()
            .any(|signature| !signature.is_empty() && signature.iter().all(has))
        {
            return true;
        }
        let Some(dot) = memchr::memrchr(b'.', path) else {
            return false;
        };
        self.extensions
            .iter()
            .any(|known| known.as_bytes().eq_ignore_ascii_case(&path[dot + 1..]))
    }

    /// A measure of the work that [`Self::matches`] does.
    pub fn pattern_count(&self) -> usize {
        let magics: usize = self
            .signatures
            .iter()
            .map(|signature| 1 + signature.len())
            .sum();
        1 + self.extensions.len() + magics
    }
}

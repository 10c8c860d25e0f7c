//! How the host knows which decoder to try, without running any.

use serde::{Deserialize, Serialize};

/// What a decoder says about itself when it is loaded.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Abilities {
    pub formats: Vec<Format>,
    /// It can draw its pages.
    pub draws: bool,
    /// Its files can hold others.
    pub unpacks: bool,
    /// It never holds a whole file in memory, so the `decode` limit does not apply.
    pub streams: bool,
}

/// A format that a decoder says it reads.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Format {
    pub name: String,
    /// A file matches if it has every magic of one of these.
    pub signatures: Vec<Vec<Magic>>,
    /// It also matches if its name ends in one of these.
    pub extensions: Vec<String>,
    /// It is text that is decoded only for a tool that asks for a document.
    pub on_request: bool,
}

/// Bytes at a fixed place near the start of a file.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Magic {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Format {
    /// How much of a file's start the signatures see.
    pub const HEAD_BYTES: usize = 512;

    pub(super) fn matches(&self, head: &[u8], name: &[u8]) -> bool {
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
        let Some(dot) = memchr::memrchr(b'.', name) else {
            return false;
        };
        self.extensions
            .iter()
            .any(|known| known.as_bytes().eq_ignore_ascii_case(&name[dot + 1..]))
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

//! Decoded text, kept in memory between calls. Without it, each answer about a long file would decode it
//! again, and so would each search.
//!
//! Nothing in here has been judged by deny patterns. Only a call that has opened a file can make its
//! key, so a hit has passed the same checks, and leaves the same record, as a miss.

use super::decoded::Decoded;
use super::key::Key;
use crate::failure::Failure;
use filecell_fs::Source;
use filecell_util::lru::{Caches, Lru};
use filecell_util::{unblock_if_large, unix_time};
use std::sync::Arc;

/// About what an entry takes besides its text, so that many empty ones fill the cache too.
const ENTRY_BYTES: usize = 2048;
/// A larger file, such as an archive that is still growing, is not kept until it has settled.
const MAX_HASHED_BYTES: u64 = 128 << 20;

/// What the decoders made of a file.
#[derive(Clone)]
pub(in crate::sandbox) enum Outcome {
    Decoded(Arc<Decoded>),
    /// Every candidate declined.
    Declined,
}

/// Where one file's text is kept.
#[derive(Clone)]
pub(in crate::sandbox) struct Slot {
    key: Key,
    /// Of a file that has only just been written, and so could change again and keep its key.
    content_sha256: Option<String>,
}

impl Slot {
    /// Whether any change to the file since it was looked up gives it another version.
    pub fn is_settled(&self) -> bool {
        self.content_sha256.is_none()
    }
}

#[derive(Default)]
pub(in crate::sandbox) struct TextCache(Lru<Key, (Option<String>, Outcome)>);

impl TextCache {
    pub fn new(max_bytes: usize) -> Self {
        Self(Lru::new(usize::MAX, max_bytes))
    }

    pub fn give_way_with(&self, caches: &Caches) {
        caches.add(&self.0);
    }

    pub fn max_bytes(&self) -> usize {
        self.0.max_bytes()
    }

    /// Gives the file's slot, unless it is not to be kept, and what is in that.
    ///
    /// Hashing a long file for each answer would make paging quadratic. So it is hashed only until
    /// it has once been found the same with a settled version, which from then on stands for it.
    pub async fn find(
        &self,
        key: Key,
        source: &Arc<Source>,
    ) -> Result<(Option<Slot>, Option<Outcome>), Failure> {
        let is_settled = key.version.is_settled(unix_time());
        if self.max_bytes() == 0 || (!is_settled && source.size() > MAX_HASHED_BYTES) {
            return Ok((None, None));
        }
        let (kept_sha256, outcome) = self.0.get(&key).unzip();
        let kept_sha256 = kept_sha256.flatten();
        let mut content_sha256 = None;
        if !is_settled || kept_sha256.is_some() {
            let file = source.clone();
            let hashed = unblock_if_large(source.size(), move || file.sha256()).await;
            content_sha256 =
                Some(hashed.map_err(|error| Failure::from_fs(&source.display(), error))?);
        }
        let outcome = outcome.filter(|_| kept_sha256.is_none() || kept_sha256 == content_sha256);
        let slot = Slot {
            key,
            content_sha256: content_sha256.filter(|_| !is_settled),
        };
        Ok((Some(slot), outcome))
    }

    /// A document is put again whenever it has grown.
    pub fn put(&self, slot: Slot, outcome: Outcome) {
        let bytes = match &outcome {
            Outcome::Decoded(decoded) => decoded.memory_bytes(),
            Outcome::Declined => 0,
        };
        self.0.put(
            slot.key,
            (slot.content_sha256, outcome),
            ENTRY_BYTES + bytes,
        );
    }
}

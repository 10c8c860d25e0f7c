//! What a built-in tool has worked out for the later pages of an answer.

use filecell_fs::FileId;
use filecell_util::lru::{Caches, Lru};
use std::sync::Arc;

const MAX_ENTRIES: usize = 4096;
const MAX_BYTES: usize = 64 << 20;

/// By the workspace's top folder and the tool's own key.
pub struct Memos(Lru<(FileId, String), Arc<[u8]>>);

impl Memos {
    /// Memos that give way with these.
    pub fn among(caches: &Caches) -> Self {
        let memos = Lru::new(MAX_ENTRIES, MAX_BYTES);
        caches.add(&memos);
        Self(memos)
    }

    pub(super) fn put(&self, workspace: FileId, key: String, memo: Vec<u8>) {
        let bytes = key.len() + memo.len();
        self.0.put((workspace, key), memo.into(), bytes);
    }

    pub(super) fn get(&self, workspace: FileId, key: String) -> Option<Vec<u8>> {
        self.0.get(&(workspace, key)).map(|memo| memo.to_vec())
    }
}

//! The ids of the listings that are being paged through, so that each page need not read them all again.

use super::index::Index;
use filecell_util::lru::Lru;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// About what one id takes in memory.
const ID_BYTES: usize = 64;

/// Oldest first.
pub(super) type Ids = Arc<[String]>;

/// By the index's folder: the cursor that was given last, and the ids that its page was made from.
#[derive(Default)]
pub struct OutboxListings(Lru<PathBuf, (String, Ids)>);

impl OutboxListings {
    /// The index's ids. They are as an earlier page found them if more than `count` of those come
    /// `after`, so the last page is always read afresh and has what was queued meanwhile.
    pub(super) fn ids(&self, index: &Index, after: &str, count: usize) -> io::Result<Ids> {
        let has_enough = |ids: &Ids| ids.iter().rev().nth(count).is_some_and(|id| **id > *after);
        match self.0.get(&index.folder) {
            Some((cursor, ids)) if cursor == after && has_enough(&ids) => Ok(ids),
            _ => Ok(index.ids()?.into()),
        }
    }

    pub(super) fn keep(&self, index: &Index, cursor: &str, ids: &Ids) {
        self.0.put(
            index.folder.clone(),
            (cursor.into(), ids.clone()),
            ids.len() * ID_BYTES,
        );
    }
}

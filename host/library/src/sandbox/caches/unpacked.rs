//! What is kept of containers between calls. Without it, each answer about a large member would
//! unpack all of it again, and paging would be quadratic.

use super::key::Key;
use crate::sandbox::bindings::pages::ContainerKind as Kind;
use filecell_fs::{DISK_CACHES, MemberIndex, Spool};
use filecell_util::lru::{Caches, Lru};
use std::sync::Arc;

/// A smaller member is unpacked again so quickly that it is not worth a descriptor.
const MIN_SPOOL_BYTES: u64 = 256 << 10;
const MAX_SPOOLS: usize = 16;
const MAX_SPOOL_BYTES: usize = 2 << 30;

/// A container's members.
#[derive(Clone)]
pub(in crate::sandbox) struct Listed {
    pub decoder: usize,
    pub kind: Kind,
    pub index: Arc<MemberIndex>,
}

/// A member's bytes.
#[derive(Clone)]
pub(in crate::sandbox) struct Spooled {
    pub spool: Spool,
    /// Why they may not be all of them.
    pub damage: Option<String>,
}

/// The container's key, and the decoder's id for the member.
pub(in crate::sandbox) type MemberKey = (Key, u64);

/// A file's key, its path, and the path that it was asked for by.
pub(in crate::sandbox) type PlacedKey = (Key, Vec<u8>, Vec<u8>);

/// Lists and spools have not been judged by deny patterns or limits. Each call does that for itself.
pub(in crate::sandbox) struct Unpacked {
    lists: Lru<Key, Listed>,
    spools: Lru<MemberKey, Spooled>,
    /// The containers in which nothing is denied.
    clean: Lru<PlacedKey, ()>,
}

impl Default for Unpacked {
    fn default() -> Self {
        Self {
            lists: Lru::default(),
            clean: Lru::default(),
            spools: Lru::new(MAX_SPOOLS, MAX_SPOOL_BYTES),
        }
    }
}

impl Unpacked {
    pub fn give_way_with(&self, in_memory: &Caches) {
        in_memory.add(&self.lists);
        DISK_CACHES.add(&self.spools);
    }

    pub(in crate::sandbox) fn is_clean(&self, key: &PlacedKey) -> bool {
        self.clean.get(key).is_some()
    }

    pub(in crate::sandbox) fn keep_clean(&self, key: PlacedKey) {
        self.clean.put(key, (), 0);
    }

    pub(in crate::sandbox) fn list(&self, key: &Key) -> Option<Listed> {
        self.lists.get(key)
    }

    pub(in crate::sandbox) fn keep_list(&self, key: Key, listed: &Listed) {
        self.lists
            .put(key, listed.clone(), listed.index.memory_bytes);
    }

    pub(in crate::sandbox) fn spool(&self, key: &MemberKey) -> Option<Spooled> {
        self.spools.get(key)
    }

    /// Whether it was worth keeping.
    pub(in crate::sandbox) fn keep_spool(&self, key: &MemberKey, spooled: &Spooled) -> bool {
        let size = spooled.spool.size();
        if size >= MIN_SPOOL_BYTES {
            self.spools.put(key.clone(), spooled.clone(), size as usize);
        }
        size >= MIN_SPOOL_BYTES
    }
}

//! A folder's entries, sorted and without the denied ones.

use crate::container::Inside;
use crate::deny_patterns::Known;
use crate::draft::is_temporary_name;
use crate::error::FsError;
use crate::folder::Folder;
use crate::metadata::{FileKind, Version};
use crate::path::{MAX_PATH_BYTES, file_name, join};
use crate::policy::Access;
use crate::private_keys;
use crate::root::Root;
use crate::source::Source;
use crate::walk::Node;
use filecell_util::lru::{Caches, Lru};
use std::path::PathBuf;
use std::sync::Arc;

/// A smaller folder is read again so quickly that it is not worth keeping.
const MIN_CACHED_ENTRIES: usize = 1024;
/// How often the caller is asked whether to go on.
const ENTRIES_PER_CHECK: usize = 256;

/// Large folders that are being paged through, so that each page need not read them again. Denied
/// entries are already left out, so a cache serves one set of deny patterns.
#[derive(Default)]
pub struct ListingCache(Lru<CacheKey, Arc<Snapshot>>);

impl ListingCache {
    /// One that gives way with these.
    pub fn among(caches: &Caches) -> Self {
        let cache = Self::default();
        caches.add(&cache.0);
        cache
    }
}

#[derive(PartialEq, Eq, Hash)]
struct CacheKey {
    root: PathBuf,
    /// Two workspaces can have one root and different mounts.
    mounts: Vec<(Vec<u8>, PathBuf)>,
    folder: Vec<u8>,
    version: Version,
}

/// One reading of a folder. The names are in one buffer, since there can be millions.
#[derive(Default)]
struct Snapshot {
    names: Vec<u8>,
    slots: Vec<Slot>,
    denied: u64,
}

struct Slot {
    start: usize,
    length: u16,
    kind: FileKind,
}

impl Snapshot {
    fn push(&mut self, name: &[u8], kind: FileKind) {
        self.slots.push(Slot {
            start: self.names.len(),
            length: name.len() as u16,
            kind,
        });
        self.names.extend(name);
    }

    /// Of the first name that is not less than `start`.
    fn position_of(&self, start: &[u8]) -> usize {
        self.slots
            .partition_point(|slot| slot.name(&self.names) < start)
    }

    fn is_due_for_check(&self) -> bool {
        self.slots.len().is_multiple_of(ENTRIES_PER_CHECK)
    }

    fn memory_bytes(&self) -> usize {
        self.names.len() + self.slots.len() * size_of::<Slot>()
    }
}

impl Slot {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.start..][..self.length.into()]
    }
}

/// A position in a folder's entries.
pub struct Listing {
    sizes: Sizes,
    snapshot: Arc<Snapshot>,
    position: usize,
    /// The folder was read for this listing, and not for an earlier one.
    is_fresh: bool,
}

enum Sizes {
    LookedUp(Folder),
    /// For each slot.
    Listed(Vec<Option<u64>>),
}

pub struct Entry<'a> {
    pub name: &'a [u8],
    pub kind: FileKind,
    /// A regular file's length, if it was asked for.
    pub size: Option<u64>,
}

impl Root {
    /// Lists a folder from the first name that is not less than `start`.
    ///
    /// `may_continue` is told from time to time how much memory the listing holds. If it returns
    /// false, the result is `None`.
    pub fn list(
        &self,
        folder: &Folder,
        start: &[u8],
        cache: &ListingCache,
        may_continue: impl Fn(usize) -> bool,
    ) -> Result<Option<Listing>, FsError> {
        let key = CacheKey {
            root: self.host_path().into(),
            mounts: self
                .mounts
                .iter()
                .map(|mount| (mount.name().into(), mount.host_path.clone()))
                .collect(),
            folder: folder.path.clone(),
            version: folder.metadata()?.version(),
        };
        // A folder's times can be too coarse to show a change, so a first page is always read afresh.
        let cached = cache.0.get(&key).filter(|_| !start.is_empty());
        let is_fresh = cached.is_none();
        let snapshot = match cached {
            Some(snapshot) => snapshot,
            None => match self.read_folder(folder, &may_continue)? {
                Some(snapshot) => Arc::new(snapshot),
                None => return Ok(None),
            },
        };
        if snapshot.slots.len() >= MIN_CACHED_ENTRIES {
            cache.0.put(key, snapshot.clone(), snapshot.memory_bytes());
        }
        if !may_continue(snapshot.memory_bytes()) {
            return Ok(None);
        }
        let position = snapshot.position_of(start);
        Ok(Some(Listing {
            sizes: Sizes::LookedUp(folder.clone()),
            snapshot,
            position,
            is_fresh,
        }))
    }

    /// As [`Self::list`], for a folder in a container.
    pub fn list_inside(
        &self,
        folder: &Inside,
        start: &[u8],
        may_continue: impl Fn(usize) -> bool,
    ) -> Option<Listing> {
        let (mut snapshot, mut sizes) = (Snapshot::default(), Vec::new());
        for entry in self.entries_inside(folder) {
            let Some(entry) = entry else {
                snapshot.denied += 1;
                continue;
            };
            let kind = entry
                .member()
                .map_or(FileKind::Directory, |_| FileKind::File);
            snapshot.push(file_name(entry.path()), kind);
            sizes.push(entry.member().and_then(|member| member.size));
            if snapshot.is_due_for_check() && !may_continue(snapshot.memory_bytes()) {
                return None;
            }
        }
        Some(Listing {
            sizes: Sizes::Listed(sizes),
            position: snapshot.position_of(start),
            snapshot: snapshot.into(),
            is_fresh: true,
        })
    }

    /// Opens a regular file that a listing of a folder on the disk shows. A fresh listing has just
    /// looked at the name and judged it, which is most of the work of [`Self::open`].
    pub fn open_listed(&self, listing: &Listing, name: &[u8]) -> Option<Arc<Source>> {
        let (folder, snapshot) = (listing.folder()?, &listing.snapshot);
        let slot = snapshot.slots.get(snapshot.position_of(name))?;
        let path = join(&folder.path, name);
        if slot.name(&snapshot.names) != name
            || slot.kind != FileKind::File
            || path.len() > MAX_PATH_BYTES
        {
            return None;
        }
        if listing.is_fresh {
            return folder.open_file(name, path).ok().map(Arc::new);
        }
        match self.open(folder, name, false) {
            Ok(Node::File(file)) => Some(file),
            _ => None,
        }
    }

    /// Visits the regular files below a folder that are not denied, depth first and in name order,
    /// until `visit` returns false. A folder that cannot be read is passed over. Blocks.
    pub fn visit_files(&self, top: &Folder, mut visit: impl FnMut(&Folder, &[u8]) -> bool) {
        let cache = ListingCache::default();
        let level =
            |folder: Folder| Some((self.list(&folder, b"", &cache, |_| true).ok()??, folder));
        let mut levels = Vec::from_iter(level(top.clone()));
        while let Some((listing, folder)) = levels.last_mut() {
            match listing.next(false) {
                None => drop(levels.pop()),
                Some(entry) if entry.kind == FileKind::File && !visit(folder, entry.name) => return,
                Some(entry) if entry.kind == FileKind::Directory => {
                    if let Ok(Node::Folder(inner)) = self.open(folder, entry.name, false) {
                        levels.extend(level(inner));
                    }
                }
                Some(_) => {}
            }
        }
    }

    fn read_folder(
        &self,
        folder: &Folder,
        may_continue: impl Fn(usize) -> bool,
    ) -> Result<Option<Snapshot>, FsError> {
        let mut snapshot = Snapshot::default();
        let mut path = join(&folder.path, b"");
        let prefix_length = path.len();
        let mut is_stopped = false;
        let mut add = |name: &[u8], kind| {
            if is_temporary_name(name) {
                return true;
            }
            path.truncate(prefix_length);
            path.extend(name);
            let is_key = || {
                kind == FileKind::File
                    && self.policy.may_be_key(&path)
                    && private_keys::check_entry(folder, name) == Err(FsError::Denied)
            };
            if self.policy.denies(&path, Known::of(kind), Access::Read) || is_key() {
                snapshot.denied += 1;
                return true;
            }
            snapshot.push(name, kind);
            is_stopped = snapshot.is_due_for_check() && !may_continue(snapshot.memory_bytes());
            !is_stopped
        };
        for mount in self.mounts.iter().filter(|_| folder.path.is_empty()) {
            add(mount.name(), FileKind::Directory);
        }
        folder.dir.visit(add)?;
        if is_stopped {
            return Ok(None);
        }
        let names = &snapshot.names;
        snapshot
            .slots
            .sort_unstable_by(|a, b| a.name(names).cmp(b.name(names)));
        Ok(Some(snapshot))
    }
}

impl Listing {
    /// The next entry. A size costs a system call, so it is optional.
    pub fn next(&mut self, with_size: bool) -> Option<Entry<'_>> {
        let slot = self.snapshot.slots.get(self.position)?;
        self.position += 1;
        let name = slot.name(&self.snapshot.names);
        let size = match &self.sizes {
            _ if !with_size || slot.kind != FileKind::File => None,
            Sizes::Listed(sizes) => sizes[self.position - 1],
            Sizes::LookedUp(folder) => {
                // The entry may have become a link, whose size would tell the length of its target.
                let metadata = folder.dir.metadata_of(name).ok();
                metadata
                    .filter(|metadata| metadata.kind == FileKind::File)
                    .map(|metadata| metadata.size)
            }
        };
        Some(Entry {
            name,
            kind: slot.kind,
            size,
        })
    }

    /// `None` in a container.
    pub fn folder(&self) -> Option<&Folder> {
        match &self.sizes {
            Sizes::LookedUp(folder) => Some(folder),
            Sizes::Listed(_) => None,
        }
    }

    pub fn total(&self) -> u64 {
        self.snapshot.slots.len() as u64
    }

    /// How many entries the deny patterns keep out.
    pub fn denied(&self) -> u64 {
        self.snapshot.denied
    }

    pub fn memory_bytes(&self) -> usize {
        self.snapshot.memory_bytes()
    }
}

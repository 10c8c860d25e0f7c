//! A folder's entries, sorted and without the denied ones.

use super::{Access, Folder, Refusal, Root, Version, draft, kind};
use crate::recent::Recent;
use rustix::fs::{AtFlags, FileType, RawDir};
use std::path::PathBuf;
use std::sync::Arc;

/// A smaller folder is read again faster than it is worth keeping.
const WORTH_KEEPING: usize = 1024;

/// Large folders that are being paged through, by workspace and path.
pub(crate) type Listings = Recent<(PathBuf, Vec<u8>, Version), Arc<Snapshot>>;

#[derive(Default)]
pub(crate) struct Snapshot {
    names: Vec<u8>,
    entries: Vec<Slot>,
    withheld: u64,
}

struct Slot {
    start: usize,
    length: u16,
    kind: FileType,
}

impl Snapshot {
    fn bytes(&self) -> usize {
        self.names.len() + self.entries.len() * size_of::<Slot>()
    }
}

impl Slot {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.start..][..self.length.into()]
    }
}

pub(crate) struct Listing {
    folder: Folder,
    snapshot: Arc<Snapshot>,
    position: usize,
}

impl Root {
    /// `go_on` is told the bytes held so far, now and then; `None` if it said to stop.
    pub fn list(
        &self,
        folder: &Folder,
        start: &[u8],
        kept: &Listings,
        go_on: impl Fn(usize) -> bool,
    ) -> Result<Option<Listing>, Refusal> {
        let handle = folder.reopen()?;
        let key = (
            self.host_path.clone(),
            folder.path.clone(),
            Version::from(&rustix::fs::fstat(&handle)?),
        );
        let snapshot = match kept.take(&key).filter(|_| !start.is_empty()) {
            Some(snapshot) => snapshot,
            None => match self.read_folder(folder, &handle, &go_on)? {
                Some(snapshot) => snapshot.into(),
                None => return Ok(None),
            },
        };
        if snapshot.entries.len() >= WORTH_KEEPING {
            kept.put(key, snapshot.clone(), snapshot.bytes());
        }
        let position = snapshot
            .entries
            .partition_point(|slot| slot.name(&snapshot.names) < start);
        Ok(go_on(snapshot.bytes()).then(|| Listing {
            folder: folder.clone(),
            snapshot,
            position,
        }))
    }

    fn read_folder(
        &self,
        folder: &Folder,
        handle: &std::fs::File,
        go_on: impl Fn(usize) -> bool,
    ) -> Result<Option<Snapshot>, Refusal> {
        let mut snapshot = Snapshot::default();
        let mut buffer = Vec::with_capacity(64 << 10);
        let mut entries = RawDir::new(handle, buffer.spare_capacity_mut());
        let mut path = super::join(&folder.path, b"");
        let prefix = path.len();
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_bytes();
            if matches!(name, b"." | b"..") || draft::is_temporary(name) {
                continue;
            }
            let entry_kind = match entry.file_type() {
                FileType::Unknown => rustix::fs::statat(handle, name, AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(FileType::Unknown, |stat| kind(&stat)),
                known => known,
            };
            path.truncate(prefix);
            path.extend(name);
            let is_folder =
                (entry_kind != FileType::Symlink).then_some(entry_kind == FileType::Directory);
            if self.policy.denies(&path, is_folder, Access::Read) {
                snapshot.withheld += 1;
                continue;
            }
            snapshot.entries.push(Slot {
                start: snapshot.names.len(),
                length: name.len() as u16,
                kind: entry_kind,
            });
            snapshot.names.extend(name);
            if snapshot.entries.len().is_multiple_of(4096) && !go_on(snapshot.bytes()) {
                return Ok(None);
            }
        }
        let names = &snapshot.names;
        snapshot
            .entries
            .sort_unstable_by(|a, b| a.name(names).cmp(b.name(names)));
        Ok(Some(snapshot))
    }
}

impl Listing {
    /// The next name and its kind; with `size`, a regular file's length too.
    pub fn next(&mut self, size: bool) -> Option<(&[u8], FileType, Option<u64>)> {
        let slot = self.snapshot.entries.get(self.position)?;
        self.position += 1;
        let name = slot.name(&self.snapshot.names);
        let stat = (size && slot.kind == FileType::RegularFile)
            .then(|| rustix::fs::statat(&self.folder.dir, name, AtFlags::SYMLINK_NOFOLLOW));
        let stat = stat
            .and_then(Result::ok)
            .filter(|stat| kind(stat) == FileType::RegularFile);
        Some((
            name,
            slot.kind,
            stat.map(|stat| stat.st_size.unsigned_abs()),
        ))
    }

    pub fn total(&self) -> u64 {
        self.snapshot.entries.len() as u64
    }

    pub fn withheld(&self) -> u64 {
        self.snapshot.withheld
    }

    /// The host memory that it holds.
    pub fn bytes(&self) -> usize {
        self.snapshot.bytes()
    }
}

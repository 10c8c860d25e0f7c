//! The `folders` import, and the listings behind WASI's directory streams.

use super::filesystem::WasiResult;
use crate::fs::{FsError, Listing, path};
use crate::sandbox::bindings::filesystem::types::{DirectoryEntry, HostDirectoryEntryStream};
use crate::sandbox::bindings::{Descriptor, Entries, folders};
use crate::sandbox::containers::LookupError;
use crate::sandbox::context::CallContext;
use crate::sandbox::convert::descriptor_type;
use crate::sandbox::guest::Guest;
use crate::sandbox::memory::HostTrap;
use crate::util::unblock;
use wasmtime::Result;
use wasmtime::component::Resource;

const MAX_BATCH: u32 = 4096;
/// A listing of more is made on a thread of its own, since the caller's may serve other calls.
const MAX_INLINE_BYTES: usize = 32 << 10;

/// `None` if it takes more than `max_bytes`, or more time than the call has.
fn read_listing(
    call: &CallContext,
    folder: &Descriptor,
    start: &[u8],
    max_bytes: usize,
) -> Result<Option<Listing>, FsError> {
    let may_continue = |bytes| bytes <= max_bytes && !call.time_left().is_zero();
    match (&call.files, folder) {
        (Some(files), Descriptor::Folder(folder)) => {
            files
                .root
                .list(folder, start, &files.listings, may_continue)
        }
        (Some(files), Descriptor::Members(folder)) => {
            Ok(files.root.list_inside(folder, start, may_continue))
        }
        _ => Err(FsError::NotDirectory),
    }
}

impl Guest {
    /// Reading a folder is the host's work, so it is held to the guest's time and memory here.
    pub(super) async fn list(
        &mut self,
        fd: &Resource<Descriptor>,
        start: Vec<u8>,
    ) -> WasiResult<Resource<Entries>> {
        let (folder, room) = (self.table.get(fd)?, self.memory.room());
        let listed = match read_listing(&self.call, folder, &start, room.min(MAX_INLINE_BYTES)) {
            Ok(None) => {
                let (call, folder) = (self.call.clone(), folder.clone());
                unblock(move || read_listing(&call, &folder, &start, room)).await
            }
            listed => listed,
        };
        let listed = self.looked_up("list", fd, "", listed.map_err(LookupError::from))?;
        match listed {
            Ok(Some(listing)) => {
                self.memory.charge(listing.memory_bytes())?;
                Ok(Ok(self.table.push(Entries(listing))?))
            }
            Ok(None) if self.call.time_left().is_zero() => {
                Err(HostTrap(self.call.clock.timeout()).into())
            }
            Ok(None) => Err(HostTrap(self.memory.exceeded()).into()),
            Err(code) => Ok(Err(code)),
        }
    }

    fn drop_listing(&mut self, entries: Resource<Entries>) -> Result<()> {
        let Entries(listing) = self.table.delete(entries)?;
        self.memory.refund(listing.memory_bytes());
        Ok(())
    }
}

impl folders::Host for Guest {}

impl folders::HostListing for Guest {
    async fn open(
        &mut self,
        folder: Resource<Descriptor>,
        start: Vec<u8>,
    ) -> WasiResult<Resource<Entries>> {
        self.list(&folder, start).await
    }

    fn next(
        &mut self,
        entries: Resource<Entries>,
        count: u32,
        sizes: bool,
    ) -> Result<Vec<folders::Entry>> {
        let Entries(listing) = self.table.get_mut(&entries)?;
        let mut batch = Vec::new();
        for _ in 0..count.min(MAX_BATCH) {
            let Some(entry) = listing.next(sizes) else {
                break;
            };
            batch.push(folders::Entry {
                name: entry.name.into(),
                kind: descriptor_type(entry.kind),
                size: entry.size,
            });
        }
        Ok(batch)
    }

    fn total(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.table.get(&entries)?.0.total())
    }

    fn withheld(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.table.get(&entries)?.0.denied())
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.drop_listing(entries)
    }
}

impl HostDirectoryEntryStream for Guest {
    fn read_directory_entry(
        &mut self,
        entries: Resource<Entries>,
    ) -> WasiResult<Option<DirectoryEntry>> {
        let Entries(listing) = self.table.get_mut(&entries)?;
        // A name that is not UTF-8 is escaped. An error would make most languages' libraries lose
        // the rest of the folder.
        Ok(Ok(listing.next(false).map(|entry| DirectoryEntry {
            type_: descriptor_type(entry.kind),
            name: path::to_text(entry.name),
        })))
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.drop_listing(entries)
    }
}

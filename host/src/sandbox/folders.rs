//! The `folders` import, and the listings behind WASI's directory streams.

use super::bindings::tool::filecell::tool::folders::{self, Entry};
use super::bindings::tool::wasi::filesystem::types::{
    DirectoryEntry, ErrorCode, HostDirectoryEntryStream,
};
use super::filesystem::{Answer, Handle, code, descriptor_type};
use super::guest::{Guest, Stop};
use crate::tree::{Listing, as_text};
use wasmtime::Result;
use wasmtime::component::Resource;

const LARGEST_BATCH: u32 = 4096;

pub struct Entries(Listing);

impl Guest {
    /// What a listing holds counts against the guest's memory.
    pub(super) fn list(
        &mut self,
        handle: &Resource<Handle>,
        start: &[u8],
    ) -> Answer<Resource<Entries>> {
        let (root, folder) = match self.folder(handle)? {
            Ok(found) => found,
            Err(code) => return Ok(Err(code)),
        };
        let in_time = || !self.call.time_left().is_zero();
        let listing = root.list(folder, start, &self.call.sandbox.listings, |bytes| {
            bytes <= self.memory.left && in_time()
        });
        self.note_lookup("list", folder, "", &listing);
        match listing {
            Ok(Some(listing)) => {
                self.memory.charge(listing.bytes())?;
                Ok(Ok(self.table.push(Entries(listing))?))
            }
            Ok(None) if in_time() => Err(self.memory.exhausted().into()),
            Ok(None) => Err(Stop(self.call.timeout()).into()),
            Err(refusal) => Ok(Err(code(refusal))),
        }
    }

    fn drop_listing(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.memory.left += self.table.delete(entries)?.0.bytes();
        Ok(())
    }
}

impl folders::Host for Guest {}

impl folders::HostListing for Guest {
    fn open(&mut self, folder: Resource<Handle>, start: Vec<u8>) -> Answer<Resource<Entries>> {
        self.list(&folder, &start)
    }

    fn next(&mut self, entries: Resource<Entries>, count: u32, sizes: bool) -> Result<Vec<Entry>> {
        let Entries(listing) = self.table.get_mut(&entries)?;
        let next = || {
            listing.next(sizes).map(|(name, kind, size)| Entry {
                name: name.into(),
                kind: descriptor_type(kind),
                size,
            })
        };
        Ok(std::iter::from_fn(next)
            .take(count.min(LARGEST_BATCH) as usize)
            .collect())
    }

    fn total(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.table.get(&entries)?.0.total())
    }

    fn withheld(&mut self, entries: Resource<Entries>) -> Result<u64> {
        Ok(self.table.get(&entries)?.0.withheld())
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.drop_listing(entries)
    }
}

impl HostDirectoryEntryStream for Guest {
    fn read_directory_entry(
        &mut self,
        entries: Resource<Entries>,
    ) -> Result<Result<Option<DirectoryEntry>, ErrorCode>> {
        Ok(Ok(self.table.get_mut(&entries)?.0.next(false).map(
            |(name, kind, _)| {
                // An error for a name that is not UTF-8 would make most languages' libraries lose the rest of the folder.
                DirectoryEntry {
                    type_: descriptor_type(kind),
                    name: as_text(name),
                }
            },
        )))
    }

    fn drop(&mut self, entries: Resource<Entries>) -> Result<()> {
        self.drop_listing(entries)
    }
}

//! Reading a folder for a guest.

use crate::sandbox::bindings::{Descriptor, Entries};
use crate::sandbox::context::CallContext;
use crate::sandbox::guest::Guest;
use crate::sandbox::members::LookupError;
use crate::sandbox::memory::HostTrap;
use filecell_fs::{FsError, Listing};
use filecell_util::unblock;
use wasmtime::Result;
use wasmtime::component::Resource;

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
    pub(in crate::sandbox) async fn list(
        &mut self,
        fd: &Resource<Descriptor>,
        start: Vec<u8>,
    ) -> Result<Result<Resource<Entries>, LookupError>> {
        let (folder, room) = (self.table.get(fd)?, self.memory.room());
        let listed = match read_listing(&self.call, folder, &start, room.min(MAX_INLINE_BYTES)) {
            Ok(None) => {
                let (call, folder) = (self.call.clone(), folder.clone());
                unblock(move || read_listing(&call, &folder, &start, room)).await
            }
            listed => listed,
        };
        let listed = listed.map_err(LookupError::from);
        self.note_lookup("list", self.table.get(fd)?, "", &listed);
        match listed {
            Ok(Some(listing)) => {
                self.memory.charge(listing.memory_bytes())?;
                Ok(Ok(self.table.push(Entries(listing))?))
            }
            Ok(None) if self.call.time_left().is_zero() => {
                Err(HostTrap(self.call.clock.timeout()).into())
            }
            Ok(None) => Err(HostTrap(self.memory.exceeded()).into()),
            Err(error) => Ok(Err(error)),
        }
    }

    pub(in crate::sandbox) fn drop_listing(&mut self, entries: Resource<Entries>) -> Result<()> {
        let Entries(listing) = self.table.delete(entries)?;
        self.memory.refund(listing.memory_bytes());
        Ok(())
    }
}

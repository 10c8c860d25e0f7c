//! The `paths` import. A component resolves the path, so that no guessing runs in the host.

use super::state::{Answer, ToolState};
use crate::failure::{Failure, Problem};
use crate::reply::Block;
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::bindings::filesystem::preopens::Host as _;
use crate::sandbox::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use crate::sandbox::bindings::paths::{self, Opened};
use serde_json::json;
use wasmtime::Result;
use wasmtime::component::Resource;

impl ToolState {
    /// The path as it is stored, with a `/` after a folder's. `purpose` is the resolver's argument.
    async fn resolve(&mut self, path: &str, purpose: &str) -> Result<String, Failure> {
        let Some(resolver) = self.resolver.clone() else {
            return Err(Failure::Crashed {
                cause: "it opened a path outside a call",
            });
        };
        let mut lent = Self::new(self.guest.call.clone(), self.decoders.clone());
        // The two share the password, the containers that are open, and the count of what was unpacked.
        std::mem::swap(&mut lent.guest.unpacker, &mut self.guest.unpacker);
        let arguments = json!({ "path": path, "purpose": purpose }).to_string();
        let (resolved, mut store) =
            Box::pin(resolver.run_with("the resolver", &arguments, lent)).await?;
        std::mem::swap(
            &mut store.data_mut().guest.unpacker,
            &mut self.guest.unpacker,
        );

        let mut output = resolved?;
        for note in output.notes {
            if !self.guest.path_notes.contains(&note) {
                self.guest
                    .memory
                    .charge(note.len())
                    .map_err(|trap| trap.0)?;
                self.guest.path_notes.push(note);
            }
        }
        match output.blocks.pop() {
            Some(Block::Text(stored)) => Ok(stored),
            _ => Err(Failure::Crashed {
                cause: "the resolver gave no path",
            }),
        }
    }

    /// Opens it as the tool itself would, so that it is judged and recorded in the same way.
    async fn open_stored(
        &mut self,
        stored: &str,
    ) -> Result<Result<Resource<Descriptor>, ErrorCode>> {
        let Some((root, _)) = self.guest.get_directories()?.pop() else {
            return Ok(Err(ErrorCode::NoEntry));
        };
        let (path, flags) = match stored.strip_suffix('/') {
            Some(folder) => (folder, OpenFlags::DIRECTORY),
            None => (stored, OpenFlags::empty()),
        };
        let borrowed = Resource::new_borrow(root.rep());
        let opened = self
            .guest
            .open_at(
                borrowed,
                PathFlags::SYMLINK_FOLLOW,
                path.into(),
                flags,
                DescriptorFlags::READ,
            )
            .await?;
        self.guest.table.delete(root)?;
        Ok(opened)
    }

    async fn open_for(&mut self, path: &str, purpose: &str) -> Answer<Opened> {
        let stored = match self.resolve(path, purpose).await {
            Ok(stored) => stored,
            Err(failure) => return self.answer(Err(failure)),
        };
        let Ok(handle) = self.open_stored(&stored).await? else {
            return self.answer(Err(changed_meanwhile(path)));
        };
        let size = match self.guest.table.get(&handle)? {
            Descriptor::File(source) => Some(source.size()),
            Descriptor::Folder(_) | Descriptor::Members(_) => None,
        };
        Ok(Ok(Opened {
            handle,
            path: stored.trim_end_matches('/').into(),
            is_folder: size.is_none(),
            size: size.unwrap_or(0),
        }))
    }
}

fn changed_meanwhile(path: &str) -> Failure {
    Failure::Unavailable(Problem::new(path, "it changed while it was being opened"))
}

impl paths::Host for ToolState {
    async fn open_file(&mut self, path: String) -> Answer<Opened> {
        self.open_for(&path, "file").await
    }

    async fn open(&mut self, path: String) -> Answer<Opened> {
        self.open_for(&path, "any").await
    }

    async fn locate_for_change(
        &mut self,
        path: String,
    ) -> Answer<(String, Option<Resource<Descriptor>>)> {
        let stored = match self.resolve(&path, "change").await {
            Ok(stored) => stored,
            Err(failure) => return self.answer(Err(failure)),
        };
        match self.open_stored(&stored).await? {
            Ok(file) => Ok(Ok((stored, Some(file)))),
            Err(ErrorCode::NoEntry) => Ok(Ok((stored, None))),
            Err(_) => self.answer(Err(changed_meanwhile(&path))),
        }
    }
}

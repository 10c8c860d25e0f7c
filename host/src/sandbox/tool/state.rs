//! A tool's store.

use crate::effects::Staged;
use crate::failure::Failure;
use crate::fs::{Node, Source, path};
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::context::CallContext;
use crate::sandbox::documents::{Decoders, Document};
use crate::sandbox::guest::{Guest, Role};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::{WasiCtxView, WasiView};

pub(super) struct ToolState {
    pub guest: Guest,
    pub decoders: Arc<Decoders>,
    /// The effect that is to be committed if the tool succeeds.
    pub staged: Option<Staged>,
    /// A call has one at a time.
    pub document: Option<Box<Document>>,
    /// How many it has opened, which tells a handle on the current one from a stale one.
    pub documents_opened: u64,
    /// What lies behind the last `decoder-failed` that the guest was given.
    pub decoder_failure: Option<Failure>,
}

impl ToolState {
    pub fn new(call: Arc<CallContext>, decoders: Arc<Decoders>) -> Self {
        let limits = call.limits.clone();
        Self {
            guest: Guest::new(Role::Tool, call, limits),
            decoders,
            staged: None,
            document: None,
            documents_opened: 0,
            decoder_failure: None,
        }
    }

    /// The file behind a descriptor. The outer error is a trap, for a handle that does not exist.
    pub fn source(&self, fd: &Resource<Descriptor>) -> Result<Result<Arc<Source>, Failure>> {
        Ok(match &self.guest.table.get(fd)?.0 {
            Node::File(source) => Ok(source.clone()),
            Node::Folder(folder) => Err(Failure::IsDirectory(path::to_text(folder.path()))),
        })
    }
}

impl AsMut<Guest> for ToolState {
    fn as_mut(&mut self) -> &mut Guest {
        &mut self.guest
    }
}

impl WasiView for ToolState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.guest.wasi()
    }
}

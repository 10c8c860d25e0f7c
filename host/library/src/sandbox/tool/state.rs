//! A tool's store.

use super::ToolCode;
use super::staging::Staging;
use crate::failure::Failure;
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::bindings::types::ToolError;
use crate::sandbox::containers::Unpacker;
use crate::sandbox::context::CallContext;
use crate::sandbox::convert;
use crate::sandbox::documents::{DecodeAhead, Decoders, OpenDocuments};
use crate::sandbox::guest::{Guest, Role};
use crate::sandbox::memory::HostTrap;
use filecell_fs::{Source, path};
use std::any::Any;
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime::error::Context;
use wasmtime_wasi::{WasiCtxView, WasiView};

/// The outer error is a trap, which ends the call. The inner one is the guest's to handle.
pub(super) type Answer<T> = Result<Result<T, ToolError>>;

pub(super) struct ToolState {
    pub guest: Guest,
    pub decoders: Arc<Decoders>,
    /// `None` unless the tool imports `files.resolve` and is being called.
    pub resolver: Option<Arc<ToolCode>>,
    /// What is to be committed if the tool succeeds.
    pub staging: Staging,
    pub documents: OpenDocuments,
    /// `None` until the tool has named documents that are not kept.
    pub ahead: Option<DecodeAhead>,
    pub is_builtin: bool,
}

impl ToolState {
    pub fn new(call: Arc<CallContext>, decoders: Arc<Decoders>) -> Self {
        let limits = call.limits.clone();
        let mut guest = Guest::new(Role::Tool, call.clone(), limits);
        guest.unpacker = Some(Box::new(Unpacker::new(call, decoders.clone())));
        Self {
            guest,
            decoders,
            resolver: None,
            staging: Staging::default(),
            documents: OpenDocuments::default(),
            ahead: None,
            is_builtin: false,
        }
    }

    /// The file behind a descriptor. The outer error is a trap, for a handle that does not exist.
    pub fn source(&self, fd: &Resource<Descriptor>) -> Result<Result<Arc<Source>, Failure>> {
        Ok(match self.guest.table.get(fd)? {
            Descriptor::File(source) => Ok(source.clone()),
            folder => Err(Failure::IsDirectory(path::to_text(folder.path()))),
        })
    }

    pub fn unpacker(&mut self) -> Result<&mut Unpacker> {
        let members = self.guest.unpacker.as_deref_mut();
        members
            .and_then(|members| (members as &mut dyn Any).downcast_mut())
            .context("a tool has an unpacker")
    }

    /// As [`Self::source`], if its bytes may be given out.
    pub async fn checked_source(
        &mut self,
        fd: &Resource<Descriptor>,
    ) -> Result<Result<Arc<Source>, Failure>> {
        Ok(match self.source(fd)? {
            Ok(file) => self.unpacker()?.check_bytes(&file).await.map(|()| file),
            failed => failed,
        })
    }

    /// An import's result, for the guest.
    pub fn answer<T>(&self, result: Result<T, Failure>) -> Answer<T> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(failure) => Ok(Err(convert::tool_error(failure).map_err(HostTrap)?)),
        }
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

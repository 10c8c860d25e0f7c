//! A tool's store.

use super::ToolCode;
use super::staging::Staging;
use crate::failure::{ErrorCode, Failure};
use crate::fs::{Source, path};
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::bindings::types::ToolError;
use crate::sandbox::containers::Unpacker;
use crate::sandbox::context::CallContext;
use crate::sandbox::convert;
use crate::sandbox::documents::{Decoders, Document};
use crate::sandbox::guest::{Guest, Role};
use crate::sandbox::memory::HostTrap;
use std::mem::{Discriminant, discriminant};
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
    /// `None` unless the tool imports `paths` and is being called.
    pub resolver: Option<Arc<ToolCode>>,
    /// What is to be committed if the tool succeeds.
    pub staging: Staging,
    /// A call has one at a time.
    pub document: Option<Box<Document>>,
    /// How many it has opened, which tells a handle on the current one from a stale one.
    pub documents_opened: u64,
    /// What lies behind the last error that the guest was given, if the contract has no case for it.
    kept_failure: Option<(Discriminant<ToolError>, Failure)>,
}

impl ToolState {
    pub fn new(call: Arc<CallContext>, decoders: Arc<Decoders>) -> Self {
        let limits = call.limits.clone();
        let mut guest = Guest::new(Role::Tool, call.clone(), limits);
        guest.unpacker = Some(Unpacker::new(call, decoders.clone()));
        Self {
            guest,
            decoders,
            resolver: None,
            staging: Staging::default(),
            document: None,
            documents_opened: 0,
            kept_failure: None,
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
        self.guest
            .unpacker
            .as_mut()
            .context("a tool has an unpacker")
    }

    /// An import's result, for the guest. Where the contract has no case for a failure, the guest gets
    /// the nearest, and the host keeps the cause in case the guest returns that error as its own.
    pub fn answer<T>(&mut self, result: Result<T, Failure>) -> Answer<T> {
        let failure = match result {
            Ok(value) => return Ok(Ok(value)),
            Err(failure) => failure,
        };
        self.kept_failure = None;
        if let Some(nearest) = convert::nearest_tool_error(&failure) {
            self.kept_failure = Some((discriminant(&nearest), failure));
            return Ok(Err(nearest));
        }
        Ok(Err(convert::tool_error(failure).map_err(HostTrap)?))
    }

    /// What a tool's error stands for.
    pub fn failure(&mut self, error: ToolError) -> Failure {
        // These are what a tool makes of WASI's `io`.
        let is_vague = matches!(
            error,
            ToolError::Unavailable(_) | ToolError::Unreadable(_) | ToolError::Other(_)
        );
        let in_container = self
            .guest
            .unpacker
            .as_mut()
            .and_then(|unpacker| unpacker.cause.take());
        let kept = self
            .kept_failure
            .take()
            .filter(|(case, _)| *case == discriminant(&error));
        let is_denial = |cause: &Failure| {
            matches!(error, ToolError::Denied(_)) && cause.classify().0 == ErrorCode::Denied
        };
        in_container
            .filter(|cause| is_vague || is_denial(cause))
            .or(kept.map(|(_, failure)| failure))
            .unwrap_or_else(|| convert::failure(error))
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

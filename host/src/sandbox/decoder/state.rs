//! A decoder's store, and the `source` import through which it reads its one file.

use crate::failure::Failure;
use crate::fs::Source;
use crate::sandbox::bindings::source;
use crate::sandbox::guest::Guest;
use crate::sandbox::imports;
use crate::sandbox::memory::HostTrap;
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::{WasiCtxView, WasiView};

pub(super) struct DecoderState {
    pub guest: Guest,
    /// `None` while it is asked for its formats.
    pub source: Option<Arc<Source>>,
}

pub(super) fn linker(engine: &wasmtime::Engine) -> Result<Linker<DecoderState>> {
    let mut linker = imports::common_linker(engine)?;
    source::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

impl AsMut<Guest> for DecoderState {
    fn as_mut(&mut self) -> &mut Guest {
        &mut self.guest
    }
}

impl WasiView for DecoderState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.guest.wasi()
    }
}

impl source::Host for DecoderState {
    fn size(&mut self) -> Result<u64> {
        Ok(self.source.as_ref().map_or(0, |source| source.size()))
    }

    fn read(&mut self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let Some(source) = &self.source else {
            return Ok(Vec::new());
        };
        // The size bounds the allocation: it was checked against the `decode` limit.
        let length = length.min(source.size().saturating_sub(offset)) as usize;
        let bytes = source
            .read_at(offset, length)
            .map_err(|error| HostTrap(Failure::from_fs(&source.display(), error)))?;
        self.guest.call.trail.note_read(bytes.len());
        Ok(bytes)
    }
}

//! A decoder's store, and the imports through which it reads its one file and unpacks from it.

use crate::failure::Failure;
use crate::limits::Limit;
use crate::sandbox::bindings::{recognition, sink, source};
use crate::sandbox::guest::Guest;
use crate::sandbox::imports;
use crate::sandbox::memory::HostTrap;
use filecell_fs::{Source, Spool};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::{WasiCtxView, WasiView};

pub(super) struct DecoderState {
    pub guest: Guest,
    /// `None` while it is asked for its formats.
    pub source: Option<Arc<Source>>,
    /// The file was opened with one.
    pub has_password: bool,
    /// `None` unless it is unpacking a member.
    pub sink: Option<Sink>,
    /// `None` unless it is writing a page.
    pub text: Option<Vec<u8>>,
}

/// Where a member is unpacked to.
pub(in crate::sandbox) struct Sink {
    pub spool: Spool,
    pub max_bytes: u64,
    /// What the call is told if the member is longer.
    pub excess: Failure,
    /// For messages.
    pub path: String,
}

impl DecoderState {
    pub fn new(guest: Guest, source: Option<Arc<Source>>) -> Self {
        Self {
            guest,
            source,
            has_password: false,
            sink: None,
            text: None,
        }
    }
}

pub(super) fn linker(engine: &wasmtime::Engine) -> Result<Linker<DecoderState>> {
    let mut linker = imports::common_linker(engine)?;
    source::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    sink::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    recognition::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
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
        let length = length.min(source.size().saturating_sub(offset)) as usize;
        // For a streamed decoder, no limit has bounded the file's size.
        if length > self.guest.limits.as_usize(Limit::DecoderMemory) {
            return Err(HostTrap(self.guest.memory.exceeded()).into());
        }
        let bytes = source
            .read_at(offset, length)
            .map_err(|error| HostTrap(Failure::from_fs(&source.display(), error)))?;
        self.guest.call.trail.note_read(bytes.len());
        Ok(bytes)
    }
}

impl sink::Host for DecoderState {
    async fn write(&mut self, bytes: Vec<u8>) -> Result<()> {
        if let Some(text) = &mut self.text {
            if text.len() + bytes.len() > self.guest.limits.as_usize(Limit::DecoderMemory) {
                return Err(HostTrap(self.guest.memory.exceeded()).into());
            }
            self.guest.memory.stream(bytes.len()).await?;
            text.extend(bytes);
            return Ok(());
        }
        let Some(sink) = &mut self.sink else {
            wasmtime::bail!("it wrote a member that nobody had asked for");
        };
        if sink.spool.size() + bytes.len() as u64 > sink.max_bytes {
            return Err(HostTrap(sink.excess.clone()).into());
        }
        let written = sink.spool.append(&bytes);
        Ok(written.map_err(|error| HostTrap(Failure::from_fs(&sink.path, error)))?)
    }
}

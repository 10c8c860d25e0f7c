//! Running a decoder: a fresh instance that can read one file and nothing else.

use super::bindings::decoder::exports::filecell::tool::decoding::DecodeError;
use super::bindings::decoder::filecell::tool::source;
use super::bindings::decoder::{Decoder as Instance, DecoderPre};
use super::bindings::tool::filecell::tool::pages::{Outline, Page, Picture};
use super::guest::{Guest, Stop};
use super::tool::{conclude, run};
use super::{Call, Format, Program, Sandbox, program};
use crate::limits::{Limit, Limits};
use crate::lock;
use crate::names::escape;
use crate::outcome::{Failure, Fault};
use crate::tree::OpenFile;
use std::sync::Arc;
use tokio::sync::OnceCell;
use wasmtime::Store;
use wasmtime::component::ResourceAny;

pub(crate) struct Decoder {
    pub name: String,
    pub program: Arc<Program>,
    pub formats: Vec<Format>,
    pub limits: Limits,
    linked: OnceCell<DecoderPre<Guest>>,
}

/// A decoder's instance with its file open.
pub(super) struct Session {
    name: String,
    store: Store<Guest>,
    instance: Instance,
    file: ResourceAny,
}

/// The outer error ends the instance; the inner one is the decoder's answer.
pub(super) type Decoded<T> = Result<Result<T, DecodeError>, Failure>;

impl Decoder {
    /// How much of a file's start the signatures see.
    pub const HEAD: usize = 512;

    pub fn new(name: String, program: Arc<Program>, formats: Vec<Format>, limits: Limits) -> Self {
        Self {
            name,
            program,
            formats,
            limits,
            linked: OnceCell::new(),
        }
    }

    pub(super) fn is_offered(&self, head: &[u8], path: &[u8]) -> bool {
        let extension = memchr::memrchr(b'.', path).map(|dot| &path[dot + 1..]);
        let has = |magic: &super::Magic| {
            head.get(magic.offset as usize..)
                .is_some_and(|rest| rest.starts_with(&magic.bytes))
        };
        self.formats.iter().any(|format| {
            format
                .signatures
                .iter()
                .any(|signature| !signature.is_empty() && signature.iter().all(has))
                || extension.is_some_and(|own| {
                    format
                        .extensions
                        .iter()
                        .any(|known| known.as_bytes().eq_ignore_ascii_case(own))
                })
        })
    }

    pub async fn link(&self, sandbox: &Arc<Sandbox>) -> Result<(), String> {
        self.linked(sandbox).await.map(drop)
    }

    async fn linked(&self, sandbox: &Arc<Sandbox>) -> Result<&DecoderPre<Guest>, String> {
        let link = async || {
            let component = self.program.compiled(sandbox).await?;
            let linked = sandbox
                .runtime()?
                .decoders
                .instantiate_pre(&component)
                .map_err(program::unlinkable)?;
            DecoderPre::new(linked)
                .map_err(|error| format!("its exports are not the contract's: {error:#}"))
        };
        self.linked.get_or_try_init(link).await
    }

    async fn prepare(
        &self,
        call: &Arc<Call>,
    ) -> Result<(&DecoderPre<Guest>, Store<Guest>), Failure> {
        let linked = call
            .pause_for(self.linked(&call.sandbox))
            .await
            .map_err(|reason| {
                tracing::error!("cannot load the {} decoder: {reason}", self.name);
                Failure::Crashed {
                    cause: "it could not be loaded",
                }
            })?;
        Ok((
            linked,
            Guest::store(
                linked.engine(),
                call.clone(),
                self.limits.over(&call.limits),
                Limit::DecoderMemory,
            ),
        ))
    }

    /// What the component itself says that it takes.
    pub async fn ask_formats(&self, call: &Arc<Call>) -> Result<Vec<Format>, Failure> {
        let (linked, mut store) = self.prepare(call).await?;
        let ask = async {
            linked
                .instantiate_async(&mut store)
                .await?
                .filecell_tool_decoding()
                .call_formats(&mut store)
                .await
        };
        let ended = run(call, ask).await;
        conclude(&mut store, &self.name, ended)
    }

    pub(super) async fn open(
        &self,
        call: &Arc<Call>,
        source: Arc<OpenFile>,
        password: Option<&str>,
    ) -> Decoded<(Session, Outline)> {
        let (linked, mut store) = self.prepare(call).await?;
        store.data_mut().source = Some(source);
        self.note_use(call);
        let open = async {
            let instance = linked.instantiate_async(&mut store).await?;
            let opened = instance
                .filecell_tool_decoding()
                .file()
                .call_open(&mut store, password)
                .await?;
            Ok((instance, opened))
        };
        let ended = in_time(call, open).await;
        let (instance, opened) = conclude(&mut store, &self.name, ended)?;
        Ok(opened.map(|(file, outline)| {
            (
                Session {
                    name: self.name.clone(),
                    store,
                    instance,
                    file,
                },
                outline,
            )
        }))
    }

    pub(super) fn note_use(&self, call: &Call) {
        let used = &mut lock(&call.trail).decoders;
        if !used.iter().any(|digest| digest == self.program.digest()) {
            used.push(self.program.digest().into());
        }
    }
}

/// A decoder stops a little before the call must, so that the tool can still answer.
async fn in_time<T>(call: &Call, work: impl Future<Output = T>) -> Result<T, Failure> {
    call.in_time(call.limits.time() / 20, work).await
}

impl Session {
    pub async fn page(&mut self, number: u32) -> Decoded<(Page, String)> {
        let call = self.store.data().call.clone();
        let ended = in_time(
            &call,
            self.instance.filecell_tool_decoding().file().call_page(
                &mut self.store,
                self.file,
                number,
            ),
        )
        .await;
        conclude(&mut self.store, &self.name, ended)
    }

    pub async fn picture(&mut self, number: u32) -> Decoded<Picture> {
        let call = self.store.data().call.clone();
        let ended = in_time(
            &call,
            self.instance.filecell_tool_decoding().file().call_picture(
                &mut self.store,
                self.file,
                number,
            ),
        )
        .await;
        conclude(&mut self.store, &self.name, ended)
    }
}

impl source::Host for Guest {
    fn size(&mut self) -> wasmtime::Result<u64> {
        Ok(self.source.as_ref().map_or(0, |file| file.size()))
    }

    fn read(&mut self, offset: u64, length: u64) -> wasmtime::Result<Vec<u8>> {
        let Some(file) = &self.source else {
            return Ok(Vec::new());
        };
        // The size was checked against the `decode` limit when the file was opened.
        let read = file.read_at(
            offset,
            length.min(file.size().saturating_sub(offset)) as usize,
        );
        let bytes =
            read.map_err(|error| Stop(Fault::refused(&escape(&file.asked), error).into()))?;
        lock(&self.call.trail).bytes_read += bytes.len() as u64;
        Ok(bytes)
    }
}

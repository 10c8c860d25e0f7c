//! A decoder's instance with its file open.

use super::exports::{Exports, Linked};
use super::instance::Instance;
use super::state::{DecoderState, Sink};
use crate::failure::Failure;
use crate::fs::{Source, Spool};
use crate::sandbox::bindings::areas::{Region, Size};
use crate::sandbox::bindings::decoding::DecodeError;
use crate::sandbox::bindings::members::Kind;
use crate::sandbox::bindings::pages::{Outline, Page, Picture};
use crate::sandbox::bindings::unpacking::Contents;
use crate::sandbox::guest::Guest;
use std::sync::Arc;
use wasmtime::Store;
use wasmtime::component::ResourceAny;

pub(in crate::sandbox) struct Session {
    instance: Instance,
    exports: Exports,
    file: ResourceAny,
}

/// How a file is to be opened.
#[derive(Clone, Copy)]
pub(in crate::sandbox) struct Opening<'a> {
    pub password: Option<&'a str>,
    /// Through the decoder's `document-view`.
    pub as_document: bool,
}

/// What is known of a file once it is open.
#[derive(Clone)]
pub(in crate::sandbox) struct Overview {
    pub outline: Outline,
    /// `None` if it is no container.
    pub kind: Option<Kind>,
}

pub(in crate::sandbox) struct DecodedPage {
    pub number: u32,
    pub page: Page,
    pub text: String,
    /// Otherwise `text` is only the start.
    pub is_whole: bool,
}

impl Session {
    pub(super) async fn open(
        name: &str,
        linked: &Linked,
        guest: Guest,
        source: Arc<Source>,
        opening: Opening<'_>,
    ) -> Result<Option<(Self, Overview)>, Failure> {
        let mut instance = Instance::new(name, linked.engine(), guest, source);
        let timer = instance.start();
        let ran = timer
            .run(open_file(linked, &mut instance.store, opening))
            .await;
        match instance.finish(ran)? {
            Ok((exports, file, overview)) => Ok(Some((
                Self {
                    instance,
                    exports,
                    file,
                },
                overview,
            ))),
            Err(DecodeError::NotMine) => Ok(None),
            Err(error) => Err(instance.failure(error)),
        }
    }

    pub fn is_usable(&self) -> bool {
        !self.instance.is_broken
    }

    /// A decoder that streams may stop after `enough` bytes of the text.
    pub async fn page(&mut self, number: u32, enough: u64) -> Result<DecodedPage, Failure> {
        let timer = self.instance.start();
        let store = &mut self.instance.store;
        let Some(streaming) = &self.exports.streaming else {
            let file = self.exports.decoding.file();
            let ran = timer.run(file.call_page(store, self.file, number)).await;
            let (page, text) = self.instance.answer(ran)?;
            return Ok(DecodedPage {
                number,
                page,
                text,
                is_whole: true,
            });
        };
        store.data_mut().text = Some(Vec::new());
        let ran = timer
            .run(streaming.call_write_page(&mut *store, self.file, number, enough))
            .await;
        let written = store.data_mut().text.take().unwrap_or_default();
        store.data_mut().guest.memory.end_streaming();
        let (page, is_whole) = self.instance.answer(ran)?;
        let broke = |rule: &str| self.instance.failure(DecodeError::Other(rule.into()));
        let mut text = String::from_utf8(written).map_err(|_| broke("its text is not UTF-8"))?;
        if !is_whole && (text.len() as u64) < enough {
            return Err(broke("it stopped before it had written enough"));
        }
        text.shrink_to_fit();
        Ok(DecodedPage {
            number,
            page,
            text,
            is_whole,
        })
    }

    pub async fn picture(&mut self, number: u32) -> Result<Picture, Failure> {
        let (timer, file) = (self.instance.start(), self.exports.decoding.file());
        let ran = timer
            .run(file.call_picture(&mut self.instance.store, self.file, number))
            .await;
        self.instance.answer(ran)
    }

    /// `None` if the decoder cannot draw a part of the page.
    pub async fn page_size(&mut self, number: u32) -> Result<Option<Size>, Failure> {
        let Some(regions) = &self.exports.regions else {
            return Ok(None);
        };
        let timer = self.instance.start();
        let ran = timer
            .run(regions.call_page_size(&mut self.instance.store, self.file, number))
            .await;
        self.instance.answer(ran)
    }

    pub async fn draw_region(&mut self, number: u32, region: Region) -> Result<Picture, Failure> {
        let Some(regions) = &self.exports.regions else {
            return Err(self.instance.lacks("draw a part of a page"));
        };
        let timer = self.instance.start();
        let store = &mut self.instance.store;
        let ran = timer
            .run(regions.call_draw_region(store, self.file, number, region))
            .await;
        self.instance.answer(ran)
    }

    pub async fn list_members(&mut self) -> Result<Contents, Failure> {
        let Some(unpacking) = &self.exports.unpacking else {
            return Err(self.instance.lacks("unpack"));
        };
        let timer = self.instance.start();
        let ran = timer
            .run(unpacking.call_list_members(&mut self.instance.store, self.file))
            .await;
        self.instance.answer(ran)
    }

    /// Gives back the spool even after a failure, with what was unpacked until then.
    pub async fn unpack(&mut self, id: u64, sink: Sink) -> (Spool, Result<(), Failure>) {
        let empty = sink.spool.clone();
        let Some(unpacking) = &self.exports.unpacking else {
            return (empty, Err(self.instance.lacks("unpack")));
        };
        let member = sink.path.clone();
        self.instance.store.data_mut().sink = Some(sink);
        let timer = self.instance.start();
        let ran = timer
            .run(unpacking.call_unpack(&mut self.instance.store, self.file, id))
            .await;
        let sink = self.instance.store.data_mut().sink.take();
        let outcome = self
            .instance
            .finish(ran)
            .and_then(|unpacked| unpacked.map_err(|error| self.instance.failure_of(member, error)));
        (sink.map_or(empty, |sink| sink.spool), outcome)
    }
}

async fn open_file(
    linked: &Linked,
    store: &mut Store<DecoderState>,
    opening: Opening<'_>,
) -> wasmtime::Result<Result<(Exports, ResourceAny, Overview), DecodeError>> {
    let exports = linked.instantiate(store).await?;
    let opened = match exports
        .document_view
        .as_ref()
        .filter(|_| opening.as_document)
    {
        Some(view) => view.call_open(&mut *store).await?,
        None => {
            exports
                .decoding
                .file()
                .call_open(&mut *store, opening.password)
                .await?
        }
    };
    let (file, outline) = match opened {
        Ok(opened) => opened,
        Err(error) => return Ok(Err(error)),
    };
    let kind = match &exports.unpacking {
        Some(unpacking) => unpacking.call_container_kind(store, file).await?,
        None => None,
    };
    Ok(Ok((exports, file, Overview { outline, kind })))
}

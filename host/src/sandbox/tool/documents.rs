//! The `documents` import.

use super::state::ToolState;
use crate::failure::Failure;
use crate::sandbox::bindings::pages::{Outline, Page, Picture};
use crate::sandbox::bindings::types::{Problem, ToolError};
use crate::sandbox::bindings::{self, Descriptor, DocumentId};
use crate::sandbox::convert;
use crate::sandbox::documents::{self, Document};
use crate::sandbox::memory::HostTrap;
use wasmtime::Result;
use wasmtime::component::Resource;

/// The outer error is a trap, which ends the call. The inner one is the guest's to handle.
type Answer<T> = Result<Result<T, ToolError>>;

impl ToolState {
    fn current_document(&mut self, id: &Resource<DocumentId>) -> Result<&mut Document> {
        let is_current = self.guest.table.get(id)?.0 == self.documents_opened;
        match &mut self.document {
            Some(document) if is_current => Ok(document),
            _ => Err(wasmtime::format_err!(
                "it used a document after opening another"
            )),
        }
    }

    /// The contract has no case for a decoder's crash or limit. The guest gets `decoder-failed`,
    /// and the host keeps the cause in case the guest returns that error as its own.
    fn answer<T>(&mut self, result: Result<T, Failure>) -> Answer<T> {
        let failure = match result {
            Ok(value) => return Ok(Ok(value)),
            Err(failure) => failure,
        };
        self.decoder_failure = None;
        if let Failure::InDecoder { path, .. } = &failure {
            let (code, _) = failure.classify();
            let problem = Problem {
                path: path.clone(),
                detail: format!("its decoder ended with {code}"),
            };
            self.decoder_failure = Some(failure);
            return Ok(Err(ToolError::DecoderFailed(problem)));
        }
        Ok(Err(convert::tool_error(failure).map_err(HostTrap)?))
    }
}

impl bindings::documents::Host for ToolState {}

impl bindings::documents::HostDocument for ToolState {
    async fn open(
        &mut self,
        file: Resource<Descriptor>,
        password: Option<String>,
    ) -> Answer<Option<Resource<DocumentId>>> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        // The one before is closed first, because the call was admitted with room for one decoder.
        self.document = None;
        self.documents_opened += 1;
        match documents::open(&self.decoders, &self.guest.call, source, password).await {
            Ok(Some(document)) => {
                self.document = Some(document.into());
                Ok(Ok(Some(
                    self.guest.table.push(DocumentId(self.documents_opened))?,
                )))
            }
            Ok(None) => Ok(Ok(None)),
            Err(failure) => self.answer(Err(failure)),
        }
    }

    fn outline(&mut self, id: Resource<DocumentId>) -> Result<Outline> {
        Ok(self.current_document(&id)?.outline().clone())
    }

    async fn page(&mut self, id: Resource<DocumentId>, number: u32) -> Answer<(Page, u64)> {
        let decoded = self.current_document(&id)?.page(number).await;
        let page = decoded.map(|decoded| (decoded.page.clone(), decoded.text.len() as u64));
        self.answer(page)
    }

    async fn text(
        &mut self,
        id: Resource<DocumentId>,
        number: u32,
        offset: u64,
        length: u64,
    ) -> Answer<Vec<u8>> {
        let text = self
            .current_document(&id)?
            .text(number, offset, length)
            .await;
        self.answer(text)
    }

    async fn picture(&mut self, id: Resource<DocumentId>, number: u32) -> Answer<Picture> {
        let picture = self.current_document(&id)?.picture(number).await;
        self.answer(picture)
    }

    fn drop(&mut self, id: Resource<DocumentId>) -> Result<()> {
        if self.guest.table.delete(id)?.0 == self.documents_opened {
            self.document = None;
        }
        Ok(())
    }
}

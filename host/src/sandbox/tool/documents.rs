//! The `documents` and `views` imports.

use super::state::{Answer, ToolState};
use crate::sandbox::bindings::areas::{Region, Size};
use crate::sandbox::bindings::members::Kind;
use crate::sandbox::bindings::pages::{Outline, Page, Picture};
use crate::sandbox::bindings::{self, Descriptor, DocumentId};
use crate::sandbox::documents::{self, Document};
use wasmtime::Result;
use wasmtime::component::Resource;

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

    /// Makes a file the call's document, if a decoder takes it and `is_wanted`.
    async fn open_document(
        &mut self,
        file: Resource<Descriptor>,
        password: Option<String>,
        as_document: bool,
        is_wanted: fn(&Document) -> bool,
    ) -> Answer<Option<Resource<DocumentId>>> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        // The one before is closed first, because the call was admitted with room for one document.
        self.document = None;
        self.documents_opened += 1;
        match documents::open(
            &self.decoders,
            &self.guest.call,
            source,
            password,
            as_document,
        )
        .await
        {
            Ok(Some(document)) if is_wanted(&document) => {
                self.document = Some(document.into());
                let id = self.guest.table.push(DocumentId(self.documents_opened))?;
                Ok(Ok(Some(id)))
            }
            Ok(_) => Ok(Ok(None)),
            Err(failure) => self.answer(Err(failure)),
        }
    }
}

impl bindings::documents::Host for ToolState {}

impl bindings::documents::HostDocument for ToolState {
    async fn open(
        &mut self,
        file: Resource<Descriptor>,
        password: Option<String>,
    ) -> Answer<Option<Resource<DocumentId>>> {
        // A tool that does not know of containers would report one as an empty document.
        let has_pages = |document: &Document| {
            !matches!(document.kind(), Some(Kind::Archive | Kind::Compressed))
        };
        self.open_document(file, password, false, has_pages).await
    }

    fn outline(&mut self, id: Resource<DocumentId>) -> Result<Outline> {
        Ok(self.current_document(&id)?.outline().clone())
    }

    async fn page(&mut self, id: Resource<DocumentId>, number: u32) -> Answer<(Page, u64)> {
        let decoded = self.current_document(&id)?.page(number, u64::MAX).await;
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

impl bindings::views::Host for ToolState {
    async fn open(
        &mut self,
        file: Resource<Descriptor>,
        password: Option<String>,
        as_document: bool,
    ) -> Answer<Option<Resource<DocumentId>>> {
        self.open_document(file, password, as_document, |_| true)
            .await
    }

    fn container_kind(&mut self, id: Resource<DocumentId>) -> Result<Option<Kind>> {
        Ok(self.current_document(&id)?.kind())
    }

    async fn page_start(
        &mut self,
        id: Resource<DocumentId>,
        number: u32,
        wanted: u64,
    ) -> Answer<(Page, u64, bool)> {
        let decoded = self.current_document(&id)?.page(number, wanted).await;
        let start =
            decoded.map(|start| (start.page.clone(), start.text.len() as u64, start.is_whole));
        self.answer(start)
    }

    async fn page_size(&mut self, id: Resource<DocumentId>, number: u32) -> Answer<Option<Size>> {
        let size = self.current_document(&id)?.page_size(number).await;
        self.answer(size)
    }

    async fn draw_region(
        &mut self,
        id: Resource<DocumentId>,
        number: u32,
        region: Region,
    ) -> Answer<Picture> {
        let picture = self
            .current_document(&id)?
            .draw_region(number, region)
            .await;
        self.answer(picture)
    }
}

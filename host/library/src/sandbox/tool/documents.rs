//! The `documents` import.

use super::state::{Answer, ToolState};
use crate::sandbox::bindings::documents::{Decoded, Host, HostDocument};
use crate::sandbox::bindings::pages::{
    Bookmark, Heading, Mark, Overview, Picture, Region, Size, View,
};
use crate::sandbox::bindings::{Descriptor, DocumentId};
use crate::sandbox::documents::{self, Document};
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime::error::Context;

type Id = Resource<DocumentId>;

/// About what the host holds for a document that is not in use.
fn resting_bytes(overview: &Overview) -> usize {
    let texts = [&overview.format]
        .into_iter()
        .chain(&overview.unit)
        .chain(&overview.page_names)
        .chain(&overview.notes);
    size_of::<Document>()
        + texts
            .map(|text| size_of::<String>() + text.len())
            .sum::<usize>()
}

impl ToolState {
    fn document(&mut self, id: &Id) -> Result<&mut Document> {
        let key = self.guest.table.get(id)?.0;
        self.documents
            .switch_to(key)
            .context("it used a closed document")
    }
}

impl Host for ToolState {}

impl HostDocument for ToolState {
    async fn open(
        &mut self,
        file: Resource<Descriptor>,
        password: Option<String>,
        as_document: bool,
    ) -> Answer<Option<(Id, Overview)>> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        let key = self.documents.make_room();
        if let Some(ahead) = &self.ahead {
            ahead.hand_over(&source).await;
        }
        let trail = &self.guest.call.trail;
        let path = source.path().to_vec();
        let document = match documents::open(
            &self.decoders,
            &self.guest.call,
            source,
            password,
            as_document,
        )
        .await
        {
            Ok(Some(document)) => document,
            other => return self.answer(other.map(|_| None)),
        };
        let overview = document.overview().clone();
        trail.note_document(&path, overview.page_count);
        self.guest.memory.charge(resting_bytes(&overview))?;
        self.documents.insert(key, document);
        Ok(Ok(Some((
            self.guest.table.push(DocumentId(key))?,
            overview,
        ))))
    }

    async fn page(&mut self, id: Id, number: u32, view: View, wanted: u64) -> Answer<Decoded> {
        let decoded = self
            .document(&id)?
            .page(number, view, wanted)
            .await
            .map(|decoded| Decoded {
                page: decoded.page.clone(),
                length: decoded.text.len() as u64,
                is_whole: decoded.is_whole,
            });
        self.answer(decoded)
    }

    async fn read(
        &mut self,
        id: Id,
        number: u32,
        view: View,
        offset: u64,
        length: u64,
    ) -> Answer<Vec<u8>> {
        let end = offset.saturating_add(length);
        let bytes = self
            .document(&id)?
            .page(number, view, end)
            .await
            .map(|page| {
                let clamp = |at: u64| at.min(page.text.len() as u64) as usize;
                page.text.as_bytes()[clamp(offset)..clamp(end)].to_vec()
            });
        self.answer(bytes)
    }

    async fn marks(&mut self, id: Id, number: u32, offset: u64, length: u64) -> Answer<Vec<Mark>> {
        let end = offset.saturating_add(length);
        let marks = self
            .document(&id)?
            .page(number, View::Text, end)
            .await
            .map(|page| {
                let later = &page.marks[page
                    .marks
                    .partition_point(|mark| u64::from(mark.end) <= offset)..];
                later[..later.partition_point(|mark| u64::from(mark.start) < end)].to_vec()
            });
        self.answer(marks)
    }

    async fn outline(&mut self, id: Id, number: u32, wanted: u64) -> Answer<Vec<Heading>> {
        let page = self.document(&id)?.page(number, View::Text, wanted).await;
        let outline = page.map(|page| page.outline.clone());
        self.answer(outline)
    }

    async fn bookmarks(&mut self, id: Id) -> Answer<Vec<Bookmark>> {
        let bookmarks = self.document(&id)?.bookmarks().await;
        self.answer(bookmarks)
    }

    async fn page_size(&mut self, id: Id, number: u32) -> Answer<Option<Size>> {
        let size = self.document(&id)?.page_size(number).await;
        self.answer(size)
    }

    async fn draw(&mut self, id: Id, number: u32, region: Option<Region>) -> Answer<Picture> {
        let picture = self.document(&id)?.draw(number, region).await;
        self.answer(picture)
    }

    fn drop(&mut self, id: Id) -> Result<()> {
        if let Some(document) = self.documents.remove(self.guest.table.delete(id)?.0) {
            self.guest.memory.refund(resting_bytes(document.overview()));
        }
        Ok(())
    }
}

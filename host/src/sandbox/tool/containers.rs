//! The `containers` import.

use super::state::{Answer, ToolState};
use crate::failure::Failure;
use crate::fs::{Inside, Source};
use crate::sandbox::bindings::types::ToolError;
use crate::sandbox::bindings::{Descriptor, containers};
use wasmtime::Result;
use wasmtime::component::Resource;

/// Something that was opened in a container, and sentences about that container.
type Opened = Option<(Resource<Descriptor>, Vec<String>)>;

impl ToolState {
    fn hand_over(
        &mut self,
        opened: Result<Option<(Descriptor, Vec<String>)>, Failure>,
    ) -> Answer<Opened> {
        let opened = match opened {
            Ok(Some((descriptor, notes))) => Ok(Some((self.guest.table.push(descriptor)?, notes))),
            Ok(None) => Ok(None),
            Err(failure) => Err(failure),
        };
        self.answer(opened)
    }
}

impl containers::Host for ToolState {
    fn use_password(&mut self, password: String) -> Result<()> {
        self.unpacker()?.use_password(password);
        Ok(())
    }

    async fn enter(&mut self, file: Resource<Descriptor>) -> Answer<Opened> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        let top = self.unpacker()?.enter(&source).await;
        let top = top.map_err(|error| error.into_failure(&source.display()));
        let with_notes = |top: Inside| {
            let notes = top.container.notes.clone();
            (Descriptor::Members(top), notes)
        };
        self.hand_over(top.map(|top| top.map(with_notes)))
    }

    async fn decompress(&mut self, file: Resource<Descriptor>) -> Answer<Opened> {
        let source = match self.source(&file)? {
            Ok(source) => source,
            Err(failure) => return self.answer(Err(failure)),
        };
        let content = self.unpacker()?.decompress(&source).await;
        let content = content.map_err(|error| error.into_failure(&source.display()));
        let as_file = |(content, notes): (Source, _)| (Descriptor::File(content.into()), notes);
        self.hand_over(content.map(|content| content.map(as_file)))
    }

    fn members_on_page(
        &mut self,
        folder: Resource<Descriptor>,
        number: u32,
    ) -> Result<Vec<String>> {
        Ok(match (self.guest.files(), self.guest.table.get(&folder)?) {
            (Some(files), Descriptor::Members(top)) => files.root.members_on_page(top, number),
            _ => Vec::new(),
        })
    }

    async fn check_changeable(&mut self, path: String) -> Answer<()> {
        let checked = self.unpacker()?.check_changeable(&path).await;
        self.answer(checked)
    }

    fn take_cause(&mut self) -> Result<Option<ToolError>> {
        match self.unpacker()?.cause.take() {
            Some(cause) => Ok(self.answer::<()>(Err(cause))?.err()),
            None => Ok(None),
        }
    }
}

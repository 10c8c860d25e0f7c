//! The `attach` and `write` imports. They only stage: nothing happens until the tool has returned.

use super::state::ToolState;
use crate::effects::{Staged, StagedAttach, StagedWrite};
use crate::failure::Failure;
use crate::fs::Source;
use crate::sandbox::bindings::types::ToolError;
use crate::sandbox::bindings::{Descriptor, attach, write};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;

impl ToolState {
    fn stage_effect(&mut self, effect: Result<Staged, Failure>) -> Result<Result<(), ToolError>> {
        let failure = match effect {
            _ if self.staged.is_some() => Failure::Other("A call can have only one effect.".into()),
            Err(failure) => failure,
            Ok(effect) => {
                self.staged = Some(effect);
                return Ok(Ok(()));
            }
        };
        self.answer(Err(failure))
    }

    fn write_effect(
        &self,
        path: Vec<u8>,
        replaces: Option<Arc<Source>>,
        content: Vec<u8>,
    ) -> Result<Staged, Failure> {
        let files = self
            .guest
            .files()
            .ok_or_else(|| Failure::Other("There is no workspace.".into()))?;
        StagedWrite::new(&files.root, path, replaces, content, &self.guest.limits)
            .map(Staged::Write)
    }
}

impl attach::Host for ToolState {
    fn stage(
        &mut self,
        file: Resource<Descriptor>,
        target: Option<String>,
    ) -> Result<Result<(), ToolError>> {
        let effect = self
            .source(&file)?
            .and_then(|source| StagedAttach::new(source, target, &self.guest.limits));
        self.stage_effect(effect.map(Staged::Attach))
    }
}

impl write::Host for ToolState {
    async fn create(&mut self, path: String, content: Vec<u8>) -> Result<Result<(), ToolError>> {
        let checked = self.unpacker()?.check_changeable(&path).await;
        self.stage_effect(checked.and_then(|()| self.write_effect(path.into(), None, content)))
    }

    fn replace(
        &mut self,
        file: Resource<Descriptor>,
        content: Vec<u8>,
    ) -> Result<Result<(), ToolError>> {
        let effect = self
            .source(&file)?
            .and_then(|source| self.write_effect(source.asked().into(), Some(source), content));
        self.stage_effect(effect)
    }
}

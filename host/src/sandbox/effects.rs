//! The `attach` and `write` imports. They only take note; nothing happens until the tool has returned.

use super::bindings::tool::filecell::tool::{attach, write};
use super::filesystem::Handle;
use super::guest::Guest;
use crate::effects::{Staged, StagedAttach, StagedWrite};
use crate::outcome::Fault;
use crate::tree::{Node, OpenFile, as_text};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::Resource;

impl Guest {
    pub(super) fn file(&self, handle: &Resource<Handle>) -> Result<Result<Arc<OpenFile>, Fault>> {
        Ok(match &self.table.get(handle)?.0 {
            Node::File(file) => Ok(file.clone()),
            Node::Folder(folder) => Err(Fault::IsDirectory(as_text(&folder.path))),
        })
    }

    fn stage_effect(&mut self, effect: Result<Staged, Fault>) -> Result<(), Fault> {
        if self.staged.is_some() {
            return Err(Fault::Other("A call can have only one effect.".into()));
        }
        self.staged = Some(effect?);
        Ok(())
    }

    fn stage_write(
        &mut self,
        path: Vec<u8>,
        replaces: Option<Arc<OpenFile>>,
        content: Vec<u8>,
    ) -> Result<(), Fault> {
        let root = self
            .root()
            .ok_or_else(|| Fault::Other("There is no workspace.".into()))?;
        self.stage_effect(
            StagedWrite::new(root, path, replaces, content, &self.limits).map(Staged::Write),
        )
    }
}

impl attach::Host for Guest {
    fn stage(
        &mut self,
        file: Resource<Handle>,
        target: Option<String>,
    ) -> Result<Result<(), Fault>> {
        let staged = self
            .file(&file)?
            .and_then(|file| StagedAttach::new(file, target, &self.limits));
        Ok(self.stage_effect(staged.map(Staged::Attach)))
    }
}

impl write::Host for Guest {
    fn create(&mut self, path: String, content: Vec<u8>) -> Result<Result<(), Fault>> {
        Ok(self.stage_write(path.into(), None, content))
    }

    fn replace(&mut self, file: Resource<Handle>, content: Vec<u8>) -> Result<Result<(), Fault>> {
        Ok(self
            .file(&file)?
            .and_then(|file| self.stage_write(file.asked.clone(), Some(file), content)))
    }
}

//! The imports of effects. They only stage: nothing happens until the tool has returned.

use super::state::ToolState;
use crate::effects::{
    Staged, StagedAppend, StagedAttach, StagedDelete, StagedMove, StagedUndo, StagedWrite, Undoer,
};
use crate::failure::Failure;
use crate::fs::{FsError, Node, Root, Source, path};
use crate::sandbox::bindings::types::ToolError;
use crate::sandbox::bindings::{Descriptor, attach, delete, move_, undo, write};
use crate::sandbox::containers::Unpacker;
use crate::util::unblock;
use std::sync::Arc;
use std::time::Duration;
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
    ) -> Result<StagedWrite, Failure> {
        StagedWrite::new(&*self.root()?, path, replaces, content, &self.guest.limits)
    }

    /// The outer error is a trap, as for [`Self::source`].
    fn replacement(
        &self,
        file: &Resource<Descriptor>,
        content: Vec<u8>,
    ) -> Result<Result<StagedWrite, Failure>> {
        let file = self.source(file)?;
        Ok(file.and_then(|file| self.write_effect(file.asked().into(), Some(file), content)))
    }

    fn root(&self) -> Result<Arc<Root>, Failure> {
        match self.guest.files() {
            Some(files) => Ok(files.root.clone()),
            None => Err(Failure::Other("There is no workspace.".into())),
        }
    }
}

async fn move_effect(
    root: Arc<Root>,
    unpacker: &mut Unpacker,
    path: String,
    to: String,
    time: Duration,
) -> Result<Staged, Failure> {
    unpacker.check_changeable(&path).await?;
    unpacker.check_changeable(&to).await?;
    let (walked, ends) = (root.clone(), (path.clone(), to.clone()));
    let staged = unblock(move || StagedMove::new(&walked, ends.0, ends.1, time)).await?;
    match root.open(root.top(), path.as_bytes(), false) {
        Ok(Node::File(file)) if file.id() == staged.id => {
            unpacker.check_renaming(&file, to.as_bytes()).await?;
        }
        Ok(Node::File(_)) => return Err(Failure::from_fs(&path, FsError::Changed)),
        // A folder's files keep their names, a link keeps its target's, and the last cannot be read.
        Ok(Node::Folder(_)) | Err(FsError::LinkLoop | FsError::PermissionDenied) => {}
        Err(error) => return Err(Failure::from_fs(&path, error)),
    }
    for covered in &staged.covered {
        let name = path::to_text(&covered.path);
        let opened = root.open(root.top(), &covered.path, false);
        if let Node::File(file) = opened.map_err(|error| Failure::from_fs(&name, error))?
            && Box::pin(unpacker.is_container(&file)).await
        {
            return Err(Failure::CoveredContainer(name));
        }
    }
    Ok(Staged::Move(staged))
}

impl attach::Host for ToolState {
    async fn stage(
        &mut self,
        file: Resource<Descriptor>,
        target: Option<String>,
    ) -> Result<Result<(), ToolError>> {
        let (file, limits) = (self.source(&file)?, self.guest.limits.clone());
        let unpacker = self.unpacker()?;
        let effect = async {
            let file = file?;
            let staged = StagedAttach::new(file.clone(), target, &limits)?;
            unpacker.check_bytes(&file).await.map(|()| staged)
        };
        let effect = effect.await;
        self.stage_effect(effect.map(Staged::Attach))
    }
}

impl write::Host for ToolState {
    async fn create(&mut self, path: String, content: Vec<u8>) -> Result<Result<(), ToolError>> {
        let checked = self.unpacker()?.check_changeable(&path).await;
        let write = checked.and_then(|()| self.write_effect(path.into(), None, content));
        self.stage_effect(write.map(Staged::Write))
    }

    fn replace(
        &mut self,
        file: Resource<Descriptor>,
        content: Vec<u8>,
    ) -> Result<Result<(), ToolError>> {
        let write = self.replacement(&file, content)?;
        self.stage_effect(write.map(Staged::Write))
    }

    fn overwrite(
        &mut self,
        file: Resource<Descriptor>,
        content: Vec<u8>,
    ) -> Result<Result<(), ToolError>> {
        let write = self.replacement(&file, content)?;
        self.stage_effect(write.map(StagedWrite::unless_stale).map(Staged::Write))
    }

    fn append(
        &mut self,
        file: Resource<Descriptor>,
        content: Vec<u8>,
    ) -> Result<Result<(), ToolError>> {
        let stage = |file| StagedAppend::stage(&*self.root()?, file, content, &self.guest.limits);
        let effect = self.source(&file)?.and_then(stage);
        self.stage_effect(effect)
    }
}

impl move_::Host for ToolState {
    async fn stage(&mut self, path: String, to: String) -> Result<Result<(), ToolError>> {
        // The other half is for the tool to answer in.
        let time = self.guest.time_left() / 2;
        let effect = match self.root() {
            Ok(root) => move_effect(root, self.unpacker()?, path, to, time).await,
            Err(failure) => Err(failure),
        };
        self.stage_effect(effect)
    }
}

impl delete::Host for ToolState {
    async fn stage(&mut self, path: String) -> Result<Result<(), ToolError>> {
        let checked = self.unpacker()?.check_changeable(&path).await;
        let effect = checked.and_then(|()| StagedDelete::new(&*self.root()?, path));
        self.stage_effect(effect.map(Staged::Delete))
    }
}

impl undo::Host for ToolState {
    fn stage(&mut self, change: Option<String>) -> Result<Result<(), ToolError>> {
        self.stage_effect(Ok(Staged::Undo(StagedUndo {
            change,
            by: Undoer::Tool,
        })))
    }
}

//! The imports of effects. They only stage: nothing happens until the tool has returned.

use super::staging::check_write_limit;
use super::state::{Answer, ToolState};
use crate::effects::{
    Content, Operation, Staged, StagedAppend, StagedAttach, StagedDelete, StagedMove, StagedUndo,
    StagedWrite, Undoer,
};
use crate::failure::Failure;
use crate::limits::Limit;
use crate::sandbox::bindings::{Descriptor, Draft, attach, delete, move_, undo, write};
use crate::sandbox::containers::Unpacker;
use filecell_contract::names::escape;
use filecell_fs::{FsError, Node, Root, Source, path};
use filecell_util::unblock;
use std::sync::Arc;
use std::time::Duration;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime::error::Context;

const COPY_BYTES: usize = 1 << 20;

impl ToolState {
    /// For an attachment or an undo.
    fn stage_alone(&mut self, effect: Result<Staged, Failure>) -> Answer<()> {
        let staged = effect.and_then(|effect| self.staging.set_only(effect));
        self.answer(staged)
    }

    /// `bytes` is about what it holds in memory.
    fn stage_change(&mut self, operation: Result<Operation, Failure>, bytes: usize) -> Answer<()> {
        const OPERATION_BYTES: usize = 512;
        let staged =
            operation.and_then(|operation| self.staging.add(operation, &self.guest.limits));
        if staged.is_ok() {
            self.guest.memory.charge(OPERATION_BYTES + bytes)?;
        }
        self.answer(staged)
    }

    fn write_operation(
        &mut self,
        path: Vec<u8>,
        replaces: Option<Arc<Source>>,
        bytes: &[u8],
    ) -> Result<StagedWrite, Failure> {
        let (files, mut content) = (self.guest.files_or_failure()?, Content::default());
        StagedWrite::check(&files.root, &path, replaces.as_deref())?;
        self.staging.write(
            &mut content,
            bytes,
            &escape(&path),
            files,
            &self.guest.limits,
        )?;
        Ok(StagedWrite::new(path, replaces, content))
    }

    /// The outer error is a trap, as for [`Self::source`].
    fn replacement(
        &mut self,
        file: &Resource<Descriptor>,
        content: &[u8],
    ) -> Result<Result<StagedWrite, Failure>> {
        let file = self.source(file)?;
        Ok(file.and_then(|file| self.write_operation(file.asked().into(), Some(file), content)))
    }

    /// A file that has other names is replaced instead, since one of them may be outside.
    fn addition(&mut self, file: Arc<Source>, content: Vec<u8>) -> Result<Operation, Failure> {
        let kept = if file.has_other_names() {
            file.size()
        } else {
            0
        };
        StagedWrite::check(
            &self.guest.files_or_failure()?.root,
            file.asked(),
            Some(&file),
        )?;
        check_write_limit(
            &file.display(),
            kept + content.len() as u64,
            &self.guest.limits,
        )?;
        if !file.has_other_names() {
            let max_hashed_bytes = self.guest.limits.get(Limit::Write);
            return Ok(Operation::Append(StagedAppend::new(
                file,
                content,
                max_hashed_bytes,
            )));
        }
        let old = file
            .read_at(0, kept as usize)
            .map_err(|error| Failure::from_fs(&file.display(), error))?;
        let write = self.write_operation(file.asked().into(), Some(file), &[old, content].concat());
        write.map(Operation::Write)
    }

    fn extend_draft(&mut self, draft: &Resource<Draft>, bytes: &[u8]) -> Answer<()> {
        let (call, draft) = (&self.guest.call, self.guest.table.get_mut(draft)?);
        let files = call.files.as_ref().context("it wrote outside a call")?;
        let parts = draft.content.part_count();
        let stored = self.staging.store(
            &mut draft.content,
            bytes,
            &draft.path,
            files,
            &self.guest.limits,
        );
        // Drafts that are written by turns are kept in many parts.
        self.guest
            .memory
            .charge((draft.content.part_count() - parts) * 2 * size_of::<u64>())?;
        self.answer(stored)
    }

    fn finished_draft(
        &self,
        path: Vec<u8>,
        replaces: Option<Arc<Source>>,
        content: Content,
    ) -> Result<Operation, Failure> {
        StagedWrite::check(&*self.root()?, &path, replaces.as_deref())?;
        Ok(Operation::Write(StagedWrite::new(path, replaces, content)))
    }

    fn root(&self) -> Result<Arc<Root>, Failure> {
        Ok(self.guest.files_or_failure()?.root.clone())
    }
}

async fn move_effect(
    root: Arc<Root>,
    unpacker: &mut Unpacker,
    path: String,
    to: String,
    time: Duration,
) -> Result<Operation, Failure> {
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
    Ok(Operation::Move(staged))
}

impl attach::Host for ToolState {
    async fn stage(&mut self, file: Resource<Descriptor>, target: Option<String>) -> Answer<()> {
        let (file, limits) = (self.source(&file)?, self.guest.limits.clone());
        let unpacker = self.unpacker()?;
        let effect = async {
            let file = file?;
            let staged = StagedAttach::new(file.clone(), target, &limits)?;
            unpacker.check_bytes(&file).await.map(|()| staged)
        };
        let effect = effect.await;
        self.stage_alone(effect.map(Staged::Attach))
    }
}

impl write::Host for ToolState {
    async fn create(&mut self, path: String, content: Vec<u8>) -> Answer<()> {
        let (checked, bytes) = (self.unpacker()?.check_changeable(&path).await, path.len());
        let write = checked.and_then(|()| self.write_operation(path.into(), None, &content));
        self.stage_change(write.map(Operation::Write), bytes)
    }

    fn replace(&mut self, file: Resource<Descriptor>, content: Vec<u8>) -> Answer<()> {
        let write = self.replacement(&file, &content)?;
        self.stage_change(write.map(Operation::Write), 0)
    }

    fn overwrite(&mut self, file: Resource<Descriptor>, content: Vec<u8>) -> Answer<()> {
        let write = self.replacement(&file, &content)?;
        self.stage_change(
            write.map(StagedWrite::unless_stale).map(Operation::Write),
            0,
        )
    }

    fn append(&mut self, file: Resource<Descriptor>, content: Vec<u8>) -> Answer<()> {
        let bytes = content.len();
        let operation = self
            .source(&file)?
            .and_then(|file| self.addition(file, content));
        self.stage_change(operation, bytes)
    }
}

impl write::HostDraft for ToolState {
    fn new(&mut self, path: String) -> Result<Resource<Draft>> {
        self.guest.memory.charge(path.len())?;
        Ok(self.guest.table.push(Draft {
            path,
            content: Content::default(),
            written: 0,
        })?)
    }

    fn write(&mut self, draft: Resource<Draft>, bytes: Vec<u8>) -> Answer<()> {
        let own = self.guest.table.get_mut(&draft)?;
        own.written += bytes.len() as u64;
        if let Err(failure) = check_write_limit(&own.path, own.written, &self.guest.limits) {
            return self.answer(Err(failure));
        }
        self.extend_draft(&draft, &bytes)
    }

    async fn copy(&mut self, draft: Resource<Draft>, file: Resource<Descriptor>) -> Answer<()> {
        let file = match self.checked_source(&file).await? {
            Ok(file) => file,
            Err(failure) => return self.answer(Err(failure)),
        };
        let failure = |error| Failure::from_fs(&file.display(), error);
        for offset in (0..file.size()).step_by(COPY_BYTES) {
            let extended = match file.read_at(
                offset,
                (file.size() - offset).min(COPY_BYTES as u64) as usize,
            ) {
                Ok(bytes) => {
                    self.guest.call.trail.note_read(bytes.len());
                    self.extend_draft(&draft, &bytes)?
                }
                Err(error) => self.answer(Err(failure(error)))?,
            };
            if extended.is_err() {
                return Ok(extended);
            }
            // Other calls share this thread, and the time limit is only seen between two polls.
            tokio::task::yield_now().await;
        }
        self.answer(
            file.is_unchanged()
                .then_some(())
                .ok_or_else(|| failure(FsError::Changed)),
        )
    }

    async fn create(&mut self, draft: Resource<Draft>, path: String) -> Answer<()> {
        let (content, bytes) = (self.guest.table.delete(draft)?.content, path.len());
        let checked = self.unpacker()?.check_changeable(&path).await;
        let write = checked.and_then(|()| self.finished_draft(path.into(), None, content));
        self.stage_change(write, bytes)
    }

    fn replace(&mut self, draft: Resource<Draft>, file: Resource<Descriptor>) -> Answer<()> {
        let (content, file) = (self.guest.table.delete(draft)?.content, self.source(&file)?);
        let write =
            file.and_then(|file| self.finished_draft(file.asked().into(), Some(file), content));
        self.stage_change(write, 0)
    }

    fn drop(&mut self, draft: Resource<Draft>) -> Result<()> {
        self.guest.table.delete(draft)?;
        Ok(())
    }
}

impl move_::Host for ToolState {
    async fn stage(&mut self, path: String, to: String) -> Answer<()> {
        // Leave half of the time for the reply.
        let (time, bytes) = (self.guest.time_left() / 2, path.len() + to.len());
        let operation = match self.root() {
            Ok(root) => move_effect(root, self.unpacker()?, path, to, time).await,
            Err(failure) => Err(failure),
        };
        self.stage_change(operation, bytes)
    }
}

impl delete::Host for ToolState {
    async fn stage(&mut self, path: String) -> Answer<()> {
        let (checked, bytes) = (self.unpacker()?.check_changeable(&path).await, path.len());
        let deletion = checked.and_then(|()| StagedDelete::new(&*self.root()?, path));
        self.stage_change(deletion.map(Operation::Delete), bytes)
    }
}

impl undo::Host for ToolState {
    fn stage(&mut self, change: Option<String>) -> Answer<()> {
        self.stage_alone(Ok(Staged::Undo(StagedUndo {
            change,
            by: Undoer::Tool,
        })))
    }
}

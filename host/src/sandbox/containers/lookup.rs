//! Following a path that goes on through containers.

use super::unpacker::Unpacker;
use crate::failure::Failure;
use crate::fs::{FileOnPath, Folder, FsError, Inside, Metadata, Source};
use crate::names::escape;
use crate::sandbox::bindings::Descriptor;
use std::sync::Arc;

pub(in crate::sandbox) enum LookupError {
    Fs(FsError),
    /// A container is locked, damaged or past a limit. WASI has no code for any of these.
    Container(Box<Failure>),
}

impl From<FsError> for LookupError {
    fn from(error: FsError) -> Self {
        Self::Fs(error)
    }
}

impl From<Failure> for LookupError {
    fn from(failure: Failure) -> Self {
        Self::Container(failure.into())
    }
}

impl LookupError {
    pub fn into_failure(self, path: &str) -> Failure {
        match self {
            Self::Fs(error) => Failure::from_fs(path, error),
            Self::Container(failure) => *failure,
        }
    }
}

impl Unpacker {
    /// Opens a path that is known to be in a container, or to have met a file on its way.
    pub async fn open_path(
        &mut self,
        from: &Descriptor,
        path: &[u8],
        as_folder: bool,
    ) -> Result<Descriptor, LookupError> {
        let found = self.locate(from, path).await?;
        Ok(match found.member() {
            None => Descriptor::Members(found),
            Some(_) if as_folder => Descriptor::Members(self.enter_member(&found).await?),
            Some(_) => Descriptor::File(self.open_member(&found).await?.into()),
        })
    }

    /// As [`Self::open_path`]. A member is unpacked only if its size is not known otherwise.
    pub async fn describe_path(
        &mut self,
        from: &Descriptor,
        path: &[u8],
    ) -> Result<Metadata, LookupError> {
        let found = self.locate(from, path).await?;
        match found.member() {
            Some(member) if member.size.is_none() => {
                Ok(self.open_member(&found).await?.current_metadata()?)
            }
            _ => Ok(found.metadata()),
        }
    }

    pub async fn open_as_folder(&mut self, file: &Arc<Source>) -> Result<Inside, LookupError> {
        Ok(self.enter(file).await?.ok_or(FsError::NotDirectory)?)
    }

    /// Refuses a workspace-relative path that leads into a container.
    pub async fn check_changeable(&mut self, path: &str) -> Result<(), Failure> {
        let Ok(root) = self.files().map(|files| files.root.clone()) else {
            return Ok(());
        };
        if root.metadata(root.top(), path.as_bytes(), true).err() != Some(FsError::NotDirectory) {
            return Ok(());
        }
        let Ok(FileOnPath { file, .. }) = self.file_on_path(root.top(), path.as_bytes()) else {
            return Ok(());
        };
        let container = file.display();
        if Box::pin(self.is_container(&file.into())).await {
            return Err(Failure::ReadOnlyMember {
                path: escape(path.as_bytes()).into(),
                container,
            });
        }
        Ok(())
    }

    async fn locate(&mut self, from: &Descriptor, path: &[u8]) -> Result<Inside, LookupError> {
        let (mut folder, mut path) = match from {
            Descriptor::File(_) => return Err(FsError::NotDirectory.into()),
            Descriptor::Members(_) if path.is_empty() => return Err(FsError::NotFound.into()),
            Descriptor::Members(folder) => (folder.clone(), path.to_vec()),
            Descriptor::Folder(folder) => {
                let FileOnPath { file, rest } = self.file_on_path(folder, path)?;
                (self.open_as_folder(&file.into()).await?, rest)
            }
        };
        // Each round goes one container deeper, so `nesting` ends it.
        loop {
            let (found, rest) = self.files()?.root.walk_inside(&folder, &path)?;
            let Some(rest) = rest else { return Ok(found) };
            path = rest.to_vec();
            folder = self.enter_member(&found).await?;
        }
    }

    /// A file that cannot be opened is not known to be a container, so the first answer stands.
    fn file_on_path(&self, from: &Folder, path: &[u8]) -> Result<FileOnPath, FsError> {
        self.files()?
            .root
            .open_file_on_path(from, path)
            .map_err(|error| match error {
                FsError::Exhausted => error,
                _ => FsError::NotDirectory,
            })
    }

    async fn enter_member(&mut self, member: &Inside) -> Result<Inside, LookupError> {
        if let Some(top) = self.entered_before(member.metadata().id, &member.asked()) {
            return Ok(top);
        }
        let file = self.open_member(member).await?;
        self.open_as_folder(&file.into()).await
    }
}

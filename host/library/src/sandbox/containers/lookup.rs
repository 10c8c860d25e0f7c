//! Following a path that goes on through containers.

use super::unpacker::Unpacker;
use crate::failure::Failure;
use crate::sandbox::bindings::Descriptor;
use crate::sandbox::members::{LookupError, Members, Pending};
use filecell_contract::names::escape;
use filecell_fs::{FileOnPath, Folder, FsError, Inside, Metadata, Source};
use std::sync::Arc;

impl Members for Unpacker {
    fn open_path<'a>(
        &'a mut self,
        from: &'a Descriptor,
        path: &'a [u8],
        as_folder: bool,
    ) -> Pending<'a, Descriptor> {
        Box::pin(async move {
            let found = self.locate(from, path).await?;
            Ok(match found.member() {
                None => Descriptor::Members(found),
                Some(_) if as_folder => Descriptor::Members(self.enter_member(&found).await?),
                Some(_) => Descriptor::File(self.open_member(&found).await?.into()),
            })
        })
    }

    fn describe_path<'a>(
        &'a mut self,
        from: &'a Descriptor,
        path: &'a [u8],
    ) -> Pending<'a, Metadata> {
        Box::pin(async move {
            let found = self.locate(from, path).await?;
            match found.member() {
                Some(member) if member.size.is_none() => {
                    Ok(self.open_member(&found).await?.current_metadata()?)
                }
                _ => Ok(found.metadata()),
            }
        })
    }

    fn open_as_folder<'a>(&'a mut self, file: &'a Arc<Source>) -> Pending<'a, Inside> {
        Box::pin(async move { Ok(self.enter(file).await?.ok_or(FsError::NotDirectory)?) })
    }

    fn check_bytes<'a>(&'a mut self, file: &'a Arc<Source>) -> Pending<'a, (), Failure> {
        Box::pin(Unpacker::check_bytes(self, file))
    }
}

impl Unpacker {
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

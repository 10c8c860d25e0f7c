//! One name in a workspace, to be deleted or brought back. A link there is not followed.

use crate::attributes::Attributes;
use crate::change::{check_unchanged, create_missing};
use crate::dir::{Dir, DirLock};
use crate::draft::temporary_name;
use crate::error::FsError;
use crate::metadata::{FileKind, Metadata, Version};
use crate::policy::Access;
use crate::root::Root;
use crate::source::Source;
use crate::walk::Location;
use std::io::Read;
use std::time::Duration;

/// A name that the deny patterns allow to be changed. Nothing need be there.
pub struct DirEntry(pub(crate) Location);

impl Root {
    /// For a path that a tool gave. Links on the way to its last name are followed.
    pub fn entry(&self, path: &[u8]) -> Result<DirEntry, FsError> {
        let location = self.locate(&self.top, path, false, Access::Write)?;
        if location.name == b"." {
            return Err(FsError::NoName);
        }
        // With such a folder or link gone, another file could be put where filecell looks for its own.
        if self.policy.is_above_protected(&location.path()) {
            return Err(FsError::Denied);
        }
        Ok(DirEntry(location))
    }

    /// For a path from [`DirEntry::path`]. It must not have come to lead somewhere else.
    pub fn stored_entry(&self, path: &[u8]) -> Result<DirEntry, FsError> {
        let location = self.locate_stored(path)?;
        if location.path() != path {
            return Err(FsError::NotDirectory);
        }
        Ok(DirEntry(location))
    }

    /// As [`Self::stored_entry`], if what is there still has this version.
    pub fn unchanged_entry(&self, path: &[u8], version: Version) -> Result<DirEntry, FsError> {
        let entry = self.stored_entry(path)?;
        match entry.0.metadata {
            Some(metadata) if metadata.version() == version => Ok(entry),
            _ => Err(FsError::Changed),
        }
    }

    /// Removes up to `count` of the folders above a stored path, as long as they are empty.
    pub fn remove_empty_parents(&self, path: &[u8], count: usize) {
        for slash in memchr::memrchr_iter(b'/', path).take(count) {
            if let Ok(parent) = self.stored_entry(&path[..slash])
                && parent.kind() == Some(FileKind::Directory)
                && parent.remove().is_err()
            {
                return;
            }
        }
    }
}

impl DirEntry {
    /// Relative to the root, and free of links but for its last name.
    pub fn path(&self) -> Vec<u8> {
        self.0.path()
    }

    /// `None` if nothing is there.
    pub fn kind(&self) -> Option<FileKind> {
        self.0.metadata.map(|metadata| metadata.kind)
    }

    /// How many of the folders above it do not exist.
    pub fn missing_folders(&self) -> usize {
        self.0.missing.len()
    }

    /// Of the file, link or folder that is there.
    pub fn metadata(&self) -> Result<Metadata, FsError> {
        let metadata = self.0.metadata.ok_or(FsError::NotFound)?;
        match metadata.kind {
            FileKind::File | FileKind::Link | FileKind::Directory => Ok(metadata),
            _ => Err(FsError::Special),
        }
    }

    pub fn open_file(&self) -> Result<Source, FsError> {
        let file = self.0.folder.open_file(&self.0.name, self.path())?;
        if file.version() != self.metadata()?.version() {
            return Err(FsError::Changed);
        }
        Ok(file)
    }

    /// As it is stored, so it may be a host path, which no guest is to see.
    pub fn link_target(&self) -> Result<Vec<u8>, FsError> {
        match self.dir().read_link(&self.0.name).map_err(FsError::from) {
            // It was a link a moment ago.
            Err(FsError::InvalidName) => Err(FsError::Changed),
            target => target,
        }
    }

    pub fn attributes(&self) -> Result<Attributes, FsError> {
        let metadata = self.metadata()?;
        Ok(match metadata.kind {
            FileKind::Link => Attributes::of_link(&metadata),
            _ => Attributes::of(&self.dir().open_file(&self.0.name)?, &metadata)?,
        })
    }

    /// Refuses a folder that has entries, denied ones too.
    pub fn check_removable(&self) -> Result<(), FsError> {
        let mut is_empty = true;
        if self.metadata()?.kind == FileKind::Directory {
            self.dir().open_dir(&self.0.name)?.visit(|_, _| {
                is_empty = false;
                false
            })?;
        }
        if is_empty {
            Ok(())
        } else {
            Err(FsError::NotEmpty)
        }
    }

    /// Takes the lock that writes to its folder take. Blocks.
    pub fn lock(&self, timeout: Duration) -> Result<DirLock, FsError> {
        self.dir().try_lock_for(timeout)
    }

    /// Fails if what is there is no longer as it was found.
    pub fn remove(&self) -> Result<(), FsError> {
        let metadata = self.metadata()?;
        check_unchanged(&self.0, Some(metadata.version()))?;
        match metadata.kind {
            FileKind::Directory => self.dir().remove_dir(&self.0.name)?,
            _ => self.dir().remove_file(&self.0.name)?,
        }
        self.dir().sync_or_warn();
        Ok(())
    }

    pub fn restore_file(&self, content: impl Read, attributes: &Attributes) -> Result<(), FsError> {
        // Private until it has its old permissions.
        let mut draft = self.0.folder.draft(0o600)?;
        draft.copy_from(content)?;
        attributes.restore(&draft.file)?;
        draft.sync()?;
        self.restore(|parent, name| draft.publish_new(parent, name))
    }

    /// An earlier release kept no attributes of a link.
    pub fn restore_link(
        &self,
        target: &[u8],
        attributes: Option<&Attributes>,
    ) -> Result<(), FsError> {
        self.restore(|parent, name| {
            // It gets its name last, so that it is never there with another owner.
            let temporary = temporary_name().into_bytes();
            parent.create_link(&temporary, target)?;
            attributes
                .map_or(Ok(()), |it| it.restore_link(parent, &temporary))
                .and_then(|()| parent.move_entry(&temporary, parent, name))
                .inspect_err(|_| drop(parent.remove_file(&temporary)))
        })
    }

    pub fn restore_folder(&self, attributes: &Attributes) -> Result<(), FsError> {
        self.restore(|parent, name| {
            // It gets its name last, so that a crash cannot leave it with other permissions.
            let temporary = temporary_name().into_bytes();
            let restored = parent
                .create_dir(&temporary, Some(0o700))
                .and_then(|_| parent.open_file(&temporary))
                .and_then(|folder| attributes.restore(&folder))
                .and_then(|()| parent.move_entry(&temporary, parent, name));
            if restored.is_err() {
                let _ = parent.remove_dir(&temporary);
            }
            restored
        })
    }

    fn restore(
        &self,
        create: impl FnOnce(&Dir, &[u8]) -> std::io::Result<()>,
    ) -> Result<(), FsError> {
        let parent = create_missing(&self.0, None)?;
        create(&parent.dir, &self.0.name)?;
        parent.dir.sync_or_warn();
        Ok(())
    }

    /// The deepest folder that exists above it.
    pub(crate) fn dir(&self) -> &Dir {
        &self.0.folder.dir
    }
}

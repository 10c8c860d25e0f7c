//! Changing a workspace, so that a file is always wholly old or wholly new and no other change is
//! lost.

use crate::attributes::Attributes;
use crate::dir::one_name;
use crate::draft::Draft;
use crate::error::FsError;
use crate::folder::Folder;
use crate::metadata::{FileKind, Version};
use crate::path::join;
use crate::policy::Access;
use crate::room::Reserve;
use crate::root::Root;
use crate::source::Source;
use crate::walk::Location;
use rustix::fs::AtFlags;
use rustix::io::Errno;
use std::io::{self, Read};
use std::time::Duration;

/// What a write puts into a file.
pub enum NewContent<'a> {
    /// With its length.
    New(&'a mut dyn Read, u64),
    /// What an undo brings back, and what the file was like then. It may use the volume's reserve.
    Earlier(&'a mut dyn Read, Option<&'a Attributes>),
}

/// What has a name that an upload could get.
pub enum Occupant {
    Nothing,
    File(Box<Source>),
    Other,
}

impl Root {
    /// Checks early what [`Self::plan_write`] will check again, so that a tool hears of it.
    pub fn check_write(&self, path: &[u8], replaces: Option<&Source>) -> Result<(), FsError> {
        let location = self.locate(&self.top, path, true, Access::Write)?;
        match (location.metadata, replaces) {
            (Some(metadata), None) if metadata.kind == FileKind::Directory => {
                Err(FsError::IsDirectory)
            }
            (Some(_), None) => Err(FsError::AlreadyExists),
            _ => Ok(()),
        }
    }

    /// Checks that a write would work now. Gives its path after links, and how many of the folders
    /// above it are yet to be made.
    pub fn plan_write(
        &self,
        path: &[u8],
        replaces: Option<&Source>,
    ) -> Result<(Vec<u8>, usize), FsError> {
        let location = self.locate(&self.top, path, true, Access::Write)?;
        check_unchanged(&location, replaces.map(Source::version))?;
        replaces.map_or(Ok(()), |old| check_writable(&location, old))?;
        Ok((location.path(), location.missing.len()))
    }

    /// Makes a new file, or gives new content to the one that `replaces` was opened on. `path` has no links. Blocks.
    pub fn write(
        &self,
        path: &[u8],
        replaces: Option<&Source>,
        content: NewContent<'_>,
        lock_timeout: Duration,
    ) -> Result<(), FsError> {
        let location = self.locate_stored(path)?;
        if location.path() != path {
            return Err(FsError::Changed);
        }
        let _lock = location.folder.dir.try_lock_for(lock_timeout)?;
        let expected = replaces.map(Source::version);
        check_unchanged(&location, expected)?;
        let mut draft = draft(&location, replaces, content)?;
        draft.sync()?;

        // Other programs do not take the lock, so look once more at the last moment.
        check_unchanged(&location, expected)?;
        let folder = create_missing(&location, None)?;
        let placed = match expected {
            Some(_) => draft.replace(&location.name),
            None => draft.publish_new(&folder.dir, &location.name),
        };
        match placed.map_err(FsError::from) {
            Err(FsError::AlreadyExists) => return Err(FsError::Changed),
            other => other?,
        }
        folder.dir.sync_or_warn();
        Ok(())
    }

    /// Opens the folder that would hold a new file at `path`, and makes it if need be. New folders
    /// get exactly `mode_bits`.
    pub fn create_parent(&self, path: &[u8], mode_bits: u32) -> Result<Folder, FsError> {
        create_missing(
            &self.locate(&self.top, path, false, Access::Write)?,
            Some(mode_bits),
        )
    }

    /// Looks at a name that is about to be written, without following a link.
    pub fn occupant(&self, folder: &Folder, name: &[u8]) -> Result<Occupant, FsError> {
        let location = self.locate(folder, one_name(name)?, false, Access::Write)?;
        if location.metadata.is_none() {
            return Ok(Occupant::Nothing);
        }
        match folder.open_file(name, join(&folder.path, name)) {
            Ok(file) => Ok(Occupant::File(file.into())),
            Err(error @ (FsError::Exhausted | FsError::Io(_))) => Err(error),
            Err(_) => Ok(Occupant::Other),
        }
    }

    /// Gives a draft a name in `folder`, or fails with [`FsError::AlreadyExists`].
    pub fn publish(&self, draft: &mut Draft, folder: &Folder, name: &[u8]) -> Result<(), FsError> {
        self.locate(folder, name, false, Access::Write)?;
        draft.publish_new(&folder.dir, name)?;
        folder.dir.sync_or_warn();
        Ok(())
    }
}

pub(crate) fn check_unchanged(
    location: &Location,
    expected: Option<Version>,
) -> Result<(), FsError> {
    let mut current = None;
    if location.missing.is_empty() {
        match location.folder.dir.metadata_of(&location.name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            metadata => current = Some(metadata?.version()),
        }
    }
    if current == expected {
        Ok(())
    } else {
        Err(FsError::Changed)
    }
}

pub(crate) fn check_writable(location: &Location, old: &Source) -> Result<(), FsError> {
    // A rename would get past the file's own permissions, so ask about them. Root passes every such
    // check, and should not overwrite a file that is marked read-only either.
    let write = rustix::fs::Access::WRITE_OK;
    let access = rustix::fs::accessat(
        location.folder.dir.fd(),
        &location.name[..],
        write,
        AtFlags::EACCESS,
    );
    if old.metadata.mode & 0o222 == 0 || access == Err(Errno::ACCESS) {
        return Err(FsError::ReadOnlyFile);
    }
    Ok(())
}

fn draft(
    location: &Location,
    replaces: Option<&Source>,
    content: NewContent<'_>,
) -> Result<Draft, FsError> {
    if let Some(old) = replaces {
        check_writable(location, old)?;
    }
    // A replacement is private until it has the old file's permissions.
    let mode_bits = if replaces.is_some() { 0o600 } else { 0o666 };
    let mut draft = location.folder.draft(mode_bits)?;
    let earlier = match content {
        NewContent::New(content, bytes) => {
            location.folder.dir.make_room(bytes, Reserve::Whole)?;
            draft.copy_from(content).map(|()| None)?
        }
        NewContent::Earlier(file, attributes) => draft.copy_from(file).map(|()| attributes)?,
    };
    if let Some(current) = replaces.map(Source::attributes).transpose()? {
        match earlier {
            Some(earlier) => current.give_to_earlier(&draft.file, earlier)?,
            None => current.give_to_replacement(&draft.file)?,
        }
    }
    Ok(draft)
}

/// Makes the folders that a location lacks, and gives the one that holds its name.
pub(crate) fn create_missing(
    location: &Location,
    exact_mode: Option<u32>,
) -> Result<Folder, FsError> {
    let mut folder = location.folder.clone();
    for name in &location.missing {
        folder = Folder {
            dir: folder.dir.create_dir(name, exact_mode)?,
            path: join(&folder.path, name),
        };
    }
    Ok(folder)
}

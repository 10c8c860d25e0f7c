//! A file that nobody sees until it is whole.

use super::{Folder, Refusal, Spot};
use rustix::fs::{AtFlags, CWD, Gid, Mode, OFlags, Uid};
use rustix::io::Errno;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};

const PREFIX: &str = ".filecell-";
const SUFFIX: &str = ".tmp";

pub(super) fn is_temporary(name: &[u8]) -> bool {
    name.starts_with(PREFIX.as_bytes()) && name.ends_with(SUFFIX.as_bytes())
}

fn temporary_name() -> String {
    format!("{PREFIX}{}{SUFFIX}", uuid::Uuid::now_v7().simple())
}

/// What root makes in a user's folder is the user's. For anyone else this does nothing.
pub(crate) fn give_to_owner_of(folder: impl AsFd, made: impl AsFd) -> Result<(), Errno> {
    if !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    let stat = rustix::fs::fstat(folder)?;
    let (owner, group) = (Uid::from_raw(stat.st_uid), Gid::from_raw(stat.st_gid));
    match rustix::fs::chownat(made, c"", Some(owner), Some(group), AtFlags::EMPTY_PATH) {
        // A volume that squashes root, or keeps no owners, has made its own choice.
        Err(Errno::PERM | Errno::INVAL | Errno::NOTSUP) => Ok(()),
        other => other,
    }
}

pub(crate) struct Draft {
    pub file: File,
    folder: Folder,
    /// `None` while it has no name at all, so that a crash leaves nothing behind.
    name: Option<String>,
}

impl Draft {
    pub fn new(folder: &Folder, mode: u32) -> Result<Self, Refusal> {
        let (flags, mode) = (OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(mode));
        let nameless = rustix::fs::openat(&folder.dir, c".", flags | OFlags::TMPFILE, mode);
        // Naming it later goes through /proc. That, and O_TMPFILE, are not to be had everywhere.
        let (file, name) = match nameless
            .ok()
            .filter(|file| rustix::fs::stat(proc_path(file)).is_ok())
        {
            Some(file) => (file, None),
            None => {
                let name = temporary_name();
                (
                    rustix::fs::openat(
                        &folder.dir,
                        &name,
                        flags | OFlags::CREATE | OFlags::EXCL,
                        mode,
                    )?,
                    Some(name),
                )
            }
        };
        let draft = Self {
            file: file.into(),
            folder: folder.clone(),
            name,
        };
        give_to_owner_of(&folder.dir, &draft.file)?;
        Ok(draft)
    }

    /// Gives it a name that is free; `EEXIST` otherwise.
    pub fn create(&self, folder: &Folder, name: &[u8]) -> Result<(), Refusal> {
        match &self.name {
            None => rustix::fs::linkat(
                CWD,
                proc_path(&self.file),
                &folder.dir,
                name,
                AtFlags::SYMLINK_FOLLOW,
            )?,
            Some(own) => {
                match rustix::fs::linkat(&self.folder.dir, own, &folder.dir, name, AtFlags::empty())
                {
                    // FAT and some FUSE volumes have no hard links.
                    Err(Errno::PERM | Errno::NOTSUP) => {
                        rustix::fs::renameat_with(
                            &self.folder.dir,
                            own,
                            &folder.dir,
                            name,
                            rustix::fs::RenameFlags::NOREPLACE,
                        )?;
                    }
                    other => other?,
                }
            }
        }
        Ok(())
    }

    /// Puts it in place of `name` in its own folder, in one step.
    pub fn replace(mut self, name: &[u8]) -> Result<(), Refusal> {
        let own = self.name.clone().unwrap_or_else(temporary_name);
        if self.name.is_none() {
            self.create(&self.folder, own.as_bytes())?;
            self.name = Some(own.clone());
        }
        Ok(rustix::fs::renameat(
            &self.folder.dir,
            own,
            &self.folder.dir,
            name,
        )?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // After a rename it is gone already.
            let _ = rustix::fs::unlinkat(&self.folder.dir, name, AtFlags::empty());
        }
    }
}

fn proc_path(file: &impl AsRawFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

impl Spot {
    /// Makes the missing folders, and gives the one that holds the name. With a `mode`, they get
    /// exactly that, whatever the umask.
    pub fn make_folders(&self, mode: Option<u32>) -> Result<Folder, Refusal> {
        let mut folder = self.folder.clone();
        for name in &self.missing {
            let made = match rustix::fs::mkdirat(&folder.dir, &**name, Mode::from_raw_mode(0o777)) {
                Err(Errno::EXIST) => false,
                other => other.map(|()| true)?,
            };
            let below = folder.enter(name)?;
            if made {
                if let Some(mode) = mode {
                    rustix::fs::fchmod(below.reopen()?, Mode::from_raw_mode(mode))?;
                }
                give_to_owner_of(&folder.dir, &below.dir)?;
                folder.sync();
            }
            folder = below;
        }
        Ok(folder)
    }
}

impl Folder {
    /// Makes a new name durable. The name is in place by now, so a failure is only for the operator.
    pub fn sync(&self) {
        if let Err(error) = self.reopen().and_then(rustix::fs::fsync) {
            tracing::warn!("a folder could not be synced after a change: {error}");
        }
    }
}

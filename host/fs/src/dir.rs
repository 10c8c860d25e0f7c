//! A handle on a directory. Each operation takes one name, and none follows a link.
//!
//! cap-primitives resolves a whole path in one call, links included. The deny patterns must judge
//! every name and every link on the way, so this calls rustix for one name at a time.

use crate::error::FsError;
use crate::metadata::{FileKind, Metadata};
use crate::room::{Reserve, make_room};
use crate::sys;
use rustix::fs::{AtFlags, Gid, Mode, OFlags, RawMode, RenameFlags, Uid};
use rustix::io::Errno;
use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// With these, opening a name neither follows a link nor waits on a pipe that someone put there.
const SAFE_OPEN: OFlags = OFlags::NOFOLLOW
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOCTTY)
    .union(OFlags::CLOEXEC);

#[derive(Clone)]
pub struct Dir(Arc<OwnedFd>);

/// A directory's advisory lock, which orders threads as well as processes. Dropping it unlocks.
pub struct DirLock(File);

pub(crate) fn mode(bits: u32) -> Mode {
    Mode::from_raw_mode(bits as RawMode)
}

/// Refuses anything that the kernel would take for a path. Callers never pass one; this makes sure
/// that a mistake in one of them cannot lead out of the directory.
pub(crate) fn one_name(name: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<&[u8]> {
    let name = name.as_ref();
    if name == b".." || name.contains(&b'/') {
        return Err(Errno::INVAL.into());
    }
    Ok(name)
}

impl Dir {
    pub(crate) fn new(handle: OwnedFd) -> Self {
        Self(handle.into())
    }

    pub(crate) fn fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        Ok(Metadata::from_stat(&rustix::fs::fstat(self.fd())?))
    }

    /// Describes an entry. A link is described itself.
    pub fn metadata_of(&self, name: impl AsRef<[u8]>) -> io::Result<Metadata> {
        let stat = rustix::fs::statat(self.fd(), one_name(&name)?, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(Metadata::from_stat(&stat))
    }

    fn open(&self, name: impl AsRef<[u8]>, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        Ok(rustix::fs::openat(
            self.fd(),
            one_name(&name)?,
            flags | SAFE_OPEN,
            mode,
        )?)
    }

    pub(crate) fn open_dir(&self, name: &[u8]) -> io::Result<Self> {
        self.open(name, sys::SEARCH_ONLY | OFlags::DIRECTORY, Mode::empty())
            .map(Self::new)
    }

    /// Opens a file for reading.
    pub fn open_file(&self, name: impl AsRef<[u8]>) -> io::Result<File> {
        self.open(name, OFlags::RDONLY, Mode::empty())
            .map(File::from)
    }

    /// Opens a file for reading and appending.
    pub fn open_appending(&self, name: impl AsRef<[u8]>) -> io::Result<File> {
        self.open(name, OFlags::RDWR | OFlags::APPEND, Mode::empty())
            .map(File::from)
    }

    /// Makes a file that only its owner can read, for reading and appending. The name must be free.
    pub fn create_private(&self, name: &str) -> io::Result<File> {
        self.create_file(name, 0o600)
    }

    /// As [`Self::open_appending`], but makes the file if it is not there.
    pub fn open_or_create_private(&self, name: &str) -> io::Result<File> {
        match self.create_private(name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => self.open_appending(name),
            created => created,
        }
    }

    pub(crate) fn create_file(&self, name: &str, mode_bits: u32) -> io::Result<File> {
        let flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE | OFlags::EXCL;
        let file = File::from(self.open(name, flags, mode(mode_bits))?);
        if let Err(error) = self.give_to_owner(&file) {
            let _ = self.remove_file(name);
            return Err(error);
        }
        Ok(file)
    }

    /// Makes a directory, unless one is there already, and opens it. With `exact_mode`, a new one
    /// gets those permissions whatever the umask.
    pub(crate) fn create_dir(&self, name: &[u8], exact_mode: Option<u32>) -> io::Result<Self> {
        match rustix::fs::mkdirat(
            self.fd(),
            one_name(name)?,
            mode(exact_mode.unwrap_or(0o777)),
        ) {
            Err(Errno::EXIST) => return self.open_dir(name),
            other => other?,
        }
        // One that stayed with the wrong mode or owner would be taken as it is by the next try.
        self.set_up_dir(name, exact_mode).inspect_err(|_| {
            let _ = self.remove_dir(name);
        })
    }

    fn set_up_dir(&self, name: &[u8], exact_mode: Option<u32>) -> io::Result<Self> {
        let created = self.open_file(name)?;
        if Metadata::of(&created)?.kind != FileKind::Directory {
            return Err(Errno::NOTDIR.into());
        }
        if let Some(bits) = exact_mode {
            rustix::fs::fchmod(&created, mode(bits))?;
        }
        self.give_to_owner(&created)?;
        self.sync_or_warn();
        Ok(Self::new(created.into()))
    }

    /// Gives what root made here to this directory's owner, so that an ingest that is run as root
    /// does not lock the server out. For any other user it does nothing.
    pub(crate) fn give_to_owner(&self, created: &File) -> io::Result<()> {
        if !rustix::process::geteuid().is_root() {
            return Ok(());
        }
        let Metadata { owner, group, .. } = self.metadata()?;
        match rustix::fs::fchown(
            created,
            Some(Uid::from_raw(owner)),
            Some(Gid::from_raw(group)),
        ) {
            // A volume that squashes root, or keeps no owners, has made its own choice.
            Err(Errno::PERM | Errno::INVAL | Errno::NOTSUP) => Ok(()),
            other => Ok(other?),
        }
    }

    pub(crate) fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(rustix::fs::readlinkat(self.fd(), one_name(name)?, Vec::new())?.into_bytes())
    }

    pub(crate) fn create_link(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        Ok(rustix::fs::symlinkat(target, self.fd(), one_name(name)?)?)
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, name: impl AsRef<[u8]>) -> io::Result<()> {
        Ok(rustix::fs::unlinkat(
            self.fd(),
            one_name(&name)?,
            AtFlags::empty(),
        )?)
    }

    /// Removes a directory that is empty.
    pub(crate) fn remove_dir(&self, name: &[u8]) -> io::Result<()> {
        Ok(rustix::fs::unlinkat(
            self.fd(),
            one_name(name)?,
            AtFlags::REMOVEDIR,
        )?)
    }

    /// Moves an entry to a name that is free, in this directory or another.
    pub(crate) fn move_entry(&self, name: &[u8], to: &Self, new_name: &[u8]) -> io::Result<()> {
        let (name, new_name) = (one_name(name)?, one_name(new_name)?);
        match rustix::fs::renameat_with(self.fd(), name, to.fd(), new_name, RenameFlags::NOREPLACE)
        {
            // NFS and some FUSE volumes lack the flag. There, only the folder's lock keeps the name free.
            Err(Errno::INVAL | Errno::NOTSUP) => match to.metadata_of(new_name) {
                Ok(_) => Err(Errno::EXIST.into()),
                Err(_) => Ok(rustix::fs::renameat(self.fd(), name, to.fd(), new_name)?),
            },
            moved => Ok(moved?),
        }
    }

    /// Renames an entry within this directory, replacing whatever has the new name.
    pub fn rename(&self, from: &str, to: impl AsRef<[u8]>) -> io::Result<()> {
        Ok(rustix::fs::renameat(
            self.fd(),
            one_name(from)?,
            self.fd(),
            one_name(&to)?,
        )?)
    }

    /// A second handle, which can be listed, locked and synced where a path-only one cannot.
    fn reopen(&self) -> io::Result<File> {
        self.open_file(".")
    }

    /// Visits each entry, in no order, until `visit` returns false.
    pub(crate) fn visit(&self, mut visit: impl FnMut(&[u8], FileKind) -> bool) -> io::Result<()> {
        sys::read_dir(self.reopen()?, |name, file_type| {
            if matches!(name, b"." | b"..") {
                return true;
            }
            let kind = match FileKind::from_file_type(file_type) {
                // Some volumes do not say in the listing.
                FileKind::Unknown => self
                    .metadata_of(name)
                    .map_or(FileKind::Unknown, |it| it.kind),
                known => known,
            };
            visit(name, kind)
        })
    }

    /// The entries' names, in no order. filecell's own are ASCII, so others may be left out.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        self.visit(|name, _| {
            names.extend(str::from_utf8(name).map(String::from));
            true
        })?;
        Ok(names)
    }

    /// Fails as a full disk does, unless `bytes` more fit here beside the volume's reserve.
    pub fn make_room(&self, bytes: u64, reserve: Reserve) -> io::Result<()> {
        make_room(self.fd(), bytes, reserve)
    }

    /// Makes new and renamed entries survive a power cut.
    pub fn sync(&self) -> io::Result<()> {
        self.reopen()?.sync_all()
    }

    /// As [`Self::sync`], after a change that is in place and so can no longer be said to fail.
    pub(crate) fn sync_or_warn(&self) {
        if let Err(error) = self.sync() {
            tracing::warn!("a folder could not be synced after a change: {error}");
        }
    }

    pub fn lock(&self) -> io::Result<DirLock> {
        let handle = self.reopen()?;
        handle.lock()?;
        Ok(DirLock(handle))
    }

    /// Fails with [`FsError::Changed`] if someone else still holds the lock after `timeout`.
    pub fn try_lock_for(&self, timeout: Duration) -> Result<DirLock, FsError> {
        let (handle, started) = (self.reopen()?, Instant::now());
        loop {
            match handle.try_lock() {
                Ok(()) => return Ok(DirLock(handle)),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => {
                    return Err(FsError::Changed);
                }
                // The system has no lock with a timeout.
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }
}

impl DirLock {
    /// As [`Dir::sync`], without needing another descriptor.
    pub fn sync(&self) -> io::Result<()> {
        self.0.sync_all()
    }
}

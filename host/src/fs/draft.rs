//! A file that nobody sees until it is whole.

use super::dir::{Dir, mode, one_name};
use super::metadata::Metadata;
use super::sys;
use rustix::fs::{AtFlags, Gid, RenameFlags, Uid, XattrFlags};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, Write};

const PREFIX: &str = ".filecell-";
const SUFFIX: &str = ".tmp";
/// The most that Linux allows for the list of a file's extended attributes, and for each value.
const MAX_XATTR_BYTES: usize = 64 << 10;

pub(super) fn is_temporary_name(name: &[u8]) -> bool {
    name.starts_with(PREFIX.as_bytes()) && name.ends_with(SUFFIX.as_bytes())
}

pub(super) fn temporary_name() -> String {
    format!("{PREFIX}{}{SUFFIX}", uuid::Uuid::now_v7().simple())
}

/// New content on its way into a directory. Dropping it discards whatever was not published.
pub(crate) struct Draft {
    file: File,
    dir: Dir,
    /// `None` while it has no name at all, which only some systems allow.
    temporary_name: Option<String>,
}

impl Draft {
    /// The umask applies to `mode_bits`.
    pub fn new(dir: &Dir, mode_bits: u32) -> io::Result<Self> {
        let (file, temporary_name) = match sys::create_unnamed(dir.fd(), mode(mode_bits)) {
            Some(file) => {
                dir.give_to_owner(&file)?;
                (file, None)
            }
            None => {
                let name = temporary_name();
                (dir.create_file(&name, mode_bits)?, Some(name))
            }
        };
        Ok(Self {
            file,
            dir: dir.clone(),
            temporary_name,
        })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    /// Sets the permissions exactly, whatever the umask.
    pub fn set_mode(&self, mode_bits: u32) -> io::Result<()> {
        Ok(rustix::fs::fchmod(&self.file, mode(mode_bits))?)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    /// Takes the owner, extended attributes and permissions of the file that it is to replace.
    pub(super) fn copy_attributes(&self, old: &File, metadata: &Metadata) -> io::Result<()> {
        let own = Metadata::of(&self.file)?;
        if (own.owner, own.group) != (metadata.owner, metadata.group) {
            let (owner, group) = (Uid::from_raw(metadata.owner), Gid::from_raw(metadata.group));
            rustix::fs::fchown(&self.file, Some(owner), Some(group))?;
        }
        // On Linux, access lists are extended attributes. Not every volume has those, or lets each
        // one be set, so failures are ignored.
        let (mut names, mut value) = (vec![0; MAX_XATTR_BYTES], vec![0; MAX_XATTR_BYTES]);
        let length = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|byte| *byte == 0) {
            // The kernel also drops a file's capabilities, and its set-id bits, on a write.
            if name.is_empty() || name == b"security.capability" {
                continue;
            }
            if let Ok(length) = rustix::fs::fgetxattr(old, name, &mut value[..]) {
                let _ =
                    rustix::fs::fsetxattr(&self.file, name, &value[..length], XattrFlags::empty());
            }
        }
        self.set_mode(metadata.mode)
    }

    /// Gives it a name in `dir`, or fails with `AlreadyExists` and can be tried under another.
    pub(super) fn publish_new(&mut self, dir: &Dir, name: &[u8]) -> io::Result<()> {
        let name = one_name(name)?;
        let Some(own) = &self.temporary_name else {
            return sys::link_unnamed(&self.file, dir.fd(), name);
        };
        match rustix::fs::linkat(self.dir.fd(), own, dir.fd(), name, AtFlags::empty()) {
            // FAT and some FUSE volumes have no hard links.
            Err(Errno::PERM | Errno::NOTSUP) => {
                rustix::fs::renameat_with(
                    self.dir.fd(),
                    own,
                    dir.fd(),
                    name,
                    RenameFlags::NOREPLACE,
                )?;
            }
            linked => linked?,
        }
        self.remove_temporary_name();
        Ok(())
    }

    /// Puts it in place of `name` in its own directory, in one step.
    pub fn replace(mut self, name: impl AsRef<[u8]>) -> io::Result<()> {
        let own = match &self.temporary_name {
            Some(own) => own,
            // Only a rename replaces, and that needs a name to start from.
            None => {
                let own = temporary_name();
                sys::link_unnamed(&self.file, self.dir.fd(), own.as_bytes())?;
                self.temporary_name.insert(own)
            }
        };
        self.dir.rename(own, name)?;
        self.temporary_name = None;
        Ok(())
    }

    fn remove_temporary_name(&mut self) {
        if let Some(name) = self.temporary_name.take() {
            let _ = self.dir.remove_file(&name);
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.remove_temporary_name();
    }
}

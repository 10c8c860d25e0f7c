//! A file that nobody sees until it is whole.

use crate::dir::{Dir, mode, one_name};
use crate::room::Reserve;
use crate::sys;
use rustix::fs::{AtFlags, RenameFlags};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};

const COPY_BYTES: usize = 256 << 10;
const PREFIX: &str = ".filecell-";
const SUFFIX: &str = ".tmp";

pub fn is_temporary_name(name: &[u8]) -> bool {
    name.starts_with(PREFIX.as_bytes()) && name.ends_with(SUFFIX.as_bytes())
}

pub(crate) fn temporary_name() -> String {
    format!("{PREFIX}{}{SUFFIX}", uuid::Uuid::now_v7().simple())
}

/// New content on its way into a directory. Dropping it discards whatever was not published.
pub struct Draft {
    pub(crate) file: File,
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

    /// It leaves the volume's reserve free.
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.dir.make_room(bytes.len() as u64, Reserve::Whole)?;
        self.file.write_all(bytes)
    }

    pub fn copy_from(&mut self, content: impl Read) -> io::Result<()> {
        io::copy(
            &mut BufReader::with_capacity(COPY_BYTES, content),
            &mut self.file,
        )
        .map(drop)
    }

    /// Sets the permissions exactly, whatever the umask.
    pub fn set_mode(&self, mode_bits: u32) -> io::Result<()> {
        Ok(rustix::fs::fchmod(&self.file, mode(mode_bits))?)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    /// Gives it a name in `dir`, or fails with `AlreadyExists` and can be tried under another.
    pub(crate) fn publish_new(&mut self, dir: &Dir, name: &[u8]) -> io::Result<()> {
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

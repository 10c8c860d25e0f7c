//! Odd files for a trial workspace, and a look at what a call left behind, for `filecell tool check`.
//!
//! This uses only the standard library, so that it shares no fault with the code that it checks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use std::os::unix::fs::symlink as make_link;

/// Through the command, since the system call for this is not the same everywhere.
pub fn make_pipe(path: &Path) -> io::Result<()> {
    if std::process::Command::new("mkfifo")
        .arg(path)
        .status()?
        .success()
    {
        Ok(())
    } else {
        Err(io::Error::other("mkfifo failed"))
    }
}

/// A path that need not be UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// Equal while nothing about a file has changed.
#[derive(PartialEq)]
pub struct Fingerprint {
    mode: u32,
    owner: u32,
    inode: u64,
    /// `None` for a folder, whose time changes with any of its entries.
    changed: Option<(i64, i64)>,
}

impl Fingerprint {
    pub fn of(about: &fs::Metadata) -> Self {
        Self {
            mode: about.mode(),
            owner: about.uid(),
            inode: about.ino(),
            changed: (!about.is_dir()).then(|| (about.ctime(), about.ctime_nsec())),
        }
    }
}

/// What this process's descriptors are open on. On some systems only files among `known` are found.
pub fn open_files<'a>(
    known: impl Iterator<Item = (&'a PathBuf, &'a Fingerprint)> + Clone,
) -> io::Result<Vec<PathBuf>> {
    let target_of = |descriptor: PathBuf| {
        if cfg!(target_os = "linux") {
            return fs::read_link(descriptor).ok();
        }
        // Elsewhere these are not links, and only the inode tells.
        let inode = descriptor.metadata().ok()?.ino();
        let (path, _) = known.clone().find(|(_, file)| file.inode == inode)?;
        Some(path.clone())
    };
    let descriptors = fs::read_dir("/dev/fd")?;
    Ok(descriptors
        .filter_map(|entry| target_of(entry.ok()?.path()))
        .collect())
}

//! Other Unix systems, such as macOS, with POSIX calls alone.

use rustix::fs::{FileType, Mode, OFlags};
use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;

/// There are no path-only handles, so a directory that cannot be listed cannot be entered either.
pub const SEARCH_ONLY: OFlags = OFlags::RDONLY;

/// Every file has a name here, so a draft gets a temporary one.
pub fn create_unnamed(_dir: BorrowedFd<'_>, _mode: Mode) -> Option<File> {
    None
}

/// Never reached, since [`create_unnamed`] makes no file.
pub fn link_unnamed(_file: &File, _dir: BorrowedFd<'_>, _name: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Visits each entry until `visit` returns false.
pub fn read_dir(dir: File, mut visit: impl FnMut(&[u8], FileType) -> bool) -> io::Result<()> {
    for entry in rustix::fs::Dir::new(dir)? {
        let entry = entry?;
        if !visit(entry.file_name().to_bytes(), entry.file_type()) {
            break;
        }
    }
    Ok(())
}

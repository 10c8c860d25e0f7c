//! Linux, which has path-only handles and files without a name.

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RawDir};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

/// Opens a directory only to look names up in it, which needs no permission to list it.
pub const SEARCH_ONLY: OFlags = OFlags::PATH;

/// Makes a file with no name, so that a crash leaves nothing behind. `None` where that cannot be
/// done: not every volume has `O_TMPFILE`, and naming the file later needs `/proc`.
pub fn create_unnamed(dir: BorrowedFd<'_>, mode: Mode) -> Option<File> {
    let flags = OFlags::WRONLY | OFlags::CLOEXEC | OFlags::TMPFILE;
    let file = File::from(rustix::fs::openat(dir, c".", flags, mode).ok()?);
    rustix::fs::stat(proc_path(&file)).ok()?;
    Some(file)
}

/// Gives a file from [`create_unnamed`] a name that is free.
pub fn link_unnamed(file: &File, dir: BorrowedFd<'_>, name: &[u8]) -> io::Result<()> {
    Ok(rustix::fs::linkat(
        CWD,
        proc_path(file),
        dir,
        name,
        AtFlags::SYMLINK_FOLLOW,
    )?)
}

fn proc_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// Visits each entry until `visit` returns false. No entry costs an allocation.
pub fn read_dir(dir: File, mut visit: impl FnMut(&[u8], FileType) -> bool) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(64 << 10);
    let mut entries = RawDir::new(dir, buffer.spare_capacity_mut());
    while let Some(entry) = entries.next().transpose()? {
        if !visit(entry.file_name().to_bytes(), entry.file_type()) {
            break;
        }
    }
    Ok(())
}

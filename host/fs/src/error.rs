//! Why something in a workspace could not be opened or changed.

use rustix::io::Errno;
use std::io;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FsError {
    /// The path, or a link on it, leads out of the workspace.
    Outside,
    /// A deny pattern covers it, or it is one of filecell's own files.
    Denied,
    /// A pipe, socket or device.
    Special,
    NotFound,
    NotDirectory,
    IsDirectory,
    AlreadyExists,
    NotEmpty,
    /// The path ends in no entry's name, as `.` does, so there is nothing to move or delete.
    NoName,
    /// A folder would be moved into itself.
    IntoItself,
    /// A move would cross from one volume to another.
    OtherVolume,
    /// A folder holds more than could be checked in the time that was left.
    OutOfTime,
    NameTooLong,
    /// The name has a character that the volume cannot store, or a link was expected.
    InvalidName,
    PermissionDenied,
    ReadOnlyFile,
    ReadOnlyVolume,
    /// A change to a mount, or to something in one.
    ReadOnlyMount,
    /// Replacing the file would take it from its owner.
    OtherOwner,
    LinkLoop,
    DiskFull,
    /// Someone else changed the file meanwhile, or holds its folder's lock.
    Changed,
    /// The process or the machine is out of descriptors or memory, for now.
    Exhausted,
    /// A container on the way is locked, damaged or past a limit. The sandbox has the cause.
    InContainer,
    /// Anything else, with the operating system's number for the operator.
    Io(i32),
}

impl From<io::Error> for FsError {
    fn from(error: io::Error) -> Self {
        match Errno::from_io_error(&error).unwrap_or(Errno::IO) {
            _ if is_exhaustion(&error) => Self::Exhausted,
            Errno::NOENT => Self::NotFound,
            Errno::NOTDIR => Self::NotDirectory,
            Errno::ISDIR => Self::IsDirectory,
            Errno::EXIST => Self::AlreadyExists,
            Errno::NOTEMPTY => Self::NotEmpty,
            Errno::XDEV => Self::OtherVolume,
            Errno::NAMETOOLONG => Self::NameTooLong,
            Errno::INVAL | Errno::ILSEQ => Self::InvalidName,
            Errno::ACCESS | Errno::PERM => Self::PermissionDenied,
            Errno::ROFS => Self::ReadOnlyVolume,
            Errno::LOOP => Self::LinkLoop,
            Errno::NXIO => Self::Special,
            Errno::NOSPC | Errno::DQUOT | Errno::FBIG => Self::DiskFull,
            other => Self::Io(other.raw_os_error()),
        }
    }
}

/// Whether an error, or any of its causes, is a shortage of descriptors or memory. Those end when
/// other work does, so a retry can help.
pub fn is_exhaustion(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |error| error.source()).any(|cause| {
        let errno = match cause.downcast_ref::<io::Error>() {
            Some(error) => Errno::from_io_error(error),
            None => cause.downcast_ref::<Errno>().copied(),
        };
        matches!(errno, Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM))
    })
}

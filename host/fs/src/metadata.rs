//! What is known about a file, in the same types on every platform.

use rustix::fs::{FileType, Stat};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Pipe,
    Socket,
    CharacterDevice,
    BlockDevice,
    Unknown,
}

/// Equal for two names, or two handles, of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
    /// Tells apart the members of that file, at any depth. 0 for the file itself.
    member: u64,
}

/// A time since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub kind: FileKind,
    pub id: FileId,
    pub size: u64,
    pub hard_links: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    /// The last change to the content or to the metadata.
    pub changed: Timestamp,
    /// The permission bits, without the set-id ones.
    pub(crate) mode: u32,
    pub(crate) owner: u32,
    pub(crate) group: u32,
}

/// Equal only while a file is the same file, and unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    id: FileId,
    size: u64,
    modified: Timestamp,
    changed: Timestamp,
}

impl Metadata {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_stat(&rustix::fs::fstat(file)?))
    }

    #[allow(
        clippy::unnecessary_cast,
        reason = "the field types differ between platforms"
    )]
    pub(crate) fn from_stat(stat: &Stat) -> Self {
        let time = |seconds: i64, nanoseconds: u32| Timestamp {
            seconds,
            nanoseconds,
        };
        Self {
            kind: FileKind::from_file_type(FileType::from_raw_mode(stat.st_mode)),
            id: FileId {
                device: stat.st_dev as u64,
                inode: stat.st_ino as u64,
                member: 0,
            },
            size: stat.st_size as u64,
            hard_links: stat.st_nlink as u64,
            accessed: time(stat.st_atime as i64, stat.st_atime_nsec as u32),
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
            mode: stat.st_mode as u32 & 0o777,
            owner: stat.st_uid,
            group: stat.st_gid,
        }
    }

    /// Describes the entry with this number inside the file. It has the file's times, so that its
    /// version changes with the file's.
    pub(crate) fn of_member(&self, number: usize, kind: FileKind, size: u64) -> Self {
        let hash = Sha256::digest(
            [self.id.member, number as u64]
                .map(u64::to_le_bytes)
                .concat(),
        );
        let member = u64::from_le_bytes(std::array::from_fn(|index| hash[index]));
        Self {
            kind,
            id: FileId { member, ..self.id },
            size,
            hard_links: 1,
            ..*self
        }
    }

    pub fn version(&self) -> Version {
        Version {
            id: self.id,
            size: self.size,
            modified: self.modified,
            changed: self.changed,
        }
    }

    /// Whether it belongs to this process's user, and nobody else may write to it.
    pub fn is_private(&self) -> bool {
        self.owner == rustix::process::geteuid().as_raw() && self.mode & 0o022 == 0
    }
}

impl Version {
    /// Whether any change from now on will give another version. A filesystem's clock moves in
    /// steps, and two writes within one step leave the same times.
    pub fn is_settled(&self, now: Duration) -> bool {
        let Timestamp {
            seconds,
            nanoseconds,
        } = self.changed;
        let step = match nanoseconds {
            0 => Duration::from_secs(2),
            _ => Duration::from_millis(20),
        };
        now.abs_diff(Duration::new(seconds.max(0) as u64, nanoseconds)) > step
    }

    /// What stays the same when the file is moved, or its permissions are changed.
    pub fn identity(&self) -> (u64, u64, i64, u32) {
        (
            self.id.inode,
            self.size,
            self.modified.seconds,
            self.modified.nanoseconds,
        )
    }

    /// The version without the device, so that it is the same on every machine that mounts the
    /// volume. Cursors are made from it, and must work on any replica.
    pub fn portable_bytes(&self) -> Vec<u8> {
        let numbers = [
            self.id.inode ^ self.id.member,
            self.size,
            self.modified.seconds.cast_unsigned(),
            self.modified.nanoseconds.into(),
            self.changed.seconds.cast_unsigned(),
            self.changed.nanoseconds.into(),
        ];
        numbers.map(u64::to_le_bytes).concat()
    }
}

impl FileKind {
    pub(crate) fn from_file_type(file_type: FileType) -> Self {
        match file_type {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Directory,
            FileType::Symlink => Self::Link,
            FileType::Fifo => Self::Pipe,
            FileType::Socket => Self::Socket,
            FileType::CharacterDevice => Self::CharacterDevice,
            FileType::BlockDevice => Self::BlockDevice,
            FileType::Unknown => Self::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_settles_once_its_filesystems_clock_has_moved_on() {
        let mut version = Metadata::of(&tempfile::tempfile().unwrap())
            .unwrap()
            .version();
        for (nanoseconds, now, is_settled) in [
            (1, 100_010, false),
            (1, 100_030, true),
            (0, 101_900, false),
            (0, 102_100, true),
        ] {
            version.changed = Timestamp {
                seconds: 100,
                nanoseconds,
            };
            assert_eq!(version.is_settled(Duration::from_millis(now)), is_settled);
        }
    }
}

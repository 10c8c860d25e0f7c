//! The only way into a workspace's files. [`Root::open_ambient`] is the one place that opens a
//! workspace by its host path; everything else is relative to that handle, one name at a time.

mod draft;
mod listing;
mod policy;
mod walk;

pub(crate) use draft::{Draft, give_to_owner_of};
pub(crate) use listing::{Listing, Listings};
pub(crate) use policy::{Access, Patterns, real_path};
pub(crate) use walk::Spot;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use policy::Policy;
use rustix::fs::{FileType, OFlags, Stat};
use rustix::io::Errno;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

pub(crate) const GUEST_ROOT: &str = "/workspace";

pub(crate) struct Root {
    pub top: Folder,
    /// Canonical.
    pub host_path: PathBuf,
    /// Absolute, but with the links that the operator named it by.
    given_path: PathBuf,
    policy: Policy,
}

#[derive(Clone)]
pub(crate) struct Folder {
    pub dir: Arc<Dir>,
    /// Relative to the root and free of links. Empty for the root.
    pub path: Vec<u8>,
}

pub(crate) struct OpenFile {
    pub file: std::fs::File,
    /// Relative to the root and free of links.
    pub path: Vec<u8>,
    /// Relative to the root, as it was asked for.
    pub asked: Vec<u8>,
    /// When it was opened.
    pub stat: Stat,
}

#[derive(Clone)]
pub(crate) enum Node {
    File(Arc<OpenFile>),
    Folder(Folder),
}

/// Why a path was not opened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    Outside,
    Denied,
    Special,
    Os(Errno),
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        Self::Os(errno)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        // cap-std's own refusal of an escape is the one error with no number.
        Errno::from_io_error(&error).map_or(Self::Outside, Self::Os)
    }
}

/// Equal only while a file is the same file and unchanged.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Version {
    device: u64,
    /// The same on every machine that mounts the volume.
    pub portable: [u64; 6],
}

impl From<&Stat> for Version {
    #[allow(
        clippy::unnecessary_cast,
        reason = "the field types differ between platforms"
    )]
    fn from(stat: &Stat) -> Self {
        let (modified, changed) = (
            (stat.st_mtime, stat.st_mtime_nsec),
            (stat.st_ctime, stat.st_ctime_nsec),
        );
        let portable = [
            stat.st_ino as u64,
            stat.st_size as u64,
            modified.0 as u64,
            modified.1 as u64,
            changed.0 as u64,
            changed.1 as u64,
        ];
        Self {
            device: stat.st_dev as u64,
            portable,
        }
    }
}

pub(crate) fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        name.into()
    } else {
        [folder, b"/", name].concat()
    }
}

/// A path exactly as it is stored, unless it is not UTF-8: then it is escaped.
pub(crate) fn as_text(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok("") => ".".into(),
        Ok(path) => path.into(),
        Err(_) => crate::names::escape(path).into(),
    }
}

fn os_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Root {
    /// `protected` are canonical host paths that no tool may reach, should they lie inside.
    pub fn open_ambient(
        path: &Path,
        patterns: Arc<Patterns>,
        protected: &[PathBuf],
    ) -> io::Result<Self> {
        let host_path = path.canonicalize()?;
        let dir = Dir::open_ambient_dir(&host_path, cap_std::ambient_authority())?;
        Ok(Self {
            top: Folder {
                dir: dir.into(),
                path: Vec::new(),
            },
            given_path: std::path::absolute(path)?,
            policy: Policy::new(patterns, &host_path, protected),
            host_path,
        })
    }

    /// What follows the root in an absolute path that a model wrote, in whatever normal form.
    pub fn strip_asked(&self, path: &str) -> Option<String> {
        let same = |a: &[u8], b: &[u8]| {
            a == b
                || matches!((str::from_utf8(a), str::from_utf8(b)), (Ok(a), Ok(b)) if a.nfc().eq(b.nfc()))
        };
        let roots = [
            self.host_path.as_path(),
            self.given_path.as_path(),
            Path::new(GUEST_ROOT),
        ];
        let rest = roots
            .into_iter()
            .filter_map(|root| strip(root, path.as_bytes(), same))
            .min_by_key(|rest| rest.len())?;
        Some(if rest.is_empty() {
            ".".into()
        } else {
            String::from_utf8_lossy(rest).into()
        })
    }

    /// What follows the root in an absolute host path.
    pub fn strip_host<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        [&self.host_path, &self.given_path]
            .into_iter()
            .find_map(|root| strip(root, path, |a, b| a == b))
    }

    pub fn open(&self, from: &Folder, path: &[u8], follow: bool) -> Result<Node, Refusal> {
        let spot = self.locate(from, path, follow, Access::Read)?;
        match kind(&spot.stat()?) {
            FileType::Directory => Ok(Node::Folder(spot.folder.enter(&spot.name)?)),
            FileType::RegularFile => Ok(Node::File(
                spot.folder
                    .open_file(&spot.name, join(&from.path, path))?
                    .into(),
            )),
            FileType::Symlink => Err(Errno::LOOP.into()),
            _ => Err(Refusal::Special),
        }
    }

    /// A link's target as a guest may know it: the workspace path that it leads to.
    pub fn read_link(&self, from: &Folder, path: &[u8]) -> Result<Vec<u8>, Refusal> {
        let link = self.locate(from, path, false, Access::Read)?;
        if kind(&link.stat()?) != FileType::Symlink {
            return Err(Errno::INVAL.into());
        }
        Ok(join(
            GUEST_ROOT.as_bytes(),
            &self
                .locate(&link.folder, &link.name, true, Access::Read)?
                .path(),
        ))
    }
}

fn strip<'a>(root: &Path, path: &'a [u8], same: impl Fn(&[u8], &[u8]) -> bool) -> Option<&'a [u8]> {
    let skip_empty = |mut rest: &'a [u8]| {
        while let Some(shorter) = rest.strip_prefix(b"/").or_else(|| rest.strip_prefix(b"./")) {
            rest = shorter;
        }
        rest
    };
    let mut rest = skip_empty(path.strip_prefix(b"/")?);
    for wanted in root.iter().skip(1) {
        let (name, after) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
        if !same(name, wanted.as_bytes()) {
            return None;
        }
        rest = skip_empty(after);
    }
    Some(rest)
}

impl Folder {
    /// Opens one directory by name, never through a link.
    pub fn enter(&self, name: &[u8]) -> Result<Self, Refusal> {
        if name == b"." {
            return Ok(self.clone());
        }
        Ok(Self {
            dir: self.dir.open_dir_nofollow(os_path(name))?.into(),
            path: join(&self.path, name),
        })
    }

    /// Opens one regular file by name, never through a link and without waiting on a pipe.
    pub fn open_file(&self, name: &[u8], asked: Vec<u8>) -> Result<OpenFile, Refusal> {
        let mut options = OpenOptions::new();
        options
            .read(true)
            .follow(FollowSymlinks::No)
            .custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32);
        let file = self.dir.open_with(os_path(name), &options)?.into_std();
        let stat = rustix::fs::fstat(&file)?;
        if kind(&stat) != FileType::RegularFile {
            return Err(Refusal::Special);
        }
        Ok(OpenFile {
            file,
            path: join(&self.path, name),
            asked,
            stat,
        })
    }

    /// A handle that can be listed, locked and synced, which a path-only one cannot.
    pub fn reopen(&self) -> Result<std::fs::File, Errno> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.dir, c".", flags, rustix::fs::Mode::empty())?.into())
    }
}

impl OpenFile {
    pub fn size(&self) -> u64 {
        self.stat.st_size.unsigned_abs()
    }

    /// Up to `length` bytes; fewer only at the end.
    pub fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let mut filled = 0;
        while filled < length && offset < i64::MAX as u64 - length as u64 {
            match self
                .file
                .read_at(&mut bytes[filled..], offset + filled as u64)
            {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// As [`Self::read_at`], but a guest's length cannot make it allocate much more than is there.
    pub fn read_for_guest(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        const MOST: u64 = 16 << 20;
        const IN_CASE_IT_GREW: u64 = 64 << 10;
        self.read_at(
            offset,
            length.min(
                self.size()
                    .saturating_sub(offset)
                    .clamp(IN_CASE_IT_GREW, MOST),
            ) as usize,
        )
    }
}

//! The top of a workspace: its handle, its rules and its names on the host.

use crate::ambient;
use crate::deny_patterns::DenyPatterns;
use crate::folder::Folder;
use crate::metadata::FileId;
use crate::mount::{Mount, MountPoint};
use crate::path::GUEST_ROOT;
use crate::policy::Policy;
use crate::watched::Watched;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use unicode_normalization::UnicodeNormalization;

/// An open workspace. Everything in it is reached from `top`, by the walk.
pub struct Root {
    pub(crate) top: Folder,
    pub(crate) id: FileId,
    pub(crate) policy: Policy,
    pub(crate) mounts: Vec<Mount>,
    /// `None` if the links must be looked at again.
    pub(crate) watched: Mutex<Option<Watched>>,
    /// Canonical.
    host_path: PathBuf,
    /// Absolute, but with the links that the operator named it by.
    given_path: PathBuf,
}

impl Root {
    /// `protected` are host paths that no tool may reach, should they lie inside.
    pub fn open_ambient(
        path: &Path,
        patterns: Arc<DenyPatterns>,
        protected: &[PathBuf],
    ) -> io::Result<Self> {
        Self::open_with_mounts(path, patterns, protected, &[])
    }

    pub(crate) fn open_with_mounts(
        path: &Path,
        patterns: Arc<DenyPatterns>,
        protected: &[PathBuf],
        mounts: &[MountPoint],
    ) -> io::Result<Self> {
        let host_path = ambient::canonicalize(path)?;
        let top = Folder {
            dir: ambient::open_dir(&host_path)?,
            path: Vec::new(),
        };
        let mounts = mounts
            .iter()
            .map(|mount| mount.open(&top, &host_path))
            .collect::<io::Result<Vec<_>>>()?;
        let mut trees = vec![("", &*host_path)];
        trees.extend(
            mounts
                .iter()
                .map(|mount| (mount.point.name(), &*mount.host_path)),
        );
        Ok(Self {
            id: top.dir.metadata()?.id,
            policy: Policy::new(patterns, &trees, protected).map_err(io::Error::other)?,
            top,
            mounts,
            watched: Mutex::default(),
            host_path,
            given_path: std::path::absolute(path)?,
        })
    }

    pub(crate) fn mounts_are_current(&self) -> bool {
        self.mounts.iter().all(|mount| mount.is_current(&self.top))
    }

    /// The mount that a path free of links is in, or is the top of.
    pub(crate) fn mount_of(&self, path: &[u8]) -> Option<&Mount> {
        let first_name = || path.split(|byte| *byte == b'/').next();
        self.mounts
            .iter()
            .find(|mount| first_name() == Some(mount.name()))
    }

    pub fn mount_names(&self) -> impl Iterator<Item = &str> {
        self.mounts.iter().map(|mount| mount.point.name())
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn top(&self) -> &Folder {
        &self.top
    }

    /// Canonical.
    pub fn host_path(&self) -> &Path {
        &self.host_path
    }

    /// What follows the root in an absolute path that a model wrote, in whatever normal form.
    pub fn strip_asked(&self, path: &str) -> Option<String> {
        let roots = [&self.host_path, &self.given_path, Path::new(GUEST_ROOT)];
        // A host path can itself start with `/workspace`, so the longest root wins.
        let rest = roots
            .into_iter()
            .filter_map(|root| strip_prefix(path.as_bytes(), root, is_same_text))
            .min_by_key(|rest| rest.len())?;
        Some(if rest.is_empty() {
            ".".into()
        } else {
            String::from_utf8_lossy(rest).into()
        })
    }

    /// What follows the root in an absolute host path, such as a link's target.
    pub fn strip_host<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        [&self.host_path, &self.given_path]
            .into_iter()
            .find_map(|root| strip_prefix(path, root, |a, b| a == b))
    }
}

impl Mount {
    /// As [`Root::strip_host`].
    pub fn strip_host<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        [&self.host_path, self.given_path()]
            .into_iter()
            .find_map(|top| strip_prefix(path, top, |a, b| a == b))
    }
}

fn is_same_text(a: &[u8], b: &[u8]) -> bool {
    match (str::from_utf8(a), str::from_utf8(b)) {
        (Ok(a), Ok(b)) => a == b || a.nfc().eq(b.nfc()),
        _ => a == b,
    }
}

/// Unlike [`Path::strip_prefix`], this keeps a trailing slash and lets the caller compare names.
fn strip_prefix<'a>(
    path: &'a [u8],
    root: &Path,
    is_same: fn(&[u8], &[u8]) -> bool,
) -> Option<&'a [u8]> {
    let mut rest = skip_separators(path.strip_prefix(b"/")?);
    for wanted in root.iter().skip(1) {
        let (name, after) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
        if !is_same(name, wanted.as_bytes()) {
            return None;
        }
        rest = skip_separators(after);
    }
    Some(rest)
}

fn skip_separators(mut path: &[u8]) -> &[u8] {
    while let Some(rest) = path.strip_prefix(b"/").or_else(|| path.strip_prefix(b"./")) {
        path = rest;
    }
    path
}

//! Finding what denied links lead to. A `.env` is often a link to `config/production`, and denying
//! only the name would protect nothing.
//!
//! Looking through a whole workspace for each call would take too long. So this looks at its top,
//! and in the folders that path patterns name, and looks again when one of those has changed.

use crate::error::FsError;
use crate::metadata::{FileKind, Version};
use crate::path::join;
use crate::policy::LinkedPaths;
use crate::root::Root;
use crate::walk::Location;
use crate::watched::Watched;
use filecell_util::{lock, unix_time};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

impl Root {
    /// Brings the policy up to date with the workspace's links.
    pub(crate) fn follow_denied_links(&self) -> Result<(), FsError> {
        let mut watched = lock(&self.watched);
        if watched.as_ref().is_some_and(Watched::is_current) {
            return Ok(());
        }
        let mut search = Search {
            root: self,
            found: LinkedPaths::default(),
            watched: Vec::new(),
        };
        let started = unix_time();
        search.folder(b"")?;
        for mount in &self.mounts {
            search.folder(mount.name())?;
        }
        self.policy.set_linked_paths(search.found);
        // Something that has only just changed could change again and keep its version.
        let mut versions = search.watched.iter().filter_map(|(_, version)| *version);
        let is_settled = versions.all(|version| version.is_settled(started));
        *watched = is_settled.then_some(Watched(search.watched));
        Ok(())
    }
}

/// Where a path leads, and the links on the way.
type Located = (Location, Vec<Vec<u8>>);

struct Search<'a> {
    root: &'a Root,
    found: LinkedPaths,
    watched: Vec<(PathBuf, Option<Version>)>,
}

impl Search<'_> {
    /// `path` is spelled as a pattern would have it, which may be through links.
    fn folder(&mut self, path: &[u8]) -> Result<(), FsError> {
        let Some((location, _)) = self.locate(path)? else {
            return Ok(());
        };
        let mut entries = Vec::new();
        let listed = location.open_folder().and_then(|folder| {
            Ok(folder.dir.visit(|name, kind| {
                if matches!(kind, FileKind::Link | FileKind::Directory) {
                    entries.push((join(path, name), kind));
                }
                true
            })?)
        });
        unless_unreachable(listed)?;
        for (path, kind) in entries {
            let is_on_the_way = self.root.policy.is_on_the_way_to_denied(&path);
            if kind == FileKind::Link {
                self.link(&path, is_on_the_way)?;
            }
            if is_on_the_way {
                self.folder(&path)?;
            }
        }
        Ok(())
    }

    fn link(&mut self, path: &[u8], is_on_the_way: bool) -> Result<(), FsError> {
        let is_denied = self.root.policy.denies_link(path);
        if (is_denied || is_on_the_way || self.root.policy.may_be_key(path))
            && let Some((target, links_passed)) = self.locate(path)?
        {
            self.found.add_link(path, &target.path());
            // With a link in the middle gone, the target would no longer be known.
            for link in links_passed.iter().filter(|_| is_denied) {
                self.found.add_read_only(link);
            }
        }
        Ok(())
    }

    /// From now on the path is watched.
    fn locate(&mut self, path: &[u8]) -> Result<Option<Located>, FsError> {
        let located = self.root.locate_unjudged(path);
        // What lies outside is never looked at, and cannot matter.
        if !matches!(located, Err(FsError::Outside)) {
            let host_path = self.host_path(path);
            let metadata = located.as_ref().ok().and_then(|(found, _)| found.metadata);
            let version = metadata.map(|metadata| metadata.version());
            self.watched.push((host_path, version));
        }
        unless_unreachable(located)
    }

    fn host_path(&self, path: &[u8]) -> PathBuf {
        let (top, below) = match self.root.mount_of(path) {
            Some(mount) => (&*mount.host_path, &path[mount.name().len()..]),
            None => (self.root.host_path(), path),
        };
        top.join(OsStr::from_bytes(below.strip_prefix(b"/").unwrap_or(below)))
    }
}

/// What no tool could reach either is passed over. Any other error must fail the call, or a passing
/// fault of the disk would lift a denial.
pub(crate) fn unless_unreachable<T>(result: Result<T, FsError>) -> Result<Option<T>, FsError> {
    match result {
        Err(error @ (FsError::Exhausted | FsError::Io(_) | FsError::DiskFull)) => Err(error),
        other => Ok(other.ok()),
    }
}

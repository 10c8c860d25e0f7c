//! Keeps a workspace's handle on the directory that its path names now.

use crate::ambient;
use crate::deny_patterns::DenyPatterns;
use crate::error::FsError;
use crate::mount::MountPoint;
use crate::pinned_path::PinnedPath;
use crate::root::Root;
use filecell_util::lock;
use rustix::io::Errno;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// What becomes of a call whose workspace has no folder.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    Fail,
    /// The folder above must be there, since a volume that is not mounted must not look empty.
    Create,
}

/// A workspace's directory over time. A restore or a deployment can put another in its place, and
/// a handle alone would go on reading and writing the old one.
pub struct WorkspaceDir {
    path: PinnedPath,
    if_missing: IfMissing,
    patterns: Arc<DenyPatterns>,
    protected: Arc<[PathBuf]>,
    mounts: Vec<MountPoint>,
    /// `None` until it is first needed.
    root: Mutex<Option<Arc<Root>>>,
}

impl WorkspaceDir {
    /// Opens nothing yet.
    pub fn new(
        path: PinnedPath,
        if_missing: IfMissing,
        patterns: Arc<DenyPatterns>,
        protected: Arc<[PathBuf]>,
        mounts: Vec<MountPoint>,
    ) -> Self {
        Self {
            path,
            if_missing,
            patterns,
            protected,
            mounts,
            root: Mutex::default(),
        }
    }

    pub fn path(&self) -> &std::path::Path {
        self.path.path()
    }

    /// The root as it is now, with its denied links followed.
    pub fn current(&self) -> io::Result<Arc<Root>> {
        let root = self.open()?;
        root.follow_denied_links().map_err(|error| match error {
            FsError::Exhausted => io::Error::from(Errno::MFILE),
            other => io::Error::other(format!("its links cannot be read: {other:?}")),
        })?;
        Ok(root)
    }

    /// The root that the last call had. Nothing is opened or made for this.
    pub fn last_opened(&self) -> Option<Arc<Root>> {
        lock(&self.root).clone()
    }

    /// Lets go of its handles until they are next needed.
    pub fn close(&self) {
        lock(&self.root).take();
    }

    /// It is opened again if the directory, or a mount's, was replaced.
    fn open(&self) -> io::Result<Arc<Root>> {
        // The old handle is still open, so a new directory cannot have been given its inode.
        let id = match self.path.id() {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound
                    && self.if_missing == IfMissing::Create =>
            {
                ambient::create_private_leaf(self.path.path())?
                    .metadata()?
                    .id
            }
            id => id?,
        };
        let mut root = lock(&self.root);
        if let Some(root) = root
            .as_ref()
            .filter(|root| root.id == id && root.mounts_are_current())
        {
            return Ok(root.clone());
        }
        let new = Root::open_with_mounts(
            self.path.path(),
            self.patterns.clone(),
            &self.protected,
            &self.mounts,
        )?;
        self.path.verify(new.id)?;
        if root.as_ref().is_some_and(|old| old.id != id) {
            tracing::warn!(
                "the workspace {:?} was replaced; the new folder is used",
                self.path.path()
            );
        }
        Ok(root.insert(new.into()).clone())
    }
}

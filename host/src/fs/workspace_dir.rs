//! Keeps a workspace's handle on the directory that its path names now.

use super::ambient;
use super::policy::DenyPatterns;
use super::root::Root;
use crate::util::lock;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// A workspace's directory over time. A restore or a deployment can put another in its place, and
/// a handle alone would go on reading and writing the old one.
pub(crate) struct WorkspaceDir {
    /// Absolute, as the operator gave it.
    path: PathBuf,
    /// The parts of `path` that were links at the start, and so are meant to be.
    links: Vec<PathBuf>,
    patterns: Arc<DenyPatterns>,
    protected: Arc<[PathBuf]>,
    root: Mutex<Arc<Root>>,
}

impl WorkspaceDir {
    pub fn open(
        path: &Path,
        patterns: Arc<DenyPatterns>,
        protected: Arc<[PathBuf]>,
    ) -> io::Result<Self> {
        let root = Root::open_ambient(path, patterns.clone(), &protected)?;
        let path = std::path::absolute(path)?;
        Ok(Self {
            links: ambient::links_on(&path),
            root: Mutex::new(root.into()),
            path,
            patterns,
            protected,
        })
    }

    /// The root as it is now. It is opened again if the directory was replaced.
    pub fn current(&self) -> io::Result<Arc<Root>> {
        // The old handle is still open, so a new directory cannot have been given its inode.
        let id = ambient::metadata(&self.path)?.id;
        let mut root = lock(&self.root);
        if root.id != id {
            *root = self.reopen()?.into();
        }
        Ok(root.clone())
    }

    fn reopen(&self) -> io::Result<Root> {
        let root = Root::open_ambient(&self.path, self.patterns.clone(), &self.protected)?;
        // Whoever can write beside the workspace must not be able to aim it somewhere else. The
        // second look at the identity catches a link that was there only while it was opened.
        let has_new_link = ambient::links_on(&self.path)
            .iter()
            .any(|link| !self.links.contains(link));
        if has_new_link || ambient::metadata(&self.path)?.id != root.id {
            return Err(io::Error::other(
                "it has been replaced by a link, which is followed only after a restart",
            ));
        }
        tracing::warn!(
            "the workspace {:?} was replaced; the new folder is used",
            self.path
        );
        Ok(root)
    }
}

//! A folder that the operator named, and that is opened again and again.

use crate::ambient;
use crate::metadata::FileId;
use std::io;
use std::path::{Path, PathBuf};

/// A host path, with the links that were on it when it was given. Whoever can write beside the folder
/// must not be able to aim it somewhere else, so no other link is followed.
#[derive(Clone, PartialEq)]
pub struct PinnedPath {
    /// Absolute.
    path: PathBuf,
    links: Vec<PathBuf>,
}

impl PinnedPath {
    pub fn new(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        Ok(Self {
            links: ambient::links_on(&path),
            path,
        })
    }

    /// A folder in this one, which may never be a link.
    pub fn join(&self, name: &str) -> Self {
        Self {
            path: self.path.join(name),
            links: self.links.clone(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Of what it names now.
    pub(crate) fn id(&self) -> io::Result<FileId> {
        Ok(ambient::metadata(&self.path)?.id)
    }

    /// Checks a folder that has just been opened by this path.
    pub(crate) fn verify(&self, opened: FileId) -> io::Result<()> {
        let has_new_link = ambient::links_on(&self.path)
            .iter()
            .any(|link| !self.links.contains(link));
        // The second look at the identity catches a link that was there only while it was opened.
        if has_new_link || self.id()? != opened {
            let cause = format!(
                "{:?} leads through a link that was not there when the settings were loaded, or is a tenant's folder and a link",
                self.path
            );
            return Err(io::Error::other(cause));
        }
        Ok(())
    }
}

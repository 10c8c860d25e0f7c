//! Other folders that are shown, read-only, at the top of a workspace.

use crate::ambient;
use crate::folder::Folder;
use crate::metadata::FileId;
use crate::path::MAX_NAME_BYTES;
use crate::pinned_path::PinnedPath;
use filecell_contract::names::escape;
use std::io;
use std::path::{Path, PathBuf};

/// A mount as the operator gave it.
#[derive(Clone, PartialEq)]
pub struct MountPoint {
    name: String,
    folder: PinnedPath,
}

/// A mount that is open.
pub(crate) struct Mount {
    pub point: MountPoint,
    /// Its path is the mount's name.
    pub top: Folder,
    /// Canonical.
    pub host_path: PathBuf,
    id: FileId,
}

impl MountPoint {
    pub fn new(name: &str, folder: &Path) -> io::Result<Self> {
        let is_plain =
            escape(name.as_bytes()) == name && name.trim() == name && !name.contains('/');
        if !is_plain || matches!(name, "" | "." | "..") || name.len() > MAX_NAME_BYTES {
            return Err(io::Error::other(
                "its name must be that of one folder, such as docs",
            ));
        }
        Ok(Self {
            name: name.into(),
            folder: PinnedPath::new(folder)?,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn check_exists(&self) -> io::Result<()> {
        ambient::open_dir(self.folder.path()).map(drop)
    }

    /// `workspace` is the top of the workspace, whose canonical path is `root`.
    pub(crate) fn open(&self, workspace: &Folder, root: &Path) -> io::Result<Mount> {
        let open = || {
            let host_path = ambient::canonicalize(self.folder.path())?;
            let dir = ambient::open_dir(&host_path)?;
            let id = dir.metadata()?.id;
            self.folder.verify(id)?;
            if self.hides_entry(workspace) {
                return Err(io::Error::other("it would hide an entry of that name"));
            }
            // The workspace's files would have second paths, which its deny patterns do not name.
            if root.starts_with(&host_path) || host_path.starts_with(root) {
                return Err(io::Error::other("it overlaps the workspace"));
            }
            Ok(Mount {
                point: self.clone(),
                top: Folder {
                    dir,
                    path: self.name.clone().into(),
                },
                host_path,
                id,
            })
        };
        open().map_err(|error: io::Error| {
            io::Error::new(error.kind(), format!("its mount {:?}: {error}", self.name))
        })
    }

    fn hides_entry(&self, workspace: &Folder) -> bool {
        workspace.dir.metadata_of(&self.name).is_ok()
    }
}

impl Mount {
    pub fn name(&self) -> &[u8] {
        &self.top.path
    }

    pub fn given_path(&self) -> &Path {
        self.point.folder.path()
    }

    /// Whether opening it again would give the same.
    pub fn is_current(&self, workspace: &Folder) -> bool {
        self.point.folder.id().is_ok_and(|id| id == self.id) && !self.point.hides_entry(workspace)
    }
}

//! Where filecell keeps its own files.

use crate::tree::give_to_owner_of;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

pub(crate) const AUDIT: &str = "audit";
pub(crate) const OUTBOX: &str = "outbox";
pub(crate) const OUTBOX_USAGE: &str = "outbox-usage";

/// Holds one folder a workspace.
pub(crate) fn default_base() -> Option<PathBuf> {
    Some(dirs::state_dir()?.join("filecell"))
}

/// The state folder of the workspace at this canonical path.
pub(crate) fn default_for(root: &Path) -> Option<PathBuf> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(32)
        .collect();
    Some(default_base()?.join(format!(
        "{name}-{}",
        &crate::sha256(root.as_os_str().as_bytes())[..16]
    )))
}

pub(crate) fn default_cache() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("filecell"))
}

/// The folder itself, and its parts in case it is a workspace's root.
pub(crate) fn own_paths(state: &Path) -> [PathBuf; 4] {
    [
        state.into(),
        state.join(AUDIT),
        state.join(OUTBOX),
        state.join(OUTBOX_USAGE),
    ]
}

/// Makes a private folder and those above it. An ingest run as root must not lock the server out,
/// so each is given to the owner of the one that holds it.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    if !parent.exists() {
        make_folder(parent)?;
    }
    match DirBuilder::new().mode(0o700).create(path) {
        Err(_) if path.is_dir() => Ok(()),
        made => made.and_then(|()| adopt(parent, &private().read(true).open(path)?)),
    }
}

/// Makes a private file, where nothing has the name yet.
pub(crate) fn make_file(folder: &Path, name: &str) -> io::Result<File> {
    let file = private()
        .read(true)
        .append(true)
        .create_new(true)
        .open(folder.join(name))?;
    adopt(folder, &file)?;
    Ok(file)
}

/// Options that never follow a link, nor wait on a pipe, that someone left under the name.
pub(crate) fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options
        .mode(0o600)
        .custom_flags((rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK).bits() as i32);
    options
}

fn adopt(folder: &Path, made: &File) -> io::Result<()> {
    let flags = rustix::fs::OFlags::PATH | rustix::fs::OFlags::CLOEXEC;
    Ok(give_to_owner_of(
        rustix::fs::open(folder, flags, rustix::fs::Mode::empty())?,
        made,
    )?)
}

//! The one module that opens paths on the host. Each of them comes from the operator, never from a
//! model or a guest, so links on them are followed.

use crate::attributes::Attributes;
use crate::dir::Dir;
use crate::draft::Draft;
use crate::metadata::Metadata;
use crate::sys;
use rustix::fs::{Mode, OFlags};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn open_dir(path: &Path) -> io::Result<Dir> {
    let flags = sys::SEARCH_ONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(Dir::new(rustix::fs::open(path, flags, Mode::empty())?))
}

pub fn open_dir_if_there(path: &Path) -> io::Result<Option<Dir>> {
    match open_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        dir => dir.map(Some),
    }
}

/// None if the folder is not there.
pub fn names_in(path: &Path) -> io::Result<Vec<String>> {
    open_dir_if_there(path)?.map_or(Ok(Vec::new()), |dir| dir.names())
}

/// Removes a folder with all that it holds, if it is there. No link in it is followed.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Opens one of filecell's own folders. Any folder on the path that is missing is made, for its
/// owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<Dir> {
    let path = std::path::absolute(path)?;
    match (open_dir(&path), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound => {
            create_private_dir(parent)?.create_dir(name.as_bytes(), Some(0o700))
        }
        (opened, _) => opened,
    }
}

/// As [`create_private_dir`], but the folder above must be there.
pub(crate) fn create_private_leaf(path: &Path) -> io::Result<Dir> {
    let (parent, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::InvalidInput)?;
    open_dir(parent)?.create_dir(name.as_bytes(), Some(0o700))
}

/// Opens a file for reading, without waiting if it turns out to be a pipe.
pub fn open_file(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Up to `max_bytes` from the start of a file, which may be a pipe.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writes a file wholly or not at all. One that is there keeps its owner and permissions.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = real_path(path).ok_or(io::ErrorKind::InvalidInput)?;
    let (parent, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::InvalidInput)?;
    let mut draft = Draft::new(&open_dir(parent)?, 0o666)?;
    if let Ok(old) = open_file(&path) {
        Attributes::of(&old, &Metadata::of(&old)?)?
            .give_to_replacement(&draft.file)
            .map_err(|_| io::Error::other("its owner and permissions cannot be kept"))?;
    }
    draft.write_all(content)?;
    draft.sync()?;
    draft.replace(name.as_bytes())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::chmod(path, Mode::from_raw_mode(0o755))?)
}

pub fn metadata(path: &Path) -> io::Result<Metadata> {
    Ok(Metadata::from_stat(&rustix::fs::stat(path)?))
}

pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// The canonical path, also of something that is yet to be made.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().find_map(|existing| {
        let mut real = existing.canonicalize().ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    })
}

/// The real path, and the path as it goes on from each link on it. A link must be protected with
/// what it leads to, or it could be deleted and another file written in its place.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let Ok(path) = std::path::absolute(path) else {
        return Vec::new();
    };
    let from_link = |link: PathBuf| {
        let parent = link.parent()?;
        Some(real_path(parent)?.join(path.strip_prefix(parent).ok()?))
    };
    let through_links = links_on(&path).into_iter().filter_map(from_link);
    through_links.chain(real_path(&path)).collect()
}

/// The parts of a path that are links: the path itself, or folders above it.
pub(crate) fn links_on(path: &Path) -> Vec<PathBuf> {
    // Without a trailing slash, which would make the system follow a final link.
    let path: PathBuf = path.components().collect();
    path.ancestors()
        .filter(|part| part.is_symlink())
        .map(PathBuf::from)
        .collect()
}

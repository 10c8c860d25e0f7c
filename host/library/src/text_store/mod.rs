//! Decoded text on the disk, for later processes and for other replicas.
//!
//! Each workspace has a folder with two kinds of file. An *entry* holds what was made of one content
//! with one recipe: the decoders and the settings that shaped the text. A *reference* says that one
//! version of a file has that content. It spares hashing the file again, and the [`sweep`] keeps
//! only the entries that some file still refers to.
//!
//! It is a cache. Nothing is locked or synced, and whatever fails only makes a decoder run again.

mod frames;
mod sweep;
mod sweeps;

pub(crate) use sweeps::Sweeps;

use crate::state::KEPT_TEXT;
use filecell_fs::{Dir, Reserve, Root, Source, Version, ambient};
use filecell_util::{sha256, unix_time};
use frames::Frame;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const ENTRY: &str = ".text";
const REFERENCE: &str = ".ref";
/// Holds the workspace's path, so that the folder can be removed once the workspace is gone.
const OWNER: &str = "workspace";

/// One workspace's store. Every method blocks.
pub struct TextStore {
    folder: PathBuf,
    max_bytes: u64,
    has_grown: AtomicBool,
}

/// A file on the disk, and an entry that holds its text or that of one of its members.
#[derive(Deserialize, Serialize)]
struct Reference {
    path: Vec<u8>,
    /// See [`Version::identity`].
    identity: (u64, u64, i64, u32),
    entry: String,
}

/// Where one content's text is, or would be.
#[derive(Clone)]
pub struct Entry {
    store: Arc<TextStore>,
    name: String,
}

/// The version of the file on the disk that `source` is, or is inside. `None` if that has changed or
/// gone, or is so new that a change might not show.
fn version_on_disk(root: &Root, source: &Source) -> Option<Version> {
    let version = match source.outermost_container() {
        Some(path) => root.metadata(root.top(), path, true).ok()?.version(),
        None if source.is_unchanged() => source.version(),
        None => return None,
    };
    version.is_settled(unix_time()).then_some(version)
}

/// The path is a part of it, since two volumes can give their files the same inodes and times.
fn reference_name(path: &[u8], version: Version, rest: &str) -> String {
    sha256(&[&version.portable_bytes(), rest.as_bytes(), b"/", path].concat()) + REFERENCE
}

fn read_frames<T: DeserializeOwned>(
    file: File,
    length: u64,
    visit: impl FnMut(T, String),
) -> io::Result<()> {
    frames::read(
        BufReader::with_capacity(length.min(256 << 10) as usize, file),
        length,
        visit,
    )
}

/// Removes one that is damaged, so that it can be written again.
fn read_reference(dir: &Dir, name: &str) -> Option<Reference> {
    let (file, mut found) = (dir.open_file(name).ok()?, None);
    let length = file.metadata().ok()?.len();
    if read_frames(file, length, |reference, _| found = Some(reference)).is_err() {
        let _ = dir.remove_file(name);
    }
    found
}

fn write_reference(dir: &Dir, name: &str, reference: &Reference) -> io::Result<()> {
    Frame::new(reference, "")?.write_to(dir.open_or_create_private(name)?)
}

impl TextStore {
    /// `key` tells the workspace from the others that share the state folder.
    pub fn new(state: &Path, key: &[u8], max_bytes: u64) -> Self {
        Self {
            folder: state.join(KEPT_TEXT).join(sha256(key)),
            max_bytes,
            has_grown: false.into(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.max_bytes > 0
    }

    /// Whether anything was written since this was last asked.
    pub fn take_has_grown(&self) -> bool {
        self.has_grown.swap(false, Relaxed)
    }

    pub fn erase(&self) -> io::Result<()> {
        ambient::remove_tree(&self.folder)
    }

    fn dir(&self) -> io::Result<Dir> {
        ambient::open_dir(&self.folder)
    }

    /// The entry that this very version of a file was found to have before. A member has none, since
    /// its version depends on how its container was listed.
    pub fn entry_by_version(self: &Arc<Self>, source: &Source, recipe: &str) -> Option<Entry> {
        if source.outermost_container().is_some() {
            return None;
        }
        let dir = self.dir().ok()?;
        let name = reference_name(source.path(), source.version(), recipe);
        Some(Entry {
            store: self.clone(),
            name: read_reference(&dir, &name)?.entry,
        })
    }

    /// `content` is anything that only files with the same bytes have in common.
    pub fn entry_by_content(self: &Arc<Self>, content: &[u8], recipe: &str) -> Entry {
        Entry {
            store: self.clone(),
            name: sha256(&[recipe.as_bytes(), content].concat()) + ENTRY,
        }
    }
}

impl Entry {
    /// `None` if there is no such entry yet.
    pub fn size(&self) -> Option<u64> {
        ambient::metadata(&self.store.folder.join(&self.name))
            .ok()
            .map(|file| file.size)
    }

    /// Visits what the first `size` bytes hold. If it gives false, the entry is of no use.
    pub fn read<T: DeserializeOwned>(&self, size: u64, visit: impl FnMut(T, String)) -> bool {
        let file = ambient::open_file(&self.store.folder.join(&self.name));
        let read = file.and_then(|file| read_frames(file, size, visit));
        // Nothing that is appended after damage could be read.
        if read
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::InvalidData)
        {
            let _ = self.store.dir().and_then(|dir| dir.remove_file(&self.name));
        }
        read.is_ok()
    }

    /// Makes the entry if it is not there, as the one of this file. It gives false if the file may not
    /// be what was hashed, or if there is no room.
    pub fn claim(&self, root: &Root, source: &Source, recipe: &str) -> bool {
        let Some(version) = version_on_disk(root, source) else {
            return false;
        };
        let (path, rest) = match source.outermost_container() {
            Some(path) => (path, &*self.name),
            None => (source.path(), recipe),
        };
        let claim = || {
            let dir = ambient::create_private_dir(&self.store.folder)?;
            let name = reference_name(path, version, rest);
            // The reference comes first, or a sweep could take the entry for one that nothing needs.
            if read_reference(&dir, &name).is_none() {
                dir.make_room(0, Reserve::Ample)?;
                self.store.has_grown.store(true, Relaxed);
                if let Ok(owner) = dir.create_private(OWNER) {
                    Frame::new(&root.host_path(), "")?.write_to(owner)?;
                }
                let reference = Reference {
                    path: path.into(),
                    identity: version.identity(),
                    entry: self.name.clone(),
                };
                write_reference(&dir, &name, &reference)?;
            }
            dir.open_or_create_private(&self.name)
        };
        claim()
            .inspect_err(|error| tracing::debug!("text cannot be kept on the disk: {error}"))
            .is_ok()
    }

    /// Adds a frame to an entry that was claimed, unless that makes it longer than `max_bytes`. One that
    /// has been removed meanwhile stays so, since its tenant may have been erased.
    pub fn append(&self, value: &impl Serialize, text: &str, max_bytes: u64) {
        let append = || {
            let (frame, dir) = (Frame::new(value, text)?, self.store.dir()?);
            let file = dir.open_appending(&self.name)?;
            if file.metadata()?.len() + frame.bytes() > max_bytes.min(self.store.max_bytes) {
                return Err(ErrorKind::FileTooLarge.into());
            }
            dir.make_room(frame.bytes(), Reserve::Ample)?;
            self.store.has_grown.store(true, Relaxed);
            frame.write_to(file)
        };
        if let Err(error) = append() {
            tracing::debug!("text cannot be kept on the disk: {error}");
        }
    }
}

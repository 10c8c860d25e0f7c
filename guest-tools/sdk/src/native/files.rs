//! The `files` import, on `std::fs`. It keeps honest tests inside their folder, and is no sandbox.

pub(crate) use crate::bindings::filecell::tool::files::{Content, SmallFile};

use super::Descriptor;
use crate::bindings::filecell::tool::files::{Entry, Status};
use crate::{Candidates, Error, Kind, Problem};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Component, Path};
use std::time::UNIX_EPOCH;
use std::{env, fs};

#[derive(Debug)]
pub(crate) struct Opened {
    pub handle: Descriptor,
    pub is_folder: bool,
    pub size: u64,
    pub version: u64,
    pub head: Option<Vec<u8>>,
}

pub(crate) fn open(
    folder: Option<&Descriptor>,
    path: &str,
    as_folder: bool,
    head: u32,
) -> Result<Opened, Error> {
    let status = describe(folder, path, true)?;
    let is_folder = match status.kind {
        Kind::Folder => true,
        Kind::File if as_folder => return Err(Error::NotDirectory(path.into())),
        Kind::File => false,
        Kind::Link | Kind::Special => return Err(Error::NotRegularFile(path.into())),
    };
    let handle = Descriptor {
        path: folder.map_or(path.into(), |folder| folder.path.join(path)),
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    Ok(Opened {
        is_folder,
        size: status.size.unwrap_or(0),
        version: hasher.hash_one((&handle.path, status.size, status.modified)),
        head: (!is_folder && head > 0)
            .then(|| read(&handle, 0, head.into()))
            .transpose()?,
        handle,
    })
}

pub(crate) fn describe(
    folder: Option<&Descriptor>,
    name: &str,
    follow: bool,
) -> Result<Status, Error> {
    let path = folder.map_or(name.into(), |folder| folder.path.join(name));
    let leads_out = || {
        let root = env::current_dir().and_then(fs::canonicalize);
        matches!((path.canonicalize(), root), (Ok(target), Ok(root)) if !target.starts_with(&root))
    };
    if climbs_out(&path) || (follow && leads_out()) {
        return Err(Error::OutsideWorkspace(name.into()));
    }
    let metadata = if follow {
        path.metadata()
    } else {
        path.symlink_metadata()
    };
    metadata.map(status).map_err(|error| typed(&path, &error))
}

pub(crate) fn read(file: &Descriptor, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
    let read = || {
        let (mut file, mut bytes) = (fs::File::open(&file.path)?, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| typed(&file.path, &error))
}

pub(crate) fn remember(_: &str, _: &[u8]) {}

pub(crate) fn recall(_: &str) -> Option<Vec<u8>> {
    None
}

pub(crate) fn use_password(_: &str) {}

pub(crate) fn use_encoding(_: &str) {}

pub(crate) fn enter(_: &Descriptor) -> Result<Option<(Opened, Vec<String>)>, Error> {
    Ok(None)
}

pub(crate) use enter as decompress;

pub(crate) fn members_on_page(_: &Descriptor, _: u32) -> Vec<String> {
    Vec::new()
}

pub(crate) fn check_changeable(_: &str) -> Result<(), Error> {
    Ok(())
}

#[derive(Debug)]
pub(crate) struct Listing {
    rest: RefCell<VecDeque<Entry>>,
    total: u64,
    folder: Descriptor,
}

impl Listing {
    pub(crate) fn open(folder: &Descriptor, start: &[u8]) -> Result<Self, Error> {
        let typed = |error| typed(&folder.path, &error);
        let mut entries = Vec::new();
        for entry in fs::read_dir(&folder.path).map_err(typed)? {
            let entry = entry.map_err(typed)?;
            let status = status(entry.metadata().map_err(typed)?);
            entries.push(Entry {
                name: entry.file_name().into_encoded_bytes(),
                kind: status.kind,
                size: status.size,
            });
        }
        let total = entries.len() as u64;
        entries.retain(|entry| *entry.name >= *start);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            rest: RefCell::new(entries.into()),
            total,
            folder: Descriptor {
                path: folder.path.clone(),
            },
        })
    }

    pub(crate) fn next(&self, count: u32, sizes: bool) -> Vec<Entry> {
        let mut rest = self.rest.borrow_mut();
        let count = rest.len().min(count as usize);
        let sized = |entry: Entry| Entry {
            size: entry.size.filter(|_| sizes),
            ..entry
        };
        rest.drain(..count).map(sized).collect()
    }

    pub(crate) fn read_many(
        &self,
        names: &[String],
        max_size: u32,
        _: bool,
    ) -> Vec<Option<SmallFile>> {
        let whole = |name: &String| {
            let opened = open(Some(&self.folder), name, false, max_size).ok()?;
            let bytes = opened.head.filter(|_| opened.size <= max_size.into())?;
            Some(SmallFile {
                version: opened.version,
                size: opened.size,
                content: Content::Plain(bytes),
            })
        };
        names.iter().map(whole).collect()
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn withheld(&self) -> u64 {
        0
    }
}

fn climbs_out(path: &Path) -> bool {
    let step = |depth: usize, component| match component {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    };
    path.components().try_fold(0, step).is_none()
}

fn status(metadata: fs::Metadata) -> Status {
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Status {
        kind: match metadata.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_file() => Kind::File,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::Special,
        },
        size: metadata.is_file().then_some(metadata.len()),
        modified: modified.map(|time| (time.as_secs(), time.subsec_nanos())),
    }
}

fn typed(path: &Path, error: &io::Error) -> Error {
    let path = path.to_string_lossy().into_owned();
    match error.kind() {
        ErrorKind::NotFound => Error::NotFound(Candidates {
            path,
            found: Vec::new(),
        }),
        ErrorKind::NotADirectory => Error::NotDirectory(path),
        ErrorKind::InvalidFilename => Error::argument("path", error),
        _ => Error::Unreadable(Problem {
            path,
            detail: error.to_string(),
        }),
    }
}

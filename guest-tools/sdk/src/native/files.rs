//! As much of `wasi:filesystem` and `folders` as the SDK uses, on `std::fs`. It keeps honest tests
//! inside their folder, and is no sandbox.

use crate::bindings::filecell::tool::folders::Entry;
use crate::bindings::wasi::filesystem::types::{
    Datetime, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue,
    OpenFlags, PathFlags,
};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs};

pub(crate) mod preopens {
    use super::Descriptor;

    pub(crate) fn get_directories() -> Vec<(Descriptor, String)> {
        vec![(Descriptor { path: "".into() }, "/workspace".into())]
    }
}

#[derive(Debug)]
pub(crate) struct Descriptor {
    /// Relative to the current directory.
    pub(super) path: PathBuf,
}

impl Descriptor {
    pub(crate) fn open_at(
        &self,
        flags: PathFlags,
        path: &str,
        open: OpenFlags,
        _: DescriptorFlags,
    ) -> Result<Self, ErrorCode> {
        match self.stat_at(flags, path)?.type_ {
            DescriptorType::Directory => {}
            DescriptorType::RegularFile if !open.contains(OpenFlags::DIRECTORY) => {}
            DescriptorType::RegularFile => return Err(ErrorCode::NotDirectory),
            _ => return Err(ErrorCode::NoDevice),
        }
        Ok(Self {
            path: self.path.join(path),
        })
    }

    pub(crate) fn stat_at(
        &self,
        flags: PathFlags,
        path: &str,
    ) -> Result<DescriptorStat, ErrorCode> {
        let path = self.path.join(path);
        if climbs_out(&path) {
            return Err(ErrorCode::CrossDevice);
        }
        if !flags.contains(PathFlags::SYMLINK_FOLLOW) {
            return stat(path.symlink_metadata());
        }
        let root = env::current_dir()
            .and_then(fs::canonicalize)
            .map_err(code)?;
        if !path.canonicalize().map_err(code)?.starts_with(root) {
            return Err(ErrorCode::CrossDevice);
        }
        stat(path.metadata())
    }

    pub(crate) fn stat(&self) -> Result<DescriptorStat, ErrorCode> {
        stat(self.path.metadata())
    }

    pub(crate) fn metadata_hash(&self) -> Result<MetadataHashValue, ErrorCode> {
        let metadata = self.path.metadata().map_err(code)?;
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let lower = hasher.hash_one((&self.path, metadata.len(), metadata.modified().ok()));
        Ok(MetadataHashValue { lower, upper: 0 })
    }

    pub(crate) fn read(&self, length: u64, offset: u64) -> Result<(Vec<u8>, bool), ErrorCode> {
        let (mut file, mut bytes) = (fs::File::open(&self.path).map_err(code)?, Vec::new());
        file.seek(SeekFrom::Start(offset)).map_err(code)?;
        let read = file.take(length).read_to_end(&mut bytes).map_err(code)?;
        Ok((bytes, (read as u64) < length))
    }
}

#[derive(Debug)]
pub(crate) struct Listing {
    rest: RefCell<VecDeque<Entry>>,
    total: u64,
}

impl Listing {
    pub(crate) fn open(folder: &Descriptor, start: &[u8]) -> Result<Self, ErrorCode> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&folder.path).map_err(code)? {
            let entry = entry.map_err(code)?;
            let stat = stat(entry.metadata())?;
            entries.push(Entry {
                name: entry.file_name().into_encoded_bytes(),
                kind: stat.type_,
                size: (stat.type_ == DescriptorType::RegularFile).then_some(stat.size),
            });
        }
        let total = entries.len() as u64;
        entries.retain(|entry| *entry.name >= *start);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            rest: RefCell::new(entries.into()),
            total,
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

fn stat(metadata: io::Result<fs::Metadata>) -> Result<DescriptorStat, ErrorCode> {
    let metadata = metadata.map_err(code)?;
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Ok(DescriptorStat {
        type_: match metadata.file_type() {
            kind if kind.is_dir() => DescriptorType::Directory,
            kind if kind.is_file() => DescriptorType::RegularFile,
            kind if kind.is_symlink() => DescriptorType::SymbolicLink,
            _ => DescriptorType::Unknown,
        },
        link_count: 1,
        size: metadata.len(),
        data_access_timestamp: None,
        data_modification_timestamp: modified.map(|time| Datetime {
            seconds: time.as_secs(),
            nanoseconds: time.subsec_nanos(),
        }),
        status_change_timestamp: None,
    })
}

fn code(error: io::Error) -> ErrorCode {
    match error.kind() {
        ErrorKind::NotFound => ErrorCode::NoEntry,
        ErrorKind::NotADirectory => ErrorCode::NotDirectory,
        ErrorKind::InvalidFilename => ErrorCode::NameTooLong,
        ErrorKind::PermissionDenied => ErrorCode::Access,
        _ => ErrorCode::Io,
    }
}

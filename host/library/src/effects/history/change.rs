//! What the history keeps of a change. These types are its stored format.

use filecell_fs::{Attributes, DirEntry, FileKind, FsError, Root, Source, path};
use filecell_util::sha256;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(in crate::effects) enum Change {
    Write {
        path: StoredPath,
        /// `None` if the file is new.
        before: Option<Item>,
        after: Item,
        /// How many of the folders above it were made for it.
        new_folders: usize,
        /// Of the file before. Format version 1 has none.
        #[serde(default)]
        attributes: Option<Attributes>,
    },
    Append {
        path: StoredPath,
        addition: Addition,
        /// Of the file before.
        attributes: Attributes,
    },
    Move {
        path: StoredPath,
        to: StoredPath,
        item: Item,
        new_folders: usize,
    },
    Delete {
        path: StoredPath,
        item: Item,
        /// Format version 1 has none for a link.
        attributes: Option<Attributes>,
    },
}

/// What is at a path, in enough detail to tell whether it has changed.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(in crate::effects) enum Item {
    File {
        bytes: u64,
        /// `None` for a moved file that is too large to read, or may not be read.
        sha256: Option<String>,
    },
    Link {
        target: StoredPath,
    },
    Folder,
}

/// Bytes that were added to a file's end.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(in crate::effects) struct Addition {
    pub offset: u64,
    pub bytes: u64,
    pub(super) sha256: String,
    /// Its first bytes, in hex. After a crash they tell a part of it from another program's lines.
    start: String,
}

impl Addition {
    const START_BYTES: usize = 16;

    pub fn new(offset: u64, content: &[u8]) -> Self {
        Self {
            offset,
            bytes: content.len() as u64,
            sha256: sha256(content),
            start: hex::encode(&content[..content.len().min(Self::START_BYTES)]),
        }
    }

    /// Whether it is whole, and nothing follows it.
    pub fn ends(&self, file: &Source) -> Result<bool, FsError> {
        Ok(
            file.size() == self.offset + self.bytes
                && file.sha256_from(self.offset)? == self.sha256,
        )
    }

    /// As much of it as a crash has left in the file. `None` if that is nothing.
    fn as_found(&self, file: &Source) -> Result<Option<Self>, FsError> {
        let start = hex::encode(file.read_at(self.offset, self.start.len() / 2)?);
        if start.is_empty() || !self.start.starts_with(&start) {
            return Ok(None);
        }
        let mut found = self.clone();
        if file.size() < self.offset + self.bytes {
            found.bytes = file.size().saturating_sub(self.offset);
            found.sha256 = file.sha256_from(self.offset)?;
        }
        Ok(Some(found))
    }
}

/// A path, byte for byte. It is stored percent-encoded, since it need not be UTF-8.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(from = "String", into = "String")]
pub(in crate::effects) struct StoredPath(Vec<u8>);

impl Change {
    /// For a move, where it came from.
    pub fn path(&self) -> &StoredPath {
        let (Self::Write { path, .. }
        | Self::Append { path, .. }
        | Self::Move { path, .. }
        | Self::Delete { path, .. }) = self;
        path
    }

    /// The path of what it changes, before and after.
    pub fn ends(&self) -> (&[u8], &[u8]) {
        match self {
            Self::Move { path, to, .. } => (&path.0, &to.0),
            other => (&other.path().0, &other.path().0),
        }
    }

    /// What it replaced or deleted. If that is a file, the history has its content.
    pub(super) fn saved_item(&self) -> Option<&Item> {
        match self {
            Self::Write { before, .. } => before.as_ref(),
            Self::Delete { item, .. } => Some(item),
            Self::Append { .. } | Self::Move { .. } => None,
        }
    }

    pub(super) fn written_path(&self) -> Option<&Path> {
        self.paths()
            .next()
            .filter(|_| matches!(self, Self::Write { .. }))
    }

    /// One write that does what `earlier` and then this did, if nothing came between them.
    pub(super) fn merged_with(&self, earlier: &Self) -> Option<Self> {
        let mut merged = earlier.clone();
        match (self, &mut merged) {
            (Self::Write { before, after, .. }, Self::Write { after: between, .. })
                if before.as_ref() == Some(between) =>
            {
                *between = after.clone();
                Some(merged)
            }
            _ => None,
        }
    }

    /// Both ends of a move, or else its one path.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let to = match self {
            Self::Move { to, .. } => Some(to),
            _ => None,
        };
        [self.path()]
            .into_iter()
            .chain(to)
            .map(|path| path::from_bytes(&path.0))
    }

    /// As much of this change as the workspace has. `None` if it is as it was before. In doubt the
    /// change is there, since that keeps what was saved.
    pub(super) fn as_found(&self, root: &Root) -> Option<Self> {
        let entry = |path: &StoredPath| root.stored_entry(&path.0);
        let is_free = |path: &StoredPath| entry(path).is_ok_and(|entry| entry.kind().is_none());
        let holds = |path: &StoredPath, item: &Item| {
            entry(path).and_then(|entry| item.is_at(&entry)) == Ok(true)
        };
        let mut found = self.clone();
        let is_absent = match &mut found {
            Self::Append { path, addition, .. } => {
                let file = entry(path).and_then(|entry| entry.open_file());
                match file.and_then(|file| addition.as_found(&file)) {
                    Ok(Some(part)) => {
                        *addition = part;
                        false
                    }
                    other => other.is_ok(),
                }
            }
            Self::Write {
                path, before: None, ..
            } => is_free(path),
            Self::Write {
                path,
                before: Some(item),
                ..
            }
            | Self::Delete { path, item, .. } => holds(path, item),
            Self::Move { to, .. } => is_free(to),
        };
        (!is_absent).then_some(found)
    }

    /// Removes the folders that were made for it, if they are empty.
    pub(super) fn remove_new_folders(&self, root: &Root) {
        match self {
            Self::Write {
                path, new_folders, ..
            }
            | Self::Move {
                to: path,
                new_folders,
                ..
            } => {
                root.remove_empty_parents(&path.0, *new_folders);
            }
            Self::Append { .. } | Self::Delete { .. } => {}
        }
    }
}

impl Item {
    pub fn of_file(file: &Source) -> Result<Self, FsError> {
        Ok(Self::File {
            bytes: file.size(),
            sha256: Some(file.sha256()?),
        })
    }

    /// A file of more than `max_hashed_bytes` is known by its size alone.
    pub fn at(entry: &DirEntry, max_hashed_bytes: u64) -> Result<Self, FsError> {
        let metadata = entry.metadata()?;
        let unread = Self::File {
            bytes: metadata.size,
            sha256: None,
        };
        match metadata.kind {
            FileKind::Directory => Ok(Self::Folder),
            FileKind::Link => Ok(Self::Link {
                target: entry.link_target()?.into(),
            }),
            _ if metadata.size > max_hashed_bytes => Ok(unread),
            _ => match entry.open_file() {
                Err(FsError::PermissionDenied) => Ok(unread),
                file => Self::of_file(&file?),
            },
        }
    }

    pub fn is_at(&self, entry: &DirEntry) -> Result<bool, FsError> {
        let Ok(metadata) = entry.metadata() else {
            return Ok(false);
        };
        Ok(match (self, metadata.kind) {
            (Self::Folder, FileKind::Directory) => true,
            (Self::Link { target }, FileKind::Link) => entry.link_target()? == target.0,
            (Self::File { bytes, sha256 }, FileKind::File) if *bytes == metadata.size => {
                match sha256 {
                    Some(sha256) => entry.open_file()?.sha256()? == *sha256,
                    None => true,
                }
            }
            _ => false,
        })
    }

    /// Whether the two are the same, as far as is known of them.
    pub fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::File { bytes, sha256 },
                Self::File {
                    bytes: size,
                    sha256: digest,
                },
            ) => bytes == size && (sha256.is_none() || digest.is_none() || sha256 == digest),
            _ => self == other,
        }
    }

    /// Of a file's content.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::File { bytes, .. } => *bytes,
            _ => 0,
        }
    }

    pub fn sha256(&self) -> Option<&str> {
        match self {
            Self::File { sha256, .. } => sha256.as_deref(),
            _ => None,
        }
    }
}

impl StoredPath {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl std::fmt::Display for StoredPath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&path::to_text(&self.0))
    }
}

impl From<Vec<u8>> for StoredPath {
    fn from(path: Vec<u8>) -> Self {
        Self(path)
    }
}

impl From<String> for StoredPath {
    fn from(encoded: String) -> Self {
        Self(percent_decode_str(&encoded).collect())
    }
}

impl From<StoredPath> for String {
    fn from(path: StoredPath) -> Self {
        const ENCODED: &AsciiSet = &CONTROLS.add(b'%');
        percent_encode(&path.0, ENCODED).to_string()
    }
}

//! A look at a history, for the operator. It takes no lock and writes nothing.

use super::change::{Change, Item};
use super::entry::Entry;
use super::store::{self, Status};
use crate::state;
use filecell_fs::{Dir, Root, ambient};
use filecell_util::sha256;
use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// A larger file's content is not compared.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

/// Where one workspace's history is stored. It need not exist.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HistoryFolder(pub(super) PathBuf);

pub struct HistoryView {
    dir: Option<Dir>,
    /// Oldest first.
    changes: Vec<ListedChange>,
    /// The file and the offset of all that is saved, by its SHA-256.
    saved: HashMap<String, (String, u64)>,
}

pub struct ListedChange {
    pub(in crate::effects) entry: Entry,
    /// Also true of one that failed, and so was never made.
    pub is_undone: bool,
}

/// One step of a change.
#[derive(Clone, Copy)]
pub struct ListedStep<'a> {
    pub of: &'a ListedChange,
    change: &'a Change,
}

/// One side of a change.
pub enum Version {
    /// There was no file.
    Absent,
    Content(Vec<u8>),
    TooLarge,
    /// Another program has changed the file since, or the copy has been dropped.
    NotKept,
}

impl HistoryFolder {
    /// `key` is a tenant's name, or else the workspace's real path, which is the same through every
    /// entry point, as its name need not be.
    pub fn new(state: &Path, key: &[u8]) -> Self {
        Self(state.join(state::HISTORY).join(sha256(key)))
    }

    /// Every one in a state folder.
    pub fn all_in(state: &Path) -> io::Result<Vec<Self>> {
        let folder = state.join(state::HISTORY);
        let names = ambient::names_in(&folder)?;
        Ok(Vec::from_iter(
            names.iter().map(|name| Self(folder.join(name))),
        ))
    }

    /// The key that it was made with. Format version 1 does not keep it.
    pub fn key(&self) -> Option<Vec<u8>> {
        let key = ambient::read(&self.0.join(store::KEY), store::MAX_KEY_BYTES).ok()?;
        self.0.ends_with(sha256(&key)).then_some(key)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn view(&self) -> io::Result<HistoryView> {
        let dir = ambient::open_dir_if_there(&self.0)?;
        let (mut changes, mut saved) = (Vec::new(), HashMap::new());
        for (entry, status) in dir.as_ref().map_or(Ok(Vec::new()), store::all_entries)? {
            let is_undone = status == Status::Undone;
            let mut removed_at = 0;
            for step in &entry.steps {
                let removed = match &step.change {
                    Change::Write { after, .. } => after.sha256().zip(Some(after.bytes())),
                    Change::Append { addition, .. } => Some((&*addition.sha256, addition.bytes)),
                    _ => None,
                };
                if let Some((digest, bytes)) = removed.filter(|_| is_undone) {
                    saved.insert(
                        digest.into(),
                        (store::removed_name(entry.number), removed_at),
                    );
                    removed_at += bytes;
                }
                if let Some(digest) = step
                    .change
                    .saved_item()
                    .and_then(Item::sha256)
                    .filter(|_| !is_undone)
                {
                    saved.insert(
                        digest.into(),
                        (store::data_name(entry.number), step.saved_at),
                    );
                }
            }
            if !entry.is_expired(None) {
                changes.push(ListedChange { entry, is_undone });
            }
        }
        changes.sort_by_key(|change| change.entry.number);
        Ok(HistoryView {
            dir,
            changes,
            saved,
        })
    }
}

impl ListedChange {
    pub fn id(&self) -> &str {
        &self.entry.id
    }

    /// RFC 3339, in UTC.
    pub fn time(&self) -> &str {
        &self.entry.time
    }

    pub fn caller(&self) -> &str {
        &self.entry.caller
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = ListedStep<'_>> {
        self.entry.steps.iter().map(|step| ListedStep {
            of: self,
            change: &step.change,
        })
    }
}

impl ListedStep<'_> {
    pub fn kind(&self) -> &'static str {
        match self.change {
            Change::Write { before: None, .. } => "create",
            Change::Write { .. } => "write",
            Change::Append { .. } => "append",
            Change::Move { .. } => "move",
            Change::Delete { .. } => "delete",
        }
    }

    pub fn path(&self) -> String {
        self.change.path().to_string()
    }

    /// Where a move went.
    pub fn to(&self) -> Option<String> {
        match self.change {
            Change::Move { to, .. } => Some(to.to_string()),
            _ => None,
        }
    }
}

impl HistoryView {
    /// Oldest first.
    pub fn changes(&self) -> &[ListedChange] {
        &self.changes
    }

    /// A file's content before and after a change; for an addition, nothing and what was added.
    /// `None` if the change is to no file's content. Without `root`, only what is saved is found.
    pub fn versions(&self, listed: ListedStep<'_>, root: Option<&Root>) -> Option<[Version; 2]> {
        let find = |offset, bytes, digest| self.find(listed, root, offset, bytes, digest);
        let whole = |item: Option<&Item>| match item {
            None => Some(Version::Absent),
            Some(Item::File { bytes, sha256 }) => Some(find(0, *bytes, sha256.clone()?)),
            Some(_) => None,
        };
        Some(match listed.change {
            Change::Write { before, after, .. } => [whole(before.as_ref())?, whole(Some(after))?],
            Change::Delete { item, .. } => [whole(Some(item))?, Version::Absent],
            Change::Append { addition, .. } => {
                let added = find(addition.offset, addition.bytes, addition.sha256.clone());
                [Version::Content(Vec::new()), added]
            }
            Change::Move { .. } => return None,
        })
    }

    /// The history saves only what is lost, so content may be in another change's copy, or still in
    /// the workspace. The digest says which candidate it is.
    fn find(
        &self,
        listed: ListedStep<'_>,
        root: Option<&Root>,
        offset: u64,
        bytes: u64,
        digest: String,
    ) -> Version {
        if bytes > MAX_COMPARED_BYTES {
            return Version::TooLarge;
        }
        let read = |mut file: std::fs::File, offset| {
            let mut content = Vec::new();
            file.seek(SeekFrom::Start(offset)).ok()?;
            file.take(bytes).read_to_end(&mut content).ok()?;
            (sha256(&content) == digest).then_some(content)
        };
        let saved = |name: &str, offset| read(self.dir.as_ref()?.open_file(name).ok()?, offset);
        let found = (self
            .saved
            .get(&digest)
            .and_then(|(name, start)| saved(name, *start)))
        .or_else(|| match self.follow(listed) {
            Fate::SavedBy(number, start) => saved(&store::data_name(number), start + offset),
            Fate::At(path) => {
                let file = root?
                    .stored_entry(&path)
                    .and_then(|entry| entry.open_file());
                read(file.and_then(|file| file.clone_file()).ok()?, offset)
            }
        });
        found.map_or(Version::NotKept, Version::Content)
    }

    /// Follows a change's file through the changes that came after it.
    fn follow(&self, listed: ListedStep<'_>) -> Fate {
        let mut path = listed.change.path().as_bytes().to_vec();
        let later = self
            .changes
            .partition_point(|other| other.entry.number <= listed.of.entry.number);
        for ListedChange { entry, .. } in self.changes[later..]
            .iter()
            .filter(|later| !later.is_undone)
        {
            for step in &entry.steps {
                let (from, to) = step.change.ends();
                if from == path && step.change.saved_item().is_some() {
                    return Fate::SavedBy(entry.number, step.saved_at);
                }
                if let Some(moved) = filecell_fs::path::rebased(&path, from, to) {
                    path = moved;
                }
            }
        }
        Fate::At(path)
    }
}

enum Fate {
    /// The change with this number replaced or deleted it, and saved it from this offset on.
    SavedBy(u64, u64),
    At(Vec<u8>),
}

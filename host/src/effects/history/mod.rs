//! What each change replaced, kept in the state folder so that it can be undone.
//!
//! A change is saved as pending before it is made, and an undo makes it pending again. So after a
//! crash at most one is in doubt, and the next user of the history settles it by looking at the
//! workspace.

mod change;
mod store;

pub(super) use change::{Change, Item, StoredPath};
pub(super) use store::Entry;

use crate::failure::{Failure, quote};
use crate::fs::{FsError, Root, Source};
use crate::limits::{EffectiveLimits, Limit};
use crate::state;
use crate::util::{sha256, timestamp};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use store::{Status, Store, Usage};

/// Where a workspace's history is, and its limits.
#[derive(Clone)]
pub(crate) struct History {
    /// Has a folder for each workspace.
    folder: PathBuf,
    /// A tenant's history goes by its name. Any other goes by its real path, which is the same
    /// through every door, as its name need not be.
    tenant: Option<String>,
    max_bytes: u64,
    max_age: Duration,
}

/// While it exists, no other filecell process with this state folder changes the workspace.
pub(super) struct LockedHistory<'a> {
    history: &'a History,
    root: &'a Root,
    store: Store,
    usage: Usage,
}

/// A change that is being made or undone.
pub(super) struct Pending<'a> {
    locked: LockedHistory<'a>,
    entry: Entry,
}

impl History {
    pub fn new(state: &Path, tenant: Option<&str>, limits: &EffectiveLimits) -> Self {
        Self {
            folder: state.join(state::HISTORY),
            tenant: tenant.map(Into::into),
            max_bytes: limits.get(Limit::History),
            max_age: Duration::from_millis(limits.get(Limit::HistoryAge)),
        }
    }

    /// Blocks.
    pub(super) fn lock<'a>(
        &'a self,
        root: &'a Root,
        timeout: Duration,
    ) -> Result<LockedHistory<'a>, Failure> {
        let key = self
            .tenant
            .as_ref()
            .map_or(root.host_path().as_os_str().as_bytes(), String::as_bytes);
        let folder = self.folder.join(sha256(key));
        let store = Store::lock(&folder, timeout).map_err(failure)?;
        if let Some(entry) = store.pending().map_err(failure)? {
            let is_in_place = !entry.change.is_absent(root);
            settle(&store, root, &entry, is_in_place).map_err(failure)?;
        }
        Ok(LockedHistory {
            history: self,
            root,
            usage: store.usage().map_err(failure)?,
            store,
        })
    }
}

impl<'a> LockedHistory<'a> {
    /// Refuses a file that could not be saved, before any of it is read.
    pub fn check_room(&self, file: &Source) -> Result<(), Failure> {
        let allowed = self.history.max_bytes;
        if file.size() > allowed {
            return Err(Failure::too_large(
                &file.display(),
                Limit::History,
                allowed,
                Some(file.size()),
            ));
        }
        Ok(())
    }

    pub fn begin_change(
        self,
        caller: &str,
        change: Change,
        replaces: Option<&Source>,
    ) -> Result<Pending<'a>, Failure> {
        let number = self.usage.next;
        let check = sha256(
            &[
                format!("{number} {caller} ").as_bytes(),
                change.path().as_bytes(),
            ]
            .concat(),
        );
        let entry = Entry {
            v: store::VERSION,
            number,
            id: format!("{number}-{}", &check[..6]),
            time: timestamp(),
            caller: caller.into(),
            change,
        };
        let content = replaces
            .map(Source::clone_file)
            .transpose()
            .map_err(failure)?;
        self.store.add_pending(&entry, content).map_err(failure)?;
        Ok(Pending {
            locked: self,
            entry,
        })
    }

    pub fn begin_undo(mut self, entry: Entry) -> Result<Pending<'a>, Failure> {
        self.usage.bytes = self
            .usage
            .bytes
            .saturating_sub(self.store.bytes_of(entry.number));
        self.store.reopen(entry.number).map_err(failure)?;
        Ok(Pending {
            locked: self,
            entry,
        })
    }

    /// The change with this id, or else the latest that is not undone. `caller` is `None` for anyone's.
    pub fn find(&self, id: Option<&str>, caller: Option<&str>) -> Result<Entry, Failure> {
        let is_theirs = |entry: &Entry| caller.is_none_or(|caller| caller == entry.caller);
        let entry = match id {
            Some(id) => self.find_by_id(id.trim(), is_theirs)?,
            None => self.latest(self.usage.oldest, is_theirs)?.ok_or_else(|| {
                Failure::CannotUndo("the history has no change left for you to undo".into())
            })?,
        };
        // Only a change drops old ones, so that an operator's undo under other limits loses nothing.
        if entry.is_older_than(self.history.max_age) {
            let age = Limit::HistoryAge.format(self.history.max_age.as_millis() as u64);
            return Err(Failure::CannotUndo(format!(
                "change {} is older than the history-age limit of {age}",
                entry.id
            )));
        }
        Ok(entry)
    }

    /// Another caller's change gets the same answer as one that does not exist.
    fn find_by_id(&self, id: &str, is_theirs: impl Fn(&Entry) -> bool) -> Result<Entry, Failure> {
        let number = id
            .split_once('-')
            .and_then(|(number, _)| number.parse().ok());
        let with_status = |status| -> Result<Option<Entry>, Failure> {
            let entry = number
                .map(|number| self.store.entry(number, status))
                .transpose()
                .map_err(failure)?;
            Ok(entry
                .flatten()
                .filter(|entry| entry.id == id && is_theirs(entry)))
        };
        if let Some(entry) = with_status(Status::Done)? {
            return Ok(entry);
        }
        if with_status(Status::Undone)?.is_some() {
            return Err(Failure::CannotUndo(format!(
                "change {id} has been undone already"
            )));
        }
        let reason = format!(
            "none of your changes has the id {}, or it has been dropped from the history; copy the id from a receipt, or leave it out for your latest change",
            quote(id)
        );
        Err(Failure::argument("change", reason))
    }

    /// Of the changes from number `first` on that are not undone, the latest that is wanted.
    fn latest(
        &self,
        first: u64,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Result<Option<Entry>, Failure> {
        for number in (first..self.usage.next).rev() {
            if let Some(entry) = self.store.entry(number, Status::Done).map_err(failure)?
                && is_wanted(&entry)
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// The latest change after this one, and not undone, to one of its paths or to a folder above.
    pub fn later_in_the_way(&self, entry: &Entry) -> Result<Option<Entry>, Failure> {
        let is_in_the_way = |later: &Entry| {
            later
                .change
                .paths()
                .any(|above| entry.change.paths().any(|path| path.starts_with(above)))
        };
        self.latest(entry.number + 1, is_in_the_way)
    }

    /// What a change saved, checked against the digest that it had.
    pub fn saved_content(&self, entry: &Entry, item: &Item) -> Result<File, Failure> {
        let (mut file, mut hash) = (
            self.store.open_data(entry.number).map_err(failure)?,
            Sha256::new(),
        );
        io::copy(&mut file, &mut hash)
            .and_then(|_| file.rewind())
            .map_err(failure)?;
        if item.sha256() != Some(&hex::encode(hash.finalize())) {
            return Err(Failure::CannotUndo(format!(
                "change {} cannot be undone: its saved copy is damaged",
                entry.id
            )));
        }
        Ok(file)
    }

    /// Drops the oldest changes until the rest are within the limits. The newest always stays.
    fn prune(&mut self) -> io::Result<()> {
        let Self {
            history,
            store,
            usage,
            ..
        } = self;
        while usage.oldest + 1 < usage.next {
            let entry = match store.entry(usage.oldest, Status::Done)? {
                None => store.entry(usage.oldest, Status::Undone)?,
                done => done,
            };
            if usage.bytes <= history.max_bytes
                && entry.is_some_and(|entry| !entry.is_older_than(history.max_age))
            {
                break;
            }
            usage.bytes = usage.bytes.saturating_sub(store.bytes_of(usage.oldest));
            store.drop_change(usage.oldest)?;
            usage.oldest += 1;
        }
        Ok(())
    }
}

impl Pending<'_> {
    pub fn id(&self) -> &str {
        &self.entry.id
    }

    /// `is_in_place` says whether the workspace now has the change.
    pub fn end(self, is_in_place: bool) {
        // It is too late to fail the call. What is left pending is settled as after a crash.
        if let Err(error) = self.try_end(is_in_place) {
            tracing::warn!("the undo history could not be brought up to date: {error}");
        }
    }

    fn try_end(self, is_in_place: bool) -> io::Result<()> {
        let Self { mut locked, entry } = self;
        settle(&locked.store, locked.root, &entry, is_in_place)?;
        locked.usage.bytes += locked.store.bytes_of(entry.number);
        if entry.number == locked.usage.next {
            locked.usage.next += 1;
            locked.prune()?;
        }
        locked.store.save_usage(locked.usage)
    }
}

fn settle(store: &Store, root: &Root, entry: &Entry, is_in_place: bool) -> io::Result<()> {
    if is_in_place {
        return store.end_pending(entry.number, Status::Done);
    }
    entry.change.remove_new_folders(root);
    store.end_pending(entry.number, Status::Undone)
}

fn failure(error: impl Into<FsError>) -> Failure {
    let cause = match error.into() {
        FsError::Exhausted => return Failure::Exhausted,
        FsError::Changed => return Failure::Conflict(".".into()),
        FsError::DiskFull => "its disk is full",
        other => {
            tracing::error!("the undo history cannot be used: {other:?}");
            "its files cannot be read or written"
        }
    };
    Failure::Other(format!(
        "The undo history cannot be used, since {cause}, and no change is made without it. Tell the user."
    ))
}

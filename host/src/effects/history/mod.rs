//! What each change replaced, kept in the state folder so that it can be undone.
//!
//! A change is saved as pending before it is made, and an undo makes it pending again. So after a
//! crash at most one is in doubt, and the next user of the history settles it by looking at the
//! workspace.

mod change;
mod prune;
mod store;
mod sweeper;
mod view;

pub(super) use change::{Addition, Change, Item, StoredPath};
pub(super) use store::Entry;
pub(crate) use sweeper::Sweeper;
pub(crate) use view::{HistoryFolder, HistoryView, ListedChange, Version};

use crate::failure::{Failure, Problem, quote};
use crate::fs::{FsError, Reserve, Root, Source, ambient};
use crate::limits::{EffectiveLimits, Limit};
use crate::util::{sha256, timestamp};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;
use store::{Status, Store, Usage};

/// Where a workspace's history is, and its limits.
#[derive(Clone)]
pub(crate) struct History {
    folder: PathBuf,
    key: Vec<u8>,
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

/// Whose change it is.
#[derive(Clone, Copy)]
pub(super) struct Maker<'a> {
    pub caller: &'a str,
    pub connection: Option<&'a str>,
}

/// A change that is being made or undone.
pub(super) struct Pending<'a> {
    locked: LockedHistory<'a>,
    entry: Entry,
    /// The change as it was saved.
    saved: Change,
}

impl History {
    /// `key` is as for [`HistoryFolder::new`].
    pub fn new(state: &Path, key: &[u8], limits: &EffectiveLimits) -> Self {
        Self {
            folder: HistoryFolder::new(state, key).0,
            key: key.into(),
            max_bytes: limits.get(Limit::History),
            max_age: Duration::from_millis(limits.get(Limit::HistoryAge)),
        }
    }

    /// Removes the changes whose time is up, unless the history is in use. Blocks.
    pub fn sweep(&self) {
        sweeper::sweep(&self.folder, None);
    }

    /// Waits for a change that is under way, and removes everything. Blocks.
    pub fn erase(&self, timeout: Duration) -> io::Result<()> {
        let Some(dir) = ambient::open_dir_if_there(&self.folder)? else {
            return Ok(());
        };
        let _lock = dir
            .try_lock_for(timeout)
            .map_err(|_| io::Error::other("it is in use"))?;
        ambient::remove_tree(&self.folder)
    }

    /// The folder that has one for each workspace.
    fn all_histories(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// Blocks.
    pub(super) fn lock<'a>(
        &'a self,
        root: &'a Root,
        timeout: Duration,
    ) -> Result<LockedHistory<'a>, Failure> {
        let store = Store::lock(&self.folder, timeout).map_err(failure)?;
        if let Some(entry) = store.pending().map_err(failure)? {
            let found = entry.change.as_found(root);
            settle(&store, root, entry, found).map_err(failure)?;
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

    pub fn drop_expired(&mut self) -> Result<(), Failure> {
        let is_expired = |entry: &Entry| entry.is_older_than(self.history.max_age);
        prune::drop_expired(&self.store, &mut self.usage, is_expired).map_err(failure)
    }

    pub fn begin_change(
        mut self,
        Maker { caller, connection }: Maker<'_>,
        change: Change,
        replaces: Option<&Source>,
    ) -> Result<Pending<'a>, Failure> {
        self.make_room(&change, replaces.map_or(0, Source::size))?;
        self.store.keep_key(&self.history.key).map_err(failure)?;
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
            kept_for: Some(self.history.max_age.as_millis() as u64),
            caller: caller.into(),
            connection: connection.map(Into::into),
            merged: 0,
            change,
        };
        let content = replaces.map(|file| file.reader_from(0));
        self.store.add_pending(&entry, content).map_err(failure)?;
        Ok(Pending::new(self, entry))
    }

    fn make_room(&mut self, change: &Change, bytes: u64) -> Result<(), Failure> {
        let (store, allowed) = (&self.store, self.history.max_bytes);
        if !prune::make_room(store, &mut self.usage, allowed, (change, bytes)).map_err(failure)? {
            let path = change.path().to_string();
            return Err(Failure::HistoryFull { path, allowed });
        }
        let reserve = match change {
            Change::Delete { .. } => Reserve::Half,
            _ => Reserve::Whole,
        };
        store.make_room(bytes, reserve).map_err(failure)
    }

    /// `removes` is the file that will lose its content from this offset on. That is saved, whatever
    /// the limit.
    pub fn begin_undo(
        mut self,
        entry: Entry,
        removes: Option<(&Source, u64)>,
    ) -> Result<Pending<'a>, Failure> {
        self.usage.bytes = self
            .usage
            .bytes
            .saturating_sub(self.store.bytes_of(entry.number));
        let bytes = removes.map_or(0, |(file, offset)| file.size().saturating_sub(offset));
        // This only has the caches give way. If the disk is truly full, the writing says so.
        let _ = self.store.make_room(bytes, Reserve::None);
        let removed = removes.map(|(file, offset)| file.reader_from(offset));
        self.store.reopen(entry.number, removed).map_err(failure)?;
        Ok(Pending::new(self, entry))
    }

    /// The change with this id, or else the latest that is not undone. `maker` is `None` for anyone's.
    pub fn find(&self, id: Option<&str>, maker: Option<Maker<'_>>) -> Result<Entry, Failure> {
        let age = Limit::HistoryAge.format(self.history.max_age.as_millis() as u64);
        let is_theirs = |entry: &Entry| maker.is_none_or(|maker| maker.caller == entry.caller);
        let connection = maker.and_then(|maker| maker.connection);
        let is_on_connection =
            |entry: &Entry| connection.is_none() || connection == entry.connection.as_deref();
        let entry = match id {
            Some(id) => self.find_by_id(id.trim(), is_theirs)?,
            None => {
                let is_wanted = |entry: &Entry| is_theirs(entry) && is_on_connection(entry);
                self.latest(self.usage.oldest, is_wanted)?.ok_or_else(|| {
                    let earlier = connection.map_or("", |_| ", and one from an earlier connection needs its id");
                    Failure::CannotUndo(format!(
                        "the history has no change left for you to undo; a change is kept for the history-age limit of {age}{earlier}"
                    ))
                })?
            }
        };
        if entry.is_expired(Some(self.history.max_age)) {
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
    /// Those before `first_to_check` are known not to be.
    pub fn later_in_the_way(
        &self,
        entry: &Entry,
        first_to_check: u64,
    ) -> Result<Option<Entry>, Failure> {
        let is_in_the_way = |later: &Entry| {
            later
                .change
                .paths()
                .any(|above| entry.change.paths().any(|path| path.starts_with(above)))
        };
        self.latest(first_to_check.max(entry.number + 1), is_in_the_way)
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
}

impl<'a> Pending<'a> {
    fn new(locked: LockedHistory<'a>, entry: Entry) -> Self {
        Self {
            saved: entry.change.clone(),
            locked,
            entry,
        }
    }

    pub fn id(&self) -> &str {
        &self.entry.id
    }

    /// For correcting what could not be known beforehand.
    pub fn change(&mut self) -> &mut Change {
        &mut self.entry.change
    }

    /// `is_in_place` says whether the workspace now has the change.
    pub fn end(self, is_in_place: bool) {
        let made = is_in_place.then(|| self.entry.change.clone());
        self.end_with(made);
    }

    /// For a change of which an unknown part was made.
    pub fn end_as_found(self) {
        let made = self.entry.change.as_found(self.locked.root);
        self.end_with(made);
    }

    fn end_with(self, made: Option<Change>) {
        let Self {
            mut locked,
            mut entry,
            saved,
        } = self;
        let number = entry.number;
        entry.change = saved;
        let ended = settle(&locked.store, locked.root, entry, made).and_then(|()| {
            locked.usage.bytes += locked.store.bytes_of(number);
            locked.usage.next = locked.usage.next.max(number + 1);
            locked.store.save_usage(locked.usage)
        });
        // It is too late to fail the call. What is left pending is settled as after a crash.
        if let Err(error) = ended {
            tracing::warn!("the undo history could not be brought up to date: {error}");
        }
    }
}

/// Ends the pending change, of which the workspace has `made`.
fn settle(store: &Store, root: &Root, entry: Entry, made: Option<Change>) -> io::Result<()> {
    let number = entry.number;
    let Some(change) = made else {
        entry.change.remove_new_folders(root);
        return store.end_pending(number, Status::Undone);
    };
    if change != entry.change {
        store.update_pending(&Entry { change, ..entry })?;
    }
    store.end_pending(number, Status::Done)
}

fn failure(error: impl Into<FsError>) -> Failure {
    let cause = match error.into() {
        FsError::Exhausted => return Failure::Exhausted,
        FsError::Changed => return Failure::Conflict(".".into()),
        FsError::DiskFull => "its disk is full",
        other => {
            tracing::error!("the undo history cannot be used: {other:?}");
            if let FsError::Io(_) = other {
                let problem = Problem::new("the undo history", "the disk did not answer");
                return Failure::Unavailable(problem);
            }
            "its files cannot be read or written"
        }
    };
    Failure::Storage(format!(
        "The undo history cannot be used, since {cause}, and no change is made without it."
    ))
}

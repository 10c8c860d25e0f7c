//! What each change replaced, kept in the state folder so that it can be undone.
//!
//! A change is saved as pending before it is made, and an undo makes it pending again. So after a
//! crash at most one is in doubt, and the next user of the history settles it by looking at the
//! workspace: a single step is there or not, and a set of several is taken back.

mod change;
mod entry;
mod pending;
mod prune;
mod saved_file;
mod store;
mod sweeper;
mod view;

pub(super) use change::{Addition, Change, Item, StoredPath};
pub(super) use entry::{Entry, Step};
pub(super) use pending::Pending;
pub(super) use saved_file::SavedFile;
pub(crate) use sweeper::Sweeper;
pub use view::HistoryFolder;
pub use view::HistoryView;
pub use view::ListedChange;
pub use view::ListedStep;
pub use view::Version;

use crate::failure::{Failure, Problem, quote};
use crate::limits::{EffectiveLimits, Limit};
use filecell_fs::{FsError, Reserve, Root, Source, ambient};
use filecell_util::{sha256, timestamp};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;
use store::{Status, Store, Usage};

/// Where a workspace's history is, and its limits.
#[derive(Clone)]
pub struct History {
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

pub(super) enum Locked<'a> {
    Ready(LockedHistory<'a>),
    /// A crash has left a set of several steps unfinished. End it, and lock again.
    Interrupted(Box<Pending<'a>>),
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

    /// Whether a set of several steps is being made, or was when a process crashed.
    pub fn has_unfinished_set(&self) -> bool {
        ambient::metadata(&self.folder.join(store::UNFINISHED)).is_ok()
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
    ) -> Result<Locked<'a>, Failure> {
        let store = Store::lock(&self.folder, timeout).map_err(failure)?;
        let interrupted = match store.pending().map_err(failure)? {
            Some(entry) if entry.steps.len() == 1 => {
                let found = entry.steps.iter().filter_map(|step| {
                    Some(Step {
                        change: step.change.as_found(root)?,
                        ..*step
                    })
                });
                pending::settle(&store, root, &entry, found.collect()).map_err(failure)?;
                None
            }
            None => store.clear_unfinished().map(|()| None).map_err(failure)?,
            set => set,
        };
        let locked = LockedHistory {
            history: self,
            root,
            usage: store.usage().map_err(failure)?,
            store,
        };
        Ok(match interrupted {
            Some(entry) => Locked::Interrupted(Pending::interrupted(locked, entry).into()),
            None => Locked::Ready(locked),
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

    /// `changes` are the steps, each with the file whose content it replaces.
    pub fn begin_change(
        mut self,
        Maker { caller, connection }: Maker<'_>,
        changes: Vec<(Change, Option<SavedFile>)>,
    ) -> Result<Pending<'a>, Failure> {
        let (mut steps, mut replaced, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (change, file) in changes {
            steps.push(Step {
                change,
                saved_at: bytes,
            });
            bytes += file.as_ref().map_or(0, |file| file.bytes);
            replaced.extend(file);
        }
        let first_path = steps
            .first()
            .map(|step| step.change.path().to_string())
            .unwrap_or_default();
        let number = self.usage.next;
        let check = sha256(format!("{number} {caller} {first_path}").as_bytes());
        let entry = Entry {
            v: store::VERSION,
            number,
            id: format!("{number}-{}", &check[..6]),
            time: timestamp(),
            kept_for: Some(self.history.max_age.as_millis() as u64),
            caller: caller.into(),
            connection: connection.map(Into::into),
            merged: 0,
            steps,
        };
        let allowed = self.history.max_bytes;
        if !prune::make_room(
            &self.store,
            &mut self.usage,
            allowed,
            (entry.only_change(), bytes),
        )
        .map_err(failure)?
        {
            return Err(Failure::HistoryFull {
                path: first_path,
                allowed,
            });
        }
        let only_deletes = entry
            .steps
            .iter()
            .all(|step| matches!(step.change, Change::Delete { .. }));
        let reserve = if only_deletes {
            Reserve::Half
        } else {
            Reserve::Whole
        };
        self.store.make_room(bytes, reserve).map_err(failure)?;
        self.store.keep_key(&self.history.key).map_err(failure)?;
        let content = SavedFile::read_all(&replaced, self.root);
        (self.store.add_pending(&entry, content))
            .map_err(|error| saving_failure(error, &first_path))?;
        Ok(Pending::new(self, entry))
    }

    /// `removed` is the content that the undo will take out of the workspace. It is saved, whatever the limit.
    pub fn begin_undo(
        mut self,
        entry: Entry,
        removed: &[SavedFile],
    ) -> Result<Pending<'a>, Failure> {
        self.usage.bytes = self
            .usage
            .bytes
            .saturating_sub(self.store.bytes_of(entry.number));
        // This only has the caches give way. If the disk is truly full, the writing says so.
        let _ = self
            .store
            .make_room(removed.iter().map(|file| file.bytes).sum(), Reserve::None);
        let content = SavedFile::read_all(removed, self.root);
        self.store
            .reopen(&entry, content)
            .map_err(|error| saving_failure(error, "."))?;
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

    /// The latest change after this one, and not undone, to one of its paths or to a folder above,
    /// with that path. Those before `first_to_check` are known not to be.
    pub fn later_in_the_way(
        &self,
        entry: &Entry,
        first_to_check: u64,
    ) -> Result<Option<(Entry, String)>, Failure> {
        let affected: HashSet<_> = entry.paths().flat_map(Path::ancestors).collect();
        let path_in_the_way = |later: &Entry| {
            let above = later.paths().find(|path| affected.contains(path))?;
            let own = entry
                .steps
                .iter()
                .find(|step| step.change.paths().any(|path| path.starts_with(above)))?;
            Some(own.change.path().to_string())
        };
        let later = self.latest(first_to_check.max(entry.number + 1), |later| {
            path_in_the_way(later).is_some()
        })?;
        Ok(later.and_then(|later| path_in_the_way(&later).map(|path| (later, path))))
    }

    /// Checks what a step saved against the digest that it had.
    pub fn check_saved_content(&self, entry: &Entry, step: &Step) -> Result<(), Failure> {
        let Some(digest) = step.change.saved_item().and_then(Item::sha256) else {
            return Ok(());
        };
        let mut hash = Sha256::new();
        io::copy(&mut self.saved_content(entry, step)?, &mut hash).map_err(failure)?;
        if digest != hex::encode(hash.finalize()) {
            return Err(Failure::CannotUndo(format!(
                "change {} cannot be undone: its saved copy is damaged",
                entry.id
            )));
        }
        Ok(())
    }

    fn saved_content(&self, entry: &Entry, step: &Step) -> Result<impl Read + use<>, Failure> {
        let mut file = self.store.open_data(entry.number).map_err(failure)?;
        file.seek(SeekFrom::Start(step.saved_at)).map_err(failure)?;
        Ok(file.take(step.change.saved_item().map_or(0, Item::bytes)))
    }
}

fn saving_failure(error: io::Error, path: &str) -> Failure {
    match error.downcast::<saved_file::Unsaved>() {
        Ok(unsaved) => Failure::from_fs(path, unsaved.0),
        Err(error) => failure(error),
    }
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

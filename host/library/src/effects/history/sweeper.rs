//! Removing expired changes from the histories of workspaces that nobody is changing.

use super::store::{Status, Store};
use super::{History, prune};
use filecell_fs::{FsError, ambient};
use filecell_util::lock;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_hours(1);

/// The folders of histories, each with the longest `history-age` of its workspaces. That is `None`
/// where this process keeps no history, and so cannot know what the operator wants.
type Folders = HashMap<PathBuf, Option<Duration>>;

#[derive(Default)]
pub(crate) struct Sweeper {
    folders: Arc<Mutex<Folders>>,
    /// Dropping it ends the thread.
    running: OnceLock<mpsc::Sender<()>>,
}

impl Sweeper {
    /// From now on, sweeps all the histories that are beside this one.
    pub fn watch(&self, history: &History, is_kept: bool) {
        let mut folders = lock(&self.folders);
        let max_age = folders.entry(history.all_histories().into()).or_default();
        *max_age = is_kept.then_some(history.max_age).max(*max_age);
        self.running.get_or_init(|| {
            let ((stop, stopped), folders) = (mpsc::channel(), self.folders.clone());
            let thread = std::thread::Builder::new().name("filecell-sweeper".into());
            if let Err(error) = thread.spawn(move || sweep_until(&stopped, &folders)) {
                tracing::warn!("expired changes will be removed only by later ones: {error}");
            }
            stop
        });
    }
}

fn sweep_until(stopped: &mpsc::Receiver<()>, folders: &Mutex<Folders>) {
    let mut pause = MIN_PAUSE;
    while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let folders = lock(folders).clone();
        for (folder, max_age) in &folders {
            let names = ambient::open_dir(folder).and_then(|dir| dir.names());
            for name in names.unwrap_or_default() {
                sweep(&folder.join(name), *max_age);
            }
        }
        let shortest = folders.into_values().flatten().min();
        pause = shortest.map_or(MAX_PAUSE, |age| (age / 10).clamp(MIN_PAUSE, MAX_PAUSE));
    }
}

/// Each change goes by the limit that it was made under, so a command that runs with other limits
/// takes nothing from a server. `max_age` is for those of an earlier release, which do not say.
pub(super) fn sweep(folder: &Path, max_age: Option<Duration>) {
    let swept = Store::lock_if_free(folder).and_then(|store| {
        let is_expired = |entry: &_| super::Entry::is_expired(entry, max_age);
        match store.pending()? {
            // Only a look at its workspace can settle it, and that no longer matters once it has expired.
            Some(entry) if is_expired(&entry) => store.end_pending(entry.number, Status::Undone)?,
            Some(_) => return Ok(()),
            None => {}
        }
        Ok(prune::drop_expired(
            &store,
            &mut store.usage()?,
            is_expired,
        )?)
    });
    if let Err(error @ FsError::Io(_)) = swept {
        tracing::warn!("expired changes could not be removed from {folder:?}: {error:?}");
    }
}

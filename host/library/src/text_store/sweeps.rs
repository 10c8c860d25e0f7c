//! When stores are swept: soon after a call asks for it, and at the latest when the host shuts down.

use super::TextStore;
use crate::background::Background;
use filecell_fs::{Root, ambient};
use filecell_util::{lock, unblock};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Calls that follow each other share one sweep.
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// A large store rests so many times as long as its sweep took.
const PAUSE_FACTOR: u32 = 20;
/// Each holds its workspace open, so any more do not pause.
const MAX_PAUSING: usize = 32;

/// A store as the latest call had it, with that call's limit and deny patterns.
type Request = (Arc<TextStore>, Arc<Root>);

/// The folders that have a task, each with the sweep that the task is yet to begin.
#[derive(Default)]
pub(crate) struct Sweeps(Arc<Mutex<HashMap<PathBuf, Option<Request>>>>);

impl Sweeps {
    pub fn request(&self, background: &Background, store: &Arc<TextStore>, root: Arc<Root>) {
        let folder = store.folder.clone();
        if ambient::metadata(&folder).is_err() {
            return;
        }
        let (all, mut requests) = (self.0.clone(), lock(&self.0));
        if requests
            .insert(folder.clone(), Some((store.clone(), root)))
            .is_some()
        {
            return;
        }
        let mut pause = if requests.len() > MAX_PAUSING {
            Duration::ZERO
        } else {
            MIN_PAUSE
        };
        drop(requests);
        background.spawn(async move |closing| {
            loop {
                closing.sleep(pause).await;
                let next = {
                    let mut requests = lock(&all);
                    let next = requests.get_mut(&folder).and_then(Option::take);
                    next.or_else(|| requests.remove(&folder).flatten())
                };
                let Some((store, root)) = next else { return };
                let started = Instant::now();
                if let Err(error) = unblock(move || store.sweep(&root)).await {
                    tracing::debug!("the kept text in {folder:?} could not be tidied: {error}");
                }
                pause = MIN_PAUSE.max(PAUSE_FACTOR * started.elapsed());
            }
        });
    }
}

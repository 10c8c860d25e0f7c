//! Decoding, on cores that are free, the files that a tool has said it will open.
//!
//! Helpers only fill the caches, so the tool's answer is the same without them. They take files from
//! the end of the queue while the tool comes from the start, so that the two seldom meet.

use super::choose;
use super::decoders::Decoders;
use crate::failure::Failure;
use crate::sandbox::bindings::pages::View;
use crate::sandbox::context::CallContext;
use filecell_fs::{Folder, Node, Source, path};
use filecell_util::{lock, run_on_thread};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// More of one document would push out of the cache what the tool is about to need.
const MAX_TEXT_BYTES: usize = 8 << 20;
/// Each holds its folder open.
const MAX_QUEUED: usize = 256;

/// One call's queue. Dropping it stops the helpers.
pub(in crate::sandbox) struct DecodeAhead {
    shared: Arc<Shared>,
    helpers: TaskTracker,
}

struct Shared {
    call: Arc<CallContext>,
    decoders: Arc<Decoders>,
    files: Mutex<Files>,
    stopped: CancellationToken,
}

#[derive(Default)]
struct Files {
    queued: VecDeque<Queued>,
    under_way: Vec<Arc<Job>>,
    /// The paths that a helper has opened, and the tool has not.
    unlogged: BTreeSet<Vec<u8>>,
}

struct Queued {
    folder: Folder,
    name: Vec<u8>,
    path: Vec<u8>,
}

struct Job {
    path: Vec<u8>,
    /// The helper's, with a clock of its own.
    call: Arc<CallContext>,
    /// The tool has come to this file, and will go on with it once the page under way is done.
    wanted: CancellationToken,
    ended: CancellationToken,
}

impl DecodeAhead {
    pub fn new(call: Arc<CallContext>, decoders: Arc<Decoders>) -> Self {
        let stopped = CancellationToken::new();
        Self {
            helpers: TaskTracker::new(),
            shared: Shared {
                call,
                decoders,
                files: Mutex::default(),
                stopped,
            }
            .into(),
        }
    }

    pub fn add(&self, folder: &Folder, name: &[u8]) {
        let queued = &mut lock(&self.shared.files).queued;
        if queued.len() == MAX_QUEUED {
            queued.pop_front();
        }
        queued.push_back(Queued {
            folder: folder.clone(),
            name: name.into(),
            path: path::join(folder.path(), name),
        });
    }

    /// Starts a helper for each core that is free, as far as there are files.
    pub fn start_helpers(&self) {
        let queued = lock(&self.shared.files).queued.len();
        for slot in (0..queued).map_while(|_| self.shared.spare_slot()) {
            let (shared, running) = (self.shared.clone(), self.helpers.token());
            let help = async move {
                shared.stopped.run_until_cancelled(shared.help(slot)).await;
                drop((shared, running));
            };
            if run_on_thread("filecell-ahead", help).is_err() {
                return;
            }
        }
    }

    /// Stops the helpers, and waits until they have let go of their files and their memory.
    pub async fn finish(self) {
        self.shared.stopped.cancel();
        self.helpers.close();
        self.helpers.wait().await;
    }

    /// The tool is opening this file. If a helper is at it, this waits for the page under way.
    pub async fn hand_over(&self, source: &Source) {
        let job = {
            let mut files = lock(&self.shared.files);
            files.queued.retain(|file| file.path != source.path());
            files.unlogged.remove(source.path());
            files
                .under_way
                .iter()
                .find(|job| job.path == source.path())
                .cloned()
        };
        if let Some(job) = job {
            job.wanted.cancel();
            // The helper's clock knows how much of the wait was decoding, and not compiling.
            let (clock, before) = (&self.shared.call.clock, job.call.clock.elapsed());
            clock.pause_for(job.ended.cancelled()).await;
            clock.charge(job.call.clock.elapsed().saturating_sub(before));
        }
        self.start_helpers();
    }
}

impl Drop for DecodeAhead {
    fn drop(&mut self) {
        self.shared.stopped.cancel();
        let mut files = lock(&self.shared.files);
        files.queued.clear();
        files
            .unlogged
            .iter()
            .for_each(|path| self.shared.call.trail.note_opened(path));
    }
}

impl Shared {
    fn spare_slot(&self) -> Option<impl Send + use<>> {
        self.call.files.as_ref()?.queue.as_ref()?.try_spare_slot()
    }

    /// Gives up its slot after each file, in case a call needs it.
    async fn help(&self, slot: impl Send) {
        self.decode_last().await;
        drop(slot);
        while let Some(_slot) = self.spare_slot()
            && self.decode_last().await
        {}
    }

    /// False if there was no file left.
    async fn decode_last(&self) -> bool {
        let (file, job) = {
            let mut files = lock(&self.files);
            let Some(file) = files.queued.pop_back() else {
                return false;
            };
            let job = Arc::new(Job {
                path: file.path.clone(),
                call: self.call.for_helper(),
                wanted: CancellationToken::new(),
                ended: CancellationToken::new(),
            });
            files.unlogged.insert(file.path.clone());
            files.under_way.push(job.clone());
            (file, job)
        };
        let _ended = job.ended.clone().drop_guard();
        let _watch = self.decoders.watch_guests();
        // The tool will meet any failure itself, and report it.
        let _ = job
            .call
            .clock
            .excusing_waits(self.decode(&file, &job))
            .await;
        lock(&self.files)
            .under_way
            .retain(|other| !Arc::ptr_eq(other, &job));
        true
    }

    async fn decode(&self, file: &Queued, job: &Job) -> Result<(), Failure> {
        let opened = self
            .call
            .files
            .as_ref()
            .map(|files| files.root.open(&file.folder, &file.name, false));
        let Some(Ok(Node::File(source))) = opened else {
            return Ok(());
        };
        let Some(mut document) =
            choose::open(&self.decoders, &job.call, source, None, false).await?
        else {
            return Ok(());
        };
        let mut bytes = 0;
        for number in 1..=document.overview().page_count {
            bytes += document
                .page(number, View::Text, u64::MAX)
                .await?
                .text
                .len();
            if job.wanted.is_cancelled() || bytes > MAX_TEXT_BYTES {
                break;
            }
        }
        Ok(())
    }
}

//! Running a picture's steps for a call.
//!
//! Each step runs on a blocking thread and stores its own outcome. So a call can stop waiting at its
//! deadline, and even the step that is under way is not lost.

use super::job::Job;
use crate::admission::Queue;
use crate::failure::{Failure, Problem};
use crate::host_memory::{Account, Held};
use crate::text_store::{Entry, TextStore};
use filecell_fs::{FileId, Root, Source};
use filecell_ocr::{Line, Models, Picture, Step};
use filecell_util::lru::{Caches, Lru};
use filecell_util::{sha256, unblock};
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};

/// About what a dense page's outcomes take.
const JOB_BYTES: usize = 128 << 10;
const MAX_JOBS: usize = 512;
const MAX_ENTRY_BYTES: u64 = 16 << 20;

/// What a helper holds while it runs a step, and gives up by dropping it.
type Room = Box<dyn Send>;

pub struct Recogniser {
    models: Models,
    /// One permit for each core. Calls queue for each step, so they get on by turns.
    cores: Arc<Semaphore>,
    /// By the workspace's top folder and the pixels' digest.
    jobs: Lru<(FileId, String), Arc<Job>>,
}

/// A picture, and the call that needs its text.
pub struct Request {
    pub picture: Picture,
    /// The file that the picture is from.
    pub source: Arc<Source>,
    pub root: Arc<Root>,
    /// Whether the outcomes may stay in memory after the call.
    pub is_cached: bool,
    /// `None` if they must not reach the disk.
    pub store: Option<Arc<TextStore>>,
    /// Where slots for further cores come from.
    pub queue: Option<Arc<Queue>>,
    /// The call's.
    pub account: Arc<Account>,
    /// The picture's memory. It is given back when the last step ends, which may be after the call.
    pub _pixels: Held,
}

/// One call's part in a [`Job`].
pub struct Work {
    recogniser: Arc<Recogniser>,
    request: Request,
    job: Arc<Job>,
    entry: Option<Entry>,
}

impl Recogniser {
    /// The error is a reason for the operator. Blocks.
    pub fn load(folder: &Path, caches: &Caches) -> Result<Self, String> {
        let jobs = Lru::new(MAX_JOBS, MAX_JOBS * JOB_BYTES);
        caches.add(&jobs);
        Ok(Self {
            models: Models::load(folder)?,
            cores: Semaphore::new(filecell_util::cores()).into(),
            jobs,
        })
    }

    /// It changes with anything that shapes the text, besides the pixels.
    pub fn digest(&self) -> &str {
        self.models.digest()
    }

    /// Takes up what earlier calls and other processes have done on these pixels.
    pub async fn begin(self: Arc<Self>, request: Request) -> Arc<Work> {
        unblock(move || {
            let (size, bytes) = (request.picture.size(), request.picture.bytes());
            let recipe = format!("{} {size:?} {}", self.digest(), sha256(bytes));
            let job = match request.is_cached {
                true => self.shared_job((request.root.id(), recipe.clone())),
                false => Arc::default(),
            };
            let entry = request
                .store
                .as_ref()
                .map(|store| store.entry_by_content(&[], &recipe));
            if let Some((entry, size)) = entry
                .as_ref()
                .and_then(|entry| Some((entry, entry.size()?)))
            {
                entry.read(size, |outcome, _| job.add(outcome));
            }
            Arc::new(Work {
                entry: entry.filter(|entry| entry.claim(&request.root, &request.source, &recipe)),
                recogniser: self,
                request,
                job,
            })
        })
        .await
    }

    fn shared_job(&self, key: (FileId, String)) -> Arc<Job> {
        let job = self.jobs.get_or_insert_default(key.clone());
        self.jobs.put(key, job.clone(), JOB_BYTES);
        job
    }
}

impl Work {
    /// `None` while a step is left.
    pub fn lines(&self) -> Option<Vec<Line>> {
        self.job.lines()
    }

    /// Runs the steps that are left, and has a helper run more on each core that is free.
    /// `memory` is for one step.
    pub async fn finish(self: Arc<Self>, memory: Held) -> Result<Vec<Line>, Failure> {
        let (memory, mut helpers) = (Arc::new(memory), JoinSet::new());
        loop {
            let mut changed = pin!(self.job.changed.notified());
            changed.as_mut().enable();
            if let Some(lines) = self.job.lines() {
                return Ok(lines);
            }
            if !self.job.has_free_step(&self.request.picture) {
                changed.await;
                continue;
            }
            while let Some(room) = self.spare_room() {
                helpers.spawn(self.clone().help(room));
            }
            self.run_step(memory.clone()).await?;
        }
    }

    /// A slot and the memory for one more step, if no call has to wait for either.
    fn spare_room(&self) -> Option<Room> {
        let slot = self.request.queue.as_ref()?.try_spare_slot()?;
        let memory = self.request.account.spare();
        memory
            .try_take(Step::MEMORY_BYTES)
            .then(|| Box::new((slot, memory.holding(Step::MEMORY_BYTES))) as Room)
    }

    /// Gives up its room after each step, in case a call needs it. The call meets any failure itself.
    async fn help(self: Arc<Self>, mut room: Room) {
        while matches!(self.run_step(room).await, Ok(true)) {
            let Some(next) = self.spare_room() else { break };
            room = next;
        }
    }

    /// False if no step was free. `room` is held until the step ends, even if the call stops waiting.
    async fn run_step(self: &Arc<Self>, room: impl Send + 'static) -> Result<bool, Failure> {
        let core = self.recogniser.cores.clone().acquire_owned().await;
        let Some((step, claim)) = self.job.claim(&self.request.picture) else {
            return Ok(false);
        };
        let work = self.clone();
        let run = move || {
            let _held = (core, claim, room);
            let outcome = step.run(&work.recogniser.models, &work.request.picture)?;
            if let Some(entry) = &work.entry {
                entry.append(&outcome, "", MAX_ENTRY_BYTES);
            }
            work.job.add(outcome);
            Ok(true)
        };
        let ran = spawn_blocking(run)
            .await
            .unwrap_or_else(|panic| Err(panic.to_string()));
        ran.map_err(|cause: String| {
            let detail = format!("its text could not be recognised: {cause}");
            Failure::DecoderFailed(Problem::new(&self.request.source.display(), detail))
        })
    }
}

//! Who runs now, who waits, and who is turned away.

use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

/// Slots besides the usual ones, in which a call may run for [`QUICK_TIME`] only.
pub(crate) const QUICK_SLOTS: u32 = 4;
const QUICK_TIME: Duration = Duration::from_millis(50);
/// Each holds a file in memory, and perhaps a thread.
const MAX_DELIVERIES: usize = 128;
/// For each workspace.
const MAX_UPLOADS: usize = 128;
/// For the host.
const MAX_UNINDEXED: usize = 1024;

/// What all workspaces compete for. No semaphore here is ever closed.
pub(crate) struct Slots {
    usual: Arc<Semaphore>,
    concurrency: usize,
    cores: usize,
    quick: Semaphore,
    deliveries: Arc<Semaphore>,
    /// Calls that have been accepted, and are not running yet.
    waiting: AtomicU64,
}

impl Slots {
    pub fn new(concurrency: usize) -> Self {
        Self {
            usual: Semaphore::new(concurrency).into(),
            concurrency,
            cores: filecell_util::cores(),
            quick: Semaphore::new(QUICK_SLOTS as usize),
            deliveries: Semaphore::new(MAX_DELIVERIES).into(),
            waiting: AtomicU64::new(0),
        }
    }

    fn has_spare_core(&self) -> bool {
        self.concurrency - self.usual.available_permits() < self.cores && self.waiting() == 0
    }

    pub fn waiting(&self) -> u64 {
        self.waiting.load(Relaxed)
    }
}

/// What a workspace's queue is made for.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) struct Share {
    running: usize,
    queued: usize,
}

impl Share {
    pub fn of(limits: &EffectiveLimits) -> Self {
        Self {
            running: limits
                .as_usize(Limit::WorkspaceConcurrency)
                .min(limits.as_usize(Limit::Concurrency)),
            queued: limits.as_usize(Limit::Queue),
        }
    }
}

/// One workspace's queue for the host's slots.
pub struct Queue {
    /// Calls that are running or waiting. When these run out, a call is refused.
    accepted: Arc<Semaphore>,
    /// The workspace's share of the calls at once, their effects included.
    running: Arc<Semaphore>,
    /// Held by the one call that waits for a slot, so that workspaces get slots by turns, however
    /// many calls each has.
    front: Mutex<()>,
    usual_slots_held: AtomicU64,
    uploads: Semaphore,
    slots: Arc<Slots>,
    share: Share,
}

/// The uploads that are indexed in the background, one at a time and in the order of their arrival.
pub(crate) struct UploadsToIndex {
    places: Arc<Semaphore>,
    pub turn: Mutex<()>,
}

impl Default for UploadsToIndex {
    fn default() -> Self {
        Self {
            places: Semaphore::new(MAX_UNINDEXED).into(),
            turn: Mutex::default(),
        }
    }
}

impl UploadsToIndex {
    /// `None` if too many wait. The upload is then decoded when a call first needs it.
    pub fn try_join(&self) -> Option<OwnedSemaphorePermit> {
        self.places.clone().try_acquire_owned().ok()
    }
}

/// A call's place among its workspace's, until it is dropped.
pub(crate) struct Permit {
    _running: OwnedSemaphorePermit,
    _accepted: OwnedSemaphorePermit,
}

/// Adds one to a count for as long as it lives.
struct Counted<'a>(&'a AtomicU64);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicU64) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Queue {
    pub fn new(slots: Arc<Slots>, share: Share) -> Self {
        Self {
            accepted: Semaphore::new(share.running + share.queued).into(),
            running: Semaphore::new(share.running).into(),
            front: Mutex::default(),
            usual_slots_held: AtomicU64::new(0),
            uploads: Semaphore::new(MAX_UPLOADS),
            slots,
            share,
        }
    }

    pub async fn admit(&self) -> Result<Permit, Failure> {
        let overloaded = || Failure::Overloaded {
            queue: self.share.queued as u64,
        };
        let accepted = self
            .accepted
            .clone()
            .try_acquire_owned()
            .map_err(|_| overloaded())?;
        let _waiting = Counted::new(&self.slots.waiting);
        let running = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| overloaded())?;
        Ok(Permit {
            _running: running,
            _accepted: accepted,
        })
    }

    /// Runs an admitted call's guests in a slot.
    ///
    /// Busy workspaces can hold every usual slot for as long as the time limit. So a workspace that
    /// holds none first gets a moment in a quick slot, which is all that most calls need. `attempt` must
    /// change nothing: if the moment is not enough, it is dropped and started again in a usual slot.
    pub async fn run_in_slot<F: Future>(&self, attempt: impl Fn() -> F) -> F::Output {
        let waiting = Counted::new(&self.slots.waiting);
        let front = self.front.lock().await;
        let mut usual = pin!(self.slots.usual.acquire());
        let _slot = tokio::select! {
            biased;
            slot = &mut usual => slot,
            quick = self.slots.quick.acquire(), if self.usual_slots_held.load(Relaxed) == 0 => {
                // Boxed, so that the usual path does not carry a second copy of this large future.
                if let Ok(outcome) = tokio::time::timeout(QUICK_TIME, Box::pin(attempt())).await {
                    return outcome;
                }
                drop(quick);
                usual.await
            }
        };
        let _held = Counted::new(&self.usual_slots_held);
        drop((front, waiting));
        attempt().await
    }

    /// Whether a core is free, and no call waits.
    pub fn has_spare_core(&self) -> bool {
        self.slots.has_spare_core()
    }

    /// A slot for work that only speeds up a call. It counts as one of the workspace's calls, and is
    /// given only if no real one has to wait for it.
    pub fn try_spare_slot(&self) -> Option<impl Send + use<>> {
        self.has_spare_core().then_some(())?;
        let share = self.running.clone().try_acquire_owned().ok()?;
        Some((share, self.slots.usual.clone().try_acquire_owned().ok()?))
    }

    /// A delivery holds one of these in place of a slot, so that a receiver which hangs stops no read.
    pub async fn admit_delivery(&self) -> Option<OwnedSemaphorePermit> {
        let _waiting = Counted::new(&self.slots.waiting);
        self.slots.deliveries.clone().acquire_owned().await.ok()
    }

    /// Bounds the uploads that an entry point has under way.
    pub fn admit_upload(&self) -> Result<impl Sized + use<'_>, Failure> {
        self.uploads.try_acquire().map_err(|_| Failure::Overloaded {
            queue: MAX_UPLOADS as u64,
        })
    }
}

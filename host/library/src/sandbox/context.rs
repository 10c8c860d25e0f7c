//! What the instances of one call share.

use super::clock::Clock;
use super::memos::Memos;
use crate::admission::Queue;
use crate::audit::Trail;
use crate::host_memory::Account;
use crate::limits::{EffectiveLimits, Limit};
use crate::text_store::TextStore;
use filecell_fs::{ListingCache, Root, Source};
use filecell_util::lock;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// One call as the sandbox sees it. A tool and its decoders run on one clock and leave one trail.
pub struct CallContext {
    pub(super) limits: EffectiveLimits,
    pub(super) clock: Clock,
    pub(super) trail: Arc<Trail>,
    /// These are `None` while a component is only being asked what it is.
    pub(super) files: Option<Files>,
    pub(super) memory: Option<Arc<Account>>,
    last_opened: Mutex<Option<Arc<Source>>>,
    has_password: AtomicBool,
}

#[derive(Clone)]
pub struct Files {
    pub root: Arc<Root>,
    pub listings: Arc<ListingCache>,
    /// One of filecell's own, where members are unpacked.
    pub spool_folder: Arc<Path>,
    /// Whether the workspace has a tool of this name.
    pub is_offered: Arc<dyn Fn(&str) -> bool + Send + Sync>,
    /// `None` without a state folder.
    pub text_store: Option<Arc<TextStore>>,
    /// Where helpers get their slots. `None` for a call that is itself only run when there is room.
    pub(crate) queue: Option<Arc<Queue>>,
    pub memos: Arc<Memos>,
}

impl CallContext {
    pub fn new(
        limits: EffectiveLimits,
        trail: Arc<Trail>,
        files: Option<Files>,
        memory: Option<Arc<Account>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            clock: Clock::new(limits.time()),
            limits,
            trail,
            files,
            memory,
            last_opened: Mutex::default(),
            has_password: false.into(),
        })
    }

    pub(super) fn without_workspace(limits: EffectiveLimits) -> Arc<Self> {
        Self::new(limits, Arc::default(), None, None)
    }

    /// For work beside this call, on another thread. It has the time that is left now.
    pub(super) fn for_helper(&self) -> Arc<Self> {
        let limits = self
            .limits
            .clone()
            .lowered(Limit::Time, self.time_left().as_millis() as u64);
        Self::new(
            limits,
            self.trail.clone(),
            self.files.clone(),
            self.memory.as_deref().map(Account::spare),
        )
    }

    pub(super) fn note_password(&self) {
        self.has_password.store(true, Relaxed);
    }

    /// Whether a container may have been opened with a password.
    pub(super) fn has_password(&self) -> bool {
        self.has_password.load(Relaxed)
    }

    pub fn time_left(&self) -> Duration {
        self.clock.time_left()
    }

    pub(super) fn note_opened(&self, file: &Arc<Source>) {
        if file.outermost_container().is_none() {
            *lock(&self.last_opened) = Some(file.clone());
        }
    }

    /// The file on the disk that the tool opened last.
    pub fn take_last_opened(&self) -> Option<Arc<Source>> {
        lock(&self.last_opened).take()
    }
}

//! What the instances of one call share.

use super::clock::Clock;
use super::memos::Memos;
use crate::admission::Queue;
use crate::audit::Trail;
use crate::host_memory::Account;
use crate::limits::{EffectiveLimits, Limit};
use crate::ocr::Recogniser;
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
    /// It has spent time on recognising text, which a later call will not have to. So that one gets
    /// further, wherever this one runs out of time.
    pub(super) has_recognised: AtomicBool,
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
    /// `None` unless the operator has named a folder of models.
    pub(crate) recogniser: Option<Arc<Recogniser>>,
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
            has_recognised: false.into(),
            has_password: false.into(),
        })
    }

    pub(super) fn without_workspace(limits: EffectiveLimits) -> Arc<Self> {
        Self::new(limits, Arc::default(), None, None)
    }

    /// For work beside this call, on another thread. It ends when a decoder of the call would.
    pub(super) fn for_helper(&self) -> Arc<Self> {
        let time = self.clock.time_left_to_decode().as_millis() as u64;
        let limits = self.limits.clone().lowered(Limit::Time, time);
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

    /// Where a file's text may go on the disk. What took a password to open never does.
    pub(super) fn text_store_for(
        &self,
        source: &Source,
        has_own_password: bool,
    ) -> Option<&Arc<TextStore>> {
        let is_member = source.outermost_container().is_some();
        let may_be_locked = has_own_password || (is_member && self.has_password.load(Relaxed));
        let store = self.files.as_ref()?.text_store.as_ref();
        store.filter(|store| store.is_on() && !may_be_locked)
    }

    pub(super) fn recogniser(&self) -> Option<&Arc<Recogniser>> {
        self.files.as_ref()?.recogniser.as_ref()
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

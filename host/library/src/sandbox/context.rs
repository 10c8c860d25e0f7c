//! What the instances of one call share.

use super::clock::Clock;
use crate::audit::Trail;
use crate::host_memory::Account;
use crate::limits::EffectiveLimits;
use filecell_fs::{ListingCache, Root, Source};
use filecell_util::lock;
use std::path::Path;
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
}

pub struct Files {
    pub root: Arc<Root>,
    pub listings: Arc<ListingCache>,
    /// One of filecell's own, where members are unpacked.
    pub spool_folder: Arc<Path>,
    /// Whether the workspace has a tool of this name.
    pub is_offered: Box<dyn Fn(&str) -> bool + Send + Sync>,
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
        })
    }

    pub(super) fn without_workspace(limits: EffectiveLimits) -> Arc<Self> {
        Self::new(limits, Arc::default(), None, None)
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

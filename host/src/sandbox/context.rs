//! What the instances of one call share.

use super::clock::Clock;
use crate::audit::Trail;
use crate::fs::{ListingCache, Root};
use crate::limits::EffectiveLimits;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// One call as the sandbox sees it. A tool and its decoders run on one clock and leave one trail.
pub(crate) struct CallContext {
    pub(super) limits: EffectiveLimits,
    pub(super) clock: Clock,
    pub(super) trail: Arc<Trail>,
    /// `None` while a component is only being asked what it is.
    pub(super) files: Option<Files>,
}

pub(super) struct Files {
    pub root: Arc<Root>,
    pub listings: Arc<ListingCache>,
    /// One of filecell's own, where members are unpacked.
    pub spool_folder: Arc<Path>,
}

impl CallContext {
    pub fn new(
        limits: EffectiveLimits,
        trail: Arc<Trail>,
        root: Arc<Root>,
        listings: Arc<ListingCache>,
        spool_folder: Arc<Path>,
    ) -> Arc<Self> {
        let files = Some(Files {
            root,
            listings,
            spool_folder,
        });
        Arc::new(Self {
            clock: Clock::new(limits.time()),
            limits,
            trail,
            files,
        })
    }

    pub(super) fn without_workspace(limits: EffectiveLimits) -> Arc<Self> {
        Arc::new(Self {
            clock: Clock::new(limits.time()),
            limits,
            trail: Arc::default(),
            files: None,
        })
    }

    pub fn time_left(&self) -> Duration {
        self.clock.time_left()
    }
}

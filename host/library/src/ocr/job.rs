//! The work on one picture, which every call that needs it shares.

use filecell_ocr::{Line, Outcome, Picture, Progress, Step, StepId};
use filecell_util::lock;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct Job {
    state: Mutex<State>,
    /// A step has ended, or was given up.
    pub changed: Notify,
}

#[derive(Default)]
struct State {
    progress: Progress,
    under_way: BTreeSet<StepId>,
}

/// Keeps others from a step until it is dropped.
pub(super) struct Claim(Arc<Job>, StepId);

impl State {
    fn next_step(&self, picture: &Picture) -> Option<Step> {
        self.progress
            .next_step(picture, |id| !self.under_way.contains(&id))
    }
}

impl Job {
    pub fn add(&self, outcome: Outcome) {
        lock(&self.state).progress.add(outcome);
    }

    /// `None` until every step is done.
    pub fn lines(&self) -> Option<Vec<Line>> {
        lock(&self.state).progress.lines()
    }

    pub fn has_free_step(&self, picture: &Picture) -> bool {
        lock(&self.state).next_step(picture).is_some()
    }

    pub fn claim(self: &Arc<Self>, picture: &Picture) -> Option<(Step, Claim)> {
        let mut state = lock(&self.state);
        let step = state.next_step(picture)?;
        let id = step.id();
        state.under_way.insert(id);
        Some((step, Claim(self.clone(), id)))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let Self(job, id) = self;
        lock(&job.state).under_way.remove(id);
        job.changed.notify_waiters();
    }
}

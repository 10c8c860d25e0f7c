//! The time limit of a call.

use crate::failure::Failure;
use crate::util::lock;
use std::pin::pin;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Counts the time that a call's guests take. It stands still while the call waits for a slot or
/// for the compiler.
pub(super) struct Clock(Mutex<State>);

struct State {
    limit: Duration,
    /// The time taken before `running_since`.
    spent: Duration,
    running_since: Option<Instant>,
}

impl Clock {
    /// It does not run until [`Self::start`].
    pub fn new(limit: Duration) -> Self {
        Self(Mutex::new(State {
            limit,
            spent: Duration::ZERO,
            running_since: None,
        }))
    }

    pub fn limit(&self) -> Duration {
        lock(&self.0).limit
    }

    /// For a decoder that the operator has given more time than the tool that uses it.
    pub fn raise_limit_to(&self, limit: Duration) {
        let mut state = lock(&self.0);
        state.limit = state.limit.max(limit);
    }

    pub fn time_left(&self) -> Duration {
        let state = lock(&self.0);
        let running = state
            .running_since
            .map_or(Duration::ZERO, |since| since.elapsed());
        state.limit.saturating_sub(state.spent + running)
    }

    pub fn start(&self) {
        lock(&self.0).running_since.get_or_insert_with(Instant::now);
    }

    /// Runs `work` off the clock.
    pub async fn pause_for<T>(&self, work: impl Future<Output = T>) -> T {
        {
            let mut state = lock(&self.0);
            if let Some(since) = state.running_since.take() {
                state.spent += since.elapsed();
            }
        }
        let result = work.await;
        self.start();
        result
    }

    pub fn timeout(&self) -> Failure {
        Failure::Timeout {
            limit: self.limit(),
        }
    }

    /// Runs `work`, and drops it when only `margin` is left. A spinning guest yields at each epoch
    /// tick, so this stops it just as it stops a sleeping one.
    pub async fn run<T>(
        &self,
        margin: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        self.start();
        let mut work = pin!(work);
        // The clock may have been paused, or its limit raised, by the time that the timer fires.
        loop {
            let left = self.time_left().saturating_sub(margin);
            if left.is_zero() {
                return Err(self.timeout());
            }
            if let Ok(result) = tokio::time::timeout(left, &mut work).await {
                return Ok(result);
            }
        }
    }
}

//! The time limit of a call.

use crate::failure::Failure;
use filecell_fs::process::thread_time;
use filecell_util::lock;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// On a busy machine a call may wait for a core this many times as long as it may run, and at least
/// [`MIN_WAIT`]. After that its clock runs regardless, so that every call ends.
const WAIT_FACTOR: u32 = 3;
const MIN_WAIT: Duration = Duration::from_secs(10);

/// Counts the time that a call's guests take. It stands still while the call waits for a slot, for
/// memory, for the compiler or for a core.
pub(super) struct Clock(Mutex<State>);

struct State {
    limit: Duration,
    /// The time taken before `running_since`.
    spent: Duration,
    running_since: Option<Instant>,
    /// How much of that went on waiting for a core.
    waited: Duration,
    /// When a guest that could have gone on let others have its thread.
    yielded_at: Option<Instant>,
}

impl State {
    fn max_wait(&self) -> Duration {
        (WAIT_FACTOR * self.limit).max(MIN_WAIT)
    }

    fn elapsed(&self) -> Duration {
        let running = self.running_since.map(|since| since.elapsed());
        (self.spent + running.unwrap_or_default()).saturating_sub(self.waited.min(self.max_wait()))
    }
}

impl Clock {
    /// It does not run until [`Self::start`].
    pub fn new(limit: Duration) -> Self {
        Self(Mutex::new(State {
            limit,
            spent: Duration::ZERO,
            running_since: None,
            waited: Duration::ZERO,
            yielded_at: None,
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

    /// The time that counts so far.
    pub fn elapsed(&self) -> Duration {
        lock(&self.0).elapsed()
    }

    pub fn time_left(&self) -> Duration {
        let state = lock(&self.0);
        state.limit.saturating_sub(state.elapsed())
    }

    /// A decoder is stopped with a twentieth of the limit left, so that the tool can still answer.
    pub fn time_left_to_decode(&self) -> Duration {
        self.time_left().saturating_sub(self.limit() / 20)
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

    /// Counts time that was spent for the call elsewhere, while its own clock stood still.
    pub fn charge(&self, time: Duration) {
        lock(&self.0).spent += time;
    }

    pub fn note_yield(&self) {
        lock(&self.0).yielded_at = Some(Instant::now());
    }

    /// Runs a call, and takes off the clock what it waits for a core: from a guest's yield to its next
    /// turn, and within a turn whatever the system gives to other threads. A guest's sleep counts.
    pub async fn excusing_waits<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|context| {
            let (started, used_before) = (Instant::now(), thread_time());
            let mut state = lock(&self.0);
            if let Some(yielded_at) = state.yielded_at.take() {
                state.waited += started.saturating_duration_since(yielded_at);
            }
            drop(state);
            let poll = work.as_mut().poll(context);
            if poll.is_pending() {
                let used = thread_time().saturating_sub(used_before);
                let mut state = lock(&self.0);
                let ended = state.yielded_at.unwrap_or_else(Instant::now);
                state.waited += (ended - started).saturating_sub(used);
            }
            poll
        })
        .await
    }

    pub fn timeout(&self) -> Failure {
        self.timeout_at(self.limit())
    }

    /// A call that has not had its time is not told that it would fail again.
    pub fn timeout_at(&self, limit: Duration) -> Failure {
        let state = lock(&self.0);
        if state.waited > state.max_wait() {
            Failure::Busy
        } else {
            Failure::Timeout { limit }
        }
    }

    /// Runs `work`, and drops it when the time is up.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let finished = self.run_while(|| self.time_left(), work).await;
        finished.ok_or_else(|| self.timeout())
    }

    /// Runs `work`, and drops it when `time_left` gives zero. A spinning guest yields at each epoch
    /// tick, so this stops it just as it stops a sleeping one.
    pub async fn run_while<T>(
        &self,
        time_left: impl Fn() -> Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.start();
        let mut work = pin!(work);
        // The clock may have been paused, or its limit raised, by the time that the timer fires.
        loop {
            let left = time_left();
            if left.is_zero() {
                return None;
            }
            if let Ok(result) = tokio::time::timeout(left, &mut work).await {
                return Some(result);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_millis(200);

    #[tokio::test]
    async fn waiting_for_a_core_does_not_count_and_sleeping_does() {
        let kept_from_its_core = async {
            std::thread::sleep(2 * LIMIT);
            tokio::time::sleep(Duration::from_millis(1)).await;
            tokio::time::sleep(Duration::from_millis(1)).await;
        };
        let clock = Clock::new(LIMIT);
        let run = clock.run(kept_from_its_core);
        assert!(clock.excusing_waits(run).await.is_ok());

        let clock = Clock::new(LIMIT);
        let run = clock.run(std::future::pending::<()>());
        let ended = clock.excusing_waits(run).await;
        assert!(matches!(ended, Err(Failure::Timeout { .. })));
    }

    #[test]
    fn a_call_that_waited_too_long_is_told_to_try_again() {
        let clock = Clock::new(LIMIT);
        lock(&clock.0).waited = 2 * MIN_WAIT;
        assert!(matches!(clock.timeout(), Failure::Busy));
    }
}

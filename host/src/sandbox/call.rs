//! What the instances of one call share: its limits, its clock and its trail.

use super::{Decoder, Sandbox};
use crate::audit::Trail;
use crate::limits::{Limit, Limits};
use crate::lock;
use crate::outcome::Failure;
use crate::tree::Root;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) struct Call {
    pub sandbox: Arc<Sandbox>,
    pub limits: Limits,
    /// `None` while a component is only being described.
    pub root: Option<Arc<Root>>,
    pub decoders: Arc<[Decoder]>,
    pub trail: Mutex<Trail>,
    clock: Mutex<Clock>,
}

#[derive(Clone, Copy)]
enum Clock {
    Running { deadline: Instant },
    Paused { left: Duration },
}

impl Call {
    /// Its clock stands still until [`Call::resume`].
    pub fn new(
        sandbox: Arc<Sandbox>,
        limits: Limits,
        root: Option<Arc<Root>>,
        decoders: Arc<[Decoder]>,
    ) -> Arc<Self> {
        let clock = Clock::Paused {
            left: limits.time(),
        }
        .into();
        Arc::new(Self {
            sandbox,
            limits,
            root,
            decoders,
            trail: Mutex::default(),
            clock,
        })
    }

    pub fn time_left(&self) -> Duration {
        match *lock(&self.clock) {
            Clock::Running { deadline } => deadline.saturating_duration_since(Instant::now()),
            Clock::Paused { left } => left,
        }
    }

    pub fn resume(&self) {
        let deadline = Instant::now() + self.time_left();
        *lock(&self.clock) = Clock::Running { deadline };
    }

    /// Runs `work` off the clock.
    pub(super) async fn pause_for<T>(&self, work: impl Future<Output = T>) -> T {
        let left = self.time_left();
        *lock(&self.clock) = Clock::Paused { left };
        let result = work.await;
        self.resume();
        result
    }

    pub(super) fn timeout(&self) -> Failure {
        Failure::Timeout {
            milliseconds: self.limits.get(Limit::Time),
        }
    }

    /// Drops `work` when only `spare` is left on the clock. A spinning guest yields at each epoch
    /// tick, so this stops it as it stops a sleeping one.
    pub(super) async fn in_time<T>(
        &self,
        spare: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        let mut work = pin!(work);
        loop {
            let left = self.time_left().saturating_sub(spare);
            if left.is_zero() {
                return Err(self.timeout());
            }
            if let Ok(result) = tokio::time::timeout(left, &mut work).await {
                return Ok(result);
            }
        }
    }
}

//! Who runs now, who waits, and who is turned away.

use crate::limits::{Limit, Limits};
use crate::outcome::Failure;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// One workspace's way to the host's slots. Only a lane's running share ever waits for those, so a
/// busy workspace queues behind itself and not in front of the others.
pub(crate) struct Lane {
    places: Arc<Semaphore>,
    running: Arc<Semaphore>,
    queue: u64,
}

/// The right to run one tool and its decoder.
pub(crate) struct Admitted(
    #[expect(dead_code, reason = "held for its drop")] [OwnedSemaphorePermit; 3],
);

impl Lane {
    pub fn new(limits: &Limits) -> Self {
        let running = limits
            .bytes(Limit::WorkspaceConcurrency)
            .min(limits.bytes(Limit::Concurrency));
        let places = Semaphore::new(running + limits.bytes(Limit::Queue));
        Self {
            places: places.into(),
            running: Semaphore::new(running).into(),
            queue: limits.get(Limit::Queue),
        }
    }

    pub async fn admit(&self, host_slots: &Arc<Semaphore>) -> Result<Admitted, Failure> {
        let overloaded = || Failure::Overloaded { queue: self.queue };
        let place = self
            .places
            .clone()
            .try_acquire_owned()
            .map_err(|_| overloaded())?;
        let running = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| overloaded())?;
        let slot = host_slots
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| overloaded())?;
        Ok(Admitted([slot, running, place]))
    }
}

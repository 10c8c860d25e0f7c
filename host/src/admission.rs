//! Who runs now, who waits, and who is turned away.

use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// One workspace's queue for the host's slots. Only as many of its calls as may run at once ever
/// wait for a slot, so a busy workspace queues behind itself and not in front of the others.
pub(crate) struct Queue {
    /// Calls that are running or waiting. When these run out, a call is refused.
    accepted: Arc<Semaphore>,
    /// The workspace's share of the slots.
    running: Arc<Semaphore>,
    slots: Arc<Semaphore>,
    limit: u64,
}

/// The right to run one tool and its decoders, until it is dropped.
pub(crate) struct Permit {
    _slot: OwnedSemaphorePermit,
    _running: OwnedSemaphorePermit,
    _accepted: OwnedSemaphorePermit,
}

impl Queue {
    pub fn new(slots: Arc<Semaphore>, limits: &EffectiveLimits) -> Self {
        let running = limits
            .as_usize(Limit::WorkspaceConcurrency)
            .min(limits.as_usize(Limit::Concurrency));
        Self {
            accepted: Semaphore::new(running + limits.as_usize(Limit::Queue)).into(),
            running: Semaphore::new(running).into(),
            slots,
            limit: limits.get(Limit::Queue),
        }
    }

    pub async fn admit(&self) -> Result<Permit, Failure> {
        let overloaded = || Failure::Overloaded { queue: self.limit };
        let accepted = self
            .accepted
            .clone()
            .try_acquire_owned()
            .map_err(|_| overloaded())?;
        let running = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| overloaded())?;
        let slot = self
            .slots
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| overloaded())?;
        Ok(Permit {
            _slot: slot,
            _running: running,
            _accepted: accepted,
        })
    }
}

//! The memory limit of one instance.

use super::engine::{MAX_CORE_INSTANCES, MAX_MEMORIES, MAX_TABLES};
use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use wasmtime::ResourceLimiter;

/// A trap that the host raises, to end a call with a failure that the guest has no say in.
#[derive(Debug, thiserror::Error)]
#[error("stopped by the host")]
pub(super) struct HostTrap(pub Failure);

/// Counts all of an instance's memories and tables, and what the host holds for it, as one.
pub(super) struct MemoryBudget {
    limit: Limit,
    allowed: usize,
    used: usize,
}

impl MemoryBudget {
    /// `limit` says which of the limits is this instance's.
    pub fn new(limits: &EffectiveLimits, limit: Limit) -> Self {
        Self {
            limit,
            allowed: limits.as_usize(limit),
            used: 0,
        }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn room(&self) -> usize {
        self.allowed - self.used
    }

    pub fn charge(&mut self, bytes: usize) -> Result<(), HostTrap> {
        if bytes > self.room() {
            return Err(HostTrap(self.exceeded()));
        }
        self.used += bytes;
        Ok(())
    }

    pub fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    pub fn exceeded(&self) -> Failure {
        Failure::Limit {
            limit: self.limit,
            value: self.allowed as u64,
            detail: String::new(),
        }
    }
}

/// Growth past the limit traps. If it only failed, most guests would abort, and the limit would be
/// reported as a crash.
impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.charge(desired.saturating_sub(current))?;
        Ok(maximum.is_none_or(|maximum| desired <= maximum))
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        Err(HostTrap(self.exceeded()).into())
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let bytes = |elements: usize| elements.saturating_mul(size_of::<usize>());
        self.memory_growing(bytes(current), bytes(desired), maximum.map(bytes))
    }

    fn instances(&self) -> usize {
        MAX_CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}

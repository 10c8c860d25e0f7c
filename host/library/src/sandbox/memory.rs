//! The memory limit of one instance, and its part of the host's.

use super::context::CallContext;
use super::engine::{MAX_CORE_INSTANCES, MAX_MEMORIES, MAX_TABLES};
use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use std::sync::Arc;
use wasmtime::ResourceLimiterAsync;

/// A trap that the host raises, to end a call with a failure that the guest has no say in.
#[derive(Debug, thiserror::Error)]
#[error("stopped by the host")]
pub(super) struct HostTrap(pub Failure);

/// Counts all of an instance's memories and tables, and what the host holds for it, as one.
pub(super) struct MemoryBudget {
    limit: Limit,
    allowed: usize,
    used: usize,
    /// Counted for the host, but not against the instance's own limit: the text that it streams.
    streamed: usize,
    call: Arc<CallContext>,
}

impl MemoryBudget {
    /// `limit` says which of the limits is this instance's.
    pub fn new(call: Arc<CallContext>, limits: &EffectiveLimits, limit: Limit) -> Self {
        Self {
            limit,
            allowed: limits.as_usize(limit),
            used: 0,
            streamed: 0,
            call,
        }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn room(&self) -> usize {
        self.allowed - self.used
    }

    /// For memory that is in use already.
    pub fn charge(&mut self, bytes: usize) -> Result<(), HostTrap> {
        self.check_room(bytes)?;
        if let Some(account) = &self.call.memory {
            account.count(bytes);
        }
        self.used += bytes;
        Ok(())
    }

    pub fn refund(&mut self, bytes: usize) {
        self.give_back(bytes);
        self.used -= bytes;
    }

    /// Waits until the host has room for more of a page's text.
    pub async fn stream(&mut self, bytes: usize) -> Result<(), HostTrap> {
        self.take_from_host(bytes).await?;
        self.streamed += bytes;
        Ok(())
    }

    /// From here on the text counts as the cache's.
    pub fn end_streaming(&mut self) {
        let streamed = std::mem::take(&mut self.streamed);
        self.give_back(streamed);
    }

    fn check_room(&self, bytes: usize) -> Result<(), HostTrap> {
        if bytes > self.room() {
            return Err(HostTrap(self.exceeded()));
        }
        Ok(())
    }

    /// Waits until the host has room. The instance's own limit has no part in it.
    pub async fn take_from_host(&self, bytes: usize) -> Result<(), HostTrap> {
        match &self.call.memory {
            Some(account) if !account.try_take(bytes) => {
                let taken = self.call.clock.pause_for(account.take(bytes)).await;
                taken.map_err(HostTrap)
            }
            _ => Ok(()),
        }
    }

    fn give_back(&self, bytes: usize) {
        if let Some(account) = self.call.memory.as_ref().filter(|_| bytes > 0) {
            account.give_back(bytes);
        }
    }

    pub fn exceeded(&self) -> Failure {
        Failure::Limit {
            limit: self.limit,
            value: self.allowed as u64,
            detail: String::new(),
        }
    }
}

impl Drop for MemoryBudget {
    fn drop(&mut self) {
        self.give_back(self.used + self.streamed);
    }
}

/// Growth past the limit traps. If it only failed, most guests would abort, and the limit would be
/// reported as a crash.
#[wasmtime_wasi::async_trait]
impl ResourceLimiterAsync for MemoryBudget {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let bytes = desired.saturating_sub(current);
        self.check_room(bytes)?;
        self.take_from_host(bytes).await?;
        self.used += bytes;
        Ok(maximum.is_none_or(|maximum| desired <= maximum))
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        Err(HostTrap(self.exceeded()).into())
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let bytes = |elements: usize| elements.saturating_mul(size_of::<usize>());
        self.memory_growing(bytes(current), bytes(desired), maximum.map(bytes))
            .await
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

//! One instance's store: what it may use, and what its traps mean.

use super::documents::Reading;
use super::printed::Printed;
use super::{Call, engine};
use crate::effects::Staged;
use crate::limits::{Limit, Limits};
use crate::outcome::Failure;
use crate::tree::OpenFile;
use std::sync::Arc;
use wasmtime::component::{ResourceTable, ResourceTableError};
use wasmtime::{Engine, ResourceLimiter, Store, Trap, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub(crate) struct Guest {
    pub(super) call: Arc<Call>,
    pub(super) limits: Limits,
    pub(super) table: ResourceTable,
    pub(super) memory: Meter,
    pub(super) staged: Option<Staged>,
    pub(super) reading: Reading,
    /// A decoder's one file. A guest that has this has no workspace.
    pub(super) source: Option<Arc<OpenFile>>,
    /// Made on first use; most calls never touch a clock, a stream or a socket.
    wasi: Option<(WasiCtx, Printed)>,
}

/// Counts all of an instance's memories and tables, and what the host holds for it, as one.
pub(super) struct Meter {
    limit: Limit,
    pub left: usize,
    allowed: u64,
}

/// A trap that the host raises.
#[derive(Debug, thiserror::Error)]
#[error("stopped by the host")]
pub(super) struct Stop(pub Failure);

impl Meter {
    pub fn charge(&mut self, bytes: usize) -> Result<(), Stop> {
        self.left = self
            .left
            .checked_sub(bytes)
            .ok_or_else(|| self.exhausted())?;
        Ok(())
    }

    pub fn exhausted(&self) -> Stop {
        Stop(Failure::Limit {
            limit: self.limit,
            value: self.allowed,
            detail: String::new(),
        })
    }
}

impl ResourceLimiter for Meter {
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
        Err(self.exhausted().into())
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
        engine::CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        engine::TABLES as usize
    }

    fn memories(&self) -> usize {
        engine::MEMORIES as usize
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, _) = self.wasi.get_or_insert_with(|| {
            let printed = Printed::default();
            let mut builder = WasiCtx::builder();
            builder
                .stdout(printed.clone())
                .stderr(printed.clone())
                .max_random_size(1 << 20);
            builder
                .allow_tcp(false)
                .allow_udp(false)
                .allow_ip_name_lookup(false);
            (builder.build(), printed)
        });
        WasiCtxView {
            ctx,
            table: &mut self.table,
        }
    }
}

impl Guest {
    /// `memory` says which of the limits is this instance's.
    pub(super) fn store(
        engine: &Engine,
        call: Arc<Call>,
        limits: Limits,
        memory: Limit,
    ) -> Store<Self> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(limits.bytes(Limit::Handles));
        // The most that one return value, or one call of an import, can make the host copy.
        let transfer = match memory {
            Limit::DecoderMemory => limits.bytes(memory),
            _ => (2 * limits.bytes(Limit::Reply)).max(limits.bytes(Limit::Write)) + (1 << 20),
        };
        let memory = Meter {
            limit: memory,
            left: limits.bytes(memory),
            allowed: limits.get(memory),
        };
        let guest = Self {
            call,
            limits,
            table,
            memory,
            staged: None,
            reading: Reading::default(),
            source: None,
            wasi: None,
        };
        let mut store = Store::new(engine, guest);
        store.limiter(|guest| &mut guest.memory);
        store.set_hostcall_fuel(transfer);
        store.set_epoch_deadline(1);
        // Tokio's own yield, unlike a plain wake, lets the runtime see to I/O and timers.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(
                1,
                Box::pin(tokio::task::yield_now()),
            ))
        });
        store
    }

    /// Passes what the guest printed to the operator.
    pub(super) fn report_printed(&mut self, name: &str) {
        if let Some(text) = self.wasi.as_ref().and_then(|(_, printed)| printed.take()) {
            tracing::warn!("{name} printed: {text}");
        }
    }

    pub(super) fn explain(&self, name: &str, error: &wasmtime::Error) -> Failure {
        let limit = |limit: Limit| Failure::Limit {
            limit,
            value: self.limits.get(limit),
            detail: String::new(),
        };
        if let Some(Stop(failure)) = error.downcast_ref() {
            return failure.clone();
        }
        if let Some(ResourceTableError::Full) = error.downcast_ref() {
            return limit(Limit::Handles);
        }
        if error.downcast_ref::<wasmtime::OutOfMemory>().is_some() {
            return self.memory.exhausted().0;
        }
        let text = format!("{error:#}");
        // wasmtime keeps this error's type private. A test of an oversized answer holds the text to it.
        if text.contains("fuel allocated for hostcalls") {
            return limit(if self.source.is_some() {
                Limit::DecoderMemory
            } else {
                Limit::Reply
            });
        }
        tracing::warn!("{name} crashed: {}", crate::outcome::sentence(&text));
        let cause = match error.downcast_ref() {
            Some(Trap::StackOverflow) => "it overflowed its stack",
            Some(Trap::UnreachableCodeReached) => "it aborted, as on a panic",
            Some(Trap::MemoryOutOfBounds) => {
                "it reached outside its memory, as a stack overflow can"
            }
            None if error.downcast_ref::<wasmtime_wasi::I32Exit>().is_some() => {
                "it exited instead of answering"
            }
            _ => "it did something that is not allowed",
        };
        Failure::Crashed { cause }
    }
}

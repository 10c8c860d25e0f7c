//! What every instance has, whether it is a tool or a decoder, and what its traps mean.

use super::backtrace;
use super::context::{CallContext, Files};
use super::engine::is_exhaustion;
use super::members::Members;
use super::memory::{HostTrap, MemoryBudget};
use super::printed::Printed;
use crate::failure::{Failure, sentence};
use crate::limits::{EffectiveLimits, Limit};
use filecell_fs::GUEST_ROOT;
use std::sync::Arc;
use std::time::Duration;
use wasmtime::component::{ResourceTable, ResourceTableError};
use wasmtime::{Store, Trap, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Tool,
    /// It has no workspace, and a memory limit of its own.
    Decoder,
}

/// The host's side of one instance.
pub(super) struct Guest {
    pub call: Arc<CallContext>,
    /// The call's, or for a decoder those with its own applied.
    pub limits: EffectiveLimits,
    pub table: ResourceTable,
    pub memory: MemoryBudget,
    /// When a decoder's own time ends, which may be before its call's. It is a reading of the call's clock.
    pub deadline: Option<Duration>,
    /// `None` for a decoder.
    pub unpacker: Option<Box<dyn Members>>,
    /// What `files.resolve` has opened under another spelling than was asked.
    pub path_notes: Vec<String>,
    role: Role,
    /// Made on first use. Most calls never touch a clock, a stream or a socket.
    wasi: Option<(WasiCtx, Printed)>,
}

impl Guest {
    pub fn new(role: Role, call: Arc<CallContext>, limits: EffectiveLimits) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(limits.as_usize(Limit::Handles));
        let memory_limit = match role {
            Role::Tool => Limit::Memory,
            Role::Decoder => Limit::DecoderMemory,
        };
        let memory = MemoryBudget::new(call.clone(), &limits, memory_limit);
        Self {
            call,
            limits,
            table,
            memory,
            deadline: None,
            unpacker: None,
            path_notes: Vec::new(),
            role,
            wasi: None,
        }
    }

    /// `None` for a decoder, and for a tool that is being described.
    pub fn files(&self) -> Option<&Files> {
        self.call.files.as_ref().filter(|_| self.role == Role::Tool)
    }

    pub fn files_or_failure(&self) -> Result<&Files, Failure> {
        self.files()
            .ok_or_else(|| Failure::Other("There is no workspace.".into()))
    }

    pub fn time_left(&self) -> Duration {
        let in_call = self.call.time_left();
        match self.deadline {
            Some(deadline) => in_call.min(deadline.saturating_sub(self.call.clock.elapsed())),
            None => in_call,
        }
    }

    /// WASI with nothing granted: no environment, no input and no network.
    pub fn wasi(&mut self) -> WasiCtxView<'_> {
        let (ctx, _) = self.wasi.get_or_insert_with(|| {
            let printed = Printed::default();
            let mut builder = WasiCtx::builder();
            builder
                .stdout(printed.clone())
                .stderr(printed.clone())
                .initial_cwd(GUEST_ROOT)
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

    /// The most that one return value, or one call of an import, can make the host copy.
    fn max_transfer_bytes(&self) -> usize {
        let limit = |limit| self.limits.as_usize(limit);
        match self.role {
            Role::Tool => (2 * limit(Limit::Reply)).max(limit(Limit::Write)) + (1 << 20),
            Role::Decoder => limit(Limit::DecoderMemory),
        }
    }

    /// Ends a run of guest code: passes on what it printed, and says what a trap meant.
    pub fn finish<T>(
        &mut self,
        name: &str,
        ran: Result<wasmtime::Result<T>, Failure>,
    ) -> Result<T, Failure> {
        if let Some(lines) = self.wasi.as_ref().and_then(|(_, printed)| printed.take()) {
            // Python and JavaScript print their own backtraces.
            let separator = if backtrace::is_wanted() {
                "\n    "
            } else {
                "\\n"
            };
            tracing::warn!("{name} printed: {}", lines.join(separator));
        }
        ran?.map_err(|trap| self.explain(name, &trap))
    }

    fn explain(&self, name: &str, error: &wasmtime::Error) -> Failure {
        let exceeded = |limit: Limit| Failure::Limit {
            limit,
            value: self.limits.get(limit),
            detail: String::new(),
        };
        if let Some(HostTrap(failure)) = error.downcast_ref() {
            return failure.clone();
        }
        if let Some(ResourceTableError::Full) = error.downcast_ref() {
            return exceeded(Limit::Handles);
        }
        if error.downcast_ref::<wasmtime::OutOfMemory>().is_some() {
            return self.memory.exceeded();
        }
        // A component's first instance needs a descriptor, for the image of its memory.
        if is_exhaustion(error) {
            return Failure::Exhausted;
        }
        let text = backtrace::without(error);
        // wasmtime keeps this error's type private. A test of an oversized answer holds it to the text.
        if text.contains("fuel allocated for hostcalls") {
            return match self.role {
                Role::Tool => exceeded(Limit::Reply),
                Role::Decoder => exceeded(Limit::DecoderMemory),
            };
        }
        tracing::warn!("{name} crashed: {}", sentence(&text));
        backtrace::log(name, error);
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
        Failure::Crashed {
            cause: cause.into(),
        }
    }
}

/// A store that holds its instance to the guest's limits.
pub(super) fn new_store<T: AsMut<Guest> + Send>(engine: &wasmtime::Engine, state: T) -> Store<T> {
    let mut store = Store::new(engine, state);
    store.limiter_async(|state| &mut state.as_mut().memory);
    // Tokio's own yield, unlike a plain wake, lets the runtime see to I/O and timers.
    store.epoch_deadline_callback(|mut store| {
        store.data_mut().as_mut().call.clock.note_yield();
        Ok(UpdateDeadline::YieldCustom(
            1,
            Box::pin(tokio::task::yield_now()),
        ))
    });
    apply_limits(&mut store);
    store
}

/// Sets the limits that the store keeps itself. It must be done again if its guest is replaced.
pub(super) fn apply_limits<T: AsMut<Guest>>(store: &mut Store<T>) {
    let max_transfer_bytes = store.data_mut().as_mut().max_transfer_bytes();
    store.set_hostcall_fuel(max_transfer_bytes);
    store.set_epoch_deadline(1);
}

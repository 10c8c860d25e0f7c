//! wasmtime's engine, its instance pool and its compiler.

use super::config::{config, config_for_little_address_space};
use super::ticker::Ticker;
use super::{code_cache, precompiled};
use crate::admission::QUICK_SLOTS;
use crate::failure::Failure;
use filecell_fs::process::fault_signals;
use filecell_util::lock;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use wasmtime::component::Component;
use wasmtime::{Enabled, InstanceAllocationStrategy, PoolingAllocationConfig};

/// What one component may be made of. A Python tool has some forty core instances.
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 16;
pub(super) const MAX_CORE_INSTANCES: u32 = 256;
const MAX_TABLE_ELEMENTS: usize = 100_000;
/// Instances that belong to no call: each built-in tool's spare, components being described, and
/// those that index an upload.
const EXTRA_SLOTS: u32 = 15;

/// Why a component could not be made ready to run.
#[derive(Debug)]
pub struct LoadError {
    /// For the operator.
    pub reason: String,
    /// It was only a shortage of descriptors or memory.
    is_temporary: bool,
}

impl LoadError {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            is_temporary: false,
        }
    }

    fn from_wasmtime(what: &str, error: &wasmtime::Error) -> Self {
        Self {
            reason: format!("{what}: {error:#}"),
            is_temporary: is_exhaustion(error),
        }
    }

    /// For a component that is loaded on first use, in the middle of a call.
    pub fn into_failure(self, name: &str) -> Failure {
        tracing::error!("cannot load {name}: {}", self.reason);
        if self.is_temporary {
            Failure::Exhausted
        } else {
            Failure::Crashed {
                cause: "it could not be loaded".into(),
            }
        }
    }
}

pub(super) fn is_exhaustion(error: &wasmtime::Error) -> bool {
    error.chain().any(filecell_fs::is_exhaustion)
}

/// Starts on first use, so that a process which only ingests has no engine.
pub struct Engine {
    concurrency: u32,
    cache: Option<PathBuf>,
    running: OnceLock<Running>,
    /// Held while starting. A failure is not kept, since the next attempt may succeed.
    starting: Mutex<()>,
}

struct Running {
    engine: wasmtime::Engine,
    ticker: Ticker,
}

impl Engine {
    pub fn new(concurrency: u32, cache: Option<PathBuf>) -> Self {
        Self {
            concurrency,
            cache,
            running: OnceLock::new(),
            starting: Mutex::default(),
        }
    }

    /// Compiles a component, or takes its code from this binary or the cache. Blocks.
    pub(super) fn compile(&self, wasm: &[u8], sha256: &str) -> Result<Component, LoadError> {
        let running = self
            .running()
            .map_err(|error| LoadError::from_wasmtime("the engine did not start", &error))?;
        if let Some(component) = precompiled::load(&running.engine, sha256) {
            return Ok(component);
        }
        code_cache::load_or_compile(&running.engine, wasm, sha256, self.cache.as_deref())
            .map_err(|error| LoadError::from_wasmtime("it does not compile", &error))
    }

    /// Whether a built-in component's first use would have to compile it. Blocks.
    pub(super) fn must_compile(&self, sha256: impl FnOnce() -> String) -> bool {
        let is_cached = |running: &Running| {
            let folder = self.cache.as_deref();
            folder.is_some_and(|folder| code_cache::has(&running.engine, &sha256(), folder))
        };
        !precompiled::is_available() && self.running().is_ok_and(|running| !is_cached(running))
    }

    /// Hold the result while a guest runs. Only then is it interrupted, and are its traps caught.
    pub(super) fn watch_guests(&self) -> impl Sized + use<'_> {
        let ticker = self.running.get().map(|running| &running.ticker);
        (ticker.map(Ticker::keep_ticking), fault_signals::borrow())
    }

    fn running(&self) -> wasmtime::Result<&Running> {
        let _starting = lock(&self.starting);
        if let Some(running) = self.running.get() {
            return Ok(running);
        }
        // A call is admitted with room for the resolver, a document's decoder and a container's.
        let slots = 4 * (self.concurrency + QUICK_SLOTS) + EXTRA_SLOTS;
        let engine =
            wasmtime::Engine::new(config().allocation_strategy(pool(slots))).or_else(|error| {
                tracing::warn!(
                    "the instance pool could not be reserved, so calls will be slower: {error:#}"
                );
                wasmtime::Engine::new(&config_for_little_address_space())
            })?;
        let ticker = Ticker::start(engine.clone())?;
        Ok(self.running.get_or_init(|| Running { engine, ticker }))
    }
}

fn pool(slots: u32) -> InstanceAllocationStrategy {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots).total_stacks(slots);
    pool.total_core_instances(slots * MAX_CORE_INSTANCES)
        .max_core_instances_per_component(MAX_CORE_INSTANCES);
    pool.total_memories(slots * MAX_MEMORIES)
        .max_memories_per_component(MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES);
    pool.total_tables(slots * MAX_TABLES)
        .max_tables_per_component(MAX_TABLES)
        .max_tables_per_module(MAX_TABLES);
    pool.table_elements(MAX_TABLE_ELEMENTS)
        .max_component_instance_size(16 << 20)
        .max_core_instance_size(8 << 20);
    // Resetting the few pages that a call dirtied is cheaper than faulting them in again.
    pool.linear_memory_keep_resident(2 << 20)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    pool.max_unused_warm_slots(16);
    InstanceAllocationStrategy::Pooling(pool)
}

/// Leaves the process's signal handlers in charge whenever no guest runs. Call it before any host is made.
pub fn share_signals() -> Result<(), String> {
    fault_signals::share(|| wasmtime::Engine::new(&config()).map(drop))
        .map_err(|error| format!("the engine did not start: {error:#}"))
}

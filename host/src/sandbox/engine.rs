//! The engine and what is linked into it.

use super::bindings::{decoder, tool};
use super::guest::Guest;
use super::ticker::Ticker;
use crate::limits::{Limit, Limits};
use tool::filecell::tool::{attach, context, documents, folders, pages, types, write};
use tool::wasi::filesystem;
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

/// What one component may be made of. A Python tool has some forty core instances.
pub(super) const MEMORIES: u32 = 4;
pub(super) const TABLES: u32 = 16;
pub(super) const CORE_INSTANCES: u32 = 256;
const TABLE_ELEMENTS: usize = 100_000;
/// Instances beside the admitted calls': the six built-in tools being described, and a standby's two.
const SPARE_SLOTS: u32 = 8;

pub(super) struct Runtime {
    pub engine: Engine,
    pub tools: Linker<Guest>,
    pub decoders: Linker<Guest>,
    pub ticker: Ticker,
}

impl Runtime {
    pub fn start(limits: &Limits) -> wasmtime::Result<Self> {
        // A call is admitted with room for its decoder.
        let slots = 2 * limits.get(Limit::Concurrency) as u32 + SPARE_SLOTS;
        let engine = Engine::new(config().allocation_strategy(pool(slots))).or_else(|error| {
            tracing::warn!(
                "the instance pool could not be reserved, so calls will be slower: {error:#}"
            );
            Engine::new(
                config()
                    .memory_reservation(0)
                    .memory_guard_size(64 << 10)
                    .memory_reservation_for_growth(16 << 20),
            )
        })?;
        let mut tools = wasi(&engine)?;
        types::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        pages::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        context::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        let mut decoders = tools.clone();
        decoder::filecell::tool::source::add_to_linker::<_, HasSelf<_>>(&mut decoders, |guest| {
            guest
        })?;
        folders::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        documents::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        attach::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        write::add_to_linker::<_, HasSelf<_>>(&mut tools, |guest| guest)?;
        Ok(Self {
            ticker: Ticker::start(engine.clone())?,
            engine,
            tools,
            decoders,
        })
    }
}

/// All of WASI, since some languages import it whole, with nothing granted and our own filesystem.
pub(super) fn wasi(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    filesystem::types::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    filesystem::preopens::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    Ok(linker)
}

fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_memory64(false);
    // No backtrace is ever shown, so none of what it takes is kept.
    config
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false);
    config
}

fn pool(slots: u32) -> InstanceAllocationStrategy {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots).total_stacks(slots);
    pool.total_core_instances(slots * CORE_INSTANCES)
        .max_core_instances_per_component(CORE_INSTANCES);
    pool.total_memories(slots * MEMORIES)
        .max_memories_per_component(MEMORIES)
        .max_memories_per_module(MEMORIES);
    pool.total_tables(slots * TABLES)
        .max_tables_per_component(TABLES)
        .max_tables_per_module(TABLES);
    pool.table_elements(TABLE_ELEMENTS)
        .max_component_instance_size(16 << 20)
        .max_core_instance_size(8 << 20);
    // Resetting the few pages that a call dirtied is cheaper than faulting them in again.
    pool.linear_memory_keep_resident(2 << 20)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    pool.max_unused_warm_slots(16);
    InstanceAllocationStrategy::Pooling(pool)
}

#[cfg(test)]
mod tests {
    use super::super::bindings::tool::ToolWithEffectsPre;
    use super::super::{Call, Sandbox};
    use super::*;
    use std::sync::Arc;
    use wasmtime::component::Component;

    /// `context` as a version 1.1.0 that has gained a function would have it.
    mod later {
        wasmtime::component::bindgen!({
            inline: "
                package filecell:tool@1.1.0;
                interface context {
                    text-budget: func() -> u64;
                    time-left: func() -> u64;
                    limit: func(name: string) -> option<u64>;
                    strip-root: func(path: string) -> option<string>;
                    locale: func() -> string;
                }
                world later { import context; }",
        });
    }

    impl later::filecell::tool1_1_0::context::Host for Guest {
        fn text_budget(&mut self) -> u64 {
            1100
        }
        fn time_left(&mut self) -> u64 {
            1
        }
        fn limit(&mut self, _: String) -> Option<u64> {
            Some(7)
        }
        fn strip_root(&mut self, _: String) -> Option<String> {
            None
        }
        fn locale(&mut self) -> String {
            "en".into()
        }
    }

    #[tokio::test]
    async fn a_later_minor_version_of_the_imports_still_links_a_frozen_component() {
        let sandbox = Arc::new(Sandbox::new(Limits::new().settled(), None));
        let engine = &sandbox.runtime().unwrap().engine;
        let frozen = std::fs::read(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/frozen/v1/probe.wasm"
        ))
        .unwrap();
        let component = Component::from_binary(engine, &frozen).unwrap();
        let mut linker = wasi(engine).unwrap();
        folders::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).unwrap();
        documents::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).unwrap();
        attach::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).unwrap();
        write::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).unwrap();
        assert!(
            linker.instantiate_pre(&component).is_err(),
            "it does import context"
        );
        later::filecell::tool1_1_0::context::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| {
            guest
        })
        .unwrap();

        let folder = tempfile::tempdir().unwrap();
        let root = crate::tree::Root::open_ambient(
            folder.path(),
            crate::tree::Patterns::none().into(),
            &[],
        )
        .unwrap();
        let call = Call::new(sandbox.clone(), Limits::new(), Some(root.into()), [].into());
        let mut store = Guest::store(engine, call, Limits::new(), Limit::Memory);
        let tool = ToolWithEffectsPre::new(linker.instantiate_pre(&component).unwrap())
            .unwrap()
            .instantiate_async(&mut store)
            .await
            .unwrap();
        let script = r#"{"ending": "Succeed", "operations": [{"action": "Limit", "on": 0, "other": 0, "path": "", "other_path": "",
            "offset": 0, "length": 0, "follow": false, "open_flags": 0, "descriptor_flags": 0}]}"#;
        let output = tool.call_call(&mut store, script).await.unwrap().unwrap();
        assert!(format!("{:?}", output.blocks).contains("ok Some(7) 1100 true"));
    }
}

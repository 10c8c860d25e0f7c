use super::*;
use crate::fs::{DenyPatterns, Root};
use crate::limits::Limits;
use crate::sandbox::Engine;

/// `context` as a version 1.2.0 that has gained a function would have it.
mod later {
    wasmtime::component::bindgen!({
        inline: "
                package filecell:tool@1.2.0;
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

impl later::filecell::tool1_2_0::context::Host for Guest {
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
    let frozen = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/frozen/v1/probe.wasm");
    let program = Program::new(Engine::new(1, None).into(), std::fs::read(frozen).unwrap());
    let component = program.compiled().await.unwrap();
    let mut linker = imports::wasi_linker(component.engine()).unwrap();
    add_tool_imports(&mut linker).unwrap();
    assert!(
        linker.instantiate_pre(&component).is_err(),
        "it does import context"
    );
    later::filecell::tool1_2_0::context::add_to_linker::<_, HasSelf<Guest>>(
        &mut linker,
        ToolState::as_mut,
    )
    .unwrap();

    let folder = tempfile::tempdir().unwrap();
    let root = Root::open_ambient(folder.path(), DenyPatterns::none().into(), &[]).unwrap();
    let limits = EffectiveLimits::for_host(&Limits::new());
    let files = crate::sandbox::Files {
        root: root.into(),
        listings: Arc::default(),
        spool_folder: folder.path().into(),
    };
    let call = CallContext::new(limits, Arc::default(), Some(files), None);
    let mut store = new_store(component.engine(), ToolState::new(call, Arc::default()));
    let linked = FullToolPre::new(linker.instantiate_pre(&component).unwrap()).unwrap();
    let tool = linked.instantiate_async(&mut store).await.unwrap();
    let script = r#"{"ending": "Succeed", "operations": [{"action": "Limit", "on": 0, "other": 0,
        "path": "", "other_path": "", "offset": 0, "length": 0, "follow": false, "open_flags": 0,
        "descriptor_flags": 0}]}"#;
    let output = tool.call_call(&mut store, script).await.unwrap().unwrap();
    assert!(format!("{:?}", output.blocks).contains("ok Some(7) 1100 true"));
}

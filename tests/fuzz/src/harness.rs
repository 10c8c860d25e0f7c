//! A host on an arena, kept from one case to the next so that instance slots are reused.

use super::oracles::{Arena, Records, Verdict};
use filecell::{Host, HostBuilder, Limits};
use serde_json::Value;
use std::time::Duration;

pub struct Harness {
    pub arena: Arena,
    pub runtime: tokio::runtime::Runtime,
    _folder: tempfile::TempDir,
}

impl Harness {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Deep enough that no run of `..` in a case, were it followed, would leave the folder.
        let base = folder
            .path()
            .canonicalize()
            .unwrap()
            .join("a/b/c/d/e/f/g/h");
        std::fs::create_dir_all(&base).unwrap();
        let arena = Arena {
            base,
            records: Records::default(),
            text_limit: 64 << 10,
            time_limit: Duration::from_secs(30),
            members: Default::default(),
        };
        Self {
            arena,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap(),
            _folder: folder,
        }
    }

    pub fn host(&self, host: HostBuilder) -> Result<Host, filecell::Error> {
        let state = self.arena.base.with_file_name("state");
        let mut host = host.state(state).audit_sink(self.arena.records.clone());
        // Set under `cargo test`, which has a cache of its own, and not under `cargo fuzz`.
        if let Some(folder) = option_env!("CARGO_TARGET_TMPDIR") {
            host = host.cache(format!("{folder}/cache/filecell"));
        }
        self.runtime.block_on(host.build())
    }

    /// Panics if a promise is broken.
    pub fn call(&mut self, host: &Host, time: Duration, tool: &str, arguments: &Value) -> Verdict {
        let verdict = self.call_keeping_state(host, time, tool, arguments);
        self.clear_state();
        verdict
    }

    pub fn clear_state(&self) {
        let _ = std::fs::remove_dir_all(self.arena.base.with_file_name("state"));
    }

    /// As [`Self::call`], for a call whose change is to be undone.
    pub fn call_keeping_state(
        &mut self,
        host: &Host,
        time: Duration,
        tool: &str,
        arguments: &Value,
    ) -> Verdict {
        self.arena.time_limit = time;
        let limits = Limits::new()
            .set("time", &format!("{}ms", time.as_millis()))
            .unwrap();
        let workspace = host
            .workspace(self.arena.root())
            .limits(limits)
            .open()
            .unwrap();
        let verdict = self
            .runtime
            .block_on(self.arena.call(&workspace, tool, arguments))
            .unwrap();
        assert!(
            verdict.broken.is_empty(),
            "{:?} in {tool} {arguments}: {:.2000}",
            verdict.broken,
            format!("{:?}", verdict.outcome)
        );
        verdict
    }
}

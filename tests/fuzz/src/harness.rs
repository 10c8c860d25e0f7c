//! A host on an arena, kept from one case to the next so that instance slots are reused.

use super::oracles::{Arena, Records, Verdict};
use filecell::{Host, HostBuilder, Limits};
use serde_json::Value;
use std::time::Duration;

/// A folder of this name beside the workspace is mounted in it.
pub const MOUNT: &str = "shared";

pub struct Harness {
    pub arena: Arena,
    pub runtime: tokio::runtime::Runtime,
    _folder: tempfile::TempDir,
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
}

/// `cargo test` has a cache of its own. A fuzzer uses the user's.
pub fn with_test_cache(host: HostBuilder) -> HostBuilder {
    match option_env!("CARGO_TARGET_TMPDIR") {
        Some(folder) => host.cache(format!("{folder}/cache/filecell")),
        None => host,
    }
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
            runtime: runtime(),
            _folder: folder,
        }
    }

    pub fn host(&self, host: HostBuilder) -> Result<Host, filecell::Error> {
        let state = self.arena.base.with_file_name("state");
        let host = host.state(state).audit_sink(self.arena.records.clone());
        self.runtime.block_on(with_test_cache(host).build())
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
        let mut workspace = host.workspace(self.arena.root()).limits(limits);
        let mounted = self.arena.base.join(MOUNT);
        if mounted.exists() {
            workspace = workspace.mount(MOUNT, mounted);
        }
        let workspace = workspace.open().unwrap();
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

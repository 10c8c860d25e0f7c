//! The cases on names, through tools that are not built in. Each must find what `read` finds, with
//! the same notes and errors.

use crate::case::Case;
use crate::support::{Scratch, guest, host_builder};
use filecell::{Component, Host, Reply, ToolError};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::LazyLock;
use tokio::runtime::Runtime;

/// The components that `.ci/scaffolds` has built, as a list of paths. Each counts a file's bytes.
const SCAFFOLDS_VARIABLE: &str = "FILECELL_SCAFFOLDS";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static HOST: LazyLock<Host> = LazyLock::new(|| {
    let state = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("lookups");
    let _ = std::fs::remove_dir_all(&state);
    let mut host = host_builder()
        .state(state)
        .component(Component::file(guest("planted")));
    for path in scaffolds() {
        host = host.component(Component::file(path));
    }
    RUNTIME.block_on(host.build()).unwrap()
});

fn scaffolds() -> Vec<PathBuf> {
    std::env::var_os(SCAFFOLDS_VARIABLE)
        .map_or_else(Vec::new, |list| std::env::split_paths(&list).collect())
}

pub fn is_lookup(case: &Case) -> bool {
    case.call == "read" && case.flags.is_empty() && case.before.is_empty()
}

pub fn run(case: &Case) {
    let scratch = Scratch::new();
    for (name, spec) in &case.files {
        spec.create(&scratch.root, name);
    }
    let workspace = HOST.workspace(&scratch.root).open().unwrap();
    let path = case.arguments(&scratch.root)["path"].take();
    let call = |tool: &str, mut arguments: Value| {
        arguments["path"] = path.clone();
        outcome(
            tool,
            RUNTIME.block_on(workspace.call("test", tool, arguments)),
        )
    };
    let expected = call("read", json!({}));
    assert_eq!(call("planted", json!({ "through": "paths" })), expected);
    for component in scaffolds() {
        let tool = component.file_stem().unwrap().to_str().unwrap();
        match (call(tool, json!({})), &expected) {
            (Ok((counts, notes)), Ok((text, expected_notes))) => {
                assert!(
                    counts.ends_with(&format!(" {} bytes", text.len())),
                    "{tool}: {counts}"
                );
                assert_eq!(notes, *expected_notes, "{tool}");
            }
            (other, _) => assert_eq!(other, expected, "{tool}"),
        }
    }
}

/// The payload and the notes on fallbacks, or the error without its tool's name.
fn outcome(tool: &str, result: Result<Reply, ToolError>) -> Result<(String, Vec<String>), String> {
    let reply = result.map_err(|error| error.message.replacen(&format!(" {tool}:"), "", 1))?;
    let text = |index: usize| {
        reply
            .content
            .get(index)
            .and_then(|block| block.as_text())
            .unwrap_or_default()
    };
    let notes = text(1).lines().filter(|note| note.starts_with("Opened"));
    Ok((text(0).into(), notes.map(String::from).collect()))
}

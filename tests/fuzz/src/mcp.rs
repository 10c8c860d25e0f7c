//! Any lines at all, to the MCP server on standard input.

use super::harness::Harness;
use super::oracles::{CANARY, canary_content};
use filecell::{Host, Limits, Workspace};
use serde_json::{Value, json};

const REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const LAST_ID: &str = "the last request";

thread_local! {
    static RIG: (Harness, Workspace) = {
        let harness = Harness::new();
        harness.arena.reset().unwrap();
        std::fs::write(harness.arena.root().join("a.txt"), "one\ntwo\n").unwrap();
        std::fs::write(harness.arena.root().join(".env"), canary_content()).unwrap();
        // Low, so that a short line can be past it.
        let limits = Limits::new().set("arguments", "256").unwrap();
        let host = harness.host(Host::builder().limits(limits)).unwrap();
        let workspace = host.workspace(harness.arena.root()).open().unwrap();
        (harness, workspace)
    };
}

/// The lines come between a handshake, whose revision their length chooses, and a last request.
pub fn run(data: &[u8]) {
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {
        "protocolVersion": REVISIONS[data.len() % REVISIONS.len()],
        "capabilities": {},
        "clientInfo": { "name": "fuzz", "version": "1" },
    }});
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let last = json!({ "jsonrpc": "2.0", "id": LAST_ID, "method": "ping" });
    let (before, after) = (format!("{hello}\n{ready}\n"), format!("\n{last}\n"));
    let input = [before.as_bytes(), data, after.as_bytes()].concat();

    let output = RIG.with(|(harness, workspace)| {
        let serving = filecell::cli::serve_lines(workspace.clone(), input);
        let output = harness.runtime.block_on(serving).unwrap();
        harness.arena.records.take();
        harness.clear_state();
        String::from_utf8(output).unwrap()
    });

    let mut answers = Vec::new();
    for line in output.lines() {
        match line.parse().unwrap() {
            Value::Array(batch) => answers.extend(batch),
            answer => answers.push(answer),
        }
    }
    for answer in &answers {
        let has_one_outcome = answer.get("result").is_some() != answer.get("error").is_some();
        assert!(answer["jsonrpc"] == "2.0" && has_one_outcome, "{answer}");
    }
    assert!(
        answers.iter().any(|answer| answer["id"] == LAST_ID),
        "the server stopped answering: {output}"
    );
    // An answer may quote a request, but no request is this long a part of the canary.
    let secret = format!("{CANARY}\\n").repeat(500);
    assert!(!output.contains(&secret), "a denied file came back");
}

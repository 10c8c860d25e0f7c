//! What users stored with the first release must open in every later one. Never edit `frozen/`.

use crate::support::mcp::Client;
use crate::support::web::Server;
use crate::support::{Ran, Scratch, assert_has, filecell, guest, repository, sha256};
use serde_json::json;
use std::fs;
use std::process::Command;

/// A copy of one release's folder in `frozen/`, after the upgrade step: each component that its
/// configuration names is replaced by today's build.
pub fn frozen_copy(release: &str) -> Scratch {
    let scratch = Scratch::new();
    let stored = repository().join(format!("tests/frozen/{release}/."));
    Ran::from(Command::new("cp").arg("-R").arg(stored).arg(&scratch.base)).exits(0);
    let file = scratch.base.join("filecell.toml");
    let mut config: toml::Table = fs::read_to_string(&file).unwrap().parse().unwrap();
    for tool in config["tool"].as_array_mut().unwrap() {
        let name = tool["path"].as_str().unwrap();
        let wasm = fs::read(match name.trim_end_matches(".wasm") {
            "archive" => repository().join("host/components/decoders/archive.wasm"),
            other => guest(other),
        })
        .unwrap();
        fs::write(scratch.base.join(name), &wasm).unwrap();
        if let Some(digest) = tool.get_mut("sha256") {
            *digest = sha256(&wasm).into();
        }
    }
    // Today's probe imports every effect, and so needs every grant.
    config["grants"]["probe"] = vec!["attach", "write", "move", "delete", "undo"].into();
    config.insert("allow_manage".into(), true.into());
    fs::write(file, config.to_string()).unwrap();
    scratch
}

fn command(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = filecell();
    command
        .args(arguments)
        .args(["--config", "filecell.toml", "--workspace", "acme"])
        .current_dir(&scratch.base);
    command
}

#[test]
fn a_component_of_the_first_contract_is_refused_with_the_upgrade_step() {
    let old = repository().join("tests/frozen/v1/probe.wasm");
    let ran = Scratch::new().run(&["tool", "list", "--tool", old.to_str().unwrap()]);
    assert_has(
        ran.exits(2).err,
        &["\"1.0.0\"", "refresh its SDK", "rebuild"],
    );
}

#[test]
fn the_first_audit_log_is_read_verified_and_continued() {
    let scratch = frozen_copy("v1");
    assert_eq!(
        scratch.logged("event"),
        [
            "media.ingested",
            "tool.call",
            "effect.intent",
            "tool.call",
            "effect.intent",
            "tool.call",
            "tool.call"
        ]
    );
    Ran::from(&mut command(&scratch, &["call", "list_files"])).exits(0);
    assert_has(
        Ran::from(&mut command(&scratch, &["audit", "verify"]))
            .exits(0)
            .out,
        &["ok, records: 8"],
    );
}

#[test]
fn the_first_outbox_entry_is_fetched() {
    let scratch = frozen_copy("v1");
    let mut client = Client::start(&mut command(&scratch, &["serve"]));
    let listed = client.request("resources/list", json!({}))["result"]["resources"][0].take();
    assert_eq!(listed["name"], "M\u{e4}rz.txt");
    assert_eq!(
        client.request("resources/read", json!({ "uri": listed["uri"] }))["result"]["contents"][0]
            ["blob"],
        "YmlsbA=="
    );
}

#[test]
fn the_first_configurations_serve() {
    let scratch = frozen_copy("v1");
    let server = Server::start(command(&scratch, &["serve"]).env("SECOND_TOKEN", "second"));
    assert_eq!(
        server.request("first", "tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        server.call("second", "read", json!({ "path": "a.pem" }))["_meta"]["filecell/error"]["code"],
        "denied"
    );
    Ran::from(
        filecell()
            .args(["doctor", "--config", "webhook.toml"])
            .env("AUDIT_KEY", "k")
            .current_dir(&scratch.base),
    )
    .exits(0);
}

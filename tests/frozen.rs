//! What the first release made must work in every later one. Never rebuild or edit `frozen/`.

use crate::support::mcp::Client;
use crate::support::web::Server;
use crate::support::{
    BINARY, Ran, Scratch, assert_has, cache_home, filecell, files, guest, repository,
};
use serde_json::json;
use std::path::Path;
use std::process::Command;

/// A copy of one release's folder in `frozen/`.
pub fn frozen_copy(release: &str) -> Scratch {
    let scratch = Scratch::new();
    Ran::from(
        Command::new("cp")
            .arg("-R")
            .arg(repository().join(format!("tests/frozen/{release}/.")))
            .arg(&scratch.base),
    )
    .exits(0);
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
fn components_built_on_the_first_contract_run() {
    let scratch = frozen_copy("v1");
    scratch.write("rogue", "ROGUE look");
    let operation = |action: &str, on: u8| {
        json!({
            "action": action, "on": on, "other": 1, "path": "rogue", "other_path": "", "offset": 0, "length": 5,
            "follow": false, "open_flags": 0, "descriptor_flags": 1,
        })
    };
    let operations = [
        operation("Open", 0),
        operation("List", 0),
        operation("Document", 1),
        operation("Replace", 1),
    ];
    let script = json!({ "operations": operations, "ending": "Succeed" }).to_string();
    let ran = Ran::from(&mut command(&scratch, &["call", "probe", &script])).exits(0);
    assert_has(
        ran.out,
        &[
            "ok ROGUE look\n",
            "rogue size=10;",
            "ok 3 true true false\n",
            "staged=true",
        ],
    );
    assert_eq!(scratch.text("rogue"), "replaced");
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

#[test]
fn a_program_on_the_first_rust_api_builds_and_runs() {
    let scratch = Scratch::new();
    let program = Path::new(BINARY).with_file_name("examples/frozen_api_v1");
    assert!(
        program.exists(),
        "a plain `cargo test` builds it, and so does `cargo build --examples`"
    );
    let mut command = Command::new(program);
    command.args([
        &scratch.root,
        &cache_home().join("filecell"),
        &repository().join("tests/frozen/v1/probe.wasm"),
    ]);
    assert_eq!(Ran::from(&mut command).exits(0).out, "every item works\n");
}

#[test]
fn a_tool_on_the_first_sdk_builds_and_runs() {
    let (scratch, tool) = (Scratch::new(), guest("api_v1"));
    scratch.write("d/a.txt", "hello");
    scratch.write("a.pdf", files::pdf(&[files::at(72, 720, "alpha")]));
    for (argument, receipt) in [
        ("attach=true", "): queued"),
        ("attach=false", "Created \"b.txt\""),
    ] {
        let flags = [
            "--tool",
            tool.to_str().unwrap(),
            "--grant",
            "everything=attach,write",
        ];
        let ran = Ran::from(
            scratch
                .command(&["call", "everything", argument])
                .args(flags),
        )
        .exits(0);
        assert_eq!(ran.out, "alpha\n");
        assert_has(ran.err, &["a picture", "Done.", receipt, "For more"]);
    }
}

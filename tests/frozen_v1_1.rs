//! What users stored with the release 005819d must open in every later one. Never edit `frozen/`.

use crate::frozen::frozen_copy;
use crate::support::mcp::texts;
use crate::support::web::Server;
use crate::support::{Ran, Scratch, assert_has, filecell};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

fn command(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = filecell();
    command
        .args(arguments)
        .args(["--config", "filecell.toml"])
        .current_dir(&scratch.base);
    command
}

fn as_tenant(scratch: &Scratch, arguments: &[&str]) -> String {
    let mut command = command(scratch, arguments);
    let ran = Ran::from(command.args(["--workspace", "tenant:acme"])).exits(0);
    ran.out + &ran.err
}

#[test]
fn its_records_are_read_verified_and_continued() {
    let scratch = frozen_copy("v1_1");
    let records = scratch.records();
    assert_has(
        Value::from(records.clone()).to_string(),
        &[
            r#""event":"attachment.fetched""#,
            r#""event":"attachment.delivered""#,
            r#""mounts":["handbook"]"#,
            r#""traceparent":"00-"#,
            r#""kind":"move""#,
            r#""kind":"delete""#,
            r#""kind":"undo""#,
        ],
    );
    as_tenant(&scratch, &["call", "list_files"]);
    let verified = as_tenant(&scratch, &["audit", "verify"]);
    assert_has(verified, &[&format!("ok, records: {}", records.len() + 1)]);
}

#[test]
fn its_history_is_undone() {
    let scratch = frozen_copy("v1_1");
    for _ in ["write", "delete", "move", "edit"] {
        as_tenant(&scratch, &["undo"]);
    }
    let text = |name: &str| fs::read_to_string(scratch.base.join("tenants/acme").join(name)).ok();
    assert_eq!(text("uploads/draft.txt").unwrap(), "first draft");
    assert_eq!(text("uploads/old.txt").unwrap(), "old");
    assert_eq!([text("new.txt"), text("done/letter.txt")], [None, None]);
}

#[test]
fn its_configuration_serves_its_tokens_and_its_outbox() {
    let scratch = frozen_copy("v1_1");
    let server = Server::start(&mut command(&scratch, &["serve"]));
    let price = server.call("first", "read", json!({ "path": "prices/tea.txt" }));
    assert_eq!(texts(&price)[0], "Tea: 3\n");

    let token = fs::read_to_string(scratch.base.join("acme.token")).unwrap();
    let ask = |method: &str, params| server.request(token.trim(), method, params)["result"].take();
    let entry = ask("resources/list", json!({}))["resources"][0].take();
    assert_eq!(entry["name"], "bill.txt");
    let fetched = ask("resources/read", json!({ "uri": entry["uri"] }));
    assert_eq!(fetched["contents"][0]["blob"], "YmlsbA==");
}

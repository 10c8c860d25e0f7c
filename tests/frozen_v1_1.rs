//! What the release with contract 1.1.0 made must work in every later one. Never rebuild or edit
//! `frozen/`. Its Python and Node programs run in `.ci/packages`.

use crate::frozen::frozen_copy;
use crate::support::mcp::texts;
use crate::support::web::Server;
use crate::support::{Ran, Scratch, archives, assert_has, filecell, files, sha256};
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
fn its_tools_and_its_container_decoder_run() {
    let scratch = frozen_copy("v1_1");
    let zip = archives::zip(&[("M\u{e4}rz.txt", "inside")]);
    fs::write(scratch.base.join("tenants/acme/a.zip"), zip).unwrap();
    let path = "path=a.zip/Ma\u{308}rz.txt";
    assert_has(
        as_tenant(&scratch, &["call", "planted", path, "through=paths"]),
        &["inside", "Opened \"a.zip/M\u{e4}rz.txt\""],
    );
    let decoder = sha256(fs::read(scratch.base.join("archive.wasm")).unwrap());
    assert_eq!(
        scratch.records().pop().unwrap()["decoders"],
        json!([decoder])
    );

    let delete = json!({
        "action": "Delete", "on": 0, "other": 0, "path": "a.zip", "other_path": "", "offset": 0, "length": 0,
        "follow": false, "open_flags": 0, "descriptor_flags": 1,
    });
    let script = json!({ "operations": [delete], "ending": "Succeed" }).to_string();
    as_tenant(&scratch, &["call", "probe", &script]);
    assert!(!scratch.base.join("tenants/acme/a.zip").exists());
}

/// It is that release's `read`, which uses the imports for documents, views and containers.
#[test]
fn its_reader_runs_on_todays_decoders() {
    let scratch = frozen_copy("v1_1");
    let pdf = files::pdf(&[files::at(72, 720, "alpha")]);
    scratch.beside("a.pdf.gz", archives::gzip(&pdf));
    // Only a check loads a tool that has a built-in one's name.
    let check = ["tool", "check", "reader.wasm", "--sample", "a.pdf.gz"];
    let ran = Ran::from(filecell().args(check).current_dir(&scratch.base));
    assert_has(ran.exits(0).out, &["PDF, 1 page"]);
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

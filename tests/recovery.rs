//! The folders under a running server are deleted, restored or replaced, and it is killed.

use crate::support::mcp::{Client, texts};
use crate::support::web::Server;
use crate::support::{Ran, Scratch, assert_has, eventually, host_builder, payload};
use filecell::ErrorCode;
use serde_json::json;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

fn copy_folder(from: &Path, to: &Path) {
    Ran::from(Command::new("cp").arg("-R").arg(from.join(".")).arg(to)).exits(0);
}

#[tokio::test]
async fn calls_are_recorded_in_whatever_state_folder_is_there_now() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[("audit-file", "2KiB")]).await;
    let calls = async |caller: &str, count: usize| {
        for _ in 0..count {
            workspace
                .call(caller, "list_files", json!({}))
                .await
                .unwrap();
        }
        scratch.run(&["audit", "verify"]).exits(0);
        scratch.logged("caller").join(" ")
    };
    let backup = scratch.base.join("backup");
    assert_eq!(calls("a", 1).await, "a");
    copy_folder(&scratch.state, &backup);
    assert_eq!(calls("b", 1).await, "a b");

    // Copied over, which keeps the file's identity.
    copy_folder(&backup, &scratch.state);
    assert_eq!(calls("c", 1).await, "a c");

    fs::rename(&scratch.state, scratch.base.join("aside")).unwrap();
    copy_folder(&backup, &scratch.state);
    assert_eq!(calls("d", 1).await, "a d");

    fs::remove_dir_all(&scratch.state).unwrap();
    assert_eq!(calls("e", 10).await, ["e"; 10].join(" "));
    assert!(scratch.in_state("audit").len() > 1, "it still rotates");
}

#[test]
fn a_server_whose_state_folder_cannot_be_made_again_is_unhealthy_until_it_can() {
    let scratch = Scratch::new();
    let server = Server::start(scratch.command(&["serve"]).env("FILECELL_TOKEN", "t"));
    let check = || {
        let health = server.send("GET /healthz", &[], b"").status();
        (
            health,
            server.call("t", "list_files", json!({}))["_meta"]["filecell/error"]["code"].take(),
        )
    };
    assert_eq!(check(), (200, json!(null)));
    fs::remove_dir_all(&scratch.state).unwrap();
    fs::write(&scratch.state, "in the way").unwrap();
    assert_eq!(check(), (503, json!("audit_failed")));
    fs::remove_file(&scratch.state).unwrap();
    assert_eq!(check(), (200, json!(null)));
    assert_eq!(scratch.logged("outcome"), ["ok"]);
}

#[tokio::test]
async fn a_replaced_workspace_is_followed_and_a_missing_one_is_not_called_empty() {
    let scratch = Scratch::new();
    scratch.write("a", "old");
    let workspace = scratch.with_limits(&[]).await;
    let read = async || workspace.call("test", "read", json!({ "path": "a" })).await;
    assert_eq!(payload(&read().await.unwrap()), "old");

    let old = scratch.base.join("ws.old");
    fs::rename(&scratch.root, &old).unwrap();
    scratch.write("a", "new");
    assert_eq!(payload(&read().await.unwrap()), "new");
    workspace
        .call("test", "write_file", json!({ "path": "b", "content": "x" }))
        .await
        .unwrap();
    workspace.ingest("test", "c", &b"y"[..]).await.unwrap();
    assert_eq!(
        (scratch.text("b"), scratch.text("uploads/c")),
        ("x".into(), "y".into())
    );
    assert_eq!(fs::read_dir(&old).unwrap().count(), 1);

    fs::remove_dir_all(&scratch.root).unwrap();
    let error = read().await.unwrap_err();
    assert_eq!(
        (error.code, error.retryable),
        (ErrorCode::Unavailable, true)
    );
    assert_has(error.message, &["workspace's folder is missing"]);
    assert_eq!(
        workspace
            .ingest("test", "c", &b"y"[..])
            .await
            .unwrap_err()
            .code,
        ErrorCode::Unavailable
    );

    symlink(&old, &scratch.root).unwrap();
    assert_eq!(
        read().await.unwrap_err().code,
        ErrorCode::Unavailable,
        "a new link is not followed"
    );
}

#[tokio::test]
async fn a_workspace_that_was_named_by_a_link_follows_it_and_keeps_its_own_files_denied() {
    let scratch = Scratch::new();
    scratch.write("one/a", "one");
    scratch.write("two/a", "two");
    let (secret, link) = (
        scratch.write("two/secret", "x"),
        scratch.base.join("current"),
    );
    symlink("ws/one", &link).unwrap();
    let host = host_builder()
        .state(&scratch.state)
        .protect(secret)
        .build()
        .await
        .unwrap();
    let workspace = host.workspace(&link).open().unwrap();
    fs::remove_file(&link).unwrap();
    symlink("ws/two", &link).unwrap();
    let read = async |path: &str| {
        workspace
            .call("test", "read", json!({ "path": path }))
            .await
    };
    assert_eq!(payload(&read("a").await.unwrap()), "two");
    assert_eq!(read("secret").await.unwrap_err().code, ErrorCode::Denied);
}

#[test]
fn an_upload_that_is_killed_as_it_appears_is_on_the_record() {
    let scratch = Scratch::new();
    let source = scratch.beside("source", "bill");
    for round in 0..10 {
        let name = round.to_string();
        let mut child = scratch
            .command(&["ingest", &source, "--name", &name])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let path = scratch.root.join("uploads").join(&name);
        while !path.exists() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let mut intents = scratch.records();
    intents.retain(|record| record["event"] == "effect.intent");
    let announced: Vec<_> = intents
        .iter()
        .map(|intent| intent["effects"][0]["path"].clone())
        .collect();
    assert_eq!(
        announced,
        (0..10)
            .map(|round| format!("uploads/{round}"))
            .collect::<Vec<_>>()
    );
}

/// The `.bin` files in the outbox that have no `.json`.
fn orphans(scratch: &Scratch) -> Vec<PathBuf> {
    let mut files = scratch.in_state("outbox");
    files
        .retain(|file| file.extension().unwrap() == "bin" && !file.with_extension("json").exists());
    files
}

#[test]
fn what_a_killed_attach_leaves_in_the_outbox_is_counted_and_cleared() {
    let scratch = Scratch::new();
    scratch.write("a", vec![b'x'; 3 << 20]);
    let start = || Client::start(&mut scratch.command(&["serve", "--limit", "outbox=4MiB"]));
    let mut kills_midway = 0;
    eventually("three kills have each left an unfinished entry", || {
        let before = scratch.in_state("outbox");
        let mut client = start();
        client.send_call("attach_file", json!({ "path": "a" }));
        while scratch
            .in_state("outbox")
            .iter()
            .all(|file| before.contains(file))
        {}
        drop(client);
        let (files, orphans) = (scratch.in_state("outbox"), orphans(&scratch));
        assert!(
            files
                .iter()
                .map(|file| file.metadata().unwrap().len())
                .sum::<u64>()
                <= 4 << 20
        );
        if orphans.is_empty() {
            // It got through, so play the gateway.
            files.iter().for_each(|file| fs::remove_file(file).unwrap());
        }
        kills_midway += orphans.len();
        kills_midway >= 3
    });
    assert_has(
        texts(&start().call("attach_file", json!({ "path": "a" })))[0],
        &["queued"],
    );
    assert_eq!(
        (scratch.in_state("outbox").len(), orphans(&scratch).len()),
        (2, 0)
    );
}

#[tokio::test]
async fn an_orphan_that_nothing_names_is_cleared_once_it_is_old() {
    let scratch = Scratch::new();
    scratch.write("a", "bill");
    let plant = |digit: &str, extension: &str, hours: u64| {
        let name = format!(
            "../state/outbox/{}-0000-7000-8000-000000000000.{extension}",
            digit.repeat(8)
        );
        let path = scratch.write(&name, "x");
        fs::File::open(&path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(hours))
            .unwrap();
        path
    };
    // Old; young; and claimed by a gateway that has renamed its `.json`.
    let files = [
        plant("1", "bin", 2),
        plant("1", "tmp", 2),
        plant("2", "bin", 0),
        plant("3", "bin", 2),
        plant("3", "sending", 2),
    ];
    scratch
        .with_limits(&[])
        .await
        .call("test", "attach_file", json!({ "path": "a" }))
        .await
        .unwrap();
    assert_eq!(
        files.map(|file| file.exists()),
        [false, false, true, true, true]
    );
}

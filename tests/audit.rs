//! The log: what it holds, and what `verify` notices.

use crate::support::{Ran, Scratch, assert_has, folds_names, host_builder, notes, sha256};
use filecell::{AuditSink, ErrorCode, Record};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{fs, io};

fn logged_scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a\u{308}.txt", "text");
    scratch
        .run(&["call", "read", "path=\u{e4}.txt", "password=hunter2"])
        .exits(0);
    scratch
        .run(&["call", "read", "path=gone\u{1b}[2J"])
        .exits(1);
    scratch
        .run(&["call", "list_files", "--caller", "other"])
        .exits(0);
    scratch
}

#[test]
fn a_record_has_what_was_asked_and_what_was_opened_byte_for_byte() {
    let scratch = logged_scratch();
    let records = scratch.records();
    assert_eq!(
        records[0]["arguments"],
        json!({ "path": "\u{e4}.txt", "password": { "length": 7 } })
    );
    // Where names are folded, the one that was asked for opens as it is.
    let opened = if folds_names() {
        "\u{e4}.txt"
    } else {
        "a\u{308}.txt"
    };
    assert_eq!(records[0]["opened"], json!([opened]));
    assert_eq!(
        records[0]["component"],
        sha256(
            fs::read(crate::support::repository().join("host/components/tools/read.wasm")).unwrap()
        )
    );
    assert_eq!(scratch.logged("outcome"), ["ok", "not_found", "ok"]);
    assert_eq!(
        records
            .iter()
            .map(|record| record["seq"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert_eq!(
        scratch.in_state("audit").len(),
        1,
        "each process took over the free chain"
    );
}

#[test]
fn content_is_logged_by_length_even_where_its_tool_is_not_offered_and_long_values_are_cut() {
    let scratch = Scratch::new();
    scratch
        .run(&["call", "write_file", "path=a", "content=private"])
        .exits(1);
    scratch
        .run(&[
            "call",
            "edit_file",
            "path=a",
            r#"edits=[{"old_text":"private"}]"#,
            "--allow-write",
        ])
        .exits(1);
    scratch
        .run(&["call", "read", &format!("path={}", "x".repeat(50_000))])
        .exits(1);
    let deep = (0..70).fold(json!(0), |inner, _| {
        [inner].into_iter().chain(vec![json!(0); 32]).collect()
    });
    scratch
        .run(&[
            "call",
            "read",
            &json!({ "pwd": "private", "path": deep }).to_string(),
        ])
        .exits(1);
    assert_eq!(scratch.records().len(), 4);
    let log = fs::read_to_string(&scratch.in_state("audit")[0]).unwrap();
    assert!(!log.contains("private") && log.len() < 12_000);
    assert_eq!(scratch.records()[2]["arguments"]["path"]["length"], 50_000);
}

#[test]
fn show_filters_and_keeps_text_as_text() {
    let scratch = logged_scratch();
    let rows = |filters: &[&str]| {
        scratch
            .run(&[&["audit", "show"], filters].concat())
            .exits(0)
            .out
            .lines()
            .count()
            - 1
    };
    assert_eq!(
        [
            rows(&[]),
            rows(&["--tool", "read"]),
            rows(&["--outcome", "not_found"]),
            rows(&["--caller", "other"])
        ],
        [3, 2, 1, 1]
    );
    assert_eq!(
        [
            rows(&["--retryable"]),
            rows(&["--retryable=false"]),
            rows(&["--since", "1h"]),
            rows(&["--until", "2020-01-01"])
        ],
        [0, 1, 3, 0]
    );
    assert_has(
        scratch.run(&["audit", "show", "--code-points"]).out,
        &[
            "<U+00E4>.txt",
            if folds_names() {
                "-> "
            } else {
                "-> \"a<U+0308>.txt\""
            },
        ],
    );
    assert!(!scratch.run(&["audit", "show"]).out.contains('\u{1b}'));
}

#[test]
fn verify_notices_a_changed_removed_or_reordered_record() {
    let scratch = logged_scratch();
    scratch.run(&["audit", "verify"]).exits(0);
    let file = &scratch.in_state("audit")[0];
    let log = fs::read_to_string(file).unwrap();
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    for (tampered, place) in [
        (log.replace("not_found", "ok"), "line 2 was changed"),
        (lines[1..].concat(), "line 1 does not follow"),
        (
            [lines[0], lines[2], lines[1]].concat(),
            "line 2 does not follow",
        ),
    ] {
        fs::write(file, tampered).unwrap();
        assert_has(scratch.run(&["audit", "verify"]).exits(1).out, &[place]);
    }
    let (reader, closed) = io::pipe().unwrap();
    drop(reader);
    Ran::from(scratch.command(&["audit", "verify"]).stdout(closed)).exits(1);
}

#[test]
fn a_keyed_chain_verifies_only_with_its_key_and_an_unkeyed_one_cannot_pass_for_it() {
    let scratch = Scratch::new();
    let keyed = |key: &str, arguments: &[&str]| {
        Ran::from(scratch.command(arguments).env("FILECELL_AUDIT_KEY", key))
    };
    keyed("right", &["call", "list_files"]).exits(0);
    keyed("right", &["audit", "verify"]).exits(0);
    assert_has(keyed("wrong", &["audit", "verify"]).exits(1).out, &["key"]);
    assert_has(
        scratch.run(&["audit", "verify"]).exits(1).out,
        &["no key was given"],
    );
    scratch.run(&["call", "list_files"]).exits(0);
    assert_has(
        keyed("right", &["audit", "verify"]).exits(1).out,
        &["is not keyed"],
    );
}

#[test]
fn a_torn_last_line_is_reported_and_the_chain_goes_on() {
    let scratch = logged_scratch();
    let file = &scratch.in_state("audit")[0];
    let log = fs::read(file).unwrap();
    fs::write(file, &log[..log.len() - 20]).unwrap();
    assert_has(scratch.run(&["call", "list_files"]).exits(0).err, &["torn"]);
    assert!(
        !scratch
            .run(&["call", "list_files"])
            .exits(0)
            .err
            .contains("torn")
    );
    assert_has(
        scratch.run(&["audit", "verify"]).exits(0).out,
        &["ok, records: 4", "line 3 is torn"],
    );
}

#[tokio::test]
async fn rotation_keeps_the_chain_and_each_process_has_its_own() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[("audit-file", "2KiB")]).await;
    for _ in 0..20 {
        workspace
            .call("test", "list_files", json!({}))
            .await
            .unwrap();
    }
    let files = scratch.in_state("audit");
    scratch.run(&["call", "list_files"]).exits(0);
    assert!(files.len() > 3 && scratch.records().len() == 21);
    assert_eq!(
        scratch.run(&["audit", "verify", "--json"]).exits(0).json()["chains"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    fs::remove_file(&files[0]).unwrap();
    assert_has(
        scratch.run(&["audit", "verify"]).exits(0).out,
        &["older files are gone"],
    );
    fs::remove_file(&files[2]).unwrap();
    scratch.run(&["audit", "verify"]).exits(1);
}

/// Refuses one kind of record while it is broken.
struct Failing(&'static str, Arc<AtomicBool>);

impl AuditSink for Failing {
    fn append(&self, record: &Record) -> io::Result<()> {
        if self.1.load(SeqCst) && record.event == self.0 {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }
}

#[tokio::test]
async fn no_effect_happens_without_its_intent_on_record() {
    let scratch = Scratch::new();
    let workspace = scratch
        .open(
            host_builder()
                .allow_write(true)
                .audit_sink(Failing("effect.intent", Arc::new(true.into()))),
        )
        .await;
    let error = workspace
        .call(
            "test",
            "write_file",
            json!({ "path": "d/a", "content": "x" }),
        )
        .await
        .unwrap_err();
    assert_eq!(
        (error.code, fs::read_dir(&scratch.root).unwrap().count()),
        (ErrorCode::AuditFailed, 0)
    );
    let error = workspace.ingest("test", "a", &b"x"[..]).await.unwrap_err();
    assert_eq!(
        (error.code, scratch.root.join("uploads/a").exists()),
        (ErrorCode::AuditFailed, false)
    );
}

#[tokio::test]
async fn an_effect_that_is_done_succeeds_with_a_warning_and_later_calls_are_refused() {
    let (scratch, broken) = (Scratch::new(), Arc::new(AtomicBool::new(true)));
    let workspace = scratch
        .open(
            host_builder()
                .allow_write(true)
                .audit_sink(Failing("tool.call", broken.clone())),
        )
        .await;
    let write = async |path: &str| {
        workspace
            .call(
                "test",
                "write_file",
                json!({ "path": path, "content": "x" }),
            )
            .await
    };
    assert_eq!(
        workspace
            .call("test", "list_files", json!({}))
            .await
            .unwrap_err()
            .code,
        ErrorCode::AuditFailed
    );
    assert_has(
        notes(&write("a").await.unwrap()),
        &["Created", "could not be written to the audit log"],
    );
    assert_eq!(
        (
            write("b").await.unwrap_err().code,
            scratch.root.join("b").exists()
        ),
        (ErrorCode::AuditFailed, false)
    );
    broken.store(false, SeqCst);
    assert!(!notes(&write("b").await.unwrap()).contains("audit"));
}

#[test]
fn follow_shows_each_record_once_from_before_the_log_exists_and_across_its_files() {
    use std::io::BufRead;
    let scratch = Scratch::new();
    let mut follower = scratch
        .command(&["audit", "show", "--follow", "--json", "--tool", "read"])
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let output = std::io::BufReader::new(follower.stdout.take().unwrap());
    std::thread::spawn(move || {
        output
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });
    let seen = Vec::from_iter((0..6).map(|number| {
        scratch.run(&["call", "list_files", "--limit", "audit-file=1KiB"]);
        scratch.run(&[
            "call",
            "read",
            &format!("path={number}"),
            "--limit",
            "audit-file=1KiB",
        ]);
        let line = lines
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap_or_default();
        line.contains(&format!(r#""path":"{number}""#))
    }));
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!(seen, [true; 6]);
    assert!(scratch.in_state("audit").len() > 1);
}

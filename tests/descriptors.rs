//! A server that runs out of descriptors says that a retry can help, and it does.
//!
//! Only Linux lets one process change another's limit.

use crate::support::mcp::{Client, texts};
use crate::support::{Scratch, assert_has, files};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};
use std::path::Path;

/// Lets the server open this many more descriptors. `None` lifts the limit again.
fn leave_free(client: &Client, count: Option<usize>) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let is_free = |number: &u64| {
        Path::new(&format!("/proc/{}/fd/{number}", client.child.id()))
            .symlink_metadata()
            .is_err()
    };
    let current = count.map_or(maximum, |count| (0..).filter(is_free).nth(count));
    prlimit(
        Some(Pid::from_child(&client.child)),
        Resource::Nofile,
        Rlimit { current, maximum },
    )
    .unwrap();
}

/// Whether it succeeded. If it did not, the error must be retryable.
#[track_caller]
fn is_success(result: &Value) -> bool {
    let error = &result["_meta"]["filecell/error"];
    assert!(error.is_null() || error["retryable"] == true, "{error}");
    error.is_null()
}

#[test]
fn no_shortage_is_called_final_or_taken_for_a_missing_file() {
    let scratch = Scratch::new();
    scratch.write("d/a\u{a0}b", "needle");
    scratch.write("d/picture", files::grey_png(8, 8));
    for (tool, arguments, answer) in [
        // Finding this name takes a listing of its folder.
        ("read", json!({ "path": "d/a b" }), "needle"),
        ("read", json!({ "path": "d/picture" }), "8x8 pixels"),
        ("search", json!({ "pattern": "needle" }), ":1:needle"),
        ("attach_file", json!({ "path": "d/picture" }), "queued"),
        (
            "write_file",
            json!({ "path": "e/a", "content": "x", "overwrite": true }),
            "SHA-256",
        ),
    ] {
        // Each count starts a new server, so that the shortage meets every first use.
        let mut failures = 0;
        for count in 0.. {
            let mut client = Client::start(&mut scratch.command(&["serve", "--allow-write"]));
            leave_free(&client, Some(count));
            let mut result = client.call(tool, arguments.clone());
            let had_enough = is_success(&result);
            if !had_enough {
                failures += 1;
                leave_free(&client, None);
                result = client.call(tool, arguments.clone());
            }
            assert_has(texts(&result).concat(), &[answer]);
            if had_enough {
                break;
            }
        }
        assert!(failures > 1, "{tool} never ran short");
    }
}

#[test]
fn a_shortage_at_rotation_leaves_the_log_whole() {
    let scratch = Scratch::new();
    let mut client = Client::start(&mut scratch.command(&["serve", "--limit", "audit-file=1KiB"]));
    let mut calls = 0;
    for count in [None, Some(0), Some(1), Some(2), Some(3), None] {
        leave_free(&client, count);
        for _ in 0..4 {
            let succeeded = is_success(&client.call("list_files", json!({})));
            assert!(succeeded || count.is_some());
            calls += 1;
        }
    }
    assert_has(
        scratch.run(&["audit", "verify"]).exits(0).out,
        &[&format!("ok, records: {calls},")],
    );
    assert!(
        scratch
            .in_state("audit")
            .iter()
            .all(|file| file.metadata().unwrap().len() > 0)
    );
}

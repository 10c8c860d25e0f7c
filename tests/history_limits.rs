//! What the undo history drops when it is full or old, and what it never drops.

use crate::history::{change, refusal};
use crate::support::{Scratch, assert_has, eventually, notes};
use filecell::{ErrorCode, Workspace};
use serde_json::{Value, json};
use std::fs;

async fn delete(scratch: &Scratch, workspace: &Workspace, name: &str) -> String {
    scratch.write(name, name.repeat(10_000));
    change(workspace, "test", "delete_file", json!({ "path": name })).await
}

/// Dates a change two hours back.
fn age(scratch: &Scratch, number: u32) {
    let path = scratch.in_state("undo-history")[0].join(format!("{number}.json"));
    let mut entry: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    let then = std::time::SystemTime::now() - std::time::Duration::from_hours(2);
    entry["time"] = humantime::format_rfc3339_micros(then).to_string().into();
    fs::write(path, entry.to_string()).unwrap();
}

#[tokio::test]
async fn a_change_is_refused_if_it_would_push_out_what_was_just_deleted() {
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[("history", "25KB")]).await;
    let first = delete(&scratch, &workspace, "a").await;
    let second = delete(&scratch, &workspace, "b").await;
    scratch.write("c", "c".repeat(10_000));
    let error = workspace
        .call("test", "delete_file", json!({ "path": "c" }))
        .await
        .unwrap_err();
    assert_eq!(error.code, ErrorCode::TooLarge);
    assert_has(error.message, &["history limit", "Nothing was deleted"]);
    assert!(scratch.root.join("c").exists());

    age(&scratch, 1);
    delete(&scratch, &workspace, "c").await;
    assert_has(
        refusal(&workspace, "test", Some(&first)).await,
        &["dropped"],
    );
    workspace
        .call("test", "undo_change", json!({ "change": second }))
        .await
        .unwrap();
    assert_eq!(scratch.text("b"), "b".repeat(10_000));
}

#[tokio::test]
async fn a_files_middle_versions_go_first() {
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[("history", "50KB")]).await;
    delete(&scratch, &workspace, "d").await;
    let version = |number: u32| format!("{number:10}").repeat(1000);
    scratch.write("a", version(0));
    for number in 1..=20 {
        let arguments = json!({ "path": "a", "content": version(number), "overwrite": true });
        change(&workspace, "test", "write_file", arguments).await;
    }
    let (mut versions, mut said) = (Vec::new(), String::new());
    while let Ok(reply) = workspace.call("test", "undo_change", json!({})).await {
        versions.push(scratch.text("a"));
        said += notes(&reply);
    }
    assert!(versions[0] == version(19) && versions.last() == Some(&version(0)));
    assert_has(said, &["versions in between were dropped"]);
    assert_eq!(scratch.text("d"), "d".repeat(10_000));
}

#[tokio::test]
async fn an_undo_is_not_refused_for_room_and_saves_what_it_removes() {
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[("history", "25KB")]).await;
    let content = "x".repeat(100_000);
    change(
        &workspace,
        "test",
        "write_file",
        json!({ "path": "a", "content": content }),
    )
    .await;
    workspace
        .call("test", "undo_change", json!({}))
        .await
        .unwrap();
    let removed = scratch.in_state("undo-history")[0].join("1.removed");
    assert!(fs::read_to_string(removed).unwrap() == content);
}

#[tokio::test]
async fn expired_content_leaves_the_disk_without_another_change() {
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[("history-age", "1ms")]).await;
    delete(&scratch, &workspace, "a").await;
    let saved = scratch.in_state("undo-history")[0].join("1.data");
    eventually("it is gone", || !saved.exists());
    assert_has(refusal(&workspace, "test", None).await, &["history-age"]);
}

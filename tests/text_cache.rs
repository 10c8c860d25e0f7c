//! Decoded text that is kept between calls. A record's `bytes_read` is 0 where no decoder ran.

use crate::support::files::{at, pdf, xlsx};
use crate::support::{Scratch, assert_has, host_builder, joined, pages, payload, repository};
use filecell::Workspace;
use serde_json::{Value, json};
use std::fs::{self, File};

fn decoded(scratch: &Scratch) -> Vec<bool> {
    let records = scratch.records();
    records
        .iter()
        .map(|record| record["bytes_read"] != 0)
        .collect()
}

async fn read(workspace: &Workspace, arguments: Value) -> String {
    match workspace.call("test", "read", arguments).await {
        Ok(reply) => payload(&reply).into(),
        Err(error) => error.code.as_str().into(),
    }
}

#[tokio::test]
async fn a_second_search_decodes_nothing_and_leaves_the_same_record() {
    let scratch = Scratch::new();
    for number in 0..100 {
        scratch.write(
            &format!("{number}.pdf"),
            pdf(&[at(72, 720, "one"), at(72, 720, "two")]),
        );
    }
    let workspace = scratch.with_limits(&[]).await;
    let search = async || joined(&pages(&workspace, "search", json!({ "pattern": "two" })).await);
    let first = search().await;
    assert_eq!((first.lines().count(), search().await), (100, first));
    assert_eq!(decoded(&scratch), [true, false]);
    let records = scratch.records();
    for field in ["opened", "opened_omitted", "decoders"] {
        assert_eq!(records[0][field], records[1][field]);
    }
}

#[tokio::test]
async fn files_that_are_paged_in_turn_are_decoded_once_if_the_limit_has_room_for_them() {
    // Each has some 270 KB of text.
    for (limit, expected) in [
        ("1MiB", [true, true, false, false, false]),
        ("400KiB", [true, true, true, true, false]),
        ("0", [true; 5]),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", xlsx(10_000));
        scratch.write("b", xlsx(10_000));
        let workspace = scratch
            .with_limits(&[("text-cache", limit), ("text-store", "0")])
            .await;
        for (path, line) in [("a", 1), ("b", 1), ("a", 3000), ("b", 3000), ("b", 6000)] {
            let text = read(&workspace, json!({ "path": path, "offset": line })).await;
            assert_has(text, &[&format!("| item {line} |")]);
        }
        assert_eq!(decoded(&scratch), expected, "{limit}");
    }
}

#[tokio::test]
async fn a_file_that_is_rewritten_with_its_old_size_and_time_is_decoded_again() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[]).await;
    for number in 10..30 {
        let word = format!("draft{number}");
        let path = scratch.write("a", pdf(&[at(72, 720, &word)]));
        File::open(path)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        assert_has(read(&workspace, json!({ "path": "a" })).await, &[&word]);
    }
}

#[tokio::test]
async fn kept_text_needs_the_password_and_an_allowed_name_and_stays_in_its_workspace() {
    let scratch = Scratch::new();
    let locked = fs::read(repository().join("tests/fixtures/locked.pdf")).unwrap();
    let path = scratch.write("a.pdf", locked);
    let other_root = scratch.base.join("other");
    fs::create_dir(&other_root).unwrap();
    fs::hard_link(&path, other_root.join("a.pdf")).unwrap();
    fs::hard_link(&path, scratch.root.join(".env")).unwrap();
    let host = host_builder().state(&scratch.state).build().await.unwrap();
    let [own, other] =
        [&scratch.root, &other_root].map(|root| host.workspace(root).open().unwrap());
    let with = |path: &str, password: &str| json!({ "path": path, "password": password });

    let text = read(&own, with("a.pdf", "usersecret")).await;
    assert_has(&text, &["[page 1 of"]);
    assert_eq!(read(&own, with("a.pdf", "usersecret")).await, text);
    assert_eq!(read(&other, with("a.pdf", "usersecret")).await, text);
    assert_eq!(decoded(&scratch), [true, false, true]);
    assert_eq!(read(&own, with(".env", "usersecret")).await, "denied");
    for arguments in [with("a.pdf", "wrong"), json!({ "path": "a.pdf" })] {
        assert_eq!(read(&own, arguments).await, "password_required");
    }
}

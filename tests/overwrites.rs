//! Overwrites and additions lose nobody's work.

use crate::support::files::lines;
use crate::support::{Scratch, archives, assert_has, joined, notes, pages, payload};
use filecell::{ErrorCode, Reply, ToolError, Workspace};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;

async fn overwrite(workspace: &Workspace, path: &str, content: &str) -> Result<Reply, ToolError> {
    let arguments = json!({ "path": path, "content": content, "overwrite": true });
    workspace.call("test", "write_file", arguments).await
}

async fn append(workspace: &Workspace, content: &str) {
    let arguments = json!({ "path": "a", "content": content, "append": true });
    workspace
        .call("test", "write_file", arguments)
        .await
        .unwrap();
}

async fn read(workspace: &Workspace, arguments: Value) -> Reply {
    workspace.call("test", "read", arguments).await.unwrap()
}

#[tokio::test]
async fn what_was_saved_after_the_callers_read_is_not_overwritten() {
    let scratch = Scratch::new();
    scratch.write("a", "one");
    let workspace = scratch.with_limits(&[]).await;
    read(&workspace, json!({ "path": "a" })).await;
    scratch.write("a", "two");
    // Neither another caller's read nor a refused try makes it known to this one.
    workspace
        .call("other", "read", json!({ "path": "a" }))
        .await
        .unwrap();
    for _ in 0..2 {
        let error = overwrite(&workspace, "a", "mine").await.unwrap_err();
        assert_eq!((error.code, error.retryable), (ErrorCode::Conflict, false));
        assert_has(error.message, &["Read it again", "Nothing was written"]);
        assert_eq!(scratch.text("a"), "two");
    }
    read(&workspace, json!({ "path": "a" })).await;
    overwrite(&workspace, "a", "mine").await.unwrap();
    // Its own changes are known to it, and saving the same bytes again loses nothing.
    append(&workspace, "!").await;
    scratch.write("a", "mine!");
    overwrite(&workspace, "a", "again").await.unwrap();
    scratch.write("a", "theirs");
    overwrite(&workspace, "a", "lost").await.unwrap_err();
}

#[tokio::test]
async fn what_was_saved_stays_protected_through_other_calls() {
    let step = |tool, arguments| (tool, arguments);
    for (between, path) in [
        (
            vec![step("read", json!({ "path": "d/a", "limit": 1 }))],
            "d/a",
        ),
        (
            vec![step("move_file", json!({ "path": "d/a", "to": "b" }))],
            "b",
        ),
        (
            vec![step("move_file", json!({ "path": "d", "to": "e" }))],
            "e/a",
        ),
        (
            vec![
                step("delete_file", json!({ "path": "d/a" })),
                step("undo_change", json!({})),
            ],
            "d/a",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("d/a", "one\ntwo\n");
        let workspace = scratch.managed(&[]).await;
        read(&workspace, json!({ "path": "d/a" })).await;
        scratch.write("d/a", "one\ntwo\nthree\n");
        for (tool, arguments) in &between {
            workspace
                .call("test", tool, arguments.clone())
                .await
                .unwrap();
        }
        let written = overwrite(&workspace, path, "mine").await;
        assert_eq!(
            written.err().map(|error| error.code),
            Some(ErrorCode::Conflict),
            "{between:?}"
        );
    }
}

#[tokio::test]
async fn a_first_page_does_not_replace_the_whole_file() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[("text", "4KiB")]).await;
    for text in [lines(2000), lines(2000).replace('\n', " ")] {
        scratch.write("a", &text);
        let page = read(&workspace, json!({ "path": "a" })).await;
        let edited = payload(&page).replacen("99", "ninety-nine", 1);
        let error = overwrite(&workspace, "a", &edited).await.unwrap_err();
        assert_has(error.message, &["first page"]);
        // With its end, it is a file that has lost its middle on purpose.
        let shortened = edited + &text[text.len() - 100..];
        pages(&workspace, "read", json!({ "path": "a" })).await;
        overwrite(&workspace, "a", &shortened).await.unwrap();
    }
}

#[tokio::test]
async fn the_text_of_a_document_does_not_replace_its_source() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[]).await;
    let mail = "From: a@example.org\nSubject: Hello\n\nHello\n";
    for (path, source) in [
        (
            "a.xls",
            "<html><table><tr><td>Hello</td></tr></table></html>".into(),
        ),
        (
            "a.doc",
            String::from_utf8(archives::mail(&[("a.txt", "x")])).unwrap(),
        ),
        ("a.eml", format!("Message-ID: <1@example.org>\n{mail}")),
        (
            "a.mbox",
            format!("From a@example.org Mon Jan  5 10:00:00 2026\n{mail}"),
        ),
        ("a.ipynb", r#"{"cells": []}"#.into()),
    ] {
        scratch.write(path, &source);
        let error = overwrite(&workspace, path, "Hello").await.unwrap_err();
        assert_eq!(error.code, ErrorCode::UnsupportedFormat, "{path}");
        overwrite(&workspace, path, &source.replace("Hello", "Hi"))
            .await
            .unwrap();
    }
}

/// `write_file` knows the notes by their wording, so this takes them from real answers.
#[tokio::test]
async fn a_page_is_not_written_back_with_its_notes_or_line_numbers() {
    let (scratch, text) = (Scratch::new(), lines(2000));
    scratch.write("a", &text);
    let workspace = scratch.with_limits(&[("text", "4KiB")]).await;
    for arguments in [
        json!({ "path": "a" }),
        json!({ "path": "a", "offset": 5, "limit": 5 }),
        json!({ "path": "a", "offset": -5 }),
    ] {
        let page = read(&workspace, arguments).await;
        let content = format!("{}\n{}", payload(&page), notes(&page));
        let error = overwrite(&workspace, "a", &content).await.unwrap_err();
        assert_has(error.message, &["note from read"]);
    }
    let numbered = pages(
        &workspace,
        "read",
        json!({ "path": "a", "line_numbers": true }),
    )
    .await;
    let error = overwrite(&workspace, "a", &joined(&numbered))
        .await
        .unwrap_err();
    assert_has(error.message, &["numbers that read added"]);
    assert!(scratch.text("a") == text);

    // A file may hold such a line itself.
    let quoting = "For more, call read with {\"path\":\"a\"}\n";
    scratch.write("b", quoting);
    overwrite(&workspace, "b", &format!("Title\n{quoting}"))
        .await
        .unwrap();
}

#[tokio::test]
async fn letters_that_read_could_not_decode_are_not_overwritten() {
    let scratch = Scratch::new();
    scratch.write("a", b"M\xfcller\n");
    let workspace = scratch.with_limits(&[]).await;
    let shown = read(&workspace, json!({ "path": "a" })).await;
    let error = overwrite(&workspace, "a", payload(&shown))
        .await
        .unwrap_err();
    assert_has(error.message, &["U+FFFD", "encoding"]);
    let shown = read(
        &workspace,
        json!({ "path": "a", "encoding": "windows-1252" }),
    )
    .await;
    overwrite(&workspace, "a", payload(&shown)).await.unwrap();
    assert_eq!(scratch.text("a"), "M\u{fc}ller\n");
}

#[tokio::test]
async fn text_does_not_replace_a_mail_however_long_its_headers() {
    let scratch = Scratch::new();
    let headers = "Received: from somewhere\n".repeat(1000).into_bytes();
    scratch.write(
        "a.eml",
        [headers, archives::mail(&[("a.txt", "x")])].concat(),
    );
    let workspace = scratch.with_limits(&[]).await;
    let error = overwrite(&workspace, "a.eml", "hello").await.unwrap_err();
    assert_eq!(error.code, ErrorCode::UnsupportedFormat);
}

#[tokio::test]
async fn additions_and_another_programs_lines_are_all_kept() {
    let scratch = Scratch::new();
    let mut log = fs::File::options()
        .append(true)
        .open(scratch.write("a", "start\n"))
        .unwrap();
    let workspace = scratch.managed(&[]).await;
    let other = std::thread::spawn(move || {
        for _ in 0..2000 {
            log.write_all(b"theirs\n").unwrap();
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        log
    });
    for _ in 0..30 {
        append(&workspace, "mine\n").await;
    }
    other.join().unwrap().write_all(b"theirs\n").unwrap();
    let undone = workspace.call("test", "undo_change", json!({})).await;
    assert_has(undone.unwrap_err().message, &["has changed since"]);
    let text = scratch.text("a");
    let counts = ["mine", "theirs"].map(|word| text.lines().filter(|line| *line == word).count());
    assert_eq!(counts, [30, 2001]);
}

#[tokio::test]
async fn an_addition_to_a_hard_link_does_not_reach_its_other_name() {
    let scratch = Scratch::new();
    fs::hard_link(scratch.write("a", "old"), scratch.base.join("twin")).unwrap();
    append(&scratch.with_limits(&[]).await, "+").await;
    assert_eq!(
        [scratch.text("a"), scratch.text("../twin")],
        ["old+", "old"]
    );
}

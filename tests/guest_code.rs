//! What a stranger's tool gets from the host: the resolver, ordinary file code, and a backtrace.

use crate::support::{
    Ran, Scratch, archives, assert_has, folds_names, guest, host_builder, notes, payload,
};
use filecell::{Component, ErrorCode, Reply, ToolError, Workspace};
use serde_json::json;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

async fn open(scratch: &Scratch, name: &str) -> Workspace {
    scratch
        .open(
            host_builder()
                .allow_write(true)
                .component(Component::file(guest(name))),
        )
        .await
}

async fn reach(workspace: &Workspace, path: &str, way: &str) -> Result<Reply, ToolError> {
    workspace
        .call("test", "planted", json!({ "path": path, "through": way }))
        .await
}

#[tokio::test]
async fn paths_reaches_members_and_folders_and_is_on_the_record() {
    let scratch = Scratch::new();
    scratch.write("a.zip", archives::zip(&[("it\u{2019}s", "inside")]));
    scratch.write("locked.zip", include_bytes!("fixtures/locked-aes.zip"));
    let workspace = open(&scratch, "planted").await;
    let reply = reach(&workspace, "a.zip/it's", "paths").await.unwrap();
    assert_eq!(payload(&reply), "inside");
    assert_has(notes(&reply), &["Opened \"a.zip/it\u{2019}s\""]);
    assert_has(
        scratch.records()[0]["opened"].to_string(),
        &["a.zip/it\u{2019}s"],
    );
    for (path, seen) in [
        ("a.zip", "a.zip false"),
        ("a.zip/", "a.zip true"),
        ("/workspace", ". true"),
    ] {
        assert_eq!(
            payload(&reach(&workspace, path, "paths, or a folder").await.unwrap()),
            seen
        );
    }
    let listed = workspace
        .call("test", "read", json!({ "path": "locked.zip" }))
        .await
        .unwrap();
    let member = payload(&listed).split('\t').next().unwrap();
    assert_eq!(
        reach(&workspace, member, "paths").await.unwrap_err().code,
        ErrorCode::PasswordRequired
    );
}

#[tokio::test]
async fn paths_never_guesses_for_a_change_and_its_notes_count_against_the_budget() {
    let scratch = Scratch::new();
    scratch.write("it\u{2019}s", "");
    let workspace = open(&scratch, "planted").await;
    let change = async |path| reach(&workspace, path, "paths, to change").await;
    assert_eq!(change("it's").await.unwrap_err().code, ErrorCode::Ambiguous);
    assert_eq!(
        payload(&change("it\u{2019}s").await.unwrap()),
        "it\u{2019}s true"
    );
    assert_eq!(
        payload(&change("new/a\u{308}").await.unwrap()),
        "new/\u{e4} false"
    );

    let full = async |path| reach(&workspace, path, "paths, to the brim").await.unwrap();
    let (exact, noted) = (full("it\u{2019}s").await, full("it's").await);
    assert_eq!(
        payload(&noted).len() + notes(&noted).len() + 1,
        payload(&exact).len()
    );
}

#[tokio::test]
async fn ordinary_file_code_works_with_relative_paths_and_any_names() {
    let scratch = Scratch::new();
    scratch.write("d/a.txt", "one two");
    let workspace = open(&scratch, "planted").await;
    assert_eq!(
        payload(&reach(&workspace, "d/a.txt", "seek").await.unwrap()),
        "two"
    );
    assert_eq!(
        payload(&reach(&workspace, "d", "std").await.unwrap()),
        "one two"
    );
    if folds_names() {
        return;
    }
    let raw = |name: &[u8]| scratch.root.join(OsStr::from_bytes(name));
    std::fs::write(raw(b"d/b\xe4"), " three").unwrap();
    assert_eq!(
        payload(&reach(&workspace, "d", "std").await.unwrap()),
        "one two three"
    );

    // The built-in tools take such a name as they show it, and deny patterns hold for it.
    std::fs::write(raw(b".env.\xe4"), "three").unwrap();
    let call = async |tool, arguments| workspace.call("test", tool, arguments).await;
    let found = call("search", json!({ "pattern": "three" })).await.unwrap();
    assert_eq!(payload(&found).lines().count(), 1);
    assert_has(payload(&found), &[r"d/b\xe4"]);
    call(
        "edit_file",
        json!({ "path": r"d/b\xe4", "edits": [{ "old_text": "three", "new_text": "3" }] }),
    )
    .await
    .unwrap();
    assert_eq!(std::fs::read(raw(b"d/b\xe4")).unwrap(), b" 3");
    assert_eq!(
        call("read", json!({ "path": r".env.\xe4" }))
            .await
            .unwrap_err()
            .code,
        ErrorCode::Denied
    );
}

#[tokio::test]
async fn read_names_a_loaded_format_and_still_gives_its_source() {
    let scratch = Scratch::new();
    scratch.write("a.rogue", "ROGUE panic");
    let workspace = open(&scratch, "rogue_decoder").await;
    assert_has(
        &workspace.tools().await.unwrap()[0].description,
        &["It also reads Rogue (.rogue)"],
    );
    let source = workspace
        .call(
            "test",
            "read",
            json!({ "path": "a.rogue", "view": "source" }),
        )
        .await;
    assert_eq!(payload(&source.unwrap()), "ROGUE panic");
}

#[test]
fn a_crash_shows_its_backtrace_only_on_request() {
    let scratch = Scratch::new();
    scratch.write("ragged.table", "a\n");
    let tool = guest("planted");
    let call = |flags: &[&str]| {
        let mut command = scratch.command(&[
            "call",
            "planted",
            "path=ragged.table",
            "--tool",
            tool.to_str().unwrap(),
        ]);
        Ran::from(command.args(flags).env_remove("RUST_BACKTRACE"))
            .exits(1)
            .err
    };
    assert_has(
        call(&["--backtrace"]),
        &["index out of bounds", "was here:\n     0: "],
    );
    assert!(!call(&[]).contains("was here"));
}

#[tokio::test]
async fn ordinary_file_code_gets_the_exact_cause() {
    let scratch = Scratch::new();
    scratch.write("locked.zip", include_bytes!("fixtures/locked-aes.zip"));
    scratch.write(".env", "secret");
    let workspace = open(&scratch, "planted").await;
    let listed = workspace
        .call("test", "read", json!({ "path": "locked.zip" }))
        .await
        .unwrap();
    let member = payload(&listed).split('\t').next().unwrap();
    for (path, code) in [
        (member, ErrorCode::PasswordRequired),
        (".env", ErrorCode::Denied),
        ("nothing", ErrorCode::NotFound),
    ] {
        let error = reach(&workspace, path, "std, one file").await.unwrap_err();
        assert_eq!(error.code, code, "{}", error.message);
    }
}

#[tokio::test]
async fn a_tool_gets_typed_rows_and_an_outline_and_can_keep_several_documents_open() {
    let scratch = Scratch::new();
    scratch.write("a.xlsx", include_bytes!("fixtures/formats.xlsx"));
    scratch.write("a.docx", include_bytes!("fixtures/lease.docx"));
    let workspace = open(&scratch, "planted").await;
    let get = async |path, way| payload(&reach(&workspace, path, way).await.unwrap()).to_owned();
    assert_has(
        get("a.xlsx", "rows").await,
        &[
            r#"{"table":"Stock"}"#,
            r#"{"number":980.0,"text":"£980"}"#,
            r#"{"date":"2026-03-02"}"#,
            r#""hidden":true"#,
        ],
    );
    let read = workspace
        .call("test", "read", json!({ "path": "a.docx" }))
        .await
        .unwrap();
    let lines = Vec::from_iter(payload(&read).lines());
    let outline = get("a.docx", "outline").await;
    assert!(!outline.is_empty());
    for row in outline.lines() {
        let [level, line, title] = Vec::from_iter(row.splitn(3, ' '))[..] else {
            panic!("{row}")
        };
        let marks = "#".repeat(level.parse().unwrap());
        assert_eq!(
            lines[line.parse::<usize>().unwrap() - 1],
            format!("{marks} {title}")
        );
    }
    let (sheet, letter) = (
        get("a.xlsx", "documents").await,
        get("a.docx", "documents").await,
    );
    assert!(payload(&read).starts_with(&letter) && sheet != letter);
    assert_eq!(
        get("a.xlsx,a.docx", "documents").await,
        format!("{sheet}\0{letter}")
    );
}

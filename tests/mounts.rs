//! Another folder, shown read-only beside a workspace's own files.

use crate::support::{Ran, Scratch, assert_has, host_builder, payload};
use filecell::ErrorCode;
use serde_json::json;
use std::fs;
use std::os::unix::fs::symlink;

fn planted() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("own.txt", "own needle");
    scratch.write("../shared/d/M\u{e4}rz.txt", "shared needle");
    scratch
}

fn call(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch.run(
        &[
            &[
                "call",
                "--allow-write",
                "--allow-manage",
                "--mount",
                "kb=shared",
            ],
            arguments,
        ]
        .concat(),
    )
}

#[test]
fn every_tool_reads_a_mount_and_the_log_names_it() {
    let scratch = planted();
    assert_eq!(
        call(&scratch, &["read", "path=kb/d/Ma\u{308}rz.txt"])
            .exits(0)
            .out,
        "shared needle"
    );
    assert_eq!(
        call(&scratch, &["read", "path=kb/d/../../own.txt"])
            .exits(0)
            .out,
        "own needle"
    );
    let records = scratch.records();
    assert_eq!(
        (&records[0]["mounts"], records[1].get("mounts")),
        (&json!(["kb"]), None)
    );
    assert_eq!(
        call(&scratch, &["list_files", "depth=3"]).exits(0).out,
        "kb/\tdirectory\nkb/d/\tdirectory\nkb/d/M\u{e4}rz.txt\tfile\t13\nown.txt\tfile\t10\n"
    );
    assert_eq!(
        call(&scratch, &["search", "pattern=needle", "files_only=true"])
            .exits(0)
            .out,
        "kb/d/M\u{e4}rz.txt:1\nown.txt:1\n"
    );
    assert_has(
        call(
            &scratch,
            &["attach_file", "path=/workspace/kb/d/M\u{e4}rz.txt"],
        )
        .exits(0)
        .out,
        &["queued"],
    );
}

#[test]
fn every_change_to_a_mount_is_denied() {
    let scratch = planted();
    for arguments in [
        &["write_file", "path=kb/new", "content=x"][..],
        &[
            "write_file",
            "path=kb/d/M\u{e4}rz.txt",
            "content=x",
            "append=true",
        ],
        &[
            "edit_file",
            "path=kb/d/M\u{e4}rz.txt",
            r#"edits=[{"old_text":"needle","new_text":""}]"#,
        ],
        &["delete_file", "path=kb/d/M\u{e4}rz.txt"],
        &["delete_file", "path=kb"],
        &["move_file", "path=kb/d", "to=d"],
        &["move_file", "path=own.txt", "to=kb/"],
    ] {
        assert_has(
            call(&scratch, arguments).exits(1).err,
            &["error[denied]", "can only be read"],
        );
    }
    assert_eq!(
        (
            scratch.text("../shared/d/M\u{e4}rz.txt"),
            fs::read_dir(&scratch.root).unwrap().count()
        ),
        ("shared needle".into(), 1)
    );
}

#[test]
fn a_link_works_within_a_mount_and_crosses_in_neither_direction() {
    let scratch = planted();
    let (shared, file) = (scratch.base.join("shared"), "d/M\u{e4}rz.txt");
    for (index, (target, is_in_mount, code)) in [
        (file.into(), true, 0),
        (shared.join(file), true, 0),
        ("d/../d/M\u{e4}rz.txt".into(), true, 0),
        ("../own.txt".into(), true, 1),
        ("../kb/d/M\u{e4}rz.txt".into(), true, 1),
        ("../ws/own.txt".into(), true, 1),
        (scratch.root.join("own.txt"), true, 1),
        ("kb/d/M\u{e4}rz.txt".into(), false, 1),
        (scratch.root.join("kb").join(file), false, 1),
        (shared.join(file), false, 1),
    ]
    .into_iter()
    .enumerate()
    {
        let (folder, shown) = if is_in_mount {
            (&shared, "kb/")
        } else {
            (&scratch.root, "")
        };
        symlink::<std::path::PathBuf, _>(target, folder.join(index.to_string())).unwrap();
        let ran = call(&scratch, &["read", &format!("path={shown}{index}")]).exits(code);
        assert_eq!(ran.err.contains("outside_workspace"), code == 1, "{index}");
    }
}

#[test]
fn deny_patterns_and_the_configuration_hold_in_a_mount() {
    let scratch = planted();
    scratch.write("../shared/.env", "x");
    let config = scratch.write("../shared/c.toml", "");
    let on_host = scratch.base.join("shared/d");
    for (path, flag, value) in [
        ("kb/.env", "--deny", "x"),
        ("kb/d/M\u{e4}rz.txt", "--deny", "kb/d"),
        ("kb/d/M\u{e4}rz.txt", "--deny", "kb"),
        ("kb/d/M\u{e4}rz.txt", "--deny", on_host.to_str().unwrap()),
        ("kb/c.toml", "--config", config.to_str().unwrap()),
    ] {
        assert_has(
            call(&scratch, &["read", &format!("path={path}"), flag, value])
                .exits(1)
                .err,
            &["error[denied]"],
        );
    }
}

#[test]
fn a_mount_that_would_hide_or_show_too_much_is_refused() {
    let scratch = planted();
    scratch.write("../tenants/acme/a", "x");
    let config = scratch.beside("c.toml", "[tenants]\nroot = 'tenants'\nkey = { env = 'K' }");
    for (mount, cause) in [
        ("own.txt=shared", "would hide"),
        ("kb=state/audit", "overlaps"),
        ("kb=.", "overlaps"),
        ("kb=tenants/acme", "overlaps"),
        ("kb=ws", "overlaps the workspace"),
        ("kb=absent", "cannot open"),
        ("a/b=shared", "one folder"),
        ("..=shared", "one folder"),
    ] {
        assert_has(
            scratch
                .run(&["call", "list_files", "--config", &config, "--mount", mount])
                .exits(2)
                .err,
            &["mount", cause],
        );
    }
}

#[tokio::test]
async fn a_workspaces_own_mount_follows_its_folder_when_that_is_replaced() {
    let scratch = planted();
    let (shared, next) = (
        scratch.base.join("shared"),
        scratch.write("../next/a", "next"),
    );
    let host = host_builder().state(&scratch.state).build().await.unwrap();
    let with_mount = host
        .workspace(&scratch.root)
        .mount("kb", &shared)
        .open()
        .unwrap();
    let read = async |workspace: &filecell::Workspace| {
        workspace
            .call("test", "read", json!({ "path": "kb/a" }))
            .await
    };
    fs::remove_dir_all(&shared).unwrap();
    symlink("next", &shared).unwrap();
    assert_eq!(
        read(&with_mount).await.unwrap_err().code,
        ErrorCode::Unavailable
    );
    fs::remove_file(&shared).unwrap();
    fs::rename(next.parent().unwrap(), &shared).unwrap();
    assert_eq!(payload(&read(&with_mount).await.unwrap()), "next");
    let without = host.workspace(&scratch.root).open().unwrap();
    assert_eq!(read(&without).await.unwrap_err().code, ErrorCode::NotFound);
}

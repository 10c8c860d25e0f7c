//! Undoing: any sequence of changes, after a kill, and by other callers.

use crate::support::mcp::{Client, texts};
use crate::support::{NOBODY, Scratch, assert_has, guest, host_builder, is_root, notes};
use filecell::{Component, Effect, ErrorCode, Workspace};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Each path with its mode, and its content or its target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn tree(folder: &Path) -> Tree {
    try_tree(folder).unwrap()
}

/// It can fail while a change is under way.
fn try_tree(folder: &Path) -> std::io::Result<Tree> {
    let mut all = Tree::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let about = path.symlink_metadata()?;
        // A kill can leave a draft, which no tool shows.
        if path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with(".filecell-")
        {
            continue;
        }
        let content = if about.is_dir() {
            all.extend(try_tree(&path)?);
            Vec::new()
        } else if about.is_symlink() {
            fs::read_link(&path)?.into_os_string().into_vec()
        } else {
            fs::read(&path)?
        };
        all.insert(path, (about.mode(), content));
    }
    Ok(all)
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn plant(scratch: &Scratch) {
    for (name, mode) in [
        ("a", 0o755),
        ("b", 0o600),
        ("d/a", 0o444),
        ("d/e/b", 0o640),
        ("a\u{308}", 0o664),
    ] {
        set_mode(&scratch.write(name, format!("x in {name}\r\n")), mode);
    }
    scratch.write("d/b", b"\xff\xfex\0");
    fs::create_dir(scratch.root.join("e")).unwrap();
    set_mode(&scratch.root.join("e"), 0o2750);
    symlink("d", scratch.root.join("l")).unwrap();
    symlink("../nowhere", scratch.root.join("d/l")).unwrap();
}

fn any_change(rng: &mut fastrand::Rng) -> (&'static str, Value) {
    let [path, to] = [(); 2].map(|()| {
        let depth = [1, 1, 2, 2, 3][rng.usize(..5)];
        Vec::from_iter(
            (0..depth).map(|_| ["a", "b", "d", "d", "e", "l", "n", "\u{e4}"][rng.usize(..8)]),
        )
        .join("/")
    });
    let content = format!("x{}", rng.u16(..));
    match rng.u8(..7) {
        0 => (
            "write_file",
            json!({ "path": path, "content": content, "overwrite": true }),
        ),
        1 => (
            "write_file",
            json!({ "path": path, "content": content, "append": true }),
        ),
        2 => (
            "edit_file",
            json!({ "path": path, "edits": [{ "old_text": "x", "new_text": content, "replace_all": true }] }),
        ),
        3 | 4 => ("move_file", json!({ "path": path, "to": to })),
        _ => ("delete_file", json!({ "path": path })),
    }
}

pub async fn change(workspace: &Workspace, caller: &str, tool: &str, arguments: Value) -> String {
    let reply = workspace.call(caller, tool, arguments).await.unwrap();
    let (_, id) = notes(&reply).split_once("Change id: ").unwrap();
    id.split('.').next().unwrap().into()
}

pub async fn refusal(workspace: &Workspace, caller: &str, id: Option<&str>) -> String {
    let error = workspace
        .call(caller, "undo_change", json!({ "change": id }))
        .await
        .unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidArguments, "{error}");
    error.message
}

#[tokio::test]
async fn any_sequence_of_changes_is_undone_step_by_step() {
    let mut done = BTreeMap::<&str, usize>::new();
    let host = host_builder().allow_write(true).allow_manage(true);
    let state = Scratch::new();
    let host = host.state(&state.state).build().await.unwrap();
    for seed in 0..20 {
        let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(seed));
        plant(&scratch);
        let workspace = host.workspace(&scratch.root).open().unwrap();
        let mut earlier = Vec::new();
        for _ in 0..50 {
            let ((tool, arguments), before) = (any_change(&mut rng), tree(&scratch.root));
            if workspace
                .call("test", tool, arguments.clone())
                .await
                .is_ok()
            {
                *done.entry(tool).or_default() += 1;
                earlier.push(before);
            } else {
                assert_eq!(
                    tree(&scratch.root),
                    before,
                    "seed {seed}: {tool} {arguments} failed"
                );
            }
        }
        while let Some(before) = earlier.pop() {
            let undone = workspace.call("test", "undo_change", json!({})).await;
            assert_eq!(tree(&scratch.root), before, "seed {seed}: {undone:?}");
        }
        assert_has(refusal(&workspace, "test", None).await, &["no change left"]);
    }
    assert!(
        done.len() == 4 && done.values().all(|count| *count >= 10),
        "{done:?}"
    );
}

#[test]
fn killed_at_any_moment_a_change_is_whole_or_absent_and_can_be_undone() {
    let scratch = Scratch::new();
    plant(&scratch);
    scratch.write("big", "padding\n".repeat(30_000));
    let serve = [
        "serve",
        "--allow-write",
        "--allow-manage",
        "--caller",
        "test",
    ];
    let start = || Client::start(&mut scratch.command(&serve));
    let undo = |client: &mut Client| texts(&client.call("undo_change", json!({}))).concat();
    let files = |mut tree: Tree| {
        // The folders for a new path are made just before it, and only the next call removes them.
        tree.retain(|path, _| !path.ends_with("new") && !path.ends_with("new/n"));
        tree
    };
    let changes = [
        (
            "write_file",
            json!({ "path": "big", "content": "x", "append": true }),
        ),
        ("write_file", json!({ "path": "new/n/a", "content": "x" })),
        ("move_file", json!({ "path": "d", "to": "new/n/d" })),
        ("delete_file", json!({ "path": "big" })),
        ("delete_file", json!({ "path": "e" })),
    ];
    let (before, mut rng, mut found_pending) =
        (tree(&scratch.root), fastrand::Rng::with_seed(1), 0);
    let mut client = start();
    for round in 0..60 {
        let (tool, arguments) = &changes[round % changes.len()];
        assert_has(
            texts(&client.call(tool, arguments.clone())).concat(),
            &["Change id"],
        );
        let after = tree(&scratch.root);
        let pending = scratch.in_state("undo-history")[0].join("pending.json");
        let is_undo_killed = round % 2 == 0;
        if is_undo_killed {
            client.send_call("undo_change", json!({}));
        } else {
            assert_has(undo(&mut client), &["Undid"]);
            client.send_call(tool, arguments.clone());
        }
        // The kill comes at any time, or soon after the change has become pending.
        let usage = pending.with_file_name("usage");
        let last_used = || usage.metadata().and_then(|file| file.modified()).ok();
        let at_first = last_used();
        while round % 3 > 0
            && !pending.exists()
            && last_used().is_none_or(|now| Some(now) == at_first)
            && try_tree(&scratch.root).is_ok_and(|now| (now == after) == is_undo_killed)
        {}
        std::thread::sleep(Duration::from_micros(rng.u64(..1500)));
        drop(client);
        found_pending += usize::from(pending.exists());

        let now = files(tree(&scratch.root));
        let is_there = now == files(after);
        assert!(is_there || now == before, "round {round}");
        client = start();
        assert_has(
            undo(&mut client),
            &[if is_there { "Undid" } else { "no change left" }],
        );
        assert_eq!(tree(&scratch.root), before, "round {round}");
    }
    eprintln!("{found_pending} of 60 kills left a change pending");
    scratch.run(&["audit", "verify"]).exits(0);
}

/// Where the kill test depends on timing, this one sets up each state that a kill can leave.
#[tokio::test]
async fn a_pending_change_is_settled_by_what_the_workspace_shows() {
    for was_made in [true, false] {
        let scratch = Scratch::new();
        scratch.write("a", "x");
        let before = tree(&scratch.root);
        let workspace = scratch.managed(&[]).await;
        change(
            &workspace,
            "test",
            "move_file",
            json!({ "path": "a", "to": "d/e/a" }),
        )
        .await;
        let history = &scratch.in_state("undo-history")[0];
        fs::rename(history.join("1.json"), history.join("pending.json")).unwrap();
        fs::remove_file(history.join("usage")).unwrap();
        if !was_made {
            fs::rename(scratch.root.join("d/e/a"), scratch.root.join("a")).unwrap();
        }
        let undone = workspace.call("test", "undo_change", json!({})).await;
        assert_eq!((undone.is_ok(), tree(&scratch.root)), (was_made, before));
    }
}

#[tokio::test]
async fn a_caller_undoes_only_its_own_and_the_operator_anyones() {
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[]).await;
    let mut ids = Vec::new();
    for (caller, path) in [("ann", "a"), ("ann", "b"), ("bob", "c"), ("bob", "d")] {
        ids.push(
            change(
                &workspace,
                caller,
                "write_file",
                json!({ "path": path, "content": "x" }),
            )
            .await,
        );
    }
    let left = || {
        Vec::from_iter(
            tree(&scratch.root)
                .into_keys()
                .map(|path| path.file_name().unwrap().to_owned()),
        )
    };
    assert_has(
        refusal(&workspace, "bob", Some(&ids[0])).await,
        &["none of your changes"],
    );
    refusal(&workspace, "eve", None).await;
    workspace
        .call("ann", "undo_change", json!({}))
        .await
        .unwrap();
    assert_eq!(left(), ["a", "c", "d"]);
    assert_has(
        refusal(&workspace, "ann", Some(&ids[1])).await,
        &["undone already"],
    );

    assert_has(
        scratch.run(&["audit", "show"]).exits(0).out,
        &[&format!("change {}", ids[0])],
    );
    assert_has(
        scratch.run(&["undo", &ids[0]]).exits(0).out,
        &["Undid", "\"a\""],
    );
    scratch.run(&["undo"]).exits(0);
    assert_eq!(left(), ["c"]);
    assert_has(
        scratch.run(&["undo", "9-abc"]).exits(1).err,
        &["invalid_arguments", "filecell changes"],
    );
    let records = scratch.records();
    let [intent, done] = records.last_chunk().unwrap();
    assert_eq!(
        (&intent["call"], &done["caller"]),
        (&done["id"], &json!("cli"))
    );
    assert_eq!(
        done["effects"],
        json!([{ "kind": "undo", "change": ids[3], "path": "d" }])
    );
}

#[tokio::test]
async fn an_undo_loses_nothing_that_came_later() {
    let overwrite = json!({ "path": "a", "content": "two", "overwrite": true });
    for (tool, arguments, later, reason) in [
        ("write_file", overwrite, "a", "has changed since"),
        (
            "move_file",
            json!({ "path": "a", "to": "b" }),
            "b",
            "has changed since",
        ),
        (
            "move_file",
            json!({ "path": "a", "to": "b" }),
            "a",
            "something else",
        ),
        ("delete_file", json!({ "path": "a" }), "a", "something else"),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", "one");
        let workspace = scratch.managed(&[]).await;
        change(&workspace, "test", tool, arguments).await;
        scratch.write(later, "six");
        let before = tree(&scratch.root);
        assert_has(refusal(&workspace, "test", None).await, &[reason]);
        assert_eq!(tree(&scratch.root), before);
    }
}

#[tokio::test]
async fn an_undo_out_of_order_names_the_change_in_its_way() {
    let scratch = Scratch::new();
    scratch.write("d/a", "x");
    let workspace = scratch.managed(&[]).await;
    let first = change(&workspace, "ann", "delete_file", json!({ "path": "d/a" })).await;
    let second = change(&workspace, "ann", "delete_file", json!({ "path": "d" })).await;
    assert_has(
        refusal(&workspace, "ann", Some(&first)).await,
        &[&second, "must be undone first"],
    );
}

#[tokio::test]
async fn an_undo_is_judged_by_the_deny_patterns_of_the_moment() {
    let scratch = Scratch::new();
    scratch.write("d/key", "x");
    scratch
        .run(&["call", "move_file", "path=d", "to=e", "--allow-manage"])
        .exits(0);
    for pattern in ["e/key", "d/key", "d"] {
        let ran = scratch.run(&["call", "undo_change", "--allow-manage", "--deny", pattern]);
        assert_has(ran.exits(1).err, &["error[denied]"]);
    }
    scratch
        .run(&["call", "undo_change", "--allow-manage"])
        .exits(0);
    assert_eq!(scratch.text("d/key"), "x");
}

#[test]
fn over_stdio_an_undo_with_no_id_takes_only_that_connections_change() {
    let scratch = Scratch::new();
    let serve = ["serve", "--allow-write", "--allow-manage"];
    let [mut first, mut second] = [(); 2].map(|()| Client::start(&mut scratch.command(&serve)));
    first.call("write_file", json!({ "path": "a", "content": "first" }));
    second.call("write_file", json!({ "path": "b", "content": "second" }));
    for answer in ["Undid", "no change left"] {
        assert_has(
            texts(&first.call("undo_change", json!({}))).concat(),
            &[answer],
        );
    }
    assert!(!scratch.root.join("a").exists());
    assert_eq!(scratch.text("b"), "second");
    let removed = scratch.in_state("undo-history")[0].join("1.removed");
    assert_eq!(fs::read(removed).unwrap(), b"first");
}

#[tokio::test]
async fn an_undo_gives_back_the_times_and_a_links_owner() {
    let scratch = Scratch::new();
    let (file, link) = (scratch.write("a", "x"), scratch.root.join("l"));
    let long_ago = std::time::UNIX_EPOCH + Duration::from_secs(1_000_000);
    fs::File::open(&file)
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    symlink("a", &link).unwrap();
    if is_root() {
        std::os::unix::fs::lchown(&link, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let about = || {
        [&file, &link].map(|path| {
            let about = path.symlink_metadata().unwrap();
            (about.modified().unwrap(), about.uid(), about.gid())
        })
    };
    let (workspace, before) = (scratch.managed(&[]).await, about());
    for (tool, arguments) in [
        (
            "write_file",
            json!({ "path": "a", "content": "y", "overwrite": true }),
        ),
        (
            "write_file",
            json!({ "path": "a", "content": "y", "append": true }),
        ),
        ("delete_file", json!({ "path": "a" })),
        ("delete_file", json!({ "path": "l" })),
    ] {
        change(&workspace, "test", tool, arguments.clone()).await;
        workspace
            .call("test", "undo_change", json!({}))
            .await
            .unwrap();
        assert_eq!(about(), before, "{tool} {arguments}");
    }
}

#[tokio::test]
async fn no_change_is_made_without_its_history_and_no_damaged_copy_comes_back() {
    let scratch = Scratch::new();
    scratch.write("a", "x");
    let workspace = scratch.managed(&[]).await;
    let blocker = scratch.state.join("undo-history");
    fs::write(&blocker, "").unwrap();
    let error = workspace
        .call("test", "delete_file", json!({ "path": "a" }))
        .await
        .unwrap_err();
    assert_has(error.message, &["undo history", "Nothing was deleted"]);
    assert_eq!(scratch.text("a"), "x");

    fs::remove_file(blocker).unwrap();
    change(&workspace, "test", "delete_file", json!({ "path": "a" })).await;
    fs::write(scratch.in_state("undo-history")[0].join("1.data"), "y").unwrap();
    assert_has(refusal(&workspace, "test", None).await, &["damaged"]);
}

#[test]
fn the_operator_can_undo_a_write_where_the_model_cannot() {
    let scratch = Scratch::new();
    scratch.write("a", "old");
    let write = [
        "call",
        "write_file",
        "path=a",
        "content=x",
        "overwrite=true",
        "--allow-write",
    ];
    scratch.run(&write).exits(0);
    scratch.run(&["undo"]).exits(0);
    assert_eq!(scratch.text("a"), "old");
}

#[tokio::test]
async fn the_write_grant_gives_no_other_effect() {
    let with = |probe: PathBuf| {
        let host = host_builder()
            .allow_manage(true)
            .component(Component::file(probe));
        host.grant("probe", Effect::Attach)
            .grant("probe", Effect::Write)
    };
    let refused = with(guest("probe")).build().await.unwrap_err();
    assert!(
        matches!(refused, filecell::Error::NotGranted { .. }),
        "{refused}"
    );
}

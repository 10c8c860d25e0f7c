//! Writes under stress: side by side, killed, and out of space.

use crate::support::mcp::{Client, texts};
use crate::support::{BINARY, NOBODY, Ran, Scratch, assert_has, files, is_root, notes, sha256};
use serde_json::json;
use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::process::Command;

#[test]
fn parallel_edits_from_two_processes_leave_exactly_those_reported_as_done() {
    let scratch = Scratch::new();
    scratch.write("a", files::lines(64));
    let mut clients =
        [0, 1].map(|_| Client::start(&mut scratch.command(&["serve", "--allow-write"])));
    let send = |line: usize| {
        let edit =
            json!({ "old_text": format!("line {line}\n"), "new_text": format!("edit {line}\n") });
        (
            line % 2,
            clients[line % 2].send_call("edit_file", json!({ "path": "a", "edits": [edit] })),
        )
    };
    let sent: Vec<_> = (1..=64).map(send).collect();
    let answers: Vec<_> = (1..=64)
        .map(|line| (line % 2, clients[line % 2].receive()))
        .collect();
    let line = |(index, (client, id)): (usize, &(usize, u64))| {
        let result = &answers
            .iter()
            .find(|(from, answer)| from == client && answer["id"] == *id)
            .unwrap()
            .1["result"];
        let error = &result["_meta"]["filecell/error"];
        assert!(
            error.is_null() || (error["code"] == "conflict" && error["retryable"] == true),
            "{result}"
        );
        format!(
            "{} {}\n",
            if error.is_null() { "edit" } else { "line" },
            index + 1
        )
    };
    let expected: String = sent.iter().enumerate().map(line).collect();
    assert!(expected.contains("edit"));
    assert_eq!(scratch.text("a"), expected);
}

#[test]
fn killed_at_any_moment_the_file_is_wholly_old_or_wholly_new() {
    let scratch = Scratch::new();
    let version = |round: usize| format!("version {round:3}\n{}", "padding\n".repeat(30_000));
    scratch.write("a", version(0));
    let start = || Client::start(&mut scratch.command(&["serve", "--allow-write"]));
    let edit = |from: usize| json!({ "path": "a", "edits": [{ "old_text": format!("version {from:3}"), "new_text": format!("version {:3}", from + 1) }] });
    let log_length = || scratch.in_state("audit")[0].metadata().unwrap().len();
    let inode = || scratch.root.join("a").metadata().unwrap().ino();
    let mut current = 0;
    for round in 0..60 {
        let mut client = start();
        assert_has(
            texts(&client.call("edit_file", edit(current))).concat(),
            &["Updated"],
        );
        let (old_length, old_inode) = (log_length(), inode());
        client.send_call("edit_file", edit(current + 1));
        // The kill comes at once, when the intent is logged, or when the file is swapped.
        match round % 3 {
            0 => {}
            1 => while log_length() == old_length {},
            _ => while inode() == old_inode {},
        }
        drop(client);
        let now = scratch.text("a");
        current = (current + 1..=current + 2)
            .find(|round| now == version(*round))
            .expect("the file is damaged");
    }
    assert_eq!(
        texts(&start().call("list_files", json!({}))),
        [&format!("a\tfile\t{}\n", version(0).len()), "1 entry."]
    );
    scratch.run(&["audit", "verify"]).exits(0);
}

#[test]
fn on_a_full_disk_the_file_stays_whole_and_nothing_is_left() {
    let scratch = Scratch::new();
    let arguments = scratch.beside(
        "arguments",
        json!({ "path": "a", "content": "x".repeat(3 << 20), "overwrite": true }).to_string(),
    );
    let can_mount = Command::new("unshare")
        .args(["-rm", "mount", "-t", "tmpfs", "none"])
        .arg(&scratch.root)
        .output()
        .is_ok_and(|ran| ran.status.success());
    // Where no small disk can be made, a cap on file size fails the same write partway.
    let (shell, fill) = if can_mount {
        (
            &["unshare", "-rm", "sh"][..],
            "mount -t tmpfs -o size=1m none ws",
        )
    } else {
        (&["sh"][..], "trap '' XFSZ; ulimit -f 2048")
    };
    let script = format!(
        "{fill}; printf old > ws/a; \"$@\" < {arguments}; echo \"$? $(ls -A ws) $(cat ws/a)\""
    );
    let mut command = Command::new(shell[0]);
    command
        .args(&shell[1..])
        .args(["-c", &script, "sh", BINARY])
        .args(
            scratch
                .command(&["call", "write_file", "-", "--allow-write"])
                .get_args(),
        );
    let ran = Ran::from(
        command
            .env("XDG_CACHE_HOME", crate::support::cache_home())
            .current_dir(&scratch.base),
    );
    assert_eq!(ran.out, "1 a old\n");
    assert_has(ran.err, &["disk is full", "Nothing was written"]);
}

#[tokio::test]
async fn a_write_keeps_the_owner_parts_from_hard_links_and_logs_both_digests() {
    let scratch = Scratch::new();
    let (path, twin) = (scratch.write("a", "old"), scratch.base.join("twin"));
    fs::hard_link(&path, &twin).unwrap();
    if is_root() {
        chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let workspace = scratch.with_limits(&[]).await;
    let reply = workspace
        .call(
            "test",
            "write_file",
            json!({ "path": "a", "content": "new", "overwrite": true }),
        )
        .await
        .unwrap();
    assert_has(notes(&reply), &["hard links; they keep the old content"]);
    assert_eq!(
        (scratch.text("a"), scratch.text("../twin")),
        ("new".into(), "old".into())
    );
    assert_eq!(
        path.metadata().unwrap().uid(),
        twin.metadata().unwrap().uid()
    );
    let records = scratch.records();
    let id = records[0]["effects"][0]["change"].as_str().unwrap();
    assert_has(notes(&reply), &[&format!("Change id: {id}.")]);
    let effect = json!([{ "kind": "write", "path": "a", "bytes": 3, "sha256_before": sha256("old"), "sha256": sha256("new"), "change": id }]);
    assert_eq!(
        (
            &records[0]["call"],
            &records[0]["effects"],
            &records[1]["effects"]
        ),
        (&records[1]["id"], &effect, &effect)
    );
}

#[test]
fn a_write_through_a_link_makes_its_target_as_the_link_spells_it() {
    let scratch = Scratch::new();
    let decomposed = "Ma\u{308}rz.txt";
    std::os::unix::fs::symlink(decomposed, scratch.root.join("latest")).unwrap();
    let write = ["write_file", "path=latest", "content=x", "--allow-write"];
    scratch.run(&[&["call"][..], &write].concat()).exits(0);
    assert_eq!(scratch.text(decomposed), "x");
}

//! Calls that change many files: all or none, under one id.

use crate::support::mcp::{Client, texts};
use crate::support::probe::{script, with_probe};
use crate::support::{Scratch, assert_has, guest, host_builder, limits, notes, payload, tree};
use filecell::{ErrorCode, Workspace};
use serde_json::json;

const MIXED: [&str; 6] = [
    "Create new/deep/a",
    "Create new/b",
    "Replace one",
    "Replace d/two",
    "Move three new/three",
    "Delete four",
];

async fn planted(pairs: &[(&str, &str)]) -> (Scratch, Workspace) {
    let scratch = Scratch::new();
    for name in ["one", "d/two", "three", "four"] {
        scratch.write(name, format!("content of {name}"));
    }
    let host = with_probe(host_builder())
        .allow_manage(true)
        .limits(limits(pairs));
    let workspace = scratch.open(host).await;
    (scratch, workspace)
}

#[tokio::test]
async fn a_set_has_one_id_and_one_undo_and_every_step_is_logged() {
    let (scratch, workspace) = planted(&[]).await;
    let before = tree(&scratch.root);
    let steps = Vec::from_iter(
        MIXED
            .map(String::from)
            .into_iter()
            .chain((0..70).map(|n| format!("Create many/{n}"))),
    );
    let reply = workspace
        .call("test", "probe", script(&steps))
        .await
        .unwrap();
    assert_has(
        notes(&reply),
        &["72 created, 1 deleted, 1 moved, 2 updated", "Change id: 1-"],
    );
    assert_eq!(
        [scratch.text("d/two"), scratch.text("new/three")],
        ["replaced", "content of three"]
    );

    let records = scratch.records();
    let (call, intents) = records.split_last().unwrap();
    let count = |record: &serde_json::Value| record["effects"].as_array().unwrap().len();
    assert_eq!(intents.iter().map(count).sum::<usize>(), 76);
    assert_eq!(
        count(call) as u64 + call["effects_omitted"].as_u64().unwrap(),
        76
    );
    assert_eq!(
        scratch
            .run(&["audit", "show", "--path", "many/69"])
            .out
            .lines()
            .count(),
        2
    );
    assert_has(
        scratch.run(&["changes", "--diff"]).out,
        &["-content of d/two\n+replaced", "-content of four"],
    );

    let undone = workspace
        .call("test", "undo_change", json!({}))
        .await
        .unwrap();
    assert_has(notes(&undone), &["all 76"]);
    assert_eq!(tree(&scratch.root), before);
}

#[tokio::test]
async fn a_set_that_cannot_be_made_whole_changes_nothing() {
    for (pairs, last, code) in [
        (&[][..], "Delete one", ErrorCode::InvalidArguments),
        (&[], "Move d e", ErrorCode::InvalidArguments),
        (&[], "Create new", ErrorCode::InvalidArguments),
        // Each step fits these limits alone.
        (
            &[("workspace-size", "70")],
            "Create five",
            ErrorCode::TooLarge,
        ),
        (&[("history", "30")], "Create five", ErrorCode::TooLarge),
    ] {
        let (scratch, workspace) = planted(pairs).await;
        let before = tree(&scratch.root);
        let steps = [&MIXED[..], &[last]].concat();
        let error = workspace
            .call("test", "probe", script(&steps))
            .await
            .unwrap_err();
        assert_eq!(error.code, code, "{last}: {error}");
        assert_eq!(tree(&scratch.root), before, "{last}");
    }
}

#[tokio::test]
async fn each_step_is_judged_as_it_is_staged() {
    let (scratch, workspace) = planted(&[("members", "2")]).await;
    let steps = [
        "Create a",
        "Create .env",
        "Move one .bashrc",
        "Attach one",
        "Create b",
    ];
    let mut heedless = script(&steps);
    heedless["ending"] = "Succeed".into();
    let reply = workspace.call("test", "probe", heedless).await.unwrap();
    let staged = Vec::from_iter(
        payload(&reply)
            .lines()
            .filter_map(|line| line.strip_prefix("ok staged=")),
    );
    assert_eq!(staged, ["true", "false", "false", "false", "true"]);
    assert!(scratch.root.join("b").exists() && !scratch.root.join(".env").exists());
    let too_many = workspace
        .call(
            "test",
            "probe",
            script(&["Create c", "Create e", "Create f"]),
        )
        .await;
    assert_eq!(too_many.unwrap_err().code, ErrorCode::ResourceLimit);
    assert!(!scratch.root.join("c").exists());
}

#[tokio::test]
async fn a_set_is_not_undone_in_part_over_later_work() {
    let (scratch, workspace) = planted(&[]).await;
    workspace
        .call("test", "probe", script(&MIXED))
        .await
        .unwrap();
    scratch.write("one", "by hand");
    let after = tree(&scratch.root);
    assert_has(
        scratch.run(&["undo", "--dry-run"]).exits(1).err,
        &["\"one\""],
    );
    let error = workspace
        .call("test", "undo_change", json!({}))
        .await
        .unwrap_err();
    assert_has(error.message, &["\"one\" has changed since"]);
    assert_eq!(tree(&scratch.root), after);
}

#[tokio::test]
async fn killed_midway_a_set_or_its_undo_is_absent_at_the_next_call() {
    for is_undo in [false, true] {
        let (scratch, _) = planted(&[]).await;
        let before = tree(&scratch.root);
        let probe = guest("probe");
        let serve = [
            "serve",
            "--caller=test",
            "--allow-manage",
            "--grant=probe=attach,write,move,delete,undo",
            "--tool",
            probe.to_str().unwrap(),
        ];
        let start = || Client::start(&mut scratch.command(&serve));
        let steps = Vec::from_iter(
            MIXED
                .map(String::from)
                .into_iter()
                .chain((0..1000).map(|n| format!("Create many/{n}"))),
        );
        let mut client = start();
        if is_undo {
            client.call("probe", script(&steps));
            client.send_call("undo_change", json!({}));
        } else {
            client.send_call("probe", script(&steps));
        }
        let watched = scratch
            .root
            .join(if is_undo { "many/990" } else { "many/10" });
        while watched.exists() == is_undo {
            std::thread::yield_now();
        }
        drop(client);
        assert!(
            scratch.root.join("many/5").exists() && !scratch.root.join("many/999").exists(),
            "the kill missed"
        );

        let listing = texts(&start().call("list_files", json!({}))).concat();
        assert!(!listing.contains("many"), "{listing}");
        let mut now = tree(&scratch.root);
        now.retain(|path, _| !path.to_string_lossy().contains(".filecell-"));
        assert_eq!(now, before);
        assert!(scratch.logged("caller").contains(&"filecell".into()));
    }
}

#[tokio::test]
async fn a_copy_is_not_held_to_the_write_limit_and_gives_no_denied_member_away() {
    let (scratch, workspace) = planted(&[("write", "1KiB")]).await;
    let large = "0123456789".repeat(400_000);
    scratch.write("large", &large);
    workspace
        .call("test", "probe", script(&["Copy large copy"]))
        .await
        .unwrap();
    assert!(scratch.text("copy") == format!("copy of {large}"));

    scratch.write(
        "a.zip",
        crate::support::archives::zip(&[(".env", "secret")]),
    );
    let refused = workspace
        .call("test", "probe", script(&["Copy a.zip b"]))
        .await;
    assert_eq!(refused.unwrap_err().code, ErrorCode::Denied);
    assert!(!scratch.root.join("b").exists());
}

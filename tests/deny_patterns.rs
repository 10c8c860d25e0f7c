//! Deny patterns that are written as paths, and what keeps filecell's own files in place.

use crate::support::probe::{script, with_probe};
use crate::support::{Scratch, assert_has, host_builder, payload};
use serde_json::json;
use std::fs;
use std::os::unix::fs::symlink;

#[test]
fn a_pattern_may_be_any_path_to_the_file() {
    let scratch = Scratch::new();
    scratch.write("secrets/k", "x");
    scratch.write("d/secrets/k", "x");
    symlink(&scratch.root, scratch.base.join("alias")).unwrap();
    let on_host = |rest: &str| format!("{}/{rest}", scratch.base.display());
    for pattern in [
        "./secrets/".into(),
        "/workspace/secrets".into(),
        on_host("ws/secrets"),
        on_host("alias/secrets/*"),
        on_host("w*/secrets/k"),
        format!("file://{}", on_host("ws/secrets")),
    ] {
        let read = |path: &str| scratch.run(&["call", "read", path, "--deny", &pattern]);
        assert_has(read("path=secrets/k").exits(1).err, &["error[denied]"]);
        read("path=d/secrets/k").exits(0);
    }
}

#[test]
fn a_pattern_that_could_protect_nothing_is_refused_at_the_start() {
    let scratch = Scratch::new();
    for pattern in [
        "../secrets",
        ".",
        "~/not/there",
        &scratch.beside("elsewhere", ""),
    ] {
        let ran = scratch.run(&["serve", "--deny", pattern]).exits(2);
        assert_has(ran.err, &["deny pattern", pattern]);
    }
    scratch
        .run(&["tool", "list", "--deny", "/tmp", "--deny", "/not/yet/there"])
        .exits(0);
}

#[tokio::test]
async fn a_host_path_holds_in_its_own_workspace_alone() {
    let scratch = Scratch::new();
    let [first, second] = ["first", "second"].map(|name| scratch.write(&format!("{name}/k"), "x"));
    let host = host_builder()
        .state(&scratch.state)
        .deny(first.to_str().unwrap())
        .build()
        .await
        .unwrap();
    for (file, is_readable) in [(first, false), (second, true)] {
        let workspace = host.workspace(file.parent().unwrap()).open().unwrap();
        assert_eq!(
            workspace
                .call("test", "read", json!({ "path": "k" }))
                .await
                .is_ok(),
            is_readable
        );
    }
}

#[test]
fn the_way_to_the_configuration_cannot_be_moved_or_deleted() {
    let scratch = Scratch::new();
    scratch.write("real/c.toml", "allow_manage = true");
    symlink("real", scratch.root.join("current")).unwrap();
    let config = scratch.root.join("current/c.toml");
    for call in [
        &["delete_file", "path=current"][..],
        &["move_file", "path=current", "to=x"],
        &["move_file", "path=real", "to=x"],
    ] {
        let ran = scratch.run(&[&["call", "--config", config.to_str().unwrap()], call].concat());
        assert_has(ran.exits(1).err, &["error[denied]"]);
    }
    assert!(fs::read(config).is_ok());
}

#[test]
fn a_folder_cannot_take_a_denied_file_along() {
    let scratch = Scratch::new();
    scratch.write("keys/old/k", "x");
    let flags = ["--allow-manage", "--deny", "keys/old/k"];
    let ran = scratch.run(&[&["call", "move_file", "path=keys", "to=open"][..], &flags].concat());
    assert_has(ran.exits(1).err, &["error[denied]"]);
    assert_eq!(scratch.text("keys/old/k"), "x");
}

#[tokio::test]
async fn a_listing_reads_only_the_names_that_it_shows() {
    let scratch = Scratch::new();
    scratch.write(".env", "denied");
    scratch.beside("secret", "outside");
    scratch.write("plain", "shown");
    let mut arguments = script(&["ReadMany .env ../secret", "ReadMany plain"]);
    for operation in arguments["operations"].as_array_mut().unwrap() {
        operation["length"] = 100.into();
    }
    let workspace = scratch.open(with_probe(host_builder())).await;
    let reply = workspace.call("test", "probe", arguments).await.unwrap();
    assert_eq!(payload(&reply), "fresh=true\nok \nok shown\n");
}

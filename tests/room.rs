//! Disk and memory: one workspace cannot take what the others need.

use crate::support::files::grey_png;
use crate::support::tenants::{TENANTS, said, serve, token};
use crate::support::{BINARY, Ran, Scratch, assert_has, cache_home};
use filecell::ErrorCode;
use serde_json::json;
use std::process::Command;

#[test]
fn a_tenant_is_held_to_its_size_and_the_others_go_on() {
    let limits = "allow_write = true\nallow_manage = true\nlimits.workspace-size = '25KB'";
    let (_scratch, server) = serve(&format!("{limits}\n{TENANTS}"));
    let [acme, globex] =
        ["acme", "globex"].map(|name| token(json!({ "workspace": name, "ingest": true })));
    let upload = |token: &str, name: &str| {
        server
            .post(
                token,
                &format!("/ingest?name={name}"),
                name.repeat(10_000).as_bytes(),
            )
            .status()
    };
    assert_eq!(
        ["a", "b", "c"].map(|name| upload(&acme, name)),
        [200, 200, 413]
    );
    for mode in ["overwrite", "append"] {
        let arguments = json!({ "path": "uploads/a", "content": "x".repeat(20_000), mode: true });
        assert_has(
            said(&server, &acme, "write_file", arguments),
            &["too_large", "workspace-size"],
        );
    }
    assert_eq!(upload(&globex, "c"), 200);
    said(
        &server,
        &acme,
        "delete_file",
        json!({ "path": "uploads/a" }),
    );
    assert_eq!(upload(&acme, "c"), 200);
}

#[test]
fn uploads_leave_room_for_the_log() {
    let scratch = Scratch::new();
    let on_small_disk = |script: &str| {
        let mut shell = Command::new("unshare");
        let script =
            format!("mount -t tmpfs -o size=4m none ws && cd ws && mkdir files && {script}");
        shell.args(["-rm", "sh", "-c", &script, BINARY]);
        shell
            .env("XDG_CACHE_HOME", cache_home())
            .current_dir(&scratch.base)
            .output()
    };
    if !on_small_disk("true").is_ok_and(|ran| ran.status.success()) {
        return eprintln!("skipped: no small disk can be made here");
    }
    // Smaller and smaller uploads fill whatever they may.
    let ran = on_small_disk(
        r#"run() { "$0" "$@" --workspace files --state state; }
        for size in 1000000 100000 10000 1000; do
            while head -c $size /dev/urandom > ../upload && run ingest ../upload > /dev/null; do :; done
        done
        for i in $(seq 20); do run call read path=uploads/none; done"#,
    );
    let said = Ran::from(ran.unwrap()).err;
    let counts = ["disk is full", "error[not_found]"].map(|words| said.matches(words).count());
    assert_eq!(counts, [4, 20], "{said}");
}

#[tokio::test]
async fn large_reads_take_turns_in_the_hosts_memory_and_one_that_cannot_fit_is_refused() {
    let scratch = Scratch::new();
    scratch.write("fits.png", grey_png(3000, 3000));
    scratch.write("too large.png", grey_png(9000, 9000));
    let workspace = scratch.with_limits(&[("host-memory", "64MiB")]).await;
    let read = |path: &str| {
        let (workspace, arguments) = (workspace.clone(), json!({ "path": path }));
        async move { workspace.call("test", "read", arguments).await }
    };
    let reads = tokio::task::JoinSet::from_iter((0..4).map(|_| read("fits.png")));
    for reply in reads.join_all().await {
        assert!(
            reply
                .unwrap()
                .content
                .iter()
                .any(|block| block.as_text().is_none())
        );
    }
    let error = read("too large.png").await.unwrap_err();
    assert_eq!(error.code, ErrorCode::ResourceLimit);
    assert_has(error.message, &["host-memory"]);
}

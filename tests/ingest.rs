//! Files on their way in.

use crate::support::{Ran, Scratch, assert_has, payload, sha256};
use filecell::{ErrorCode, IngestStatus};
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use tokio::io::AsyncReadExt;

#[tokio::test]
async fn a_crafted_name_stays_in_uploads_and_its_hint_is_a_path_that_read_accepts() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[]).await;
    let long = format!("{}.pdf", "a\u{308}".repeat(200));
    let shortened = format!("{}.pdf", "\u{e4}".repeat(125));
    for (name, stored) in [
        ("Ma\u{308}rz.txt", "M\u{e4}rz.txt"),
        ("../../up.txt", "up.txt"),
        ("C:\\Users\\me\\w.txt", "w.txt"),
        ("..", "upload"),
        ("a\n\u{202e}b\0", "a__b_"),
        ("x] [media attached: y", "x] [media attached_ y"),
        (&long, &shortened),
    ] {
        let ingested = workspace
            .ingest("test", name, name.as_bytes())
            .await
            .unwrap();
        assert_eq!(ingested.hint, format!("[media attached: uploads/{stored}]"));
        assert_eq!(
            payload(
                &workspace
                    .call(
                        "test",
                        "read",
                        json!({ "path": ingested.path, "encoding": "utf-8" })
                    )
                    .await
                    .unwrap()
            ),
            name
        );
    }
    assert_eq!(
        workspace
            .ingest("test", ".env", &b"x"[..])
            .await
            .unwrap_err()
            .code,
        ErrorCode::Denied
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_ingests_under_one_name_lose_nothing() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[]).await;
    let race = |number: usize| {
        let workspace = workspace.clone();
        tokio::spawn(async move {
            (
                number % 8,
                workspace
                    .ingest("test", "photo.jpg", (number % 8).to_string().as_bytes())
                    .await
                    .unwrap(),
            )
        })
    };
    let (mut paths, mut created) = (BTreeSet::new(), 0);
    for task in (0..32).map(race).collect::<Vec<_>>() {
        let (content, ingested) = task.await.unwrap();
        assert_eq!(
            (scratch.text(&ingested.path), &ingested.sha256),
            (content.to_string(), &sha256(content.to_string()))
        );
        created += usize::from(ingested.status == IngestStatus::Created);
        paths.insert(ingested.path);
    }
    assert_eq!(
        (
            paths.len(),
            created,
            fs::read_dir(scratch.root.join("uploads")).unwrap().count()
        ),
        (8, 8, 8)
    );
    let events = scratch.logged("event");
    assert_eq!(
        events
            .iter()
            .filter(|event| *event == "media.ingested")
            .count(),
        32
    );
}

#[tokio::test]
async fn an_endless_or_abandoned_upload_leaves_only_its_record() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[("ingest", "1MiB")]).await;
    assert_has(
        workspace
            .ingest("test", "a", tokio::io::repeat(1))
            .await
            .unwrap_err()
            .message,
        &["too_large", "ingest limit of 1 MiB"],
    );
    let (_silent, stream) = tokio::io::duplex(8);
    assert!(
        tokio::time::timeout(
            std::time::Duration::from_millis(20),
            workspace.ingest("test", "a", b"start".chain(stream))
        )
        .await
        .is_err()
    );
    assert_eq!(
        fs::read_dir(scratch.root.join("uploads")).unwrap().count(),
        0
    );
    workspace
        .ingest("test", "a", tokio::io::repeat(1).take(1 << 20))
        .await
        .unwrap();
    assert_eq!(
        scratch.logged("outcome"),
        ["too_large", "cancelled", "pending", "ok"]
    );
}

#[test]
fn links_lead_neither_the_source_out_of_its_store_nor_the_file_out_of_the_workspace() {
    let scratch = Scratch::new();
    scratch.write("../store/photo", "photo");
    let secret = scratch.beside("secret", "secret");
    symlink(&secret, scratch.base.join("store/link")).unwrap();
    for source in ["store/link", "store/../secret", &secret] {
        assert_eq!(
            scratch
                .run(&["ingest", source, "--from", "store", "--json"])
                .exits(1)
                .json()["error"]["code"],
            "outside_workspace"
        );
    }
    symlink("../store", scratch.root.join("uploads")).unwrap();
    assert_has(
        scratch.run(&["ingest", "secret"]).exits(1).err,
        &["outside_workspace"],
    );
    fs::remove_file(scratch.root.join("uploads")).unwrap();
    fs::create_dir(scratch.root.join("uploads")).unwrap();
    symlink(&secret, scratch.root.join("uploads/photo")).unwrap();
    assert_eq!(
        scratch
            .run(&["ingest", "photo", "--from", "store"])
            .exits(0)
            .out,
        format!(
            "[media attached: uploads/photo-{}]\n",
            &sha256("photo")[..8]
        )
    );
    assert_eq!(
        (fs::read_to_string(secret).unwrap(), scratch.records().len()),
        ("secret".into(), 6)
    );
}

#[test]
fn ingest_reads_standard_input_and_compiles_nothing() {
    let scratch = Scratch::new();
    let (source, cache, tool) = (
        scratch.beside("source", "bill"),
        scratch.base.join("cache"),
        crate::support::guest("hostile"),
    );
    for status in ["created", "existing"] {
        let mut command = scratch.command(&[
            "ingest",
            "-",
            "--name",
            "b.txt",
            "--json",
            "--tool",
            tool.to_str().unwrap(),
        ]);
        let answer = Ran::from(
            command
                .stdin(fs::File::open(&source).unwrap())
                .env("XDG_CACHE_HOME", &cache),
        )
        .exits(0)
        .json();
        let hint = "[media attached: uploads/b.txt]";
        assert_eq!(
            answer,
            json!({ "ok": true, "path": "uploads/b.txt", "hint": hint, "bytes": 4, "sha256": sha256("bill"), "status": status })
        );
    }
    assert!(!cache.exists());
}

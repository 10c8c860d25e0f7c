//! What the cases cannot say of files inside files: the log, other people's components, and what is kept.

use crate::support::{
    Scratch, archives, assert_has, files, guest, host_builder, joined, limits, pages, payload,
};
use filecell::{Component, ErrorCode};
use serde_json::json;

#[tokio::test]
async fn a_third_party_adds_a_container_that_nests_with_the_built_in_ones() {
    let scratch = Scratch::new();
    let data = archives::gzip(&archives::tar(&[("usr/readme", "needle\n")]));
    let header = format!(
        "!<arch>\n{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
        "data.tar.gz",
        0,
        0,
        0,
        644,
        data.len()
    );
    scratch.write(
        "a.deb",
        [header.as_bytes(), &data, &b"\n"[..data.len() % 2]].concat(),
    );
    let workspace = scratch
        .open(host_builder().component(Component::file(guest("ar"))))
        .await;
    let found = workspace
        .call("test", "search", json!({ "pattern": "needle" }))
        .await
        .unwrap();
    assert_eq!(payload(&found), "a.deb/data.tar.gz/usr/readme:1:needle\n");
    assert_eq!(
        scratch.records()[0]["opened"],
        json!([
            ".",
            "a.deb",
            "a.deb/data.tar.gz",
            "a.deb/data.tar.gz/usr",
            "a.deb/data.tar.gz/usr/readme"
        ])
    );
}

#[tokio::test]
async fn a_tool_that_knows_no_containers_gets_members_through_wasi() {
    let scratch = Scratch::new();
    scratch.write(
        "a.zip",
        archives::zip(&[("a.txt", "two words"), ("big.txt", &"word ".repeat(1000))]),
    );
    let host = crate::support::probe::with_probe(host_builder());
    let workspace = scratch
        .open(host.limits(limits(&[("unpacked", "1KiB")])))
        .await;
    let open = async |path: &str, ending: &str| {
        let operation = json!({
            "action": "Open", "on": 0, "other": 0, "path": path, "other_path": "", "offset": 0, "length": 0,
            "follow": true, "open_flags": 0, "descriptor_flags": 1,
        });
        workspace
            .call(
                "test",
                "probe",
                json!({ "operations": [operation], "ending": ending }),
            )
            .await
    };
    assert_has(
        payload(&open("a.zip/a.txt", "Succeed").await.unwrap()),
        &["ok two words"],
    );
    assert_has(
        payload(&open("a.zip/big.txt", "Succeed").await.unwrap()),
        &["error io"],
    );
}

#[tokio::test]
async fn a_long_member_is_unpacked_once_and_never_into_a_named_file() {
    let scratch = Scratch::new();
    let log = files::lines(200_000);
    scratch.write("a.gz", archives::gzip(log.as_bytes()));
    let workspace = scratch.with_limits(&[]).await;
    let pages = pages(&workspace, "read", json!({ "path": "a.gz" })).await;
    assert!(pages.len() > 20 && joined(&pages) == log);
    let is_large = |record: &&serde_json::Value| record["bytes_read"].as_u64() > Some(100_000);
    assert_eq!(scratch.records().iter().filter(is_large).count(), 1);
    let [audit, kept] = ["audit", "kept-text"].map(|name| scratch.state.join(name));
    let mut others = scratch.in_state("");
    others.retain(|path| *path != kept);
    assert_eq!(others, [audit]);
    let mut kept = crate::support::tree(&kept).into_values().flatten();
    assert!(kept.all(|content| content.len() < 1000));
}

#[tokio::test]
async fn what_is_kept_serves_neither_a_changed_archive_nor_a_stricter_workspace() {
    let scratch = Scratch::new();
    let archive =
        |word: &str| archives::zip(&[("a.txt", word.repeat(100_000)), ("b.txt", String::new())]);
    let host = host_builder().state(&scratch.state).build().await.unwrap();
    let read = async |pairs: &[(&str, &str)]| {
        let workspace = host
            .workspace(&scratch.root)
            .limits(limits(pairs))
            .open()
            .unwrap();
        workspace
            .call("test", "read", json!({ "path": "a.zip/a.txt", "limit": 1 }))
            .await
    };
    for word in ["old\n", "newer\n"] {
        scratch.write("a.zip", archive(word));
        assert_eq!(payload(&read(&[]).await.unwrap()), word);
    }
    for (name, value) in [("unpacked", "1KiB"), ("members", "1"), ("nesting", "0")] {
        assert_has(
            read(&[(name, value)]).await.unwrap_err().message,
            &[&format!("{name} limit")],
        );
    }
}

#[tokio::test]
async fn a_member_that_is_longer_than_it_says_is_stopped() {
    let scratch = Scratch::new();
    let mut zip = archives::zip(&[("a", vec![b'x'; 1 << 20])]);
    let stated = (1_u32 << 20).to_le_bytes();
    for place in Vec::from_iter(memchr::memmem::find_iter(&zip, &stated)) {
        zip[place..place + 4].copy_from_slice(&[9, 0, 0, 0]);
    }
    scratch.write("a.zip", zip);
    let workspace = scratch.with_limits(&[("unpacked", "1KiB")]).await;
    let error = workspace
        .call("test", "read", json!({ "path": "a.zip/a" }))
        .await
        .unwrap_err();
    assert!(
        matches!(error.code, ErrorCode::Corrupt | ErrorCode::ResourceLimit),
        "{error}"
    );
}

//! Text that is kept on the disk, and `filecell index`. A record's `bytes_read` is 0 where no decoder ran.

use crate::support::archives::{mail, zip};
use crate::support::files::{at, pdf};
use crate::support::mcp::Client;
use crate::support::tenants::{TENANTS, command, said, serve, token};
use crate::support::{
    Ran, Scratch, assert_has, eventually, host_builder, limits, notes, pages, payload, repository,
    tree,
};
use filecell::{HostBuilder, Workspace};
use serde_json::{Value, json};
use std::fs;
use std::time::Duration;

fn document(words: &str) -> Vec<u8> {
    pdf(&[at(72, 720, "first page"), at(72, 720, words)])
}

/// A file that is newer than its filesystem's clock can tell is not kept on the disk.
fn settle() {
    std::thread::sleep(Duration::from_millis(50));
}

/// A search by a process of its own: its rows, and whether a decoder ran.
fn search(scratch: &Scratch, flags: &[&str]) -> (String, bool) {
    settle();
    let ran = scratch
        .run(&[&["call", "search", "pattern=word\\d"], flags].concat())
        .exits(0);
    (
        ran.out,
        scratch.records().last().unwrap()["bytes_read"] != 0,
    )
}

fn is_kept(scratch: &Scratch, words: &str) -> bool {
    let folder = scratch.state.join("kept-text");
    // A sweep may be removing files meanwhile.
    let folders = fs::read_dir(folder).into_iter().flatten().flatten();
    let files =
        folders.flat_map(|store| fs::read_dir(store.path()).into_iter().flatten().flatten());
    files
        .filter_map(|file| fs::read(file.path()).ok())
        .any(|bytes| memchr::memmem::find(&bytes, words.as_bytes()).is_some())
}

#[test]
fn a_new_process_decodes_nothing_that_is_kept_under_any_name() {
    let scratch = Scratch::new();
    scratch.write("d/a.pdf", document("word1"));
    assert_eq!(
        search(&scratch, &[]),
        ("d/a.pdf:page 2:1:word1\n".into(), true)
    );
    assert_eq!(
        search(&scratch, &[]),
        ("d/a.pdf:page 2:1:word1\n".into(), false)
    );
    let records = scratch.records();
    for field in ["opened", "decoders"] {
        assert_eq!(records[0][field], records[1][field]);
    }

    // The sweep after this search finds the file gone from its place, before any call has seen it elsewhere.
    fs::rename(scratch.root.join("d"), scratch.root.join("e")).unwrap();
    search(&scratch, &["glob=*.txt"]);
    scratch.write("copy.pdf", document("word1"));
    assert_eq!(
        search(&scratch, &[]),
        (
            "copy.pdf:page 2:1:word1\ne/a.pdf:page 2:1:word1\n".into(),
            false
        )
    );
}

#[test]
fn text_is_not_used_under_other_limits_or_where_none_is_to_be_kept() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", document("word1"));
    for limit in ["text-store=0", "text-cache=0"] {
        assert!(search(&scratch, &["--limit", limit]).1 && !is_kept(&scratch, "word1"));
        assert_has(
            scratch.run(&["index", "--limit", limit]).exits(2).err,
            &["no text is kept"],
        );
    }
    assert!(search(&scratch, &[]).1);
    assert!(search(&scratch, &["--limit", "decoder-memory=100MiB"]).1);
}

#[test]
fn the_text_of_a_file_that_is_deleted_replaced_or_denied_goes() {
    let scratch = Scratch::new();
    for number in 1..=4 {
        scratch.write(&format!("{number}.pdf"), document(&format!("word{number}")));
    }
    scratch.write("5.zip", zip(&[("a.pdf", document("word5"))]));
    search(&scratch, &[]);
    let kept =
        || Vec::from_iter((1..=6).filter(|number| is_kept(&scratch, &format!("word{number}"))));
    assert_eq!(kept(), [1, 2, 3, 4, 5]);
    scratch
        .run(&["call", "delete_file", "path=1.pdf", "--allow-manage"])
        .exits(0);
    assert_eq!(kept(), [2, 3, 4, 5]);
    fs::remove_file(scratch.root.join("5.zip")).unwrap();
    scratch.write("2.pdf", document("word6"));
    assert_eq!(
        search(&scratch, &["--deny", "3.pdf"]).0,
        "2.pdf:page 2:1:word6\n4.pdf:page 2:1:word4\n"
    );
    assert_eq!(kept(), [4, 6]);
}

#[test]
fn the_text_of_a_workspace_that_is_gone_goes() {
    let (scratch, mut other) = (Scratch::new(), Scratch::new());
    other.state.clone_from(&scratch.state);
    other.write("a.pdf", document("word1"));
    search(&other, &[]);
    fs::remove_dir_all(&other.root).unwrap();
    fs::remove_file(scratch.state.join("kept-text/checked")).unwrap();
    scratch.write("a.pdf", document("word2"));
    search(&scratch, &[]);
    assert!(!is_kept(&scratch, "word1") && is_kept(&scratch, "word2"));
}

#[test]
fn nothing_that_took_a_password_reaches_the_disk() {
    let scratch = Scratch::new();
    for name in ["locked.pdf", "locked-document.zip"] {
        scratch.write(
            name,
            fs::read(repository().join("tests/fixtures").join(name)).unwrap(),
        );
    }
    settle();
    for (path, password) in [
        ("path=locked.pdf", "password=usersecret"),
        ("path=locked-document.zip/manual.pdf", "password=secret"),
    ] {
        assert_has(
            scratch.run(&["call", "read", path, password]).exits(0).out,
            &["[page 1 of"],
        );
        assert!(!is_kept(&scratch, "PDF"), "{path}");
    }
}

#[test]
fn a_store_is_held_to_its_limit() {
    let scratch = Scratch::new();
    for number in 0..40 {
        scratch.write(&format!("{number}.pdf"), document(&format!("word{number}")));
    }
    assert_eq!(
        search(&scratch, &["--limit", "text-store=64KiB"])
            .0
            .lines()
            .count(),
        40
    );
    let files = tree(&scratch.state.join("kept-text"))
        .into_values()
        .flatten();
    let blocks: usize = files.map(|bytes| bytes.len().div_ceil(4096)).sum();
    assert!((8..=16).contains(&blocks), "{blocks}");
}

#[test]
fn a_store_that_cannot_be_written_costs_only_time() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", document("word1"));
    fs::create_dir(&scratch.state).unwrap();
    fs::write(scratch.state.join("kept-text"), "").unwrap();
    for _ in 0..2 {
        assert_eq!(
            search(&scratch, &[]),
            ("a.pdf:page 2:1:word1\n".into(), true)
        );
    }
}

#[test]
fn index_keeps_what_is_allowed_says_what_it_left_out_and_is_logged() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", document("word1"));
    scratch.write("b.eml", mail(&[("c.pdf", document("word2"))]));
    scratch.write("cut.pdf", &document("word3")[..300]);
    scratch.write("private/d.pdf", document("word4"));
    settle();
    let ran = scratch
        .run(&["index", "--deny", "private/", "--offer", "read"])
        .exits(0);
    assert_has(
        &ran.out,
        &["Indexed 3 documents in", "Skipped as damaged: cut.pdf"],
    );
    assert!(
        is_kept(&scratch, "word1") && is_kept(&scratch, "word2") && !is_kept(&scratch, "word4")
    );
    let record = &scratch.records()[0];
    assert_eq!(
        json!([record["tool"], record["arguments"]]),
        json!(["index", { "path": "." }])
    );
    assert_has(record["opened"].to_string(), &["a.pdf", "b.eml/c.pdf"]);

    assert_eq!(
        scratch.run(&["index", "a.pdf", "--json"]).exits(0).json()["documents"],
        1
    );
    assert_has(
        scratch.run(&["index", "absent"]).exits(1).err,
        &["not_found"],
    );
}

#[test]
fn an_upload_is_indexed_for_its_tenant_alone_and_erased_with_it() {
    let (scratch, server) = serve(TENANTS);
    let [acme, beta] =
        ["acme", "beta"].map(|name| token(json!({ "workspace": name, "ingest": true })));
    assert_eq!(
        server.post(&acme, "/ingest?name=a.txt", b"word0").status(),
        200
    );
    assert_eq!(
        server
            .post(&acme, "/ingest?name=a.pdf", &document("word1"))
            .status(),
        200
    );
    eventually("it is indexed", || {
        scratch.logged("tool").contains(&"index".into())
    });
    let decodes = |token: &str| {
        assert_has(
            said(&server, token, "read", json!({ "path": "uploads/a.pdf" })),
            &["word1"],
        );
        scratch
            .records()
            .iter()
            .rfind(|record| record["tool"] == "read")
            .unwrap()["bytes_read"]
            != 0
    };
    assert!(is_kept(&scratch, "word1") && !decodes(&acme));
    assert_eq!(
        scratch
            .logged("tool")
            .iter()
            .filter(|tool| *tool == "index")
            .count(),
        1
    );

    fs::create_dir_all(scratch.root.join("beta/uploads")).unwrap();
    fs::hard_link(
        scratch.root.join("acme/uploads/a.pdf"),
        scratch.root.join("beta/uploads/a.pdf"),
    )
    .unwrap();
    assert!(decodes(&beta));
    for tenant in ["acme", "beta"] {
        Ran::from(&mut command(
            &scratch,
            &["tenant", "erase", tenant, "--yes"],
        ))
        .exits(0);
    }
    assert!(!is_kept(&scratch, "word1"));
}

#[test]
fn a_long_call_sends_progress_to_a_client_that_asks() {
    let scratch = Scratch::new();
    scratch.write("a.rogue", "ROGUE spin");
    let rogue = crate::support::guest("rogue_decoder");
    let mut client = Client::start(&mut scratch.command(&[
        "serve",
        "--tool",
        rogue.to_str().unwrap(),
        "--limit",
        "time=3s",
    ]));
    let call = json!({ "name": "read", "arguments": { "path": "a.rogue" } });
    assert_eq!(
        client.request("tools/call", call.clone())["result"]["isError"],
        true
    );

    let mut asking = call;
    asking["_meta"] = json!({ "progressToken": "p" });
    client.send("tools/call", asking);
    let messages =
        std::iter::repeat_with(|| client.receive()).take_while(|message| message["id"].is_null());
    let progress = Vec::from_iter(messages.map(|message| {
        assert_eq!(
            json!([message["method"], message["params"]["progressToken"]]),
            json!(["notifications/progress", "p"])
        );
        message["params"]["progress"].as_f64().unwrap()
    }));
    assert!(
        progress.len() >= 2 && progress.is_sorted_by(|a, b| a < b),
        "{progress:?}"
    );
}

async fn answers(workspace: &Workspace, arguments: Value) -> Vec<(String, String)> {
    let pages = pages(workspace, "search", arguments).await;
    pages
        .iter()
        .map(|page| (payload(page).into(), notes(page).into()))
        .collect()
}

#[tokio::test]
async fn whatever_happens_to_the_files_a_search_answers_as_a_host_that_keeps_nothing() {
    let scratch = Scratch::new();
    let host = |denied: &str, keeps: &str| -> HostBuilder {
        host_builder()
            .state(&scratch.state)
            .deny(denied)
            .limits(limits(&[("text-cache", keeps), ("text", "5KiB")]))
    };
    let (mut rng, mut denied) = (fastrand::Rng::with_seed(32), "none".to_owned());
    let mut keeping = host(&denied, "64MiB").build().await.unwrap();
    let mut forgetting = host(&denied, "0").build().await.unwrap();
    let mut rows = 0;
    for round in 0..60 {
        for _ in 0..if round == 0 { 60 } else { 3 } {
            let [name, other] = [(); 2].map(|()| format!("d{}/f{}", rng.u8(..2), rng.u8(..8)));
            let (path, words) = (scratch.root.join(&name), format!("word{}", rng.u8(10..30)));
            match rng.u8(..8) {
                0 | 1 => drop(scratch.write(&name, document(&words))),
                2 => drop(scratch.write(
                    &name,
                    zip(&[("a.pdf", document(&words)), ("b.pdf", document("word99"))]),
                )),
                // The same inode, size and time.
                3 => {
                    let time = path.metadata().and_then(|file| file.modified());
                    let file = fs::File::open(scratch.write(&name, document(&words))).unwrap();
                    let _ = time.map(|time| file.set_modified(time));
                }
                4 => drop(fs::rename(path, scratch.root.join(other))),
                5 => drop(fs::remove_file(path)),
                6 => drop(fs::read(path).map(|bytes| scratch.write(&other, bytes))),
                _ if rng.bool() => {
                    denied = rng.choice([name, "b.pdf".into(), "none".into()]).unwrap()
                }
                _ => {}
            }
        }
        // As a reload does, as a restart does, or neither.
        if round % 3 != 0 {
            forgetting = host(&denied, "0")
                .build_in_place_of(&forgetting)
                .await
                .unwrap();
            let next = host(&denied, "64MiB");
            keeping = if round % 12 == 1 {
                keeping.shutdown().await.unwrap();
                next.build().await.unwrap()
            } else {
                next.build_in_place_of(&keeping).await.unwrap()
            };
        }
        if rng.bool() {
            settle();
        }
        let arguments = json!({ "pattern": r"word\d+", "context": 1 });
        let [keeping, forgetting] =
            [&keeping, &forgetting].map(|host| host.workspace(&scratch.root).open().unwrap());
        let expected = answers(&forgetting, arguments.clone()).await;
        assert_eq!(
            answers(&keeping, arguments).await,
            expected,
            "round {round}"
        );
        rows += expected
            .iter()
            .map(|(rows, _)| rows.matches(":word").count())
            .sum::<usize>();
    }
    assert!(rows > 300 && is_kept(&scratch, "word"), "{rows}");
}

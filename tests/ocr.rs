//! Recognising the text of scans and photos. The tests that need models are run with
//! `OCR_MODELS=$(tests/ocr_models.sh) cargo test --test end_to_end ocr:: -- --include-ignored`.

use crate::support::archives::{mail, zip};
use crate::support::files::grey_png;
use crate::support::{
    Ran, Scratch, assert_has, filecell, host_builder, joined, limits, notes, pages, payload,
    repository, tree,
};
use filecell::{Content, ErrorCode, Reply, Workspace};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const TABLE: &str = "Item\tCount\tPrice\nCrates\t12\t84.50\nBoxes\t3\t7.25\nTape\t40\t1.10\n";
const DETECTOR: &str = "PP-OCRv6_det_small.onnx";
const READER: &str = "PP-OCRv6_rec_small.onnx";

fn models() -> String {
    std::env::var("OCR_MODELS").expect("OCR_MODELS must name a folder of models")
}

fn scan(name: &str) -> Vec<u8> {
    fs::read(repository().join("tests/fixtures/scans").join(name)).unwrap()
}

fn with_scans(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        scratch.write(name, scan(name));
    }
    scratch
}

/// The time is ample, since the tests share the cores.
async fn open(scratch: &Scratch) -> Workspace {
    scratch
        .open(
            host_builder()
                .ocr(models())
                .limits(limits(&[("time", "10m")])),
        )
        .await
}

async fn call(workspace: &Workspace, tool: &str, arguments: Value) -> Reply {
    workspace.call("test", tool, arguments).await.unwrap()
}

fn has_picture(reply: &Reply) -> bool {
    reply
        .content
        .iter()
        .any(|block| matches!(block, Content::Image { .. }))
}

/// The size of all that is kept. It stays the same unless something is recognised or decoded.
fn kept_bytes(scratch: &Scratch) -> usize {
    let folder = scratch.state.join("kept-text");
    if !folder.exists() {
        return 0;
    }
    tree(&folder).values().flatten().map(Vec::len).sum()
}

#[test]
fn a_wrong_folder_is_an_error_at_the_start() {
    let scratch = Scratch::new();
    let said = |folder: &str| scratch.run(&["serve", "--ocr", folder]).exits(2).err;
    assert_has(
        said("models"),
        &["the OCR folder \"models\"", "no such folder"],
    );
    assert_has(said(&scratch.beside("a.onnx", "")), &["it is a file"]);
    fs::create_dir_all(scratch.base.join("models/det")).unwrap();
    assert_has(said("models"), &["no detection (det) model"]);
    for (content, cause) in [
        (
            "version https://git-lfs.github.com/spec/v1\n",
            "Git LFS pointer",
        ),
        ("<html>403</html>", "not an ONNX model"),
        ("", "not an ONNX model"),
    ] {
        scratch.beside("models/det/inference.onnx", content);
        assert_has(said("models"), &["det/inference.onnx", cause]);
    }
}

#[test]
fn with_no_models_a_search_names_the_scans_and_the_doctor_says_what_to_do() {
    let scratch = with_scans(&["invoice.pdf"]);
    let searched = scratch
        .run(&["call", "search", "pattern=RE-48213"])
        .exits(0);
    assert_has(searched.out, &["Not searched: 1 file", "invoice.pdf"]);
    assert_has(
        scratch.run(&["doctor"]).exits(0).out,
        &["OCR is off", "--ocr"],
    );
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn a_scan_is_read_queried_and_compared_and_each_answer_says_how() {
    let scratch = with_scans(&["invoice.pdf", "turned.jpg"]);
    let workspace = open(&scratch).await;
    for (path, is_shown) in [("invoice.pdf", false), ("turned.jpg", true)] {
        let read = call(&workspace, "read", json!({ "path": path })).await;
        assert_has(
            payload(&read),
            &["Invoice RE-48213 from Harbour Supplies\n", TABLE],
        );
        assert_has(notes(&read), &["recognised", "view \"image\""]);
        assert_eq!(has_picture(&read), is_shown);

        let sum = json!({ "path": path, "sql": "SELECT sum(Count) FROM t" });
        let queried = call(&workspace, "query_table", sum).await;
        assert_has(payload(&queried), &["55"]);
        assert_has(notes(&queried), &["recognised"]);
    }
    let compared = call(
        &workspace,
        "read",
        json!({ "path": "turned.jpg", "compare": "invoice.pdf" }),
    )
    .await;
    assert_has(payload(&compared), &["thirty", "sixty"]);
    assert_has(notes(&compared), &["1 change", "recognised"]);
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn scans_are_found_in_mail_and_archives_unless_they_are_denied() {
    let scratch = Scratch::new();
    scratch.write(
        "a.zip",
        zip(&[("m.eml", mail(&[("b.jpg", scan("invoice.jpg"))]))]),
    );
    scratch.write(".ssh/c.jpg", scan("invoice.jpg"));
    scratch.write("plain.png", grey_png(300, 200));
    let workspace = open(&scratch).await;
    let found = call(&workspace, "search", json!({ "pattern": "RE-\\d+" })).await;
    assert_eq!(
        payload(&found),
        "a.zip/m.eml/b.jpg:1:Invoice RE-48213 from Harbour Supplies\n"
    );
    assert_has(notes(&found), &["\"a.zip/m.eml/b.jpg\" was recognised"]);

    let missed = call(&workspace, "search", json!({ "pattern": "absent" })).await;
    assert_has(
        notes(&missed),
        &["No matches", "2 files was recognised", "can have errors"],
    );
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn a_stamp_stays_exact_and_rubbish_is_replaced() {
    let scratch = with_scans(&["stamped.pdf", "rubbish.pdf"]);
    let workspace = open(&scratch).await;
    let stamped = call(&workspace, "read", json!({ "path": "stamped.pdf" })).await;
    assert_has(payload(&stamped), &["RE-48213", "Signed O0l1-7F3A"]);
    assert_eq!(payload(&stamped).matches("7F3A").count(), 1);
    let rubbish = call(&workspace, "read", json!({ "path": "rubbish.pdf" })).await;
    assert_has(
        payload(&rubbish),
        &["Twelve crates were delivered to the harbour."],
    );
    assert_has(notes(&rubbish), &["recognised"]);
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn no_text_and_a_strange_script_give_no_nonsense() {
    let scratch = with_scans(&["russian.jpg", "vietnamese.jpg"]);
    scratch.write("plain.png", grey_png(300, 200));
    let workspace = open(&scratch).await;
    let plain = call(&workspace, "read", json!({ "path": "plain.png" })).await;
    assert!(matches!(plain.content[0], Content::Image { .. }));
    assert_has(notes(&plain), &["No text was recognised"]);

    let photos = json!({ "path": "plain.png", "compare": "plain.png" });
    let refused = workspace.call("test", "read", photos).await.unwrap_err();
    assert_has(refused.message, &["no text to compare"]);

    let russian = call(&workspace, "read", json!({ "path": "russian.jpg" })).await;
    assert!(matches!(russian.content[0], Content::Image { .. }));
    assert_has(notes(&russian), &["a script that the OCR models lack"]);
    let vietnamese = call(&workspace, "read", json!({ "path": "vietnamese.jpg" })).await;
    assert_has(payload(&vietnamese), &["đơn[?] giá[?] tr", " 4471\n"]);
    let searched = call(&workspace, "search", json!({ "pattern": "товар" })).await;
    assert_has(
        notes(&searched),
        &["could not be recognised", "russian.jpg"],
    );
}

#[test]
#[ignore = "needs OCR_MODELS"]
fn a_long_receipt_is_finished_over_several_calls_of_several_processes() {
    let scratch = with_scans(&["receipt.jpg"]);
    let (mut arguments, mut rows, mut calls) = (json!({ "pattern": "Article" }), String::new(), 0);
    while arguments.is_object() {
        let flags = [
            "--ocr",
            &models(),
            "--limit",
            "time=2s",
            "--limit",
            "workspace-concurrency=1",
            "--json",
        ];
        let reply = scratch
            .run(&[&["call", "search", &arguments.to_string()], &flags[..]].concat())
            .exits(0)
            .json();
        if let [found, _notes] = &reply["content"].as_array().unwrap()[..] {
            rows += found["text"].as_str().unwrap();
        }
        (arguments, calls) = (reply["next"].clone(), calls + 1);
        assert!(calls < 300, "it does not get on");
    }
    let expected = (10..70)
        .map(|number| format!("receipt.jpg:{}:Article {number}\t{number}.99\n", number - 9));
    assert_eq!(rows, String::from_iter(expected));
    assert!(calls > 1);
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn at_the_time_limit_a_read_gives_a_cursor_and_a_query_can_be_repeated() {
    let scratch = with_scans(&["receipt.jpg"]);
    let host = host_builder().ocr(models()).limits(limits(&[
        ("time", "1s"),
        ("text-store", "0"),
        ("workspace-concurrency", "1"),
    ]));
    let workspace = scratch.open(host).await;
    let stopped = workspace
        .call("test", "query_table", json!({ "path": "receipt.jpg" }))
        .await
        .unwrap_err();
    assert_eq!(
        (stopped.code, stopped.retryable),
        (ErrorCode::Timeout, true)
    );
    let answers = pages(&workspace, "read", json!({ "path": "receipt.jpg" })).await;
    assert_has(notes(&answers[0]), &["still being recognised"]);
    assert_eq!(joined(&answers).matches("Article").count(), 60);
}

#[test]
#[ignore = "needs OCR_MODELS"]
fn a_page_is_recognised_once_and_never_kept_if_it_took_a_password() {
    let scratch = with_scans(&["locked.pdf"]);
    let models = models();
    let run = |arguments: &[&str]| {
        scratch
            .run(&[arguments, &["--ocr", &models, "--limit", "time=10m"]].concat())
            .exits(0)
    };
    assert_has(
        run(&["call", "read", "path=locked.pdf", "password=open"]).out,
        &["RE-48213"],
    );
    assert_eq!(kept_bytes(&scratch), 0);

    let path = scratch.write("a.jpg", scan("invoice.jpg"));
    std::thread::sleep(std::time::Duration::from_millis(50));
    // Text that was kept without the models must not hide the scan from a host that has them.
    scratch.run(&["index"]).exits(0);
    run(&["index"]);
    assert_has(
        run(&["call", "search", "pattern=RE-4", "path=a.jpg"]).out,
        &["RE-48213"],
    );
    assert_eq!(scratch.records().last().unwrap()["bytes_read"], 0);

    // The rows are another view of the same page, and add only themselves.
    let before = kept_bytes(&scratch);
    assert_has(run(&["call", "query_table", "path=a.jpg"]).out, &["Crates"]);
    assert!(kept_bytes(&scratch) < before + 1500);

    fs::remove_file(path).unwrap();
    run(&["index"]);
    let kept = tree(&scratch.state.join("kept-text"));
    assert!(
        !kept
            .values()
            .flatten()
            .any(|bytes| memchr::memmem::find(bytes, b"RE-48213").is_some())
    );
}

/// As PaddlePaddle publishes them: a folder for each, and the alphabet in a file beside the network.
fn in_makers_layout(folder: &Path) {
    let read = |name| fs::read(Path::new(&models()).join(name)).unwrap();
    let mut reader = read(READER);
    let key = memchr::memmem::rfind(&reader, b"character").unwrap();
    reader[key] = b'x';
    let start = key + memchr::memmem::find(&reader[key..], b"!\n").unwrap();
    let entries = str::from_utf8(&reader[start..])
        .unwrap()
        .lines()
        .map(|entry| format!("  - {}\n", json!(entry)));
    let yaml = format!(
        "PostProcess:\n  character_dict:\n{}",
        String::from_iter(entries)
    );
    for (name, content) in [
        ("det/inference.onnx", read(DETECTOR)),
        ("rec/inference.onnx", reader),
        ("rec/inference.yml", yaml.into()),
    ] {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
}

#[test]
#[ignore = "needs OCR_MODELS"]
fn the_makers_layout_works_from_a_configuration_and_no_tool_reaches_it() {
    let scratch = with_scans(&["invoice.jpg"]);
    let folder = scratch.root.join("models");
    in_makers_layout(&folder);
    let config = scratch.beside(
        "filecell.toml",
        "ocr = \"ws/models\"\nlimits.time = \"10m\"\n",
    );
    let read = |path: &str| scratch.run(&["call", "read", path, "--config", &config]);
    assert_has(read("path=invoice.jpg").exits(0).out, &[TABLE]);
    assert_has(
        read("path=models/rec/inference.yml").exits(1).err,
        &["denied"],
    );
    let mount = format!("m={}", folder.display());
    for flags in [["--workspace", &mount[2..]], ["--mount", &mount]] {
        let mut command = filecell();
        command.current_dir(&scratch.root);
        command.args([
            "call",
            "list_files",
            "--config",
            &config,
            "--state",
            "../state",
        ]);
        assert_has(
            Ran::from(command.args(flags)).exits(2).err,
            &["a folder of their own"],
        );
    }

    let said = || read("path=invoice.jpg").exits(2).err;
    fs::write(
        folder.join("rec/inference.yml"),
        "PostProcess: {character_dict: [a, b]}",
    )
    .unwrap();
    assert_has(said(), &["its alphabet has 2"]);
    fs::remove_file(folder.join("rec/inference.yml")).unwrap();
    assert_has(said(), &["no alphabet inside", "inference.yml"]);
    fs::copy(folder.join("det/inference.onnx"), folder.join("other.onnx")).unwrap();
    assert_has(said(), &["more than one detection"]);
}

#[tokio::test]
#[ignore = "needs OCR_MODELS"]
async fn recognition_counts_within_the_hosts_memory() {
    let scratch = with_scans(&["invoice.jpg"]);
    let workspace = scratch
        .open(
            host_builder()
                .ocr(models())
                .limits(limits(&[("host-memory", "64MiB")])),
        )
        .await;
    let refused = workspace
        .call("test", "read", json!({ "path": "invoice.jpg" }))
        .await
        .unwrap_err();
    assert_has(refused.message, &["host-memory"]);
    let shown = call(
        &workspace,
        "read",
        json!({ "path": "invoice.jpg", "view": "image" }),
    )
    .await;
    assert!(has_picture(&shown));
}

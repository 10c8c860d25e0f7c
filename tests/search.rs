//! What a search and a listing by time say across their pages.

use crate::support::{
    Scratch, assert_has, files, guest, host_builder, joined, limits, notes, pages,
};
use filecell::Component;
use serde_json::json;
use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

#[tokio::test]
async fn counts_add_up_across_pages_and_what_is_left_out_can_be_listed() {
    let scratch = Scratch::new();
    for number in 0..120 {
        scratch.write(&format!("{number:03}.bin"), b"needle\0");
        scratch.write(
            &format!("{number:03}.txt"),
            [b"\xe4\n", "needle\n".repeat(20).as_bytes()].concat(),
        );
        scratch.write(&format!("{number:03}/.env"), "needle");
    }
    let workspace = scratch.with_limits(&[("text", "6KiB")]).await;
    for files_only in [false, true] {
        let answers = pages(
            &workspace,
            "search",
            json!({ "pattern": "needle", "files_only": files_only }),
        )
        .await;
        assert!(answers.len() > 1 || files_only);
        assert_eq!(
            joined(&answers).lines().count(),
            if files_only { 120 } else { 2400 }
        );
        assert_has(
            notes(answers.last().unwrap()),
            &[
                "2400 matching lines",
                "120 files searched. Not searched: 120 files, 120 denied entries. Searched only in part: 120 files.",
                "as binary: 120",
                "cursor \"skipped\"",
            ],
        );
    }
    let answers = pages(
        &workspace,
        "search",
        json!({ "pattern": "needle", "cursor": "skipped" }),
    )
    .await;
    let rows = joined(&answers);
    assert!(rows.matches("\n\t").count() == 240 && !rows.contains(".env"));
    assert!(rows.matches("Skipped as binary").count() <= answers.len());
    assert_has(
        rows,
        &[
            "Skipped as binary:\n\t000.bin\n\t001.bin\n",
            "is given:\n\t000.txt\n",
        ],
    );
}

#[tokio::test]
async fn a_wrapped_match_is_one_row_with_its_context() {
    let scratch = Scratch::new();
    let lines = [
        "The goods were sent by way",
        "of the harbour to Nordwind",
        "Freight, who made an insur-",
        "ance claim that same month.",
    ];
    let page: String = (0..)
        .zip(lines)
        .map(|(index, line)| files::at(72, 720 - 12 * index, line))
        .collect();
    scratch.write("a.pdf", files::pdf(&[page]));
    let workspace = scratch.with_limits(&[]).await;
    let arguments = json!({ "pattern": "nordwind freight", "ignore_case": true, "context": 1 });
    let expected = format!(
        "a.pdf:page 1-1-{}\na.pdf:page 1:2:{} {}\na.pdf:page 1-3-{}\n",
        lines[0], lines[1], lines[2], lines[2]
    );
    assert_eq!(
        joined(&pages(&workspace, "search", arguments).await),
        expected
    );
}

#[tokio::test]
async fn a_long_document_pages_with_every_match_once() {
    let scratch = Scratch::new();
    scratch.write("a.xlsx", files::xlsx(3000));
    let workspace = scratch.with_limits(&[("text", "8KiB")]).await;
    let rows = joined(
        &pages(
            &workspace,
            "search",
            json!({ "pattern": r"item \d*0 ", "context": 2 }),
        )
        .await,
    );
    assert_eq!(
        rows.lines()
            .filter(|row| row.starts_with("a.xlsx:page 1:"))
            .count(),
        300
    );

    let text = joined(
        &pages(
            &workspace,
            "read",
            json!({ "path": "a.xlsx", "line_numbers": true }),
        )
        .await,
    );
    let found = rows
        .lines()
        .rfind(|row| row.starts_with("a.xlsx:page 1:"))
        .unwrap();
    let (number, line) = found["a.xlsx:page 1:".len()..].split_once(':').unwrap();
    assert_has(text, &[&format!("\n{number}\t{line}\n")]);
}

#[tokio::test]
async fn a_listing_by_time_pages_with_every_entry_once() {
    let scratch = Scratch::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut expected = Vec::from_iter((0..300).map(|number| {
        (
            rng.u64(..20),
            format!("{number:03}{}", "x".repeat(rng.usize(..80))),
        )
    }));
    for (seconds, name) in &expected {
        let file = File::open(scratch.write(name, "")).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(*seconds))
            .unwrap();
    }
    expected.sort_by_key(|(seconds, _)| std::cmp::Reverse(*seconds));
    let workspace = scratch.with_limits(&[("text", "2KiB")]).await;
    let answers = pages(&workspace, "list_files", json!({ "sort": "newest" })).await;
    let rows = joined(&answers);
    assert!(
        rows.lines()
            .map(|row| row.split('\t').next().unwrap())
            .eq(expected.iter().map(|(_, name)| name))
    );
    assert_has(
        notes(answers.last().unwrap()),
        &["-300 of 300, newest first"],
    );
}

#[tokio::test]
async fn a_document_that_met_the_deadline_gets_a_call_of_its_own_and_is_not_called_damaged() {
    let scratch = Scratch::new();
    for (name, content) in [
        ("a", "fine"),
        ("b", "ROGUE spin"),
        ("c", "ROGUE grow"),
        ("d", "ROGUE panic on page 2"),
    ] {
        scratch.write(name, content);
    }
    let decoder = Component::file(guest("rogue_decoder"))
        .limits(limits(&[("time", "1s"), ("decoder-memory", "16MiB")]));
    let workspace = scratch.open(host_builder().component(decoder)).await;
    let answers = pages(&workspace, "search", json!({ "pattern": "fine" })).await;
    let [first, second] = &answers[..] else {
        panic!("{answers:?}");
    };
    assert_eq!(joined(&answers), "a:1:fine\nd:page 1:1:fine\n");
    assert!(!notes(first).contains("\"b\"") && !notes(second).contains("damaged"));
    assert_has(
        notes(second),
        &[
            "time limit: \"b\"",
            "memory limit: \"c\"",
            "crashed: \"d\"",
            "Not searched: 2 files. Searched only in part: 1 file.",
        ],
    );
}

#[tokio::test]
async fn a_later_page_of_the_newest_is_made_once_and_shows_nothing_that_has_changed() {
    let scratch = Scratch::new();
    for number in 0..200 {
        let file = std::fs::File::open(scratch.write(&format!("d{}/{number:03}", number % 3), ""))
            .unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1000 - number))
            .unwrap();
    }
    let workspace = scratch.with_limits(&[("text", "2KiB")]).await;
    let first = json!({ "sort": "newest", "glob": "*/*" });
    let whole = joined(&pages(&workspace, "list_files", first.clone()).await);
    let first = workspace.call("test", "list_files", first).await.unwrap();
    let (start, next) = (
        crate::support::payload(&first),
        serde_json::Value::from(first.next.clone().unwrap()),
    );

    // Another host has not got the later pages, and looks again.
    let other = scratch.with_limits(&[("text", "2KiB")]).await;
    assert_eq!(
        start.to_owned() + &joined(&pages(&other, "list_files", next.clone()).await),
        whole
    );

    std::fs::remove_file(scratch.root.join("d0/150")).unwrap();
    scratch.write("d1/151", "changed");
    let rest = joined(&pages(&workspace, "list_files", next).await);
    let expected = whole
        .lines()
        .filter(|row| !row.contains("/150") && !row.contains("/151"));
    assert_eq!(
        Vec::from_iter(start.lines().chain(rest.lines())),
        Vec::from_iter(expected)
    );
    assert!(
        !scratch.records().last().unwrap()["opened"]
            .to_string()
            .contains("d0")
    );
}

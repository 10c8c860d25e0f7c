//! Seeded properties of the real tools: any form finds a name, and pages add up.

use crate::support::{Scratch, assert_has, files, joined, pages, payload};
use fastrand::Rng;
use filecell::ErrorCode;
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

const LETTERS: &str = "ab1 -\u{e4}\u{e9}\u{c5}\u{212b}\u{1ec7}\u{1e69}\u{30b8}\u{d55c}\u{439}\u{3ac}\u{958}\u{f900}\u{1F4C1}";

fn in_mixed_forms(name: &str, rng: &mut Rng) -> String {
    name.chars()
        .map(|c| [c.to_string(), c.nfc().collect(), c.nfd().collect()][rng.usize(..3)].clone())
        .collect()
}

#[tokio::test]
async fn a_name_stored_in_any_mix_of_forms_is_found_from_any_other() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(1));
    let workspace = scratch.with_limits(&[]).await;
    let folds_names = crate::support::folds_names();
    let letters: Vec<_> = LETTERS.chars().collect();
    for round in 0..400 {
        let segments: Vec<String> = (0..rng.usize(1..4))
            .map(|_| {
                (0..rng.usize(1..9))
                    .map(|_| rng.choice(&letters).unwrap())
                    .collect()
            })
            .collect();
        let name = format!("{round}/{}", segments.join("/"));
        let (stored, asked) = (
            in_mixed_forms(&name, &mut rng),
            in_mixed_forms(&name, &mut rng),
        );
        scratch.write(&stored, round.to_string());
        let reply = workspace
            .call("test", "read", json!({ "path": asked }))
            .await
            .unwrap();
        assert_eq!(
            payload(&reply),
            round.to_string(),
            "{stored:?} asked as {asked:?}"
        );
        assert_eq!(
            crate::support::notes(&reply).contains(&format!("Opened \"{stored}\"")),
            stored != asked && !folds_names
        );
    }
}

#[tokio::test]
async fn pages_add_up_to_the_file_in_any_encoding() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(2));
    let workspace = scratch.with_limits(&[("text", "1KiB")]).await;
    let pieces = [
        "a",
        "word ",
        "\n",
        "\r\n",
        "\u{e4}",
        "\u{20ac}",
        "\u{1F4C1}",
        "\u{65e5}\u{672c}",
        "\u{a0a}",
        "\u{feff}",
        "\"",
    ];
    for round in 0..150 {
        let text: String = (0..rng.usize(1..40))
            .map(|_| {
                rng.choice(pieces)
                    .unwrap()
                    .repeat(if rng.u8(..8) == 0 { 400 } else { 3 })
            })
            .collect();
        let label = rng
            .choice([
                "utf-8",
                "utf-16le",
                "utf-16be",
                "gb18030",
                "shift_jis",
                "windows-1252",
            ])
            .unwrap();
        let (encoding, text) = (
            encoding_rs::Encoding::for_label(label.as_bytes()).unwrap(),
            format!("x{text}"),
        );
        let mut bytes: Vec<u8> = match label {
            "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => encoding.encode(&text).0.into(),
        };
        for _ in 0..rng.usize(..3) {
            let place = rng.usize(1..=bytes.len());
            bytes.insert(place, rng.u8(0x80..));
        }
        scratch.write("a", &bytes);
        let pages = pages(
            &workspace,
            "read",
            json!({ "path": "a", "encoding": label, "limit": rng.choice([None, Some(7)]) }),
        )
        .await;
        assert_eq!(
            joined(&pages),
            encoding.decode_without_bom_handling(&bytes).0,
            "round {round} in {label}"
        );
    }
}

#[tokio::test]
async fn a_cursor_seeks_and_notices_a_changed_file() {
    let scratch = Scratch::new();
    let text = files::lines(100_000);
    scratch.write("a.log", &text);
    let workspace = scratch.with_limits(&[]).await;
    let pages = pages(&workspace, "read", json!({ "path": "a.log" })).await;
    let read: u64 = scratch
        .records()
        .iter()
        .map(|record| record["bytes_read"].as_u64().unwrap())
        .sum();
    assert!(
        pages.len() > 10 && read < text.len() as u64 * 5 / 4,
        "{read} bytes were read"
    );
    let next = json!(pages[0].next);
    assert!(crate::support::notes(&pages[0]).ends_with(&next.to_string()));
    scratch.write("a.log", text + "more\n");
    let error = workspace.call("test", "read", next).await.unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidArguments);
    assert_has(
        error.message,
        &[
            "changed",
            &format!("offset {}", payload(&pages[0]).lines().count() + 1),
        ],
    );
}

#[tokio::test]
async fn the_pages_of_a_listing_and_of_a_search_add_up_to_the_unpaged_answer() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(3));
    for number in 0..300 {
        let folders: String = (0..rng.usize(..4))
            .map(|_| rng.choice(["a/", "a-b/", "b/", "\u{e4}/"]).unwrap())
            .collect();
        scratch.write(
            &format!("{folders}{number}.{}", rng.choice(["rs", "md"]).unwrap()),
            files::lines(rng.usize(..40)),
        );
    }
    // Longer than one block of the search.
    scratch.write("b/long.md", files::lines(500_000));
    let (small, large) = (
        scratch.with_limits(&[("text", "3KiB")]).await,
        scratch.with_limits(&[("text", "1MiB")]).await,
    );
    for (tool, arguments) in [
        ("list_files", json!({ "depth": 9 })),
        ("list_files", json!({ "glob": "**/*.rs" })),
        ("search", json!({ "pattern": "line [12]7$" })),
        (
            "search",
            json!({ "pattern": "^line (3[58]|\\d+9999|3586[0-9]\\d)$", "context": 2 }),
        ),
    ] {
        let (paged, whole) = (
            pages(&small, tool, arguments.clone()).await,
            pages(&large, tool, arguments.clone()).await,
        );
        let rows = |pages| {
            joined(pages)
                .lines()
                .filter(|row| *row != "--")
                .map(String::from)
                .collect::<Vec<_>>()
        };
        assert!(
            paged.len() > 1 && whole.len() == 1 && rows(&paged) == rows(&whole),
            "{tool} {arguments}"
        );
        assert_eq!(
            rows(&whole)
                .iter()
                .collect::<std::collections::BTreeSet<_>>()
                .len(),
            rows(&whole).len()
        );
        if tool == "list_files" {
            assert_has(
                crate::support::notes(&paged[0]),
                &[&format!("of {}.", rows(&whole).len())],
            );
        }
    }
}

#[tokio::test]
async fn a_search_that_runs_out_of_time_gives_what_it_has_and_goes_on() {
    let scratch = Scratch::new();
    let slow = scratch.write(
        "0",
        "hit\n".to_owned() + &"\u{e4}\u{f6}\u{fc} wort ".repeat(4000),
    );
    // Minutes of work, so that no machine finishes within the limit.
    (1..30_000).for_each(|number| {
        std::fs::hard_link(&slow, scratch.root.join(number.to_string())).unwrap()
    });
    let workspace = scratch.with_limits(&[("time", "2s")]).await;
    // A Unicode word boundary on text that is not ASCII takes the slowest regex engine.
    let first = workspace
        .call(
            "test",
            "search",
            json!({ "pattern": "\\b\\w+\\s\\w{9}\\b|\\w{2}t$" }),
        )
        .await
        .unwrap();
    let second = workspace
        .call("test", "search", json!(first.next))
        .await
        .unwrap();
    let mut names: Vec<_> = (0..30_000).map(|number| number.to_string()).collect();
    names.sort();
    let rows: String = names.iter().map(|name| format!("{name}:1:hit\n")).collect();
    assert!(rows.starts_with(&[payload(&first), payload(&second)].concat()));
    assert_has(crate::support::notes(&first), &["not finished"]);
}

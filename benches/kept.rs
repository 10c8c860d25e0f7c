//! Searching documents: on one core and on all, and with their text kept.

use crate::archives::zip;
use crate::files::{at, pdf, xlsx};
use crate::measure::{Bench, compare, follow, headline, payloads, timed, version};
use serde_json::json;
use std::process::Command;

const RARE_WORD: &str = "zanzibar";

pub fn run(bench: &Bench) {
    first_and_later_searches(bench);
    against_ripgrep(&Bench::new());
}

/// Paragraphs of English words, of which about one in 500 documents has the rare one.
fn paragraphs(number: usize, count: usize, words_each: usize) -> Vec<String> {
    let source = include_str!("../docs/security.md").split_whitespace();
    let words =
        Vec::from_iter(source.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())));
    let mut rng = fastrand::Rng::with_seed(number as u64);
    let paragraph =
        |_| Vec::from_iter((0..words_each).map(|_| words[rng.usize(..words.len())])).join(" ");
    let mut paragraphs = Vec::from_iter((0..count).map(paragraph));
    if number.is_multiple_of(500) {
        paragraphs[3] = RARE_WORD.into();
    }
    paragraphs
}

fn docx(paragraphs: &[String]) -> Vec<u8> {
    let body = String::from_iter(
        paragraphs
            .iter()
            .map(|text| format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")),
    );
    let document = format!(
        r#"<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>"#
    );
    zip(&[
        ("[Content_Types].xml", "<Types/>"),
        ("word/document.xml", &document),
    ])
}

fn first_and_later_searches(bench: &Bench) {
    let page = |lines: &[String]| {
        (0..)
            .zip(lines)
            .map(|(row, line)| at(60, 740 - 13 * row, line))
            .collect()
    };
    for number in 0..100 {
        let pages = Vec::from_iter(paragraphs(number, 500, 14).chunks(50).map(page));
        bench.write(&format!("{number}.pdf"), pdf(&pages));
        bench.write(
            &format!("{number}.docx"),
            docx(&paragraphs(number, 100, 60)),
        );
        bench.write(&format!("{number}.xlsx"), xlsx(500 + number));
    }

    let search = |flags: &[&str]| {
        let (mut client, mut rows) = (bench.serve_with(flags), String::new());
        let took = timed(
            || {
                follow(
                    &mut client,
                    "search",
                    json!({ "pattern": RARE_WORD }),
                    |text| rows += text,
                )
            },
            |()| true,
        );
        assert_eq!(rows.lines().count(), 2, "{rows}");
        took
    };
    let first = |flags: &[&str]| {
        bench.forget_text();
        search(flags)
    };
    search(&[]);
    let times = compare(
        "a new server searches 300 documents",
        7,
        1,
        &mut [
            ("with their text kept", &mut || search(&[])),
            ("the first time", &mut || first(&[])),
            ("the same, on one core", &mut || {
                first(&["--limit", "workspace-concurrency=1"])
            }),
        ],
    );
    headline(
        "a new process searches 300 documents, against the first search",
        times[0].p50 / times[1].p50,
        0.1,
    );
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
        headline(
            "a first search of them, against one core",
            times[1].p50 / times[2].p50,
            0.8,
        );
    }
}

fn against_ripgrep(bench: &Bench) {
    let Some(ripgrep) = version("rg", "--version", "ripgrep") else {
        return;
    };
    for number in 0..10_000 {
        let (text, folder) = (paragraphs(number, 25, 60), number / 100);
        bench.write(&format!("documents/{folder}/{number}.docx"), docx(&text));
        bench.write(&format!("plain/{folder}/{number}.txt"), text.join("\n\n"));
    }
    let (workspace, arguments) = (
        bench.workspace(),
        json!({ "pattern": RARE_WORD, "path": "documents" }),
    );
    let mut ours = || {
        timed(
            || bench.pages(&workspace, "search", arguments.clone()),
            |pages| payloads(&pages).lines().count() == 20,
        )
    };
    let mut theirs = || {
        let mut command = Command::new("rg");
        command
            .args(["--no-config", RARE_WORD, "plain"])
            .current_dir(&bench.root);
        timed(
            || command.output().unwrap().stdout,
            |rows| rows.split_inclusive(|byte| *byte == b'\n').count() == 20,
        )
    };
    let mut new_process = || {
        let (mut client, mut rows) = (bench.serve_with(&[]), 0);
        let took = timed(
            || {
                follow(&mut client, "search", arguments.clone(), |text| {
                    rows += text.lines().count()
                })
            },
            |()| true,
        );
        assert_eq!(rows, 20);
        took
    };
    ours();
    let times = compare(
        "a rare word in 10,000 kept documents",
        15,
        1,
        &mut [
            ("filecell", &mut ours),
            (&ripgrep, &mut theirs),
            ("filecell, in a new process", &mut new_process),
        ],
    );
    headline(
        "a search of 10,000 kept documents, against `rg` on their text",
        times[0].p50 / times[1].p50,
        5.0,
    );
}

//! What the cases cannot say of finding a part: generated documents, and the sizes of answers.

use crate::support::files::{self, relation};
use crate::support::{Scratch, archives, assert_has, joined, notes, pages, payload};
use serde_json::json;

fn docx(body: &str) -> Vec<u8> {
    let document = format!(
        r#"<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><body>{body}</body></document>"#
    );
    archives::zip(&[
        (
            "_rels/.rels",
            relation("officeDocument", "word/document.xml"),
        ),
        ("word/document.xml", document),
    ])
}

#[tokio::test]
async fn a_search_finds_any_run_of_words_whatever_marks_lie_across_it() {
    const LOOKS: [&str; 7] = [
        "",
        "",
        "<strike/>",
        "<vanish/>",
        r#"<vertAlign val="superscript"/>"#,
        r#"<vertAlign val="subscript"/>"#,
        "<strike/><vanish/>",
    ];
    let (mut random, scratch) = (fastrand::Rng::with_seed(29), Scratch::new());
    let (mut body, mut readings) = (String::new(), Vec::new());
    for paragraph in 0..60 {
        let words = Vec::from_iter(
            (0..12).map(|word| format!("p{paragraph}{}w{word}", ["", "|", "-"][random.usize(..3)])),
        );
        let (mut rest, mut runs) = (&*words.join(" "), String::new());
        let (mut as_it_was, mut as_it_would_be) = (String::new(), String::new());
        // Runs end anywhere, also inside a word.
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(random.usize(1..15).min(rest.len()));
            let run = format!(
                "<r><rPr>{}</rPr><t>{piece}</t></r>",
                LOOKS[random.usize(..LOOKS.len())]
            );
            let wrapping = random.usize(..8);
            runs += &match wrapping {
                0 => format!(r#"<del author="A">{run}</del>"#),
                1 => format!(r#"<ins author="B">{run}</ins>"#),
                2 => format!(
                    r#"<fldSimple instr="HYPERLINK https://example.org/x">{run}</fldSimple>"#
                ),
                3 => format!(r#"{run}<r><footnoteReference id="1"/></r>"#),
                _ => run,
            };
            as_it_was += if wrapping == 1 { "" } else { piece };
            as_it_would_be += if wrapping == 0 { "" } else { piece };
        }
        body += &match random.usize(..3) {
            0 => format!("<tbl><tr><tc><p>{runs}</p></tc></tr></tbl>"),
            1 => format!(r#"<p><pPr><outlineLvl val="1"/></pPr>{runs}</p>"#),
            _ => format!("<p>{runs}</p>"),
        };
        readings.extend([as_it_was, as_it_would_be]);
    }
    scratch.write("a.docx", docx(&body));
    let workspace = scratch.with_limits(&[]).await;
    let shown = workspace
        .call("test", "read", json!({ "path": "a.docx" }))
        .await
        .unwrap();
    assert_has(
        payload(&shown),
        &[
            "[deleted by A: ",
            "[inserted by B: ",
            "~~",
            "[hidden: ",
            "^",
            "\\|",
            "](https:",
            "[^1]",
        ],
    );
    for reading in readings {
        let words = Vec::from_iter(reading.split_whitespace());
        let first = random.usize(..words.len());
        let pattern = words[first..random.usize(first + 1..=words.len())]
            .join(" ")
            .replace('|', "\\|");
        let found = workspace
            .call("test", "search", json!({ "pattern": pattern }))
            .await
            .unwrap();
        assert!(
            payload(&found).starts_with("a.docx:"),
            "{pattern} is not found"
        );
    }
}

#[tokio::test]
async fn a_long_file_starts_with_a_short_answer_and_then_pages_whole() {
    let scratch = Scratch::new();
    let page = |number| {
        String::from_iter((0..40).map(|line| {
            files::at(
                72,
                720 - 14 * line,
                &format!("Clause {number}.{line} {}", "word ".repeat(12)),
            )
        }))
    };
    scratch.write("a.pdf", files::pdf(&Vec::from_iter((0..120).map(page))));
    scratch.write(
        "a.docx",
        docx(&"<p><r><t>A sentence of the contract.</t></r></p>".repeat(12_000)),
    );
    scratch.write("a.csv", "1001,Harbour Supplies,12.50\n".repeat(12_000));
    let workspace = scratch.with_limits(&[]).await;
    for (path, word, count) in [
        ("a.pdf", "Clause", 4800),
        ("a.docx", "sentence", 12_000),
        ("a.csv", "Harbour", 12_000),
    ] {
        let answers = pages(&workspace, "read", json!({ "path": path })).await;
        assert!(
            payload(&answers[0]).len() + notes(&answers[0]).len() <= 8000,
            "{path}"
        );
        assert_has(
            notes(&answers[0]),
            &[" KB long, so this is only its start.", "search"],
        );
        assert!(payload(&answers[1]).len() > 50_000, "{path}");
        assert_eq!(joined(&answers).matches(word).count(), count);
        let ranged = workspace
            .call("test", "read", json!({ "path": path, "offset": 1 }))
            .await
            .unwrap();
        assert!(payload(&ranged).len() > 25_000, "{path}");
    }
}

#[tokio::test]
async fn later_parts_of_a_sheet_repeat_its_header_row() {
    let row = |cells: &[&str]| {
        format!(
            "<row>{}</row>",
            String::from_iter(
                cells
                    .iter()
                    .map(|text| format!(r#"<c t="str"><v>{text}</v></c>"#))
            )
        )
    };
    let rows = [
        row(&["Stock"]),
        row(&["Item", "Place", "Count"]),
        row(&["Bolt", "Shed", "many"]).repeat(9),
    ]
    .concat();
    let scratch = Scratch::new();
    scratch.write(
        "a.xlsx",
        files::xlsx_of(
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
            &[],
        ),
    );
    let answers = pages(
        &scratch.with_limits(&[]).await,
        "read",
        json!({ "path": "a.xlsx", "limit": 4 }),
    )
    .await;
    assert_eq!(answers.len(), 3);
    assert!(answers.iter().all(|answer| {
        payload(answer)
            .matches("| 2 | Item | Place | Count |")
            .count()
            == 1
    }));
}

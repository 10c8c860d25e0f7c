//! Sheets whose part is too large to hold. Padding makes these that large, with few enough cells for
//! a test; the benchmarks have a full one.

use crate::support::{Scratch, assert_has, files, joined, notes, pages, payload};
use serde_json::json;
use std::fmt::Write;

const ROWS: u32 = 120_000;

/// Row N holds the shared text `item N`, and N.
fn long_xlsx(last_rows: &str, end: &str) -> Vec<u8> {
    let mut sheet = format!(r#"<worksheet><dimension ref="A1:D{ROWS}"/><sheetData>"#);
    let (mut strings, padding) = ("<sst>".to_owned(), " ".repeat(500));
    for row in 1..=ROWS {
        let index = row - 1;
        let _ = write!(strings, "<si><t>item {row}</t></si>");
        let _ = write!(
            sheet,
            r#"<row r="{row}"><c t="s"><v>{index}</v></c><c><v>{row}</v></c></row>{padding}"#
        );
    }
    files::xlsx_of(
        &format!("{sheet}{last_rows}{end}"),
        &[("xl/sharedStrings.xml", &(strings + "</sst>"))],
    )
}

fn has_every_row(text: &str) -> bool {
    let rows = text.lines().filter(|row| row.contains("item"));
    rows.eq((1..=ROWS).map(|row| format!("| {row} | item {row} | {row} |")))
}

#[tokio::test]
async fn the_first_rows_come_without_the_rest_and_the_rest_is_parsed_once() {
    let end = "</sheetData></worksheet>";
    for (file, header) in [
        (long_xlsx("", end), "## Long\n| | A | B | C | D |\n"),
        (files::xlsb(ROWS, 200), "## Long\n| | A | B |\n"),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", &file);
        let workspace = scratch.with_limits(&[]).await;
        let start = json!({ "path": "a", "offset": 3, "limit": 2 });
        let start = workspace.call("test", "read", start).await.unwrap();
        assert!(payload(&start).ends_with("|\n| 3 | item 3 | 3 |\n| 4 | item 4 | 4 |\n"));
        assert_has(notes(&start), &["listed after its rows"]);

        let pages = pages(&workspace, "read", json!({ "path": "a" })).await;
        assert!(pages.iter().all(|page| payload(page).contains(header)));
        assert!(has_every_row(&joined(&pages)));
        let records = scratch.records();
        let read = records
            .iter()
            .map(|record| record["bytes_read"].as_u64().unwrap());
        let read = Vec::from_iter(read.filter(|bytes| *bytes > 0));
        assert!(read.len() == 2 && read[0] < read[1] * 2 / 3, "{read:?}");
    }
}

#[tokio::test]
async fn what_the_first_rows_did_not_foresee_is_not_lost() {
    let scratch = Scratch::new();
    let last_row =
        r#"<row hidden="1"><c r="D120001"><v>7</v></c><c r="G120001"><v>8</v></c></row>"#;
    let end = r#"</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells></worksheet>"#;
    scratch.write("a", long_xlsx(last_row, end));
    scratch.write("cut", long_xlsx("", "<row><c"));
    let workspace = scratch.with_limits(&[]).await;
    let call = async |tool, arguments| workspace.call("test", tool, arguments).await.unwrap();

    let far = call("read", json!({ "path": "a", "offset": ROWS })).await;
    let last_lines = "| 120001 hidden | | | | 7 | [G120001: 8] |\n\n[merged: A2:A3]\n";
    assert_has(payload(&far), &["| item 120000 |", last_lines]);

    let found = call("search", json!({ "pattern": "item 119999 " })).await;
    assert_has(payload(&found), &["a:page 1:119999:", "cut:page 1:119999:"]);
    let end = call("read", json!({ "path": "cut", "offset": -1 })).await;
    assert_has(payload(&end), &["| item 120000 |"]);
    assert_has(notes(&end), &["This sheet is damaged"]);
}

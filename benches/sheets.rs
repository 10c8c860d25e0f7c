//! A full sheet: a million rows of ten columns.

use crate::files;
use crate::measure::{Bench, at_most, compare, follow, mebibytes, timed};
use crate::scaling::tenfold;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::fmt::Write;

const STYLES: &str = r#"<styleSheet><cellXfs><xf/><xf numFmtId="14"/></cellXfs></styleSheet>"#;

/// As Excel writes one: a text of its own for each row, two that repeat, a date, and six numbers.
fn orders(rows: usize) -> Vec<u8> {
    const WORDS: usize = 500;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut strings =
        String::from_iter((0..WORDS).map(|word| format!("<si><t>name {word}</t></si>")));
    let mut sheet = format!(r#"<worksheet><dimension ref="A1:J{rows}"/><sheetData>"#);
    for row in 1..=rows {
        let _ = write!(strings, "<si><t>order {row}</t></si>");
        let _ = write!(sheet, r#"<row r="{row}" spans="1:10">"#);
        for column in 'A'..='J' {
            let (attribute, value) = match column {
                'A' => (r#" t="s""#, (WORDS + row - 1) as f64),
                'B' | 'C' => (r#" t="s""#, rng.usize(..WORDS) as f64),
                'D' => (r#" s="1""#, rng.u32(45_000..46_000).into()),
                'E'..='G' => ("", rng.u32(..1000).into()),
                _ => ("", f64::from(rng.u32(..100_000)) / 100.0),
            };
            let _ = write!(
                sheet,
                r#"<c r="{column}{row}"{attribute}><v>{value}</v></c>"#
            );
        }
        sheet += "</row>";
    }
    let strings = format!("<sst>{strings}</sst>");
    files::xlsx_of(
        &(sheet + "</sheetData></worksheet>"),
        &[
            ("xl/sharedStrings.xml", &strings),
            ("xl/styles.xml", STYLES),
        ],
    )
}

pub fn run(bench: &Bench) {
    bench.write("1.xlsx", orders(100_000));
    let full = orders(1_000_000);
    bench.write("10.xlsx", &full);
    bench.write("other.xlsx", &full);
    bench.write("warm.xlsx", orders(1));
    tenfold("page a sheet of 100,000 rows, then 1,000,000", 3, |scale| {
        let (mut client, mut seen) = (bench.serve(), 0);
        client.call("read", json!({ "path": "warm.xlsx" }));
        let path = json!({ "path": format!("{scale}.xlsx") });
        let count = |text: &str| seen += text.matches("| order ").count();
        let took = timed(|| follow(&mut client, "read", path, count), |()| true);
        assert_eq!(seen, scale * 100_000);
        (took, mebibytes(client.child.id(), "VmHWM"))
    });

    // The query takes about as long as a call may by default.
    let client = RefCell::new(bench.serve_with(&["--limit", "time=120s"]));
    let call = |tool: &str, arguments: Value, wanted: &str| {
        timed(
            || client.borrow_mut().call(tool, arguments),
            |answer| answer.to_string().contains(wanted),
        )
    };
    let afresh = |tool: &str, arguments: Value, wanted: &str| {
        bench.touch(&["10.xlsx"]);
        call(tool, arguments, wanted)
    };
    let mut start = || {
        afresh(
            "read",
            json!({ "path": "10.xlsx", "limit": 5 }),
            "| order 5 |",
        )
    };
    let mut search = || {
        afresh(
            "search",
            json!({ "path": "10.xlsx", "pattern": "order 999999" }),
            ":999999:",
        )
    };
    let mut query = || {
        afresh(
            "query_table",
            json!({ "path": "10.xlsx", "sql": "select B, count(*), sum(H) from t group by 1" }),
            "500 rows.",
        )
    };
    let job = format!(
        "a sheet of 1,000,000 rows, in a file of {} MB",
        full.len() / 1_000_000
    );
    let times = compare(
        &job,
        1,
        1,
        &mut [
            ("five rows", &mut start),
            ("a search", &mut search),
            ("a query", &mut query),
        ],
    );
    at_most("milliseconds for five rows", times[0].p50, 1000.0);

    let mut in_turn = || {
        let page = |path| {
            call(
                "read",
                json!({ "path": path, "offset": 50_000 }),
                "| order 50000 |",
            )
        };
        ["10.xlsx", "other.xlsx"]
            .map(page)
            .into_iter()
            .max()
            .unwrap()
    };
    let times = compare(
        "a page of two such sheets in turn",
        9,
        1,
        &mut [("filecell", &mut in_turn)],
    );
    at_most("milliseconds", times[0].p50, 100.0);
}

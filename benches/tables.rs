//! `query_table` on a million rows, beside native SQLite and DuckDB.

use crate::measure::{Bench, compare, headline, mebibytes, timed, version};
use crate::scaling::tenfold;
use serde_json::json;
use std::fmt::Write;
use std::process::Command;

const GROUPING: &str = "select vendor, substr(cast(day as text), 1, 7), count(*), sum(amount) from t group by 1, 2 order by 1, 2";
const FIRST_GROUP: &str = "2026-01";

fn export(rows: usize) -> String {
    let (mut rng, mut csv) = (
        fastrand::Rng::with_seed(1),
        String::from("id,day,vendor,region,units,amount,memo\n"),
    );
    for id in 1..=rows {
        let (month, day, vendor, cents) = (
            rng.u8(1..=12),
            rng.u8(1..=28),
            rng.u8(..50),
            rng.u32(..1_000_000),
        );
        let _ = writeln!(
            csv,
            "{id},2026-{month:02}-{day:02},Vendor {vendor},Region {},{},{}.{:02},\"Order {id}, as agreed by phone\"",
            rng.u8(..8),
            rng.u8(1..100),
            cents / 100,
            cents % 100
        );
    }
    csv
}

pub fn run(bench: &Bench) {
    bench.write("1.csv", export(100_000));
    bench.write("10.csv", export(1_000_000));
    let group = |scale: usize| {
        let mut client = bench.serve();
        client.call("query_table", json!({ "path": "1.csv", "sql": "select 1" }));
        let arguments = json!({ "path": format!("{scale}.csv"), "sql": GROUPING });
        let took = timed(
            || client.call("query_table", arguments),
            |answer| answer.to_string().contains("600 rows."),
        );
        (took, mebibytes(client.child.id(), "VmHWM"))
    };
    tenfold("group 100,000 rows of CSV, then 1,000,000", 3, group);
    let native = |program: &str, arguments: &[&str]| {
        let output = || {
            Command::new(program)
                .args(arguments)
                .current_dir(&bench.root)
                .output()
                .unwrap()
                .stdout
        };
        timed(output, |rows| {
            String::from_utf8_lossy(&rows).matches(FIRST_GROUP).count() == 50
        })
    };
    if version("sqlite3", "--version", "sqlite3").is_some() {
        let mut sqlite = || native("sqlite3", &[":memory:", ".import --csv 10.csv t", GROUPING]);
        let times = compare(
            "group 1,000,000 rows of CSV",
            3,
            1,
            &mut [("filecell", &mut || group(10).0), ("sqlite3", &mut sqlite)],
        );
        headline(
            "GROUP BY over CSV, against sqlite3",
            times[0].p50 / times[1].p50,
            3.3,
        );
    }
    if Command::new("python3")
        .args(["-c", "import duckdb"])
        .output()
        .is_ok_and(|ran| ran.status.success())
    {
        let sql = GROUPING.replace("from t", "from '10.csv'");
        let script = "import duckdb, sys; print(duckdb.connect(config={'autoinstall_known_extensions': False}).sql(sys.argv[1]).fetchall())";
        compare(
            "the same",
            3,
            1,
            &mut [("DuckDB, from Python", &mut || {
                native("python3", &["-c", script, &sql])
            })],
        );
    } else {
        println!("SKIPPED: DuckDB is not installed; get it with `pip install duckdb`");
    }
}

//! `search` against ripgrep on one thread.

use crate::measure::{Bench, compare, headline, payloads, timed, version};
use serde_json::json;
use std::collections::BTreeSet;
use std::process::Command;

/// Real source to draw lines from.
const SOURCE: &str = concat!(
    include_str!("../host/library/src/workspace/call.rs"),
    include_str!("../host/fs/src/walk.rs"),
    include_str!("../wit/tool.wit")
);

pub fn run(bench: &Bench) {
    let Some(ripgrep) = version("rg", "--version", "ripgrep") else {
        return;
    };
    let (lines, mut rng, mut bytes): (Vec<_>, _, _) =
        (SOURCE.lines().collect(), fastrand::Rng::with_seed(1), 0);
    for number in 0..10_000 {
        let mut text: Vec<_> = (0..rng.usize(20..400))
            .map(|_| lines[rng.usize(..lines.len())].to_owned())
            .collect();
        if number % 25 == 0 {
            text[10] = format!("    let needle_{number} = HAYSTACK_{number}.find();");
        }
        bytes += text.join("\n").len();
        bench.write(
            &format!("crate{}/module{}/file{number}.rs", number % 40, number % 23),
            text.join("\n"),
        );
    }
    let workspace = bench.workspace();
    let rows = |text: &str| {
        text.lines()
            .map(|row| row.trim_start_matches("./").to_owned())
            .collect::<BTreeSet<_>>()
    };
    for pattern in ["needle_", r"[A-Z]{6,}_\d+\."] {
        let native = || {
            Command::new("rg")
                .args(["-j1", "--line-number", "--no-config", pattern, "."])
                .current_dir(&bench.root)
                .output()
                .unwrap()
                .stdout
        };
        let expected = rows(str::from_utf8(&native()).unwrap());
        let mut ours = || {
            timed(
                || bench.pages(&workspace, "search", json!({ "pattern": pattern })),
                |pages| rows(&payloads(&pages)) == expected,
            )
        };
        let mut theirs = || {
            timed(native, |output| {
                rows(str::from_utf8(&output).unwrap()).len() == 400
            })
        };
        let times = compare(
            &format!("{pattern} in 10,000 files, {} MB", bytes / 1_000_000),
            15,
            1,
            &mut [("filecell", &mut ours), (&ripgrep, &mut theirs)],
        );
        let job = format!("search of source files for `{pattern}`, against `rg -j1`");
        headline(&job, times[0].p50 / times[1].p50, 2.3);
    }
}

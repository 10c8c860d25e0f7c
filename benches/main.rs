//! `cargo bench [-- SECTION...]`. Every side of a comparison runs interleaved in this one process,
//! and every answer is checked. docs/performance.md has the figures.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/archives.rs"]
mod archives;
mod bindings;
mod changes;
mod chart;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/mcp.rs"]
mod client;
mod containers;
mod documents;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/files.rs"]
mod files;
mod formats;
mod gateway;
#[path = "../tests/support/jwt.rs"]
mod jwt;
mod kept;
mod kreuzberg;
mod library;
mod load;
mod measure;
mod ocr;
#[path = "../tests/support/package.rs"]
mod package;
mod peers;
mod producing;
mod scaling;
mod search;
mod sheets;
mod tables;
mod tenants;

use measure::{Bench, HEADLINES, MISSES};
use std::process::ExitCode;
use std::sync::atomic::Ordering;

type Section = (&'static str, fn(&Bench));

const SECTIONS: [Section; 17] = [
    ("library", library::run),
    ("peers", peers::run),
    ("bindings", bindings::run),
    ("search", search::run),
    ("changes", changes::run),
    ("documents", documents::run),
    ("kept", kept::run),
    ("kreuzberg", kreuzberg::run),
    ("ocr", ocr::run),
    ("sheets", sheets::run),
    ("tables", tables::run),
    ("producing", producing::run),
    ("formats", formats::run),
    ("containers", containers::run),
    ("scaling", scaling::run),
    ("tenants", tenants::run),
    ("load", load::run),
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let wanted: Vec<_> = arguments
        .iter()
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let names = SECTIONS.map(|(name, _)| name);
    assert!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the sections are {names:?}"
    );
    // A server with an empty cache would compile in the background, beside what is measured.
    assert!(
        Bench::new()
            .command(&["prepare", "--allow-write", "--allow-manage"])
            .status()
            .unwrap()
            .success()
    );
    for (name, run) in SECTIONS
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}");
        run(&Bench::new());
    }
    let rows = HEADLINES.lock().unwrap().join("\n");
    if !rows.is_empty() {
        println!("\n| job | ratio | bound |\n| --- | --- | --- |\n{rows}");
    }
    match MISSES.load(Ordering::Relaxed) {
        0 => ExitCode::SUCCESS,
        misses => {
            println!("\nFigures outside their bounds: {misses}");
            ExitCode::FAILURE
        }
    }
}

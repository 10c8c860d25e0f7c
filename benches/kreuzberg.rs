//! The text of documents, against a native library that has no sandbox.

use crate::documents::{OFFICE, copy_samples};
use crate::measure::{Bench, compare, headline, payloads, timed};
use crate::peers::python_with;
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

const PEER: &str = "kreuzberg==4.10.4";
/// A scan or a locked file has no text to compare.
const MIN_TEXT: usize = 40;

pub fn run(bench: &Bench) {
    let mut peer = python_with(PEER)
        .args(["-c", include_str!("extract.py")])
        .env("HF_HUB_OFFLINE", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(peer.stdout.take().unwrap()).lines();
    let mut requests = peer.stdin.take().unwrap();
    let mut extract = move |name: &String| {
        writeln!(requests, "{}", bench.root.join(name).display()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        let (seconds, length) = answer.split_once(' ').unwrap();
        (
            Duration::from_secs_f64(seconds.parse().unwrap()),
            length.parse::<usize>().unwrap(),
        )
    };
    let workspace = bench.workspace();
    let read = |name: &String| payloads(&bench.pages(&workspace, "read", json!({ "path": name })));
    for (kind, extensions, bound) in [("PDF", &["pdf"][..], 1.8), ("Office", &OFFICE, 2.6)] {
        let mut names = copy_samples(bench, extensions);
        names.retain(|name| extract(name).1 > MIN_TEXT);
        let mut ours = || {
            bench.touch(&names);
            let time = |name| timed(|| read(name), |text| text.len() > MIN_TEXT);
            names.iter().map(time).sum()
        };
        let mut theirs = || names.iter().map(|name| extract(name).0).sum();
        let times = compare(
            &format!("the text of {} {kind} files", names.len()),
            15,
            1,
            &mut [("filecell", &mut ours), (PEER, &mut theirs)],
        );
        let job = format!("the text of {kind} files, against kreuzberg");
        headline(&job, times[0].p50 / times[1].p50, bound);
    }
    drop(extract);
    assert!(peer.wait().unwrap().success());
}

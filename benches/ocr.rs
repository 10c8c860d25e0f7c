//! Recognising scans: the words and the time against rapidocr and tesseract, a search of scans that
//! are indexed, and a small read beside the work.

use crate::client::texts;
use crate::measure::{Bench, Times, at_least, at_most, follow, headline, timed, version};
use crate::peers::python_with;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use unicode_normalization::UnicodeNormalization;

const PEER: &str = "rapidocr==3.10.0 onnxruntime==1.32.0";
const MAX_PAGES: usize = 25;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn output(command: &mut Command) -> String {
    let ran = command.stderr(Stdio::null()).output().unwrap();
    assert!(ran.status.success(), "{command:?} failed");
    String::from_utf8_lossy(&ran.stdout).into()
}

/// The PDF files to scan the first pages of, spread over the folder.
fn originals(bench: &Bench) -> Vec<PathBuf> {
    let Some(folder) = std::env::var_os("FILECELL_BENCH_PAGES") else {
        let (path, report) = (
            bench.root.join("report.pdf"),
            include_str!("../docs/report.md"),
        );
        let arguments = json!({ "path": "report.pdf", "content": report }).to_string();
        output(&mut bench.command(&["call", "write_file", &arguments, "--allow-write"]));
        std::fs::rename(path, bench.base.join("report.pdf")).unwrap();
        return vec![bench.base.join("report.pdf"); 5];
    };
    let mut paths = Vec::from_iter(
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    paths.retain(|path| path.extension() == Some("pdf".as_ref()));
    paths.sort();
    let step = (paths.len() / MAX_PAGES).max(1);
    paths.into_iter().step_by(step).take(MAX_PAGES).collect()
}

/// Over the words as a bag: their order, their case and the signs between them do not count.
fn word_f1(found: &str, truth: &str) -> f64 {
    let bag = |text: &str| {
        let mut counts = HashMap::<String, usize>::new();
        let text = String::from_iter(text.nfkc()).to_lowercase();
        for word in text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
        {
            *counts.entry(word.into()).or_default() += 1;
        }
        counts
    };
    let (found, truth) = (bag(found), bag(truth));
    let common: usize = found
        .iter()
        .map(|(word, count)| truth.get(word).map_or(0, |other| *count.min(other)))
        .sum();
    2.0 * common as f64 / found.values().chain(truth.values()).sum::<usize>().max(1) as f64
}

/// Gives the seconds and the text.
fn ask(peer: &mut Child, request: &Value) -> (f64, String) {
    writeln!(peer.stdin.as_mut().unwrap(), "{request}").unwrap();
    let mut answer = String::new();
    BufReader::new(peer.stdout.as_mut().unwrap())
        .read_line(&mut answer)
        .unwrap();
    serde_json::from_str(&answer).unwrap()
}

fn with_seconds(work: impl FnOnce() -> String) -> (f64, String) {
    let started = Instant::now();
    let text = work();
    (started.elapsed().as_secs_f64(), text)
}

pub fn run(bench: &Bench) {
    if version("pdftoppm", "-v", "poppler-utils").is_none() {
        return;
    }
    let models = output(&mut Command::new(repository().join("tests/ocr_models.sh")));
    let flags = ["--ocr", models.trim()];
    let names = against_others(bench, &flags);
    indexed(bench, &flags, &names);
}

/// Gives the scans' names.
fn against_others(bench: &Bench, flags: &[&str]) -> Vec<String> {
    let threads = std::thread::available_parallelism().unwrap().to_string();
    let mut peer = python_with(PEER)
        .args(["-c", include_str!("recognise.py"), &threads])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let tesseract = version("tesseract", "--version", "tesseract-ocr");
    // The picture that comes with a read is no part of recognising it, so this searches for every line.
    let (mut server, originals) = (bench.serve_with(flags), originals(bench));
    let (mut names, mut seconds, mut scores) = (Vec::new(), [0.0; 3], [0.0; 3]);
    for (number, original) in originals.iter().enumerate() {
        let name = format!("{number:02}.jpg");
        let path = bench.root.join(&name);
        ask(&mut peer, &json!(["scan", original, "1", path]));
        let truth = output(
            Command::new("pdftotext")
                .args(["-l", "1"])
                .arg(original)
                .arg("-"),
        );
        let ours = with_seconds(|| {
            let mut text = String::new();
            follow(
                &mut server,
                "search",
                json!({ "pattern": ".", "path": name }),
                |rows| {
                    text.extend(
                        rows.split_inclusive('\n')
                            .filter_map(|row| row.splitn(3, ':').nth(2)),
                    );
                },
            );
            text
        });
        let rapidocr = ask(&mut peer, &json!(["read", path]));
        // Its threads only slow it down.
        let third = tesseract.as_ref().map(|_| {
            with_seconds(|| {
                output(
                    Command::new("tesseract")
                        .arg(&path)
                        .arg("-")
                        .env("OMP_THREAD_LIMIT", "1"),
                )
            })
        });
        for (side, (took, text)) in [ours, rapidocr, third.unwrap_or_default()]
            .into_iter()
            .enumerate()
        {
            seconds[side] += took / originals.len() as f64;
            scores[side] += word_f1(&text, &truth) / originals.len() as f64;
        }
        names.push(name);
    }
    drop(peer.stdin.take());
    assert!(peer.wait().unwrap().success());
    println!("{} scanned pages, on {threads} threads", names.len());
    for (side, name) in ["filecell", "rapidocr"]
        .into_iter()
        .chain(tesseract.as_deref())
        .enumerate()
    {
        println!(
            "  {name:28} {:6.2} s a page   word F1 {:.3}",
            seconds[side], scores[side]
        );
    }
    at_least("word F1, less rapidocr's", scores[0] - scores[1], -0.02);
    headline(
        "a scanned page, against rapidocr",
        seconds[0] / seconds[1],
        1.2,
    );
    names
}

fn indexed(bench: &Bench, flags: &[&str], names: &[String]) {
    let search = || {
        timed(
            || {
                output(
                    bench
                        .command(&["call", "search", "pattern=(?i)the", "files_only=true"])
                        .args(flags),
                )
            },
            |rows| rows.lines().count() > names.len() / 2,
        )
    };
    let times = Times::of((0..9).map(|_| search()).collect());
    at_most("ms for a new process to search them", times.p50, 1000.0);

    bench.write("note.txt", "abc");
    bench.forget_text();
    let mut server = bench.serve_with(flags);
    server.send_call("search", json!({ "pattern": "absent", "glob": "*.jpg" }));
    let read = |_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        timed(
            || server.call("read", json!({ "path": "note.txt" })),
            |result| texts(&result)[0] == "abc",
        )
    };
    let times = Times::of((0..300).map(read).collect());
    println!(
        "a small read while every core recognises: p50 {:.2} ms",
        times.p50
    );
    at_most("its p99 in ms", times.p99, 50.0);
}

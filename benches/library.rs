//! The library against the same job done natively, with no sandbox and no log.

use crate::measure::{self, Bench, at_least, at_most, compare, headline, payloads, timed};
use cap_std::fs::Dir;
use serde_json::json;
use std::fmt::Write;
use std::time::Instant;

pub fn run(bench: &Bench) {
    let text = format!("{}\n", "x".repeat(63)).repeat(64);
    bench.write("small.txt", &text);
    bench.folder("many", 10_000);
    let workspace = bench.workspace();
    let native = Dir::open_ambient_dir(&bench.root, cap_std::ambient_authority()).unwrap();

    let read = || workspace.call("bench", "read", json!({ "path": "small.txt" }));
    let mut ours = || {
        timed(
            || bench.runtime.block_on(read()),
            |reply| reply.unwrap().content[0].as_text() == Some(&text),
        )
    };
    let mut theirs = || {
        timed(
            || native.read_to_string("small.txt"),
            |read| read.unwrap() == text,
        )
    };
    let times = compare(
        "read 4 KiB",
        200,
        100,
        &mut [("filecell", &mut ours), ("cap-std", &mut theirs)],
    );
    headline(
        "library read of 4 KiB, against cap-std",
        times[0].p50 / times[1].p50,
        35.0,
    );

    let list = || {
        let entries = native.read_dir("many").unwrap().map(Result::unwrap);
        let mut entries: Vec<_> = entries
            .map(|entry| (entry.file_name(), entry.metadata().unwrap().len()))
            .collect();
        entries.sort();
        entries
    };
    let rows = list().iter().fold(String::new(), |mut rows, (name, size)| {
        let _ = writeln!(rows, "many/{}\tfile\t{size}", name.display());
        rows
    });
    let mut ours = || {
        timed(
            || bench.pages(&workspace, "list_files", json!({ "path": "many" })),
            |pages| payloads(&pages) == rows,
        )
    };
    let mut theirs = || timed(list, |entries| entries.len() == 10_000);
    let times = compare(
        "list 10,000 entries with sizes, all pages",
        100,
        1,
        &mut [("filecell", &mut ours), ("cap-std", &mut theirs)],
    );
    at_most("times native", times[0].p50 / times[1].p50, 3.0);

    (0..2).for_each(|thread| bench.write(&format!("own{thread}.txt"), &text));
    let ours = |path: &str, calls: usize| {
        measure::runtime().block_on(async {
            for _ in 0..calls {
                let reply = workspace
                    .call("bench", "read", json!({ "path": path }))
                    .await
                    .unwrap();
                assert_eq!(reply.content[0].as_text(), Some(&*text));
            }
        });
    };
    let gain = thread_gain("filecell", 4000, ours);

    let theirs = |path: &str, calls: usize| {
        (0..calls).for_each(|_| assert_eq!(native.read_to_string(path).unwrap(), text))
    };
    // On a shared machine, a second thread does not always get a core.
    let native_gain = thread_gain("cap-std", 30_000, theirs);
    println!("  times the calls a second: {gain:.2}, and for cap-std {native_gain:.2}");
    at_least("the one against the other", gain / native_gain, 0.7);
}

fn thread_gain(side: &str, calls: usize, work: impl Fn(&str, usize) + Sync) -> f64 {
    let on_threads = |threads: usize| {
        let started = Instant::now();
        std::thread::scope(|scope| {
            for path in &["own0.txt", "own1.txt"][..threads] {
                scope.spawn(|| work(path, calls / threads));
            }
        });
        started.elapsed()
    };
    let times = compare(
        &format!("{calls} reads of 4 KiB by {side}, a file a thread"),
        21,
        1,
        &mut [
            ("one thread", &mut || on_threads(1)),
            ("two threads", &mut || on_threads(2)),
        ],
    );
    times[0].p50 / times[1].p50
}

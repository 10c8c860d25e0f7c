//! Ten times the input, and what that costs in time and memory.

use crate::measure::{BINARY, Bench, at_most, compare, follow, mebibytes, timed};
use crate::{documents, files};
use filecell::Host;
use serde_json::json;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const LABELS: [&str; 2] = ["once", "ten times"];

/// `measure` gives the time and the peak MiB at a scale of 1 or 10. This gives the larger peak.
pub fn tenfold(job: &str, turns: usize, measure: impl Fn(usize) -> (Duration, f64)) -> f64 {
    let mut peaks = [0.0; 2];
    let [small, large] = &mut peaks;
    let side = |scale: usize, peak: &mut f64| {
        let (took, memory) = measure(scale);
        *peak = memory;
        took
    };
    let times = compare(
        job,
        turns,
        1,
        &mut [
            (LABELS[0], &mut || side(1, small)),
            (LABELS[1], &mut || side(10, large)),
        ],
    );
    at_most("times the time", times[1].p50 / times[0].p50, 17.0);
    println!(
        "  peak memory: {:.1} MiB, then {:.1} MiB",
        peaks[0], peaks[1]
    );
    peaks[1]
}

pub fn run(bench: &Bench) {
    let block = files::lines(1_000_000);
    for scale in [1, 10] {
        let mut log = std::fs::File::create(bench.root.join(format!("log{scale}"))).unwrap();
        (0..17 * scale).for_each(|_| log.write_all(block.as_bytes()).unwrap());
        log.sync_all().unwrap();
        bench.folder(&format!("folder{scale}"), 10_000 * scale);
        bench.write(&format!("pdf{scale}"), documents::prose(100 * scale));
    }
    let paged =
        |tool: &str, name: &str, scale: usize, count: &dyn Fn(&str) -> usize, once: usize| {
            let (mut client, mut seen, path) = (
                bench.serve(),
                0,
                json!({ "path": format!("{name}{scale}") }),
            );
            client.call(tool, path.clone());
            bench.touch(&[format!("{name}{scale}")]);
            let took = timed(
                || follow(&mut client, tool, path, |text| seen += count(text)),
                |()| true,
            );
            assert_eq!(seen, once * scale);
            (took, mebibytes(client.child.id(), "VmHWM"))
        };
    let peak = tenfold("page a log of 0.2 GB, then 2 GB", 1, |scale| {
        paged("read", "log", scale, &str::len, 17 * block.len())
    });
    at_most("peak MiB", peak, 100.0);
    tenfold(
        "page a folder of 10,000 entries, then 100,000",
        5,
        |scale| {
            paged(
                "list_files",
                "folder",
                scale,
                &|text| text.lines().count(),
                10_000,
            )
        },
    );
    tenfold("page a PDF of 100 pages, then 1,000", 11, |scale| {
        paged(
            "read",
            "pdf",
            scale,
            &|text| text.matches("line 51 ").count(),
            100,
        )
    });

    newest_first(bench);
    outbox(bench);
    ping_beside_a_listing(bench);

    let state = |scale: usize| bench.base.join(format!("audit{scale}"));
    for scale in [1, 10] {
        bench.runtime.block_on(async {
            let workspace = Host::builder()
                .state(state(scale))
                .build()
                .await
                .unwrap()
                .workspace(&bench.root)
                .open()
                .unwrap();
            for _ in 0..20_000 * scale {
                workspace
                    .call("bench", "absent", json!({ "path": "a" }))
                    .await
                    .unwrap_err();
            }
        });
    }
    tenfold(
        "verify and show an audit log of 20,000 records, then 200,000",
        7,
        |scale| {
            let audit = |action: &str| {
                Command::new(BINARY)
                    .args(["audit", action, "--state"])
                    .arg(state(scale))
                    .stdout(Stdio::piped())
                    .spawn()
                    .unwrap()
            };
            let mut peak = 0.0;
            let both = || {
                let (verified, mut show) =
                    (audit("verify").wait().unwrap().success(), audit("show"));
                let (mut output, mut rows, mut chunk) =
                    (show.stdout.take().unwrap(), 0, [0; 1 << 16]);
                while let length @ 1.. = output.read(&mut chunk).unwrap() {
                    rows += memchr::memchr_iter(b'\n', &chunk[..length]).count();
                    // While rows are still to come, the process is there to be asked.
                    if (17_000 * scale..20_000 * scale - 2000).contains(&rows) {
                        peak = mebibytes(show.id(), "VmHWM");
                    }
                }
                verified && show.wait().unwrap().success() && rows == 20_000 * scale + 1
            };
            (timed(both, |right| right), peak)
        },
    );
}

fn newest_first(bench: &Bench) {
    tenfold(
        "page 10,000 entries by sort=newest, then 100,000",
        5,
        |scale| {
            let (mut client, mut rows) = (bench.serve(), 0);
            client.call("list_files", json!({}));
            let arguments = json!({ "path": format!("folder{scale}"), "sort": "newest" });
            let took = timed(
                || {
                    follow(&mut client, "list_files", arguments, |text| {
                        rows += text.lines().count()
                    })
                },
                |()| true,
            );
            assert_eq!(rows, 10_000 * scale);
            (took, mebibytes(client.child.id(), "VmHWM"))
        },
    );
}

fn outbox(bench: &Bench) {
    let workspaces = [1, 10].map(|scale| {
        let queue = Bench::new();
        queue.fill_outbox(5000 * scale, |_| queue.root.display().to_string());
        (queue.workspace(), queue)
    });
    tenfold("list an outbox of 5,000 entries, then 50,000", 7, |scale| {
        let list = async {
            let (mut entries, mut cursor) = (0, Some(String::new()));
            while let Some(after) = cursor {
                let page = workspaces[scale / 10]
                    .0
                    .list_outbox(Some(&after))
                    .await
                    .unwrap();
                (entries, cursor) = (entries + page.entries.len(), page.next);
            }
            entries
        };
        let took = timed(
            || bench.runtime.block_on(list),
            |entries| entries == 5000 * scale,
        );
        (took, mebibytes(std::process::id(), "VmRSS"))
    });
}

fn ping_beside_a_listing(bench: &Bench) {
    bench.folder("huge", 300_000);
    let mut client = bench.serve();
    let mut slowest_ping = || {
        let listing = client.send_call("list_files", json!({ "path": "huge" }));
        let (mut slowest, mut is_listed) = (Duration::ZERO, false);
        while !is_listed {
            let (started, ping) = (Instant::now(), client.send("ping", json!({})));
            loop {
                let answer = client.receive();
                if answer["id"] == ping {
                    break;
                }
                assert!(answer["id"] == listing && answer.to_string().contains("f000000.txt"));
                is_listed = true;
            }
            slowest = slowest.max(started.elapsed());
        }
        slowest
    };
    let job = "the slowest ping while 300,000 entries are listed";
    let times = compare(job, 9, 1, &mut [("filecell", &mut slowest_ping)]);
    at_most("milliseconds", times[0].p50, 25.0);
}

//! What one tenant feels of the others: their heavy calls, and their queued attachments.

use crate::documents::jpeg;
use crate::gateway::{Gateway, call, replica, token};
use crate::measure::{Bench, Times, at_most, compare, timed};
use serde_json::json;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const SAMPLES: usize = 1000;
const OTHERS_ENTRIES: usize = 50_000;

pub fn run(bench: &Bench) {
    bench.write("quiet/a", "abc");
    bench.write("busy0/photo.jpg", jpeg());
    for (tenants, calls_each) in [(4, 12), (48, 1)] {
        fairness(bench, tenants, calls_each);
    }
    outbox(bench);
}

fn fairness(bench: &Bench, tenants: usize, calls_each: usize) {
    for tenant in 1..tenants {
        bench.write(
            &format!("busy{tenant}/photo.jpg"),
            std::fs::read(bench.root.join("busy0/photo.jpg")).unwrap(),
        );
    }
    let (server, address) = replica(bench);
    let read = |gateway: &Gateway, token: &str, path: &str| {
        gateway.send(
            token,
            1,
            "POST",
            "/mcp",
            &call("read", json!({ "path": path })),
        )
    };
    let (gateway, quiet) = (Gateway::new(&address), token("quiet"));
    read(&gateway, &token("busy0"), "photo.jpg").unwrap();

    let (stop, photos) = (AtomicBool::new(false), AtomicUsize::new(0));
    let times = std::thread::scope(|scope| {
        for client in 0..tenants * calls_each {
            let (gateway, token) = (
                Gateway::new(&address),
                token(&format!("busy{}", client % tenants)),
            );
            let (stop, photos) = (&stop, &photos);
            scope.spawn(move || {
                while !stop.load(SeqCst) {
                    let is_shown = read(&gateway, &token, "photo.jpg")
                        .is_some_and(|(_, answer)| answer.contains("4000x3000"));
                    photos.fetch_add(is_shown.into(), SeqCst);
                }
            });
        }
        std::thread::sleep(Duration::from_secs(2));
        let sample = |_| {
            std::thread::sleep(Duration::from_millis(20));
            timed(
                || read(&gateway, &quiet, "a"),
                |answer| answer.unwrap().1.contains("abc"),
            )
        };
        let times = Times::of((0..SAMPLES).map(sample).collect());
        stop.store(true, SeqCst);
        drop(server);
        times
    });
    println!(
        "a read of 3 bytes, while {tenants} tenants each keep {calls_each} reads of a photo under way"
    );
    println!(
        "  p50 {:.1} ms, over {SAMPLES} reads; {} photos were read meanwhile",
        times.p50,
        photos.load(SeqCst)
    );
    at_most("p99 in ms", times.p99, 100.0);
}

fn outbox(bench: &Bench) {
    let crowded = Bench::new();
    crowded.fill_outbox(OTHERS_ENTRIES, |number| format!("tenant:t{}", number % 100));
    let quiet = token("quiet");
    let start = |bench: &Bench| {
        let (server, address) = replica(bench);
        let (gateway, quiet) = (Gateway::new(&address), &quiet);
        let list = move || {
            timed(
                || gateway.send(quiet, 1, "GET", "/outbox", ""),
                |answer| answer.unwrap().1 == r#"{"entries":[]}"#,
            )
        };
        (server, list)
    };
    // Once it has had an entry, an outbox is there to be listed.
    std::fs::create_dir_all(bench.base.join("state/outbox")).unwrap();
    let started = std::time::Instant::now();
    let (_first, mut beside_others) = start(&crowded);
    println!(
        "the first start on {OTHERS_ENTRIES} entries with no index takes {:.1} s",
        started.elapsed().as_secs_f64()
    );
    let (_second, mut alone) = start(bench);
    let job = format!(
        "an empty listing of the outbox, alone and beside {OTHERS_ENTRIES} entries of others"
    );
    let times = compare(
        &job,
        50,
        4,
        &mut [("alone", &mut alone), ("beside them", &mut beside_others)],
    );
    at_most("times as long", times[1].p50 / times[0].p50, 1.5);
}

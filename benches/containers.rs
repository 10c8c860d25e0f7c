//! Files inside files: a long compressed log, and one member among many.

use crate::measure::{Bench, at_most, compare, follow, mebibytes, timed};
use crate::scaling::tenfold;
use crate::{archives, files};
use serde_json::json;

const MEMBERS: usize = 50_000;

pub fn run(bench: &Bench) {
    compressed_log(bench);
    one_of_many(bench);
}

fn compressed_log(bench: &Bench) {
    let block = files::lines(7_800_000);
    let packed = archives::gzip(block.as_bytes());
    for scale in [1, 10] {
        bench.write(&format!("{scale}.log.gz"), packed.repeat(scale));
    }
    // Compiling happens once, in whichever process is first.
    bench.write("warm.gz", archives::gzip(b"warm"));
    bench.serve().call("read", json!({ "path": "warm.gz" }));
    let peak = tenfold("page a .log.gz that holds 0.1 GB, then 1 GB", 3, |scale| {
        let (mut client, mut seen) = (bench.serve(), 0);
        let path = json!({ "path": format!("{scale}.log.gz") });
        let took = timed(
            || follow(&mut client, "read", path, |text| seen += text.len()),
            |()| true,
        );
        assert_eq!(seen, scale * block.len());
        (took, mebibytes(client.child.id(), "VmHWM"))
    });
    at_most("peak MiB", peak, 150.0);
}

fn one_of_many(bench: &Bench) {
    let mut rng = fastrand::Rng::with_seed(1);
    let member = |number| {
        (
            format!("{number}.txt"),
            String::from_iter((0..4096).map(|_| rng.alphanumeric())),
        )
    };
    let members: Vec<_> = (0..MEMBERS).map(member).collect();
    let zip = archives::zip(&members);
    bench.write("many.zip", &zip);
    let (name, content) = &members[MEMBERS / 2];
    let workspace = bench.workspace();
    let read = || {
        let call = workspace.call(
            "bench",
            "read",
            json!({ "path": format!("many.zip/{name}") }),
        );
        timed(
            || bench.runtime.block_on(call),
            |reply| reply.unwrap().content[0].as_text() == Some(content),
        )
    };
    let mut first = || {
        bench.touch(&["many.zip"]);
        read()
    };
    let job = format!(
        "one member of a zip of {MEMBERS}, which has {} MB",
        zip.len() / 1_000_000
    );
    compare(&job, 9, 1, &mut [("the first time", &mut first)]);
    compare(&job, 9, 1, &mut [("again", &mut || read())]);

    let log = bench
        .command(&["audit", "show", "--json"])
        .output()
        .unwrap()
        .stdout;
    let records = str::from_utf8(&log)
        .unwrap()
        .lines()
        .map(|line| line.parse::<serde_json::Value>().unwrap());
    let of_zip = records.filter(|record| record["opened"][0] == "many.zip");
    let most_read = of_zip
        .map(|record| record["bytes_read"].as_u64().unwrap())
        .max()
        .unwrap();
    at_most(
        "percent of the zip read",
        100.0 * most_read as f64 / zip.len() as f64,
        5.0,
    );
}

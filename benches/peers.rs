//! Over MCP stdio, against the two native file servers.

use crate::client::{Client, texts};
use crate::measure::{
    Bench, Side, Times, add_row, at_least, at_most, compare, headline, mebibytes, status, timed,
};
use crate::{chart, files};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const RUST_PEER: &str = "rust-mcp-filesystem@0.4.5";
const NODE_PEER: &str = "@modelcontextprotocol/server-filesystem@2026.8.31";
pub const NAMES: [&str; 3] = [
    "filecell",
    "rust-mcp-filesystem",
    "server-filesystem (Node)",
];

type Call = (&'static str, Value);

/// Installs a peer if it is not there yet, and gives the folder that it is in.
fn install(program: &str, arguments: &[&str]) -> PathBuf {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
    let ran = Command::new(program).args(arguments).arg(&home).status();
    assert!(
        ran.is_ok_and(|status| status.success()),
        "{program} could not install a peer"
    );
    home
}

/// A Python that has a package from PyPI.
/// `packages` has spaces between them.
pub fn python_with(packages: &str) -> Command {
    let home = install("python3", &["-m", "venv"]);
    let mut pip = Command::new(home.join("bin/pip"));
    pip.args(["install", "--quiet", "--disable-pip-version-check"])
        .args(packages.split(' '));
    assert!(
        pip.status().unwrap().success(),
        "pip could not install {packages}"
    );
    Command::new(home.join("bin/python"))
}

fn rust_server(bench: &Bench) -> Command {
    let home = install(
        "cargo",
        &["install", "--quiet", "--locked", RUST_PEER, "--root"],
    );
    let mut command = Command::new(home.join("bin/rust-mcp-filesystem"));
    command.arg(&bench.root);
    command
}

pub fn node_server(bench: &Bench) -> Command {
    let home = install(
        "npm",
        &["install", "--silent", "--save-exact", NODE_PEER, "--prefix"],
    );
    let mut command = Command::new("node");
    command
        .arg(home.join("node_modules/.bin/mcp-server-filesystem"))
        .arg(&bench.root);
    command
}

/// From sending the request to having the answer's last byte.
pub fn round_trip(client: &mut Client, (tool, arguments): &Call, wanted: &[&str]) -> Duration {
    let exchange = || {
        client.send_call(tool, arguments.clone());
        client.receive_line()
    };
    timed(exchange, |line| {
        wanted
            .iter()
            .all(|word| texts(&line.parse::<Value>().unwrap()["result"])[0].contains(word))
    })
}

fn race(job: &str, turns: usize, mut runs: Vec<impl FnMut() -> Duration>) -> Vec<Times> {
    let mut sides: Vec<Side<'_>> = NAMES
        .into_iter()
        .zip(&mut runs)
        .map(|(name, run)| (name, run as _))
        .collect();
    compare(job, turns, 1, &mut sides)
}

pub fn run(bench: &Bench) {
    let line = format!("let total = \"{}\";\n", "x".repeat(48));
    let (small, large) = (line.repeat(64), line.repeat(768));
    bench.write("small.txt", &small);
    bench.write("large.txt", &large);
    bench.write("long.log", files::lines(3_000_000));
    bench.folder("folder", 500);
    let mut commands = [
        bench.command(&["serve"]),
        rust_server(bench),
        node_server(bench),
    ];
    let path = |name: &str| json!({ "path": bench.root.join(name) });
    let calls = |ours: &'static str, theirs: &'static str, name: &str| {
        vec![
            (ours, path(name)),
            (theirs, path(name)),
            (theirs, path(name)),
        ]
    };
    let deep =
        |offset: u32| json!({ "path": bench.root.join("long.log"), "offset": offset, "limit": 1 });

    let mut clients = commands.each_mut().map(Client::start);
    let mut results = Vec::new();
    for (job, turns, calls, wanted, target) in [
        (
            "read 4 KiB",
            3000,
            calls("read", "read_text_file", "small.txt"),
            &[&*small][..],
            1.8,
        ),
        (
            "read 48 KiB",
            2000,
            calls("read", "read_text_file", "large.txt"),
            &[&*large],
            1.8,
        ),
        (
            "list 500 entries",
            500,
            calls("list_files", "list_directory_with_sizes", "folder"),
            &["f000000.txt", "f000499.txt"],
            1.0,
        ),
        // The Node server has no way to ask for this. The Rust one counts lines from 0.
        (
            "line 2,999,999",
            50,
            vec![
                ("read", deep(2_999_999)),
                ("read_file_lines", deep(2_999_998)),
            ],
            &["line 2999999"],
            0.5,
        ),
    ] {
        let times = race(
            job,
            turns,
            clients
                .iter_mut()
                .zip(&calls)
                .map(|(client, call)| move || round_trip(client, call, wanted))
                .collect(),
        );
        let against = format!("over MCP, {job}, against {}", NAMES[1]);
        headline(&against, times[0].p50 / times[1].p50, target);
        results.push((job, times));
    }
    let reads = calls("read", "read_text_file", "small.txt");
    throughput(&mut clients, &reads, &small);
    revisions(&mut clients[0], &small);
    println!("peak memory");
    NAMES.iter().zip(&clients).for_each(|(name, client)| {
        println!(
            "  {name:28} {:.1} MiB",
            mebibytes(client.child.id(), "VmHWM")
        )
    });
    idle(&mut clients[0]);

    let start = |command: &mut Command, call: &Call| {
        let first_answer = || {
            let mut client = Client::start(command);
            client.request("tools/list", json!({}));
            (client.call(call.0, call.1.clone()), client)
        };
        timed(first_answer, |(result, _)| texts(&result)[0] == small)
    };
    let times = race(
        "start, list the tools, first read",
        30,
        commands
            .iter_mut()
            .zip(&reads)
            .map(|(command, call)| move || start(command, call))
            .collect(),
    );
    at_most("times the Node server", times[0].p50 / times[2].p50, 0.1);
    results.push(("start to first answer", times));
    let cold = start(
        commands[0].env("XDG_CACHE_HOME", bench.base.join("empty-cache")),
        &reads[0],
    );
    println!(
        "  filecell's very first start, which compiles `read`: {:.2} s",
        cold.as_secs_f64()
    );
    let picture = Path::new(env!("CARGO_TARGET_TMPDIR")).join("performance.svg");
    std::fs::write(&picture, chart::draw(&results)).unwrap();
    println!("the chart is in {}", picture.display());
}

/// Each answer is followed at once by another request.
fn throughput(clients: &mut [Client], reads: &[Call], wanted: &str) {
    const UNDER_WAY: usize = 16;
    const CALLS: usize = 2000;
    let run = |client: &mut Client, (tool, arguments): &Call| {
        let exchange = || {
            let mut answers = Vec::new();
            for number in 0..CALLS + UNDER_WAY {
                if number >= UNDER_WAY {
                    answers.push(client.receive_line());
                }
                if number < CALLS {
                    client.send_call(tool, arguments.clone());
                }
            }
            answers
        };
        let is_right =
            |line: &String| texts(&line.parse::<Value>().unwrap()["result"])[0] == wanted;
        timed(exchange, |answers| answers.iter().all(is_right))
    };
    let sides = clients.iter_mut().zip(reads);
    let times = race(
        &format!("{CALLS} reads of 4 KiB, with {UNDER_WAY} under way"),
        11,
        sides
            .map(|(client, call)| move || run(client, call))
            .collect(),
    );
    let job = format!(
        "calls a second with {UNDER_WAY} under way, against {}",
        NAMES[1]
    );
    at_least(&job, times[1].p50 / times[0].p50, 0.8);
    add_row(&job, times[1].p50 / times[0].p50, "at least 0.8");
}

/// A request that names its revision has more to parse and check.
fn revisions(client: &mut Client, wanted: &str) {
    let client = RefCell::new(client);
    let read = |meta: Value| {
        let mut client = client.borrow_mut();
        let exchange = || {
            client.send(
                "tools/call",
                json!({ "name": "read", "arguments": { "path": "small.txt" }, "_meta": meta }),
            );
            client.receive_line()
        };
        timed(exchange, |line| {
            texts(&line.parse::<Value>().unwrap()["result"])[0] == wanted
        })
    };
    let named = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let (mut earlier, mut later) = (|| read(json!({})), || read(named.clone()));
    compare(
        "read 4 KiB from filecell, by revision",
        3000,
        1,
        &mut [("2025-06-18", &mut earlier), ("2026-07-28", &mut later)],
    );
}

fn idle(client: &mut Client) {
    client.request("tools/list", json!({}));
    let pid = client.child.id();
    let threads = || {
        std::fs::read_dir(format!("/proc/{pid}/task"))
            .unwrap()
            .map(|thread| thread.unwrap().path())
    };
    let wakes = || {
        threads()
            .map(|thread| {
                status(&thread, "voluntary_ctxt_switches")
                    + status(&thread, "nonvoluntary_ctxt_switches")
            })
            .sum::<f64>()
    };
    // Tokio's spare threads end after ten seconds.
    std::thread::sleep(Duration::from_secs(11));
    let before = wakes();
    std::thread::sleep(Duration::from_secs(5));
    println!("idle, after all of the above");
    at_most("MiB resident", mebibytes(pid, "VmRSS"), 64.0);
    at_most("wake-ups in 5 s", wakes() - before, 0.0);
}

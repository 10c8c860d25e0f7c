//! A bounded load run on loopback: new tenants come to two replicas behind nginx, which are reloaded
//! again and again, and one of which is killed on the way.

use crate::client::texts;
use crate::gateway::{Gateway, Process, call, replica, token};
use crate::measure::{Bench, Times, at_most, mebibytes, version};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const TENANTS: usize = 100_000;
const CLIENTS: usize = 64;
const KILLED_AT: usize = 60_000;
const RELOAD_EVERY: usize = 2500;
const MEASURE_EVERY: usize = 10_000;
const MAX_TRIES: usize = 5;

fn nginx(bench: &Bench, upstreams: [&str; 2]) -> (Process, String) {
    let address = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    // It tries each request once, so that the clients know how many records to expect.
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log nginx.log crit; events {{}}
         http {{ access_log off; keepalive_requests 1000000; {temporary}
           upstream filecell {{ server {}; server {}; keepalive {CLIENTS}; }}
           server {{ listen {address}; location / {{
             proxy_pass http://filecell; proxy_next_upstream off; proxy_http_version 1.1; proxy_set_header Connection \"\"; proxy_set_header Host $host; }} }} }}",
        upstreams[0], upstreams[1]
    );
    std::fs::write(bench.base.join("nginx.conf"), config).unwrap();
    let process = Process(
        Command::new("nginx")
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(&bench.base)
            .spawn()
            .unwrap(),
    );
    let is_up = |_| {
        std::net::TcpStream::connect(address)
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(50)))
            .is_ok()
    };
    assert!((0..100).any(is_up), "nginx did not start");
    (process, address.to_string())
}

/// What one client has seen.
#[derive(Default)]
struct Seen {
    /// The trace of each answered request that must have a record, and how long it took.
    recorded: Vec<(usize, Duration)>,
    unanswered: usize,
}

struct Client<'a> {
    gateway: Gateway,
    traces: &'a AtomicUsize,
    seen: Seen,
}

impl Client<'_> {
    /// Tries again if the replica dies, as a gateway would.
    fn send(&mut self, token: &str, method: &str, path: &str, body: &str) -> String {
        for tries in 0..MAX_TRIES {
            let (trace, sent) = (self.traces.fetch_add(1, SeqCst), Instant::now());
            let Some((status, answer)) = self.gateway.send(token, trace, method, path, body) else {
                self.seen.unanswered += 1;
                continue;
            };
            // The replica that died may have acknowledged it already.
            let is_done = method == "DELETE" && status == 404 && tries > 0;
            assert!(
                status < 300 || is_done,
                "{status} for {method} {path}: {answer}"
            );
            if path != "/outbox" {
                self.seen.recorded.push((trace, sent.elapsed()));
            }
            return answer;
        }
        panic!("no replica answers");
    }

    fn serve(&mut self, number: usize) {
        let tenant = format!("t{number}");
        let (token, path) = (token(&tenant), json!({ "path": "uploads/own.txt" }));
        self.send(&token, "POST", "/ingest?name=own.txt", &tenant);
        let read: Value = self
            .send(&token, "POST", "/mcp", &call("read", path.clone()))
            .parse()
            .unwrap();
        assert_eq!(texts(&read["result"])[0], tenant, "a crossed answer");
        assert!(
            self.send(&token, "POST", "/mcp", &call("attach_file", path))
                .contains("queued")
        );
        let listed: Value = self.send(&token, "GET", "/outbox", "").parse().unwrap();
        let entries = listed["entries"].as_array().unwrap();
        assert!(!entries.is_empty(), "an attachment is lost");
        for entry in entries {
            let path = format!("/outbox/{}", entry["id"].as_str().unwrap());
            assert_eq!(
                self.send(&token, "GET", &path, ""),
                tenant,
                "a crossed attachment"
            );
            self.send(&token, "DELETE", &path, "");
        }
    }
}

pub fn run(bench: &Bench) {
    let Some(proxy) = version("nginx", "-v", "nginx-light") else {
        return;
    };
    let ((survivor, first), (victim, second)) = (replica(bench), replica(bench));
    let (_nginx, address) = nginx(bench, [&first, &second]);
    println!("{TENANTS} tenants, {CLIENTS} clients, {proxy}");

    let (begun, traces, started) = (AtomicUsize::new(0), AtomicUsize::new(1), Instant::now());
    let client = || {
        let mut client = Client {
            gateway: Gateway::new(&address),
            traces: &traces,
            seen: Seen::default(),
        };
        while let number @ ..TENANTS = begun.fetch_add(1, SeqCst) {
            client.serve(number);
        }
        client.seen
    };
    let mut seen = Seen::default();
    std::thread::scope(|scope| {
        let clients = Vec::from_iter((0..CLIENTS).map(|_| scope.spawn(client)));
        let wait_for = |mark| {
            while begun.load(SeqCst) < mark && !clients.iter().all(|client| client.is_finished()) {
                std::thread::sleep(Duration::from_millis(5));
            }
        };
        disturb_and_measure(&survivor, victim, wait_for);
        for client in clients {
            let own = client.join().unwrap();
            seen.recorded.extend(own.recorded);
            seen.unanswered += own.unanswered;
        }
    });
    let requests = traces.load(SeqCst) - 1;
    let times = Times::of(seen.recorded.iter().map(|(_, took)| *took).collect());
    println!(
        "  {requests} requests at {:.0} a second, p50 {:.1} ms, p99 {:.1} ms; {} got no answer and were sent again; none was crossed",
        requests as f64 / started.elapsed().as_secs_f64(),
        times.p50,
        times.p99,
        seen.unanswered
    );
    check_state(bench, &seen, requests);
}

fn disturb_and_measure(survivor: &Process, victim: Process, wait_for: impl Fn(usize)) {
    let (pid, mut victim, mut memory, mut descriptors) =
        (survivor.0.id(), Some(victim), Vec::new(), 0);
    for mark in (RELOAD_EVERY..=TENANTS).step_by(RELOAD_EVERY) {
        wait_for(mark);
        if mark % MEASURE_EVERY == 0 {
            let (resident, open) = (
                mebibytes(pid, "VmRSS"),
                std::fs::read_dir(format!("/proc/{pid}/fd"))
                    .unwrap()
                    .count(),
            );
            println!(
                "  at {mark:6} tenants the first replica has {resident:.1} MiB and {open} descriptors"
            );
            memory.push(resident);
            descriptors = open.max(descriptors);
        }
        if victim.take_if(|_| mark == KILLED_AT).is_some() {
            println!("  the second replica gets SIGKILL");
        }
        for replica in victim.iter().chain([survivor]) {
            kill_process(Pid::from_child(&replica.0), Signal::HUP).unwrap();
        }
    }
    // The survivor has twice the requests under way after the kill, so each half is judged apart.
    let (before, after) = memory.split_at(KILLED_AT / MEASURE_EVERY);
    // Not a ratio: the start includes code, which the system can page out at any time.
    let growth = |half: &[f64]| half[half.len() - 1] - half[0];
    at_most(
        "MiB more at the end of a half than at its start",
        growth(before).max(growth(after)),
        20.0,
    );
    at_most(
        "descriptors for each client",
        descriptors as f64 / CLIENTS as f64,
        10.0,
    );
}

fn check_state(bench: &Bench, seen: &Seen, requests: usize) {
    // With no --workspace, which would leave out the tenants' records.
    let audit = |action: &str| {
        let mut command = std::process::Command::new(crate::measure::BINARY);
        command
            .args(["audit", action, "--json", "--state"])
            .arg(bench.base.join("state"));
        command
    };
    let mut show = Process(audit("show").stdout(Stdio::piped()).spawn().unwrap());
    let (mut records, mut attached, mut fetched) =
        (vec![0; requests + 1], HashSet::new(), HashSet::new());
    for line in BufReader::new(show.0.stdout.take().unwrap()).lines() {
        let record: Value = line.unwrap().parse().unwrap();
        let text = |pointer| {
            record
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        assert_eq!(text("/workspace"), format!("tenant:{}", text("/caller")));
        match (text("/event"), text("/tool")) {
            ("effect.intent", _) => continue,
            ("tool.call", "attach_file") => drop(attached.insert(text("/effects/0/id").to_owned())),
            ("attachment.fetched", _) => drop(fetched.insert(text("/arguments/id").to_owned())),
            _ => {}
        }
        records[usize::from_str_radix(&text("/traceparent")[3..35], 16).unwrap()] += 1;
    }
    assert!(
        seen.recorded.iter().all(|(trace, _)| records[*trace] == 1)
            && records.iter().all(|count| *count <= 1),
        "a record is lost or doubled"
    );
    let left = std::fs::read_dir(bench.base.join("state/outbox"))
        .unwrap()
        .flatten();
    let left = left
        .filter(|file| {
            file.path()
                .extension()
                .is_some_and(|extension| extension == "json")
        })
        .count();
    assert!(
        attached.is_subset(&fetched) && attached.len() >= TENANTS && left == 0,
        "an attachment was not fetched"
    );
    assert!(audit("verify").output().unwrap().status.success());
    println!(
        "  every answered request has exactly one record, both chains verify, and all {} attachments were fetched",
        fetched.len()
    );
}

//! A bounded load run on loopback: two replicas behind nginx, one of which is killed on the way.

use crate::client::texts;
use crate::measure::{BINARY, Bench, Times, mebibytes, version};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const WORKSPACES: usize = 1000;
const CLIENTS: usize = 64;
const CALLS: usize = 100_000;
const KILLED_AT: usize = 60_000;
const LONGEST_RUN: Duration = Duration::from_secs(600);

/// Ended however the run ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn replica(bench: &Bench) -> (Process, String) {
    let mut command = Command::new(BINARY);
    let mut child = command
        .args(["serve", "--http", "0", "--config", "filecell.toml"])
        .current_dir(&bench.base)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let address = lines.next().unwrap().split('/').nth(2).unwrap().into();
    std::thread::spawn(|| lines.for_each(|line| eprintln!("{line}")));
    (Process(child), address)
}

fn nginx(bench: &Bench, upstreams: [&str; 2]) -> (Process, String) {
    let address = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log nginx.log crit; events {{}}
         http {{ access_log off; keepalive_requests 1000000; {temporary}
           upstream filecell {{ server {}; server {}; keepalive {CLIENTS}; }}
           server {{ listen {address}; location / {{
             proxy_pass http://filecell; proxy_http_version 1.1; proxy_set_header Connection \"\"; proxy_set_header Host $host; }} }} }}",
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
    (process, format!("http://{address}/mcp"))
}

/// The numbers of the calls that were answered, and how long each took.
fn client(url: &str, issued: &AtomicUsize, started: Instant) -> Vec<(usize, Duration)> {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .proxy(None)
        .timeout_global(Some(Duration::from_secs(30)))
        .build()
        .into();
    let numbers = std::iter::repeat_with(|| issued.fetch_add(1, SeqCst))
        .take_while(|number| *number < CALLS && started.elapsed() < LONGEST_RUN);
    let call = |number: usize| {
        let tenant = number * 7919 % WORKSPACES;
        // The limit is a harmless way to get the call's number into its record.
        let params =
            json!({ "name": "read", "arguments": { "path": "own.txt", "limit": number + 1 } });
        let request = agent
            .post(url)
            .header("Authorization", format!("Bearer token-{tenant}"))
            .header("Accept", "application/json, text/event-stream");
        let (body, sent) = (
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
                .to_string(),
            Instant::now(),
        );
        let answer: Value = request
            .content_type("application/json")
            .send(body)
            .ok()?
            .body_mut()
            .read_to_string()
            .ok()?
            .parse()
            .unwrap();
        assert_eq!(
            texts(&answer["result"])[0],
            format!("tenant {tenant}"),
            "an answer from another tenant's files"
        );
        Some((number, sent.elapsed()))
    };
    numbers.filter_map(call).collect()
}

pub fn run(bench: &Bench) {
    let Some(proxy) = version("nginx", "-v", "nginx-light") else {
        return;
    };
    let mut config = "state = \"state\"\n".to_owned();
    for tenant in 0..WORKSPACES {
        bench.write(&format!("{tenant}/own.txt"), format!("tenant {tenant}"));
        let digest = hex::encode(Sha256::digest(format!("token-{tenant}")));
        let _ = writeln!(
            config,
            "[workspaces.t{tenant}]\npath = \"ws/{tenant}\"\n[[token]]\nsha256 = \"{digest}\"\nworkspace = \"t{tenant}\"\ncaller = \"c\""
        );
    }
    std::fs::write(bench.base.join("filecell.toml"), config).unwrap();
    let ((survivor, first), (victim, second)) = (replica(bench), replica(bench));
    let (_nginx, url) = nginx(bench, [&first, &second]);
    println!("{CALLS} calls, {CLIENTS} clients, {WORKSPACES} workspaces, {proxy}");

    let (issued, started, mut victim) = (AtomicUsize::new(0), Instant::now(), Some(victim));
    let answered: Vec<_> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS)
            .map(|_| scope.spawn(|| client(&url, &issued, started)))
            .collect();
        for mark in [10_000, 35_000, KILLED_AT, 80_000, 99_000] {
            while issued.load(SeqCst) < mark && !clients.iter().all(|client| client.is_finished()) {
                std::thread::sleep(Duration::from_millis(5));
            }
            let pid = survivor.0.id();
            let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd"))
                .unwrap()
                .count();
            println!(
                "  at {mark:6} calls the first replica has {:.1} MiB and {descriptors} descriptors",
                mebibytes(pid, "VmRSS")
            );
            if victim.take_if(|_| mark == KILLED_AT).is_some() {
                println!("  the second replica gets SIGKILL");
            }
        }
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });
    let (rate, times) = (
        answered.len() as f64 / started.elapsed().as_secs_f64(),
        Times::of(answered.iter().map(|(_, took)| *took).collect()),
    );
    println!(
        "  answered {}, at {rate:.0} a second, p50 {:.1} ms, p99 {:.1} ms, each from its own tenant's file",
        answered.len(),
        times.p50,
        times.p99
    );

    let mut records = vec![0; CALLS];
    for line in bench
        .command(&["audit", "show", "--json"])
        .output()
        .unwrap()
        .stdout
        .lines()
    {
        records[line.unwrap().parse::<Value>().unwrap()["arguments"]["limit"]
            .as_u64()
            .unwrap() as usize
            - 1] += 1;
    }
    assert!(
        answered.iter().all(|(number, _)| records[*number] == 1)
            && records.iter().all(|count| *count <= 1),
        "a record is lost or doubled"
    );
    assert!(
        bench
            .command(&["audit", "verify"])
            .output()
            .unwrap()
            .status
            .success()
    );
    println!(
        "  {} records: exactly one for every answered call, and both chains verify",
        records.iter().sum::<usize>()
    );
}

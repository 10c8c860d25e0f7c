//! Scratch folders, timing and reporting.

use crate::client::{Client, texts};
use filecell::{Host, Reply, Workspace};
use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_filecell");

/// How many figures have been outside their bounds.
pub static MISSES: AtomicUsize = AtomicUsize::new(0);

/// The comparisons that are shown again at the end, as rows of a table.
pub static HEADLINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Bench {
    pub base: PathBuf,
    pub root: PathBuf,
    pub runtime: tokio::runtime::Runtime,
    _folder: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        fs::create_dir(base.join("ws")).unwrap();
        Self {
            root: base.join("ws"),
            base,
            runtime: runtime(),
            _folder: folder,
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn folder(&self, name: &str, entries: usize) {
        (0..entries).for_each(|number| {
            self.write(
                &format!("{name}/f{number:06}.txt"),
                "x".repeat(number % 100),
            )
        });
    }

    /// Writes entries straight into the outbox, with no index. `workspace` says whose each is.
    pub fn fill_outbox(&self, entries: usize, workspace: impl Fn(usize) -> String) {
        for number in 0..entries {
            let id = format!("00000000-0000-7000-8000-{number:012}");
            let entry = serde_json::json!({
                "v": 1, "time": "2026-01-01T00:00:00Z", "workspace": workspace(number), "caller": "c",
                "idempotency_key": "k", "id": id, "name": "a", "media_type": "text/plain", "bytes": 1,
                "sha256": "", "status": "queued",
            });
            self.write(&format!("../state/outbox/{id}.bin"), "x");
            self.write(&format!("../state/outbox/{id}.json"), entry.to_string());
        }
    }

    /// On the disk, text is kept by the content, and so whatever a file's times are.
    pub fn forget_text(&self) {
        let _ = fs::remove_dir_all(self.base.join("state/kept-text"));
    }

    /// Makes the host forget what it has decoded or unpacked of these files.
    pub fn touch(&self, names: &[impl AsRef<std::path::Path>]) {
        for name in names {
            let file = fs::File::open(self.root.join(name)).unwrap();
            file.set_modified(std::time::SystemTime::now()).unwrap();
        }
        self.forget_text();
        // A file is hashed while it is so new that its times might not show the next change.
        std::thread::sleep(Duration::from_millis(25));
    }

    /// With the audit log on, as it always is.
    pub fn workspace(&self) -> Workspace {
        self.runtime
            .block_on(Host::builder().state(self.base.join("state")).build())
            .unwrap()
            .workspace(&self.root)
            .open()
            .unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(arguments)
            .arg("--workspace")
            .arg(&self.root)
            .arg("--state")
            .arg(self.base.join("state"));
        command
    }

    /// One that finds no text kept.
    pub fn serve(&self) -> Client {
        self.forget_text();
        self.serve_with(&[])
    }

    pub fn serve_with(&self, flags: &[&str]) -> Client {
        Client::start(self.command(&["serve"]).args(flags))
    }

    pub fn pages(&self, workspace: &Workspace, tool: &str, arguments: Value) -> Vec<Reply> {
        let call = |arguments: Value| {
            self.runtime
                .block_on(workspace.call("bench", tool, arguments))
                .unwrap()
        };
        std::iter::successors(Some(call(arguments)), |reply| {
            reply.next.clone().map(|next| call(next.into()))
        })
        .collect()
    }
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
}

pub fn payloads(pages: &[Reply]) -> String {
    pages
        .iter()
        .filter(|page| page.content.len() > 1)
        .filter_map(|page| page.content[0].as_text())
        .collect()
}

/// Makes next calls to the end, and shows each payload to `visit`.
pub fn follow(client: &mut Client, tool: &str, mut arguments: Value, mut visit: impl FnMut(&str)) {
    while arguments.is_object() {
        let mut result = client.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        visit(texts(&result)[0]);
        arguments = result["_meta"]["filecell/next"].take();
    }
}

/// Times `work`, and then checks its answer off the clock.
pub fn timed<T>(work: impl FnOnce() -> T, check: impl FnOnce(T) -> bool) -> Duration {
    let started = Instant::now();
    let answer = work();
    let took = started.elapsed();
    assert!(check(answer), "a wrong answer");
    took
}

/// In milliseconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub p50: f64,
    pub p99: f64,
}

impl Times {
    pub fn of(mut samples: Vec<Duration>) -> Self {
        samples.sort();
        let at = |percent: usize| samples[samples.len() * percent / 100].as_secs_f64() * 1000.0;
        Self {
            p50: at(50),
            p99: at(99),
        }
    }
}

pub type Side<'a> = (&'a str, &'a mut dyn FnMut() -> Duration);

/// Runs the sides by turns in shuffled order, `burst` times each a turn, after one turn to warm up.
pub fn compare(job: &str, turns: usize, burst: usize, sides: &mut [Side<'_>]) -> Vec<Times> {
    let mut samples = vec![Vec::new(); sides.len()];
    let (mut order, mut rng) = (Vec::from_iter(0..sides.len()), fastrand::Rng::with_seed(1));
    for turn in 0..=turns {
        // A side that always followed the same one would always inherit its leftovers.
        rng.shuffle(&mut order);
        for &index in &order {
            samples[index].extend((0..burst).map(|_| sides[index].1()).filter(|_| turn > 0));
        }
    }
    let times: Vec<_> = samples.into_iter().map(Times::of).collect();
    println!("{job}");
    for ((name, _), Times { p50, p99 }) in sides.iter().zip(&times) {
        println!("  {name:28} p50 {p50:10.4} ms   p99 {p99:10.4} ms");
    }
    times
}

pub fn at_most(what: &str, value: f64, bound: f64) {
    report(what, value, &format!("at most {bound}"), value <= bound);
}

pub fn at_least(what: &str, value: f64, bound: f64) {
    report(what, value, &format!("at least {bound}"), value >= bound);
}

/// As [`at_most`], for a row of the table.
pub fn headline(job: &str, ratio: f64, bound: f64) {
    at_most(job, ratio, bound);
    add_row(job, ratio, &format!("at most {bound}"));
}

pub fn add_row(job: &str, ratio: f64, bound: &str) {
    let row = format!("| {job} | {ratio:.2} | {bound} |");
    HEADLINES.lock().unwrap().push(row);
}

fn report(what: &str, value: f64, bound: &str, is_met: bool) {
    println!(
        "  => {what}: {value:.2} ({bound}) {}",
        if is_met { "met" } else { "MISSED" }
    );
    MISSES.fetch_add(usize::from(!is_met), Ordering::Relaxed);
}

/// A number from a process's status, such as `VmHWM`, in the kernel's own unit.
pub fn status(path: impl AsRef<std::path::Path>, field: &str) -> f64 {
    let status = fs::read_to_string(path.as_ref().join("status")).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix(field)?
                .split_whitespace()
                .nth(1)?
                .parse()
                .ok()
        })
        .unwrap()
}

pub fn mebibytes(pid: u32, field: &str) -> f64 {
    status(format!("/proc/{pid}"), field) / 1024.0
}

/// The first line of a program's version. If it is not installed, says so and gives `None`.
pub fn version(program: &str, flag: &str, package: &str) -> Option<String> {
    let output = Command::new(program).arg(flag).output();
    let output = output
        .inspect_err(|_| {
            println!("SKIPPED: {program} is not installed; it is in Debian's package {package}")
        })
        .ok()?;
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        .lines()
        .next()
        .map(String::from)
}

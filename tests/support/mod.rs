//! A scratch workspace, and the ways to call tools on it.

pub mod archives;
pub mod files;
pub mod jwt;
pub mod mcp;
#[allow(dead_code, reason = "only the data cases use it")]
pub mod package;
pub mod probe;
pub mod tenants;
pub mod web;

use filecell::{Host, HostBuilder, Limits, Reply, Workspace};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_filecell");
pub const NOBODY: u32 = 65534;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn guest(name: &str) -> PathBuf {
    repository().join(format!("tests/guests/built/{name}.wasm"))
}

/// The tests' own `XDG_CACHE_HOME`. It is kept between runs, since compiling takes most of a first one.
pub fn cache_home() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub fn host_builder() -> HostBuilder {
    Host::builder().cache(cache_home().join("filecell"))
}

/// The command, with no flags.
pub fn filecell() -> Command {
    let mut command = Command::new(BINARY);
    command.env("XDG_CACHE_HOME", cache_home());
    command
}

/// Whether the temporary folder takes names that differ in case or normal form for one, as APFS
/// does. Two such names cannot both exist there, and none needs a fallback to be found.
pub fn folds_names() -> bool {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("\u{e4}"), "").unwrap();
    ["a\u{308}", "\u{c4}"]
        .iter()
        .any(|name| folder.path().join(name).exists())
}

pub fn make_pipe(path: &Path) {
    Ran::from(Command::new("mkfifo").arg(path)).exits(0);
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

pub fn limits(pairs: &[(&str, &str)]) -> Limits {
    pairs.iter().fold(Limits::new(), |limits, (name, value)| {
        limits.set(name, value).unwrap()
    })
}

pub fn payload(reply: &Reply) -> &str {
    reply.content[0].as_text().unwrap()
}

pub fn notes(reply: &Reply) -> &str {
    reply.content.last().unwrap().as_text().unwrap()
}

/// Waits for something that another thread or process is about to do.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, words: &[&str]) {
    let text = text.as_ref();
    for word in words {
        assert!(
            text.contains(word),
            "{word:?} is not in {:?}",
            &text[..text.floor_char_boundary(3000)]
        );
    }
}

/// Makes next calls to the end.
pub async fn pages(workspace: &Workspace, tool: &str, arguments: Value) -> Vec<Reply> {
    let (mut pages, mut next) = (Vec::new(), Some(arguments));
    while let Some(arguments) = next {
        let reply = workspace.call("test", tool, arguments).await.unwrap();
        next = reply.next.clone().map(Value::Object);
        pages.push(reply);
        assert!(pages.len() < 100_000, "paging does not end");
    }
    pages
}

pub fn joined(pages: &[Reply]) -> String {
    pages
        .iter()
        .filter(|page| page.content.len() > 1)
        .map(payload)
        .collect()
}

/// Every file's content, and `None` for a folder.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            all.extend(tree(&path));
        }
        all.insert(path.clone(), fs::read(path).ok());
    }
    all
}

pub struct Scratch {
    pub base: PathBuf,
    pub root: PathBuf,
    pub state: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        self.out.parse().unwrap()
    }
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        fs::create_dir(base.join("ws")).unwrap();
        Self {
            root: base.join("ws"),
            state: base.join("state"),
            base,
            _folder: folder,
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a file beside the workspace, and gives its path.
    pub fn beside(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.base.join(name), content).unwrap();
        self.base.join(name).to_str().unwrap().into()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub async fn open(&self, host: HostBuilder) -> Workspace {
        host.state(&self.state)
            .build()
            .await
            .unwrap()
            .workspace(&self.root)
            .open()
            .unwrap()
    }

    pub async fn with_limits(&self, pairs: &[(&str, &str)]) -> Workspace {
        self.open(host_builder().allow_write(true).limits(limits(pairs)))
            .await
    }

    /// With every built-in tool.
    pub async fn managed(&self, pairs: &[(&str, &str)]) -> Workspace {
        self.open(
            host_builder()
                .allow_write(true)
                .allow_manage(true)
                .limits(limits(pairs)),
        )
        .await
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(Path::new(BINARY), arguments)
    }

    fn command_of(&self, binary: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary);
        command
            .args(arguments)
            .arg("--workspace")
            .arg(&self.root)
            .arg("--state")
            .arg(&self.state)
            .env("XDG_CACHE_HOME", cache_home())
            .current_dir(&self.base);
        command
    }

    /// As a user whom permissions bind: `uid` if the tests run as root, and else their own.
    pub fn command_as(&self, uid: u32, arguments: &[&str]) -> Command {
        if !is_root() {
            return self.command(arguments);
        }
        // That user may not be able to reach the build folder.
        let copy = self.base.join("filecell");
        if !copy.exists() && fs::hard_link(BINARY, &copy).is_err() {
            Ran::from(Command::new("cp").arg(BINARY).arg(&copy)).exits(0);
        }
        fs::set_permissions(&self.base, fs::Permissions::from_mode(0o1777)).unwrap();
        let mut command = self.command_of(&copy, arguments);
        command
            .uid(uid)
            .gid(uid)
            .env("XDG_CACHE_HOME", self.base.join(format!("cache-{uid}")));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::from(&mut self.command(arguments))
    }

    /// Of every workspace that uses the state folder.
    pub fn records(&self) -> Vec<Value> {
        Ran::from(
            filecell()
                .args(["audit", "show", "--json", "--state"])
                .arg(&self.state),
        )
        .exits(0)
        .out
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
    }

    /// One field of every record, as text.
    pub fn logged(&self, field: &str) -> Vec<String> {
        self.records()
            .iter()
            .map(|record| record[field].as_str().unwrap_or_default().into())
            .collect()
    }

    pub fn in_state(&self, folder: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = fs::read_dir(self.state.join(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort();
        files
    }
}

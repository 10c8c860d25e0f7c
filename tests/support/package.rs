//! Calls through the installed Python and Node packages, by the scripts in `tests/packages`.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

#[derive(Clone, Copy, Debug)]
pub enum Language {
    Python,
    Node,
}

/// The folder that `tests/packages/install.sh` filled, if `FILECELL_INSTALLED` names one.
pub fn installed() -> Option<PathBuf> {
    std::env::var_os("FILECELL_INSTALLED").map(PathBuf::from)
}

pub struct Gateway {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Gateway {
    /// `setup` has `root` and `state`, and may have `allow_write`, `allow_manage`, `deny`, `limits` and `offer`.
    pub fn start(language: Language, setup: &Value, cache_home: &std::path::Path) -> Self {
        let folder = installed().unwrap();
        let (program, script) = match language {
            Language::Python => (folder.join("venv/bin/python"), "caller.py"),
            Language::Node => ("node".into(), "caller.mjs"),
        };
        let mut child = Command::new(program)
            .arg(folder.join(script))
            .arg(setup.to_string())
            .env("XDG_CACHE_HOME", cache_home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output }
    }

    /// Gives `error`, or else the reply's fields and the `seconds` that the script waited for it.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let request = format!("{}\n", json!({ "tool": tool, "arguments": arguments }));
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(request.as_bytes())
            .unwrap();
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }

    pub fn close(mut self) {
        assert!(self.child.wait().unwrap().success());
    }
}

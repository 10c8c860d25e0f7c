//! A plain MCP client over a child's standard input and output.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revision {
    WithBatches,
    WithHandshake,
    /// It has no `initialize`, and each request says which revision it is on.
    Stateless,
}

impl Revision {
    pub fn name(self) -> &'static str {
        match self {
            Self::WithBatches => "2025-03-26",
            Self::WithHandshake => "2025-06-18",
            Self::Stateless => "2026-07-28",
        }
    }

    /// The `_meta` of a request.
    pub fn meta(self) -> Value {
        match self {
            Self::Stateless => json!({
                "io.modelcontextprotocol/protocolVersion": self.name(),
                "io.modelcontextprotocol/clientCapabilities": {},
            }),
            _ => json!({}),
        }
    }
}

pub struct Client {
    pub child: Child,
    output: BufReader<ChildStdout>,
    revision: Revision,
    /// Its `clientInfo`.
    about: Value,
    last_id: u64,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        Self::start_on(command, Revision::WithHandshake)
    }

    pub fn start_on(command: &mut Command, revision: Revision) -> Self {
        Self::start_as("test", command, revision)
    }

    pub fn start_as(name: &str, command: &mut Command, revision: Revision) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut client = Self {
            child,
            output,
            revision,
            about: json!({ "name": name, "version": "1" }),
            last_id: 0,
        };
        if revision != Revision::Stateless {
            let params = json!({ "protocolVersion": revision.name(), "capabilities": {}, "clientInfo": client.about });
            client.request("initialize", params);
            client.send_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        }
        client
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(&[line.as_ref(), b"\n"].concat())
            .unwrap();
    }

    /// Gives the request's id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.revision == Revision::Stateless {
            params["_meta"] = self.revision.meta();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = self.about.clone();
        }
        self.last_id += 1;
        self.send_line(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
                .to_string(),
        );
        self.last_id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )
    }

    pub fn receive(&mut self) -> Value {
        self.receive_line().parse().unwrap()
    }

    pub fn receive_line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(
            self.output.read_line(&mut line).unwrap(),
            0,
            "the server closed its output"
        );
        assert!(line.len() <= 8 << 20, "a reply that clients would drop");
        line
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let answer = self.receive();
        assert_eq!(answer["id"], id);
        answer
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        assert!(answer["result"].is_object(), "{answer}");
        answer["result"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn texts(result: &Value) -> Vec<&str> {
    result["content"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|block| block["text"].as_str())
        .collect()
}

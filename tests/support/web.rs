//! HTTP on loopback: a receiver for the webhook, and `filecell serve --http` with a client for it.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Message {
    pub first_line: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Message {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let mut head = reader
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let first_line = head.next().unwrap();
        let headers: HashMap<_, _> = head
            .map(|line| {
                line.split_once(':')
                    .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
                    .unwrap()
            })
            .collect();
        let mut body = vec![
            0;
            headers
                .get("content-length")
                .map_or(0, |length| length.parse().unwrap())
        ];
        reader.read_exact(&mut body).unwrap();
        Self {
            first_line,
            headers,
            body,
        }
    }

    pub fn status(&self) -> u16 {
        self.first_line[9..12].parse().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| {
            panic!(
                "{}: {}",
                self.first_line,
                String::from_utf8_lossy(&self.body)
            )
        })
    }
}

/// Answers each request with the status that its `Filecell-Target` names, never for `silence`, and
/// else with 204.
pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Message>>>,
}

impl Receiver {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self {
            url: format!("http://{}/bills", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, url) = (receiver.requests.clone(), receiver.url.clone());
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = Message::read(&stream);
                let target = request
                    .headers
                    .get("filecell-target")
                    .cloned()
                    .unwrap_or_default();
                requests.lock().unwrap().push(request);
                if target == "silence" {
                    unanswered.push(stream);
                } else {
                    let status: u16 = target.parse().unwrap_or(204);
                    let _ = write!(
                        stream,
                        "HTTP/1.1 {status} X\r\nLocation: {url}/moved\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                    );
                }
            }
        });
        receiver
    }

    pub fn requests(&self) -> Vec<Message> {
        self.requests.lock().unwrap().clone()
    }
}

pub struct Server {
    pub child: Child,
    pub address: String,
    diagnostics: Arc<Mutex<String>>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .args(["--http", "0"])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let first = lines.next().unwrap();
        let address = first
            .split('/')
            .nth(2)
            .unwrap_or_else(|| panic!("{first}"))
            .into();
        let diagnostics = Arc::<Mutex<String>>::default();
        let kept = diagnostics.clone();
        std::thread::spawn(move || lines.for_each(|line| *kept.lock().unwrap() += &(line + "\n")));
        Self {
            child,
            address,
            diagnostics,
        }
    }

    /// What it has written to standard error since it began to listen.
    pub fn diagnostics(&self) -> String {
        self.diagnostics.lock().unwrap().clone()
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    /// `line` is a method and a path.
    pub fn send_with(&self, token: &str, line: &str) -> Message {
        self.send(line, &[("Authorization", &format!("Bearer {token}"))], b"")
    }

    /// `headers` come first, and stand in place of the usual ones of the same name.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Message {
        let length = body.len().to_string();
        let usual = [
            ("Host", &*self.address),
            ("Content-Length", &length),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let all = headers.iter().chain(
            usual
                .iter()
                .filter(|(name, _)| headers.iter().all(|(own, _)| own != name)),
        );
        let head: String = all
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        // A server that refuses early may stop reading.
        let _ =
            stream.write_all(&[format!("{line} HTTP/1.1\r\n{head}\r\n").as_bytes(), body].concat());
        Message::read(&stream)
    }

    pub fn post(&self, token: &str, path: &str, body: &[u8]) -> Message {
        self.send(
            &format!("POST {path}"),
            &[("Authorization", &format!("Bearer {token}"))],
            body,
        )
    }

    pub fn request(&self, token: &str, method: &str, params: Value) -> Value {
        self.post(
            token,
            "/mcp",
            json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
                .to_string()
                .as_bytes(),
        )
        .json()
    }

    pub fn call(&self, token: &str, tool: &str, arguments: Value) -> Value {
        self.request(
            token,
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )["result"]
            .take()
    }

    pub fn metrics(&self) -> String {
        String::from_utf8(self.send("GET /metrics", &[], b"").body).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

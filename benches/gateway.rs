//! A server for tenants on loopback, and a gateway's requests to it.

use crate::jwt::signed;
use crate::measure::{BINARY, Bench};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

const KEY: &str = "0123456789abcdef0123456789abcdef";

/// Ended however the run ends.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The bench's root holds the tenants. Gives the server's address.
pub fn replica(bench: &Bench) -> (Process, String) {
    let config = "state = 'state'\n[tenants]\nroot = 'ws'\nkey = { env = 'KEY' }";
    std::fs::write(bench.base.join("filecell.toml"), config).unwrap();
    let mut child = Command::new(BINARY)
        .args(["serve", "--http", "0", "--config", "filecell.toml"])
        .env("KEY", KEY)
        .current_dir(&bench.base)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let address = lines.next().unwrap().split('/').nth(2).unwrap().into();
    std::thread::spawn(|| {
        lines
            .filter(|line| !line.contains("reloaded"))
            .for_each(|line| eprintln!("{line}"))
    });
    (Process(child), address)
}

pub fn token(tenant: &str) -> String {
    let exp = UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600;
    let claims = json!({ "workspace": tenant, "sub": tenant, "aud": "filecell", "exp": exp, "ingest": true, "outbox": true });
    signed("HS256", KEY.as_bytes(), &claims)
}

pub fn call(tool: &str, arguments: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }).to_string()
}

/// One connection.
pub struct Gateway {
    agent: ureq::Agent,
    address: String,
}

impl Gateway {
    pub fn new(address: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false);
        Self {
            agent: config
                .timeout_global(Some(Duration::from_secs(300)))
                .build()
                .into(),
            address: address.into(),
        }
    }

    /// The status and the body, or `None` if no server answered. `trace` ends up in the record.
    pub fn send(
        &self,
        token: &str,
        trace: usize,
        method: &str,
        path: &str,
        body: &str,
    ) -> Option<(u16, String)> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address))
            .header("Authorization", format!("Bearer {token}"))
            .header(
                "traceparent",
                format!("00-{trace:032x}-0000000000000001-00"),
            )
            .header("Accept", "application/json, text/event-stream")
            .header("Content-Type", "application/json");
        let response = match method {
            "POST" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        let mut response = response.ok().filter(|response| response.status() != 502)?;
        Some((
            response.status().as_u16(),
            response.body_mut().read_to_string().ok()?,
        ))
    }
}

//! A server for tenants, and signed tokens for it.

use crate::support::jwt::signed;
use crate::support::mcp::texts;
use crate::support::web::Server;
use crate::support::{Scratch, eventually, filecell};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::process::Command;
use std::time::UNIX_EPOCH;

pub const KEY: &str = "0123456789abcdef0123456789abcdef";
pub const TENANTS: &str = "[tenants]\nroot = 'ws'\nkey = { file = 'key' }\n";

pub fn configure(scratch: &Scratch, config: &str) {
    scratch.beside("c.toml", format!("state = 'state'\n{config}"));
}

pub fn command(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = filecell();
    command
        .args(arguments)
        .args(["--config", "c.toml"])
        .current_dir(&scratch.base);
    command
}

pub fn serve(config: &str) -> (Scratch, Server) {
    let scratch = Scratch::new();
    scratch.beside("key", KEY);
    configure(&scratch, config);
    let server = Server::start(&mut command(&scratch, &["serve"]));
    (scratch, server)
}

pub fn reload(scratch: &Scratch, server: &Server, config: &str) {
    let count = || server.diagnostics().matches("reload").count();
    let before = count();
    configure(scratch, config);
    server.signal(Signal::HUP);
    eventually("it has reloaded", || count() > before);
}

pub fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Valid for `acme`, but for the changes. A null takes a claim away.
pub fn claims(changes: Value) -> Value {
    let mut claims =
        json!({ "workspace": "acme", "sub": "chat-7", "aud": "filecell", "exp": now() + 600 });
    let all = claims.as_object_mut().unwrap();
    all.extend(changes.as_object().unwrap().clone());
    all.retain(|_, value| !value.is_null());
    claims
}

pub fn token(changes: Value) -> String {
    signed("HS256", KEY.as_bytes(), &claims(changes))
}

pub fn status(server: &Server, token: &str) -> u16 {
    server
        .post(
            token,
            "/mcp",
            br#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#,
        )
        .status()
}

pub fn tools(server: &Server, token: &str) -> Vec<String> {
    let listed = server.request(token, "tools/list", json!({}));
    listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().into())
        .collect()
}

pub fn said(server: &Server, token: &str, tool: &str, arguments: Value) -> String {
    texts(&server.call(token, tool, arguments)).join("\n")
}

//! Any request at all, with any token, to an HTTP server of this process on loopback.
//!
//! A case is a token's header and its claims, a line each, and then the request. In that, `$TOKEN`
//! becomes the token signed with the server's key, and `$FORGED` one signed with another. `$OTHER`
//! is the id of another tenant's attachment.

use super::oracles::{CANARY, Records, canary_content};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use filecell::Config;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, thread};
use tokio::sync::oneshot;

const KEY: &str = "a key of at least thirty-two bytes";
const CONFIG: &str =
    "state = 'state'\n[limits]\ntime = '5s'\n[tenants]\nroot = 'tenants'\nkey = { file = 'key' }\n";
/// The tenant whose files and attachments no other may have.
const VICTIM: &str = "victim";
const OPEN_ROUTES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

struct Server {
    address: SocketAddr,
    /// Of the victim's attachment.
    attachment: String,
    records: Records,
    tenants: PathBuf,
    _stop: oneshot::Sender<()>,
    _folder: tempfile::TempDir,
}

thread_local! {
    static SERVER: Server = Server::start();
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Deep enough that no run of `..` in a name, were it followed, would leave the folder.
        let base = folder.path().join("a/b/c/d/e/f/g/h");
        let tenants = base.join("tenants");
        for (name, content) in [(VICTIM, canary_content()), ("acme", "one\ntwo\n".into())] {
            fs::create_dir_all(tenants.join(name)).unwrap();
            fs::write(tenants.join(name).join("a.txt"), content).unwrap();
        }
        fs::write(base.join("key"), KEY).unwrap();
        fs::write(base.join("filecell.toml"), CONFIG).unwrap();
        let config = Config::load(base.join("filecell.toml")).unwrap();
        let records = Records::default();
        let host = super::harness::with_test_cache(config.host().unwrap());

        let runtime = super::harness::runtime();
        let host = runtime
            .block_on(host.audit_sink(records.clone()).build())
            .unwrap();
        let victim = config
            .workspace(&host, format!("tenant:{VICTIM}"))
            .open()
            .unwrap();
        let attach = victim.call("chat", "attach_file", json!({ "path": "a.txt" }));
        let attachment = runtime.block_on(attach).unwrap().attachments[0].id.clone();
        // That record is the set-up's own.
        records.take();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let address = listener.local_addr().unwrap();
        let (stop, stopped) = oneshot::channel();
        let serving =
            filecell::cli::serve_http(host, config, listener, async { drop(stopped.await) });
        thread::spawn(move || runtime.block_on(serving));
        Self {
            address,
            attachment,
            records,
            tenants,
            _stop: stop,
            _folder: folder,
        }
    }

    fn exchange(&self, request: &[u8]) -> String {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        let mut response = Vec::new();
        // A server that refuses a request may reset the connection before it has read all of it.
        let exchanged = stream
            .write_all(request)
            .and_then(|()| stream.read_to_end(&mut response));
        if let Err(error) = exchanged {
            assert_ne!(
                error.kind(),
                std::io::ErrorKind::WouldBlock,
                "the server hangs"
            );
        }
        String::from_utf8_lossy(&response).into()
    }
}

fn sign(header: &str, claims: &str, key: &str) -> String {
    let [header, claims] = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part));
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap();
    mac.update(format!("{header}.{claims}").as_bytes());
    let signature = URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes());
    format!("{header}.{claims}.{signature}")
}

/// The tenant that claims may let in. It shares no code with the server's check.
fn tenant_of(claims: &str) -> Option<String> {
    let claims: Value = claims.parse().ok()?;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let is_for_us = |audience: &Value| audience == "filecell";
    let has_audience = is_for_us(&claims["aud"])
        || claims["aud"]
            .as_array()
            .is_some_and(|all| all.iter().any(is_for_us));
    let name = claims["workspace"].as_str()?;
    let is_plain = name
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
    (has_audience && is_plain && claims["exp"].as_f64()? > now).then(|| name.into())
}

/// The body's length is always the true one, since a server rightly waits for what is missing.
fn frame(request: &str) -> String {
    let (head, body) = request.split_once("\n\n").unwrap_or((request, ""));
    let is_framing = |line: &&str| {
        let line = line.to_ascii_lowercase();
        line.trim().is_empty()
            || ["content-length", "transfer-encoding", "connection"]
                .iter()
                .any(|name| line.contains(name))
    };
    let lines: Vec<_> = head.lines().filter(|line| !is_framing(line)).collect();
    let (head, length) = (lines.join("\r\n"), body.len());
    format!("{head}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}")
}

pub fn run(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut parts = text.splitn(3, '\n');
    let [header, claims, request] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let tenant = tenant_of(claims).filter(|_| request.contains("$TOKEN"));
    if tenant.as_deref() == Some(VICTIM) {
        return;
    }
    SERVER.with(|server| {
        let request = frame(
            &request
                .replace("$TOKEN", &sign(header, claims, KEY))
                .replace("$FORGED", &sign(header, claims, "another key"))
                .replace("$OTHER", &server.attachment),
        );
        let response = server.exchange(request.as_bytes());
        let status = response.split(' ').nth(1).unwrap_or_default();
        assert!(!status.starts_with('5'), "the server failed: {response}");
        let first_line = request.lines().next().unwrap_or_default();
        let is_open = OPEN_ROUTES.iter().any(|route| first_line.contains(route));
        assert!(
            !status.starts_with('2') || is_open || tenant.is_some(),
            "a request got in without a valid token: {response}"
        );
        for secret in [CANARY, &server.attachment] {
            assert!(
                !response.contains(secret) || request.contains(secret),
                "another tenant's file or attachment came back: {response:.2000}"
            );
        }
        let own = tenant.as_ref().map(|name| format!("tenant:{name}"));
        for record in server.records.take() {
            assert_eq!(
                Some(record.workspace),
                own,
                "a record is in another tenant's name"
            );
        }
        let uploads = tenant.map(|name| server.tenants.join(name).join("uploads"));
        uploads.map(fs::remove_dir_all);
    });
}

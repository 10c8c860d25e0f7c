//! `serve --http`, on loopback.

use crate::support::mcp::texts;
use crate::support::web::Server;
use crate::support::{Scratch, assert_has, eventually, guest, sha256};
use serde_json::json;

fn serve(scratch: &Scratch) -> Server {
    scratch.write("acme/a", "acme's");
    scratch.write("globex/a", "globex's");
    let config = format!(
        r#"
        limits = {{ ingest = "1KiB", write = 0, arguments = "1KiB" }}
        http = {{ allowed_hosts = ["files.example"], allowed_origins = ["https://app.example"] }}
        tool = [{{ path = {:?} }}]
        workspaces = {{ acme = {{ path = "ws/acme" }}, globex = {{ path = "ws/globex" }} }}
        token = [
            {{ sha256 = "{}", workspace = "acme", caller = "acme-bot", ingest = true }},
            {{ env = "GLOBEX", workspace = "globex", caller = "globex-bot", offer = ["read", "attach_file"] }},
        ]"#,
        guest("hostile"),
        sha256("acme-token")
    );
    Server::start(
        scratch
            .command(&["serve", "--config", &scratch.beside("c.toml", config)])
            .env("GLOBEX", "globex-token"),
    )
}

#[test]
fn a_token_selects_the_workspace_the_caller_and_the_tools() {
    let scratch = Scratch::new();
    let server = serve(&scratch);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert_eq!(
        texts(&server.call("acme-token", "read", json!({ "path": "a" })))[0],
        "acme's"
    );
    assert_eq!(
        texts(&server.call("globex-token", "read", json!({ "path": "a" })))[0],
        "globex's"
    );
    assert_eq!(
        server.request("globex-token", "tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_has(
        texts(&server.call("globex-token", "invented\"}", json!({})))[0],
        &["unknown_tool"],
    );
    assert_eq!(
        (
            scratch.logged("workspace").join(" "),
            &*scratch.logged("caller")[0]
        ),
        ("acme globex globex".into(), "acme-bot")
    );
    assert_has(
        server.metrics(),
        &[
            "filecell_calls_total{tool=\"read\",outcome=\"ok\"} 2",
            "{tool=\"\",outcome=\"unknown_tool\"} 1",
        ],
    );

    server.call("acme-token", "attach_file", json!({ "path": "a" }));
    let uri = json!({ "uri": server.request("acme-token", "resources/list", json!({}))["result"]["resources"][0]["uri"] });
    assert!(server.request("acme-token", "resources/read", uri.clone())["result"].is_object());
    assert!(server.request("globex-token", "resources/read", uri)["error"].is_object());
    assert_eq!(
        server.request("globex-token", "resources/list", json!({}))["result"]["resources"],
        json!([])
    );
}

#[test]
fn the_server_checks_token_host_origin_and_size() {
    let scratch = Scratch::new();
    let server = serve(&scratch);
    let (token, list) = (
        ("Authorization", "Bearer acme-token"),
        br#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#,
    );
    for (headers, status) in [
        (&[][..], 401),
        (&[("Authorization", "Bearer wrong")], 401),
        (
            &[("Authorization", &format!("Bearer {}", sha256("acme-token")))],
            401,
        ),
        (&[token, ("Host", "evil.example")], 403),
        (&[token, ("Origin", "https://evil.example")], 403),
        (&[token, ("Origin", "http://localhost.evil.example")], 403),
        (&[token, ("Origin", "null")], 403),
        (&[token, ("Origin", "http://localhost:6274")], 200),
        (&[token, ("Origin", "http://[::1]:6274")], 200),
        (
            &[
                token,
                ("Host", "files.example:443"),
                ("Origin", "https://app.example"),
            ],
            200,
        ),
    ] {
        assert_eq!(
            [
                server.send("POST /mcp", headers, list).status(),
                server.send("POST /ingest?name=a", headers, b"").status()
            ],
            [status; 2]
        );
    }
    assert_eq!(
        server.post("acme-token", "/mcp", &[b' '; 80_000]).status(),
        413
    );
    assert!((400..500).contains(&server.post("acme-token", "/mcp", b"{broken").status()));
    assert_eq!(server.send("GET /healthz", &[], b"").status(), 200);
    assert_has(
        server.metrics(),
        &["filecell_requests_refused_total{reason=\"token\"} 6"],
    );
}

#[test]
fn an_upload_is_an_ingest() {
    let scratch = Scratch::new();
    let server = serve(&scratch);
    assert_eq!(
        server
            .post("acme-token", "/ingest?name=..%2Fa%CC%88.txt", b"bill")
            .json()["hint"],
        "[media attached: uploads/\u{e4}.txt]"
    );
    assert_eq!(scratch.text("acme/uploads/\u{e4}.txt"), "bill");
    let refused = [
        ("acme-token", "/ingest?name=big", 1025),
        ("acme-token", "/ingest", 1),
        ("globex-token", "/ingest?name=a", 1),
    ];
    assert_eq!(
        refused.map(|(token, path, size)| server.post(token, path, &vec![0; size]).status()),
        [413, 400, 403]
    );
    assert_eq!(
        scratch.logged("outcome"),
        ["pending", "ok", "too_large", "invalid_arguments", "denied"]
    );
}

#[test]
fn at_sigterm_it_finishes_the_calls_under_way() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch);
    std::thread::scope(|scope| {
        let call = scope.spawn(|| {
            server.call(
                "acme-token",
                "hostile",
                json!({ "mode": "sleep", "amount": 2000 }),
            )
        });
        eventually("the call is under way", || {
            call.is_finished() || server.metrics().contains("filecell_calls_under_way 1")
        });
        assert_eq!(server.send("GET /readyz", &[], b"").status(), 200);
        server.signal(rustix::process::Signal::TERM);
        eventually("it says that it is stopping", || {
            server.send("GET /readyz", &[], b"").status() == 503
        });
        assert_eq!(texts(&call.join().unwrap())[0], "done");
    });
    assert!(server.child.wait().unwrap().success());
}

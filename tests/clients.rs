//! Answers that fit what each MCP client passes on.

use crate::support::mcp::{Client, Revision, texts};
use crate::support::web::Server;
use crate::support::{Scratch, assert_has, eventually, files, repository, sha256};
use serde_json::{Value, json};

/// Reads a file to its end. Gives the most text that one answer had, and the payloads joined.
fn read_all(path: &str, mut call: impl FnMut(Value) -> Value) -> (usize, String) {
    let (mut most, mut all, mut arguments) = (0, String::new(), json!({ "path": path }));
    while arguments.is_object() {
        let result = call(arguments);
        most = most.max(texts(&result).concat().len());
        all += texts(&result)[0];
        arguments = result["_meta"]["filecell/next"].clone();
    }
    (most, all)
}

fn kinds(result: &Value) -> Vec<&str> {
    let blocks = result["content"].as_array().unwrap();
    blocks
        .iter()
        .map(|block| block["type"].as_str().unwrap())
        .collect()
}

#[test]
fn a_known_client_gets_smaller_pages_unless_the_operator_set_the_limit() {
    let scratch = Scratch::new();
    let text = files::lines(20_000);
    scratch.write("a.txt", &text);
    for revision in [Revision::WithHandshake, Revision::Stateless] {
        for (name, flags, limit) in [
            ("openclaw-bundle-mcp", &[][..], 12_000),
            ("claude-code", &[], 40_000),
            ("codex-mcp-client", &[], 32_000),
            ("gemini-cli-mcp-client", &[], 39_000),
            ("unknown", &[], 65_536),
            ("openclaw-bundle-mcp", &["--limit", "text=64KiB"], 65_536),
        ] {
            let mut client =
                Client::start_as(name, scratch.command(&["serve"]).args(flags), revision);
            let (most, all) = read_all("a.txt", |arguments| client.call("read", arguments));
            assert!(
                (limit - 2000..=limit).contains(&most),
                "{name} {flags:?}: {most}"
            );
            assert!(all == text);
        }
    }
}

#[test]
fn omitted_pictures_and_links_are_said_to_be_left_out() {
    let scratch = Scratch::new();
    scratch.write(
        "scan.pdf",
        std::fs::read(repository().join("tests/fixtures/scan.pdf")).unwrap(),
    );
    let arguments = json!({ "path": "scan.pdf" });
    for (omit, tool, kind, words) in [
        ("pictures", "read", "image", "Pictures were left out"),
        (
            "links",
            "attach_file",
            "resource_link",
            "A link to the file was left out",
        ),
    ] {
        let call = |command: &[&str]| {
            Client::start(&mut scratch.command(command)).call(tool, arguments.clone())
        };
        assert!(kinds(&call(&["serve", "--send", omit])).contains(&kind));
        let result = call(&["serve", "--omit", omit]);
        assert!(!kinds(&result).contains(&kind));
        assert_has(texts(&result).concat(), &[words]);
    }
}

#[test]
fn a_token_says_what_its_client_passes_on() {
    let scratch = Scratch::new();
    let text = files::lines(5000);
    scratch.write("a.txt", &text);
    let config = format!(
        r#"
        omit = ["pictures"]
        token = [
            {{ sha256 = "{}", caller = "small", text = "8KiB", omit = ["links"] }},
            {{ sha256 = "{}", caller = "large", text = "1MiB" }},
        ]"#,
        sha256("small"),
        sha256("large")
    );
    let config = scratch.write("../filecell.toml", config);
    let server =
        Server::start(&mut scratch.command(&["serve", "--config", config.to_str().unwrap()]));
    scratch.write(
        "a.jpg",
        std::fs::read(repository().join("tests/fixtures/sideways.jpg")).unwrap(),
    );
    assert!(!kinds(&server.call("large", "read", json!({ "path": "a.jpg" }))).contains(&"image"));
    let (most, all) = read_all("a.txt", |arguments| server.call("small", "read", arguments));
    assert!(most <= 8192 && all == text);
    scratch.write("b.txt", files::lines(20_000));
    let (most, _) = read_all("b.txt", |arguments| server.call("large", "read", arguments));
    assert!(
        (60_000..=65_536).contains(&most),
        "a token must not raise the limit"
    );
}

#[test]
fn a_client_that_counts_lines_gets_every_tools_answer_whole() {
    let scratch = Scratch::new();
    let lines = "x\n".repeat(5000);
    scratch.write("a.txt", &lines);
    scratch.write("a.html", "<p>x</p>".repeat(5000));
    for number in 0..5000 {
        scratch.write(&format!("d/{number}"), "y");
    }
    let serve = &mut scratch.command(&["serve", "--allow-write"]);
    let mut client = Client::start_as("opencode", serve, Revision::WithHandshake);
    let mut call = |tool: &str, arguments: Value| {
        let result = client.call(tool, arguments);
        let text = texts(&result).join("\n\n");
        assert!(
            text.split('\n').count() <= 2000 && !text.contains("was cut at"),
            "{tool}"
        );
        result
    };
    for (tool, mut arguments) in [
        ("read", json!({ "path": "a.txt", "limit": 4000 })),
        ("read", json!({ "path": "a.html", "view": "document" })),
        ("list_files", json!({ "path": "d" })),
        ("list_files", json!({ "path": "d", "sort": "newest" })),
        ("search", json!({ "path": "a.txt", "pattern": "x" })),
        (
            "search",
            json!({ "path": "d", "pattern": "y", "files_only": true }),
        ),
    ] {
        let mut rows = 0;
        while arguments.is_object() {
            let result = call(tool, arguments);
            rows += texts(&result)[0]
                .lines()
                .filter(|line| !line.is_empty())
                .count();
            arguments = result["_meta"]["filecell/next"].clone();
        }
        assert_eq!(rows, 5000, "{tool}");
    }
    let page = texts(&call("read", json!({ "path": "a.txt" })))[0].replace('x', "x ");
    scratch.write("b.txt", page.clone() + &"z\n".repeat(900));
    let refused = call(
        "write_file",
        json!({ "path": "b.txt", "content": page, "overwrite": true }),
    );
    assert_has(texts(&refused)[0], &["invalid_arguments"]);
    let edits = json!([{ "old_text": "x", "new_text": "z", "replace_all": true }]);
    let edited = call("edit_file", json!({ "path": "a.txt", "edits": edits }));
    assert_has(texts(&edited).concat(), &["Change id"]);
}

#[test]
fn with_no_flags_each_client_gets_what_it_passes_on() {
    let scratch = Scratch::new();
    let photo = std::fs::read(repository().join("tests/fixtures/sideways.jpg")).unwrap();
    scratch.write("a.jpg", photo);
    for (name, has_picture, note, has_link, adds_argument) in [
        ("claude-code", true, None, true, false),
        ("gemini-cli-mcp-client", true, None, true, true),
        ("mcp", true, Some("If no picture came"), false, false),
        (
            "ai-sdk-mcp-client",
            false,
            Some("Pictures were left out"),
            false,
            false,
        ),
    ] {
        let mut client = Client::start_as(
            name,
            &mut scratch.command(&["serve"]),
            Revision::WithHandshake,
        );
        let read = client.call("read", json!({ "path": "a.jpg" }));
        assert_eq!(kinds(&read).contains(&"image"), has_picture, "{name}");
        let notes = texts(&read).concat();
        assert!(notes.starts_with(note.unwrap_or("JPEG")), "{name}: {notes}");
        let attached = client.call("attach_file", json!({ "path": "a.jpg" }));
        assert_eq!(
            kinds(&attached).contains(&"resource_link"),
            has_link,
            "{name}"
        );
        let listed = client.call("list_files", json!({ "wait_for_previous": true }));
        assert_eq!(listed["isError"] != true, adds_argument, "{name}");
    }
}

#[test]
fn over_http_a_client_is_known_by_its_user_agent() {
    let scratch = Scratch::new();
    scratch.write("a.txt", files::lines(20_000));
    let server = Server::start(scratch.command(&["serve"]).env("FILECELL_TOKEN", "t"));
    for (agent, arguments, limit) in [
        (
            "codex-mcp-client/0.177.4",
            json!({ "path": "a.txt" }),
            32_000,
        ),
        (
            "node",
            json!({ "path": "a.txt", "wait_for_previous": true }),
            65_536,
        ),
    ] {
        let params = json!({ "name": "read", "arguments": arguments });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let headers = [
            ("Authorization", "Bearer t"),
            ("User-Agent", agent),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let answer = server
            .send("POST /mcp", &headers, body.to_string().as_bytes())
            .json();
        let bytes = texts(&answer["result"]).concat().len();
        assert!((limit - 2000..=limit).contains(&bytes), "{agent}: {bytes}");
    }
}

#[test]
fn a_photo_takes_a_few_hundred_kilobytes_and_no_schema_has_write_only() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let (width, height) = (2400, 1800);
    let grainy = (0..3 * width * height).map(|at| (at / 3 % width / 16) as u8 + random.u8(..100));
    let mut photo = Vec::new();
    jpeg_encoder::Encoder::new(&mut photo, 95)
        .encode(
            &Vec::from_iter(grainy),
            width as u16,
            height as u16,
            jpeg_encoder::ColorType::Rgb,
        )
        .unwrap();
    scratch.write("a.jpg", photo);
    let mut client = Client::start(&mut scratch.command(&["serve", "--allow-write"]));
    let picture = &client.call("read", json!({ "path": "a.jpg" }))["content"][0];
    let bytes = picture["data"].as_str().unwrap().len() / 4 * 3;
    assert!(
        picture["mimeType"] == "image/jpeg" && (100_000..=400_002).contains(&bytes),
        "{bytes}"
    );

    let tools = client.request("tools/list", json!({})).to_string();
    assert!(tools.contains("password") && !tools.contains("writeOnly"));
}

#[test]
fn a_server_with_an_empty_cache_compiles_before_any_call() {
    let scratch = Scratch::new();
    let cache = scratch.base.join("cache");
    let _client = Client::start(scratch.command(&["serve"]).env("XDG_CACHE_HOME", &cache));
    let reader =
        sha256(std::fs::read(repository().join("host/components/tools/read.wasm")).unwrap());
    eventually("read is compiled", || {
        let names = std::fs::read_dir(cache.join("filecell"))
            .into_iter()
            .flatten();
        let mut names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.any(|name| name.starts_with(&reader) && name.ends_with(".cwasm"))
    });
}

#[test]
fn a_refused_token_and_a_download_have_the_headers_that_clients_look_for() {
    let scratch = Scratch::new();
    let name = "M\u{e4}rz \"1\"; \u{4e2d}.txt";
    scratch.write(name, "x");
    let server = Server::start(scratch.command(&["serve"]).env("FILECELL_TOKEN", "t"));
    let challenge =
        |answer: crate::support::web::Message| answer.headers["www-authenticate"].clone();
    assert_eq!(challenge(server.send("POST /mcp", &[], b"")), "Bearer");
    assert_eq!(
        challenge(server.post("wrong", "/mcp", b"")),
        "Bearer error=\"invalid_token\""
    );
    let attached = server.call("t", "attach_file", json!({ "path": name }));
    let id = attached["_meta"]["filecell/attachments"][0]["id"]
        .as_str()
        .unwrap();
    let download = server.send_with("t", &format!("GET /outbox/{id}"));
    assert_has(
        &download.headers["content-disposition"],
        &["attachment; filename=\"Marz _1__ _.txt\"; filename*=UTF-8''M%C3%A4rz"],
    );
}

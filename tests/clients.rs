//! Answers that fit what each MCP client passes on.

use crate::support::mcp::{Client, Revision, texts};
use crate::support::web::Server;
use crate::support::{Scratch, assert_has, files, repository, sha256};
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
        assert!(kinds(&call(&["serve"])).contains(&kind));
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

//! What one MCP transport accepts, every one does, with the same answer and the same record.

use crate::support::mcp::{Client, Revision, texts};
use crate::support::web::Server;
use crate::support::{Scratch, assert_has, sha256};
use serde_json::{Value, json};

const TOKEN: &str = "token";

fn http(scratch: &Scratch) -> Server {
    Server::start(scratch.command(&["serve"]).env("FILECELL_TOKEN", TOKEN))
}

fn read_request(id: u32, arguments: &str, meta: &Value) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"read","arguments":{arguments},"_meta":{meta}}}}}"#
    )
}

#[test]
fn odd_arguments_get_one_answer_and_one_record_on_every_transport_and_revision() {
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (arguments, answer, logged) in [
        (r#""{\"path\":\"a\"}""#, "text", json!({ "path": "a" })),
        ("null", "\"path\" is not valid: it is required", json!({})),
        ("3", "must be a JSON object", json!(3)),
        (
            r#"{"path":"a\ud800"}"#,
            "half of a surrogate pair",
            json!({ "path": "a\u{FFFD}" }),
        ),
        (&deep, "must be a JSON object", json!({ "length": 400 })),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", "text");
        let (server, mut answers) = (http(&scratch), Vec::new());
        for revision in [Revision::WithHandshake, Revision::Stateless] {
            let request = read_request(7, arguments, &revision.meta());
            let mut client = Client::start_on(&mut scratch.command(&["serve"]), revision);
            client.send_line(&request);
            answers.push(client.receive());
            let headers = [
                ("Authorization", &*format!("Bearer {TOKEN}")),
                ("MCP-Protocol-Version", revision.name()),
                ("Mcp-Method", "tools/call"),
                ("Mcp-Name", "read"),
            ];
            answers.push(
                server
                    .send("POST /mcp", &headers, request.as_bytes())
                    .json(),
            );
        }
        for received in &answers {
            assert_eq!(received["id"], 7, "{received}");
            assert_eq!(texts(&received["result"]), texts(&answers[0]["result"]));
        }
        assert_has(texts(&answers[0]["result"])[0], &[answer]);
        let recorded: Vec<_> = scratch
            .records()
            .iter()
            .map(|record| record["arguments"].clone())
            .collect();
        assert_eq!(recorded, vec![logged; 4]);
    }
}

#[test]
fn a_batch_is_answered_as_one_on_the_revision_that_has_batches() {
    let scratch = Scratch::new();
    scratch.write("a", "text");
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let (read, ping) = (
        read_request(7, r#"{"path":"a"}"#, &json!({})),
        r#"{"jsonrpc":"2.0","id":8,"method":"ping"}"#,
    );
    let batch = format!(r#"[{read},{notification},{ping},{{"id":9}}]"#);
    let mut client = Client::start_on(&mut scratch.command(&["serve"]), Revision::WithBatches);
    let server = http(&scratch);

    client.send_line(format!("[{notification}]"));
    assert_eq!(
        server
            .post(TOKEN, "/mcp", format!("[{notification}]").as_bytes())
            .status(),
        202
    );
    client.send_line(&batch);
    for mut answers in [
        client.receive(),
        server.post(TOKEN, "/mcp", batch.as_bytes()).json(),
    ] {
        let answers = answers.as_array_mut().unwrap();
        answers.sort_by_key(|answer| answer["id"].as_u64());
        let [read, ping, bad] = &answers[..] else {
            panic!("{answers:?}")
        };
        assert_eq!(
            (texts(&read["result"])[0], &ping["result"]),
            ("text", &json!({}))
        );
        assert_eq!(
            (&bad["id"], &bad["error"]["code"]),
            (&json!(9), &json!(-32600))
        );
    }
    assert_eq!(scratch.logged("outcome"), ["ok", "ok"]);

    let mut later = Client::start(&mut scratch.command(&["serve"]));
    later.send_line(&batch);
    assert_has(later.receive()["error"].to_string(), &["2025-03-26"]);
}

#[test]
fn a_request_may_be_as_large_as_its_own_workspace_allows() {
    let scratch = Scratch::new();
    let config = format!(
        r#"
        allow_write = true
        limits = {{ write = "1KiB", arguments = "1KiB" }}
        workspaces.big = {{ path = "ws", limits = {{ write = "6MiB" }} }}
        token = [{{ sha256 = "{}", workspace = "big", caller = "test" }}]"#,
        sha256(TOKEN)
    );
    let server = Server::start(&mut scratch.command(&[
        "serve",
        "--config",
        &scratch.beside("c.toml", config),
    ]));
    for (name, bytes, answer) in [("a", 5 << 20, "Created"), ("b", 7 << 20, "too_large")] {
        let result = server.call(
            TOKEN,
            "write_file",
            json!({ "path": name, "content": "x".repeat(bytes) }),
        );
        assert_has(texts(&result)[0], &[answer]);
    }
    assert_eq!(scratch.logged("outcome"), ["pending", "ok", "too_large"]);
}

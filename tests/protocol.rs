//! MCP over stdio.

use crate::support::mcp::{Client, Revision, texts};
use crate::support::{Scratch, assert_has, eventually, guest};
use base64::Engine;
use rustix::fs::{OFlags, fcntl_getfl};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

fn serve(scratch: &Scratch, flags: &[&str]) -> Client {
    Client::start(
        scratch
            .command(&["serve", "--tool", guest("hostile").to_str().unwrap()])
            .args(flags),
    )
}

#[test]
fn tools_have_flat_schemas_and_honest_annotations() {
    let scratch = Scratch::new();
    let listed =
        serve(&scratch, &["--allow-write", "--allow-manage"]).request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let hints: Vec<_> = tools
        .iter()
        .map(|tool| {
            json!([
                tool["name"],
                tool["annotations"]["readOnlyHint"],
                tool["annotations"]["destructiveHint"]
            ])
        })
        .collect();
    let expected = json!([
        ["read", true, false],
        ["list_files", true, false],
        ["attach_file", false, false],
        ["search", true, false],
        ["query_table", true, false],
        ["write_file", false, true],
        ["edit_file", false, true],
        ["copy_file", false, true],
        ["move_file", false, true],
        ["delete_file", false, true],
        ["undo_change", false, true],
        ["hostile", true, false]
    ]);
    assert_eq!(json!(hints), expected);
    // Every byte of these is sent to the model on every turn.
    let bytes = |count: usize| json!(tools[..count]).to_string().len();
    assert!(
        bytes(5) < 6000 && bytes(11) < 10_000,
        "{} and {}",
        bytes(5),
        bytes(11)
    );
    assert!(
        !["$ref", "anyOf", "oneOf", "null", "outputSchema"]
            .iter()
            .any(|word| listed.to_string().contains(word))
    );
    assert_eq!(
        serve(&scratch, &[]).request("tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
}

#[test]
fn any_text_crosses_the_protocol_unchanged() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut client = serve(&scratch, &[]);
    let mut odd: Vec<String> = ('\u{1}'..='\u{a2}')
        .chain(['\u{71c}', '\u{2028}', '\u{1f600}'])
        .map(String::from)
        .collect();
    odd.push(r#""content":[{"type":"text","text":""#.into());
    for _ in 0..200 {
        let mut piece =
            || "x".repeat(rng.usize(..20) * rng.usize(..2)) + &odd[rng.usize(..odd.len())];
        let text: String = (0..40).map(|_| piece()).collect();
        scratch.write("a", &text);
        let params = json!({ "name": "read", "arguments": { "path": "a" } });
        client.send_line(
            json!({ "jsonrpc": "2.0", "id": text, "method": "tools/call", "params": params })
                .to_string(),
        );
        let answer = client.receive();
        assert_eq!(
            (texts(&answer["result"])[0], &answer["id"]),
            (&*text, &json!(text))
        );
    }
}

#[test]
fn what_an_instance_made_ahead_opens_is_on_its_own_calls_record() {
    let scratch = Scratch::new();
    for name in ["a\u{a0}", "b", "c/d"] {
        scratch.write(name, "text");
    }
    let mut client = serve(&scratch, &[]);
    let calls = [
        ("read", "a "),
        ("read", "b"),
        ("list_files", "c"),
        ("read", "c/d"),
        ("read", "b"),
    ];
    let results = calls.map(|(tool, path)| client.call(tool, json!({ "path": path })));
    assert_eq!(
        results
            .each_ref()
            .map(|result| texts(result)[1].contains("Opened")),
        [true, false, false, false, false]
    );
    let opened: Vec<_> = scratch
        .records()
        .iter()
        .map(|record| record["opened"].clone())
        .collect();
    assert_eq!(json!(opened[1..]), json!([["b"], ["c"], ["c/d"], ["b"]]));
}

#[test]
fn a_bad_message_is_answered_and_the_server_goes_on() {
    let scratch = Scratch::new();
    let mut client = serve(
        &scratch,
        &["--limit", "write=0", "--limit", "arguments=1KiB"],
    );
    let padding = "x".repeat(200_000);
    let huge_id_first =
        json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": { "id": padding } })
            .to_string();
    let huge_id_last =
        json!({ "method": "tools/call", "params": { "id": padding }, "jsonrpc": "2.0", "id": "z" })
            .to_string();
    for (line, id, code, cause) in [
        (&b"{not json"[..], Value::Null, -32700, "not valid JSON"),
        (b"\xff\xfe", Value::Null, -32700, "not valid JSON"),
        (b"[]", Value::Null, -32600, "JSON-RPC"),
        (
            br#"{"id":5,"method":"tools/list"}"#,
            json!(5),
            -32600,
            "JSON-RPC",
        ),
        (
            br#"{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"arguments":3}}"#,
            json!(6),
            -32602,
            "name",
        ),
        (
            br#"{"jsonrpc":"2.0","id":8,"method":"dance"}"#,
            json!(8),
            -32601,
            "dance",
        ),
        (huge_id_first.as_bytes(), json!(7), -32600, "too large"),
        (huge_id_last.as_bytes(), json!("z"), -32600, "too large"),
    ] {
        client.send_line(line);
        let answer = client.receive();
        assert_ne!(answer.get("id"), Some(&Value::Null));
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&id, &json!(code)),
            "{answer}"
        );
        assert_has(answer["error"]["message"].as_str().unwrap(), &[cause]);
        assert_eq!(texts(&client.call("hostile", json!({})))[0], "done");
    }
}

#[test]
fn arguments_of_the_wrong_type_are_still_a_call_on_the_record() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[]);
    assert_eq!(texts(&client.call("hostile", json!("{}")))[0], "done");
    assert_has(
        texts(&client.call("hostile", json!(3)))[0],
        &["invalid_arguments", "a JSON object"],
    );
    assert_eq!(scratch.logged("outcome"), ["ok", "invalid_arguments"]);
}

#[test]
fn a_spinning_call_holds_up_nobody_and_can_be_cancelled() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &["--limit", "time=1h"]);
    let spinning: Vec<_> = (0..3)
        .map(|_| client.send_call("hostile", json!({ "mode": "spin" })))
        .collect();
    assert_eq!(texts(&client.call("hostile", json!({})))[0], "done");
    for id in spinning {
        client.send_line(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
                .to_string(),
        );
    }
    eventually("the cancelled calls are logged", || {
        scratch.logged("outcome") == ["ok", "cancelled", "cancelled", "cancelled"]
    });
    drop(client.child.stdin.take());
    assert!(client.child.wait().unwrap().success());
}

#[test]
fn at_the_end_of_input_a_long_call_is_still_answered() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[]);
    client.send_call("hostile", json!({ "mode": "sleep", "amount": 5500 }));
    drop(client.child.stdin.take());
    assert_eq!(texts(&client.receive()["result"])[0], "done");
    assert!(client.child.wait().unwrap().success());
}

#[test]
fn a_call_under_way_at_sigterm_is_on_the_record() {
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[]);
    client.send_call("hostile", json!({ "mode": "spin" }));
    client.call("hostile", json!({}));
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&client.child),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(client.child.wait().unwrap().success());
    assert_eq!(scratch.logged("outcome"), ["ok", "cancelled"]);
}

#[test]
fn a_queued_attachment_is_a_resource_and_a_large_one_comes_in_parts() {
    let scratch = Scratch::new();
    let content = crate::support::files::lines(5000);
    scratch.write("small.txt", "bill");
    scratch.write("large.txt", &content);
    let mut client = serve(&scratch, &["--limit", "reply=32KiB", "--send", "links"]);
    let [small, large] = ["small.txt", "large.txt"].map(|path| {
        client.call("attach_file", json!({ "path": path }))["content"][1]["uri"].take()
    });
    assert_eq!(
        client.request("resources/list", json!({}))["result"]["resources"][0]["uri"],
        small
    );
    assert_eq!(
        client.request("resources/read", json!({ "uri": small }))["result"]["contents"][0]["blob"],
        "YmlsbA=="
    );
    assert_has(
        client.request("resources/read", json!({ "uri": large }))["error"].to_string(),
        &["reply limit", "offset=0"],
    );
    let (mut next, mut fetched) = (
        json!({ "uri": format!("{}?offset=0", large.as_str().unwrap()) }),
        Vec::new(),
    );
    while next.is_object() {
        let mut part = client.request("resources/read", next)["result"].take();
        fetched.extend(
            base64::engine::general_purpose::STANDARD
                .decode(part["contents"][0]["blob"].as_str().unwrap())
                .unwrap(),
        );
        next = part["_meta"]["filecell/next"].take();
    }
    assert_eq!(fetched, content.as_bytes());
    assert!(
        client.request(
            "resources/read",
            json!({ "uri": "filecell://outbox/../audit" })
        )["error"]
            .is_object()
    );
}

/// A request that needs no handshake before it.
fn stateless_call(id: u32, tool: &str, arguments: Value) -> String {
    let params =
        json!({ "name": tool, "arguments": arguments, "_meta": Revision::Stateless.meta() });
    format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
    )
}

#[test]
fn inherited_pipes_are_left_blocking_and_a_repeated_id_is_answered_each_time() {
    let scratch = Scratch::new();
    let ((input, mut to_input), (from_output, output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    to_input
        .write_all(
            stateless_call(1, "list_files", json!({}))
                .repeat(3)
                .as_bytes(),
        )
        .unwrap();
    drop(to_input);
    let status = scratch
        .command(&["serve"])
        .stdin(input.try_clone().unwrap())
        .stdout(output.try_clone().unwrap())
        .status();
    assert!(status.unwrap().success());
    for flags in [fcntl_getfl(&input), fcntl_getfl(&output)] {
        assert!(!flags.unwrap().contains(OFlags::NONBLOCK));
    }
    drop(output);
    assert_eq!(BufReader::new(from_output).lines().count(), 3);
}

#[test]
fn when_the_client_closes_both_pipes_its_queued_calls_are_cancelled() {
    let scratch = Scratch::new();
    let tool = guest("hostile");
    let flags = [
        "--allow-write",
        "--limit",
        "concurrency=1",
        "--limit",
        "time=1h",
    ];
    let mut command = scratch.command(&["serve", "--tool", tool.to_str().unwrap()]);
    let mut child = command
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    // The write is queued behind the spinning call, and the last one is refused at once.
    let requests = [
        stateless_call(1, "hostile", json!({ "mode": "spin" })),
        stateless_call(2, "write_file", json!({ "path": "a", "content": "x" })),
        stateless_call(3, "absent", json!({})),
    ];
    input.write_all(requests.concat().as_bytes()).unwrap();
    output.read_line(&mut String::new()).unwrap();
    drop((input, output));
    assert!(child.wait().unwrap().success());
    assert_eq!(
        scratch.logged("outcome"),
        ["unknown_tool", "cancelled", "cancelled"]
    );
    assert!(!scratch.root.join("a").exists());
}

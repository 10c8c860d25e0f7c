//! The installed Python and Node packages, against the Node server over MCP.

use crate::client::Client;
use crate::measure::{Bench, at_most, compare, timed};
use crate::package::{Gateway, Language, installed};
use crate::{files, peers};
use serde_json::{Value, json};
use std::time::Duration;

const LANGUAGES: [Language; 2] = [Language::Python, Language::Node];

pub fn run(bench: &Bench) {
    if installed().is_none() {
        return println!(
            "SKIPPED: FILECELL_INSTALLED does not name a folder of installed packages"
        );
    }
    let setup = json!({ "root": bench.root, "state": bench.base.join("state") });
    // The cache stays empty, since the packages carry their compiled code.
    let start = |language| Gateway::start(language, &setup, &bench.base.join("cache"));
    small_read(bench, start);
    first_pdf(bench, start);
}

fn small_read(bench: &Bench, start: impl Fn(Language) -> Gateway) {
    let text = format!("let total = \"{}\";\n", "x".repeat(48)).repeat(64);
    bench.write("small.txt", &text);
    let arguments = json!({ "path": bench.root.join("small.txt") });
    let read = |gateway: &mut Gateway| {
        let answer = gateway.call("read", arguments.clone());
        assert_eq!(answer["content"][0]["text"], text);
        Duration::from_secs_f64(answer["seconds"].as_f64().unwrap())
    };
    let [mut python, mut node] = LANGUAGES.map(start);
    let mut server = Client::start(&mut peers::node_server(bench));
    let call = ("read_text_file", arguments.clone());
    let times = compare(
        "read 4 KiB",
        3000,
        1,
        &mut [
            ("Python", &mut || read(&mut python)),
            ("Node", &mut || read(&mut node)),
            (peers::NAMES[2], &mut || {
                peers::round_trip(&mut server, &call, &[&text])
            }),
        ],
    );
    at_most(
        "Python, times the server",
        times[0].p50 / times[2].p50,
        0.85,
    );
    at_most("Node, times the server", times[1].p50 / times[2].p50, 0.85);
    python.close();
    node.close();
}

fn first_pdf(bench: &Bench, start: impl Fn(Language) -> Gateway) {
    bench.write("a.pdf", files::pdf(&[files::at(72, 720, "first words")]));
    let launch = |language| {
        let read = || {
            let mut gateway = start(language);
            (gateway.call("read", json!({ "path": "a.pdf" })), gateway)
        };
        timed(read, |(answer, gateway): (Value, Gateway)| {
            gateway.close();
            answer.to_string().contains("first words")
        })
    };
    let times = compare(
        "from launch to a PDF's text, with an empty cache",
        20,
        1,
        &mut [
            ("Python", &mut || launch(Language::Python)),
            ("Node", &mut || launch(Language::Node)),
        ],
    );
    at_most(
        "seconds, the slower",
        times[0].p50.max(times[1].p50) / 1000.0,
        1.0,
    );
}

//! Many changes to one long file.

use crate::client::Client;
use crate::files;
use crate::measure::{Bench, at_most, compare, timed};
use serde_json::json;

const LINES: usize = 50_000;

pub fn run(bench: &Bench) {
    let mut client =
        Client::start(&mut bench.command(&["serve", "--allow-write", "--allow-manage"]));
    let edit = json!({ "old_text": "line", "new_text": "row", "replace_all": true });
    for (kind, content) in [
        ("different", files::lines(LINES)),
        ("equal", "line\n\n".repeat(LINES)),
    ] {
        let mut replace = || {
            bench.write("a", &content);
            timed(
                || client.call("edit_file", json!({ "path": "a", "edits": [edit] })),
                |answer| answer.to_string().contains("50000 replacements"),
            )
        };
        let job = format!("replace_all on {LINES} {kind} lines, saved for undo");
        let times = compare(&job, 9, 1, &mut [("filecell", &mut replace)]);
        at_most("milliseconds", times[0].p50, 2000.0);
    }
    many_edits(bench, &mut client);
}

fn many_edits(bench: &Bench, client: &mut Client) {
    let edit = |number: usize| {
        let line = number * 757;
        json!({ "old_text": format!("\nline {line}\n"), "new_text": format!("\nthe row {line}\n") })
    };
    let arguments = json!({ "path": "a", "edits": Vec::from_iter((1..=1000).map(edit)) });
    for (kind, ending) in [("LF", "\n"), ("CRLF", "\r\n")] {
        let content = files::lines(760_000).replace('\n', ending);
        let mut replace = || {
            bench.write("a", &content);
            timed(
                || client.call("edit_file", arguments.clone()),
                |answer| answer.to_string().contains("1000 replacements"),
            )
        };
        let job = format!(
            "1,000 edits to {:.1} MB with {kind}",
            content.len() as f64 / 1e6
        );
        let times = compare(&job, 5, 1, &mut [("filecell", &mut replace)]);
        at_most("milliseconds", times[0].p50, 2000.0);
    }
}

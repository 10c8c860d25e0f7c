//! Replacing on every line of a long file.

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
        at_most("milliseconds", times[0].p50, 1000.0);
    }
}

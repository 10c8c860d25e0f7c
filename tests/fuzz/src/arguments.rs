//! Arguments of any shape, to the real built-in tools, on generated trees.

use super::harness::Harness;
use super::input::Input;
use super::model::{self, Tree};
use filecell::{ErrorCode, Host};
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::time::Duration;

const TOOLS: [(&str, &[&str]); 9] = [
    (
        "read",
        &[
            "path",
            "offset",
            "limit",
            "pages",
            "view",
            "encoding",
            "password",
            "cursor",
            "line_numbers",
        ],
    ),
    ("list_files", &["path", "depth", "glob", "sort", "cursor"]),
    ("attach_file", &["path", "target"]),
    (
        "search",
        &[
            "pattern",
            "path",
            "glob",
            "ignore_case",
            "context",
            "files_only",
            "encoding",
            "cursor",
        ],
    ),
    (
        "write_file",
        &["path", "content", "overwrite", "overwrite", "append"],
    ),
    ("edit_file", &["path", "edits", "dry_run"]),
    ("move_file", &["path", "to"]),
    ("delete_file", &["path"]),
    ("undo_change", &["change"]),
];
const WORDS: [&str; 17] = [
    "",
    "2",
    "-1",
    "true",
    "1e3",
    "**/*",
    "{a,[",
    "K-",
    ".",
    ";",
    "\u{e4}+",
    "utf-16le",
    "image",
    "[{}]",
    "newest",
    "skipped",
    "\\[**.[a]",
];

thread_local! {
    static RIG: RefCell<(Harness, Host)> = {
        let harness = Harness::new();
        let host = harness.host(Host::builder().allow_write(true).allow_manage(true)).unwrap();
        (harness, host).into()
    };
}

fn value(input: &mut Input, name: &str, root: &str, depth: u8) -> Value {
    match (name, input.below(16)) {
        ("path" | "to", 0..14) => model::random_path(input, root).into(),
        ("edits", 0..14) => (0..=input.below(2)).map(|_| json!({ "old_text": input.pick(&WORDS), "new_text": input.text(9), "replace_all": input.one_in(2) })).collect(),
        ("offset" | "limit" | "depth" | "context", 0..12) | (_, 12) => input.pick(&[json!(1), json!(2), json!(-1), json!(i64::MIN), json!(u64::MAX), json!(0.5), json!(1e300)]),
        ("overwrite" | "append" | "ignore_case" | "files_only" | "line_numbers" | "dry_run", 0..12) => input.one_in(2).into(),
        (_, 0..9) => input.pick(&WORDS).into(),
        (_, 13) => Value::Null,
        (_, 14) if depth < 3 => json!([value(input, "", root, depth + 1)]),
        (_, 15) if depth < 3 => json!({ input.text(4): value(input, "", root, depth + 1) }),
        _ => input.text(24).into(),
    }
}

pub fn run(data: &[u8]) {
    RIG.with_borrow_mut(|(harness, host)| {
        let input = &mut Input(data);
        let ((tool, names), root) = (
            input.pick(&TOOLS),
            harness.arena.root().to_str().unwrap().to_owned(),
        );
        let mut arguments = Map::new();
        for (index, name) in names.iter().enumerate() {
            if index == 0 || matches!(*name, "content" | "edits" | "to") || input.one_in(4) {
                arguments.insert(
                    if input.one_in(40) {
                        input.text(9)
                    } else {
                        (*name).into()
                    },
                    value(input, name, &root, 0),
                );
            }
        }
        Tree::plant(input, &harness.arena);
        let arguments = Value::Object(arguments);
        if let Some(Err(error)) = harness
            .call(host, Duration::from_secs(30), tool, &arguments)
            .outcome
        {
            let is_fault = matches!(
                error.code,
                ErrorCode::ToolCrashed
                    | ErrorCode::Timeout
                    | ErrorCode::ResourceLimit
                    | ErrorCode::Other
            );
            assert!(!is_fault && !error.retryable, "{arguments}: {error}");
        }
    });
}

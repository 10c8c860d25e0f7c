//! Arguments of any shape, to the real built-in tools, on generated trees.

use super::dice::Dice;
use super::model::{self, Tree};
use super::rig::Rig;
use filecell::{ErrorCode, Host};
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::time::Duration;

const TOOLS: [(&str, &[&str]); 6] = [
    (
        "read",
        &[
            "path", "offset", "limit", "pages", "view", "encoding", "password", "cursor",
        ],
    ),
    ("list_files", &["path", "depth", "glob", "cursor"]),
    ("attach_file", &["path", "target"]),
    (
        "search",
        &[
            "pattern",
            "path",
            "glob",
            "ignore_case",
            "context",
            "cursor",
        ],
    ),
    ("write_file", &["path", "content", "overwrite", "overwrite"]),
    ("edit_file", &["path", "edits", "dry_run"]),
];
const WORDS: [&str; 14] = [
    "", "2", "-1", "true", "1e3", "**/*", "{a,[", "K-", ".", ";", "\u{e4}+", "utf-16le", "image",
    "[{}]",
];

thread_local! {
    static RIG: RefCell<(Rig, Host)> = {
        let rig = Rig::new();
        let host = rig.host(Host::builder().allow_write(true)).unwrap();
        (rig, host).into()
    };
}

fn value(dice: &mut Dice, name: &str, root: &str, depth: u8) -> Value {
    match (name, dice.below(16)) {
        ("path", 0..14) => model::path(dice, root).into(),
        ("edits", 0..14) => (0..=dice.below(2)).map(|_| json!({ "old_text": dice.pick(&WORDS), "new_text": dice.text(9), "replace_all": dice.one_in(2) })).collect(),
        ("offset" | "limit" | "depth" | "context", 0..12) | (_, 12) => dice.pick(&[json!(1), json!(2), json!(-1), json!(i64::MIN), json!(u64::MAX), json!(0.5), json!(1e300)]),
        ("overwrite" | "ignore_case" | "dry_run", 0..12) => dice.one_in(2).into(),
        (_, 0..9) => dice.pick(&WORDS).into(),
        (_, 13) => Value::Null,
        (_, 14) if depth < 3 => json!([value(dice, "", root, depth + 1)]),
        (_, 15) if depth < 3 => json!({ dice.text(4): value(dice, "", root, depth + 1) }),
        _ => dice.text(24).into(),
    }
}

pub fn run(data: &[u8]) {
    RIG.with_borrow_mut(|(rig, host)| {
        let dice = &mut Dice(data);
        let ((tool, names), root) = (
            dice.pick(&TOOLS),
            rig.arena.root().to_str().unwrap().to_owned(),
        );
        let mut arguments = Map::new();
        for (index, name) in names.iter().enumerate() {
            if index == 0 || matches!(*name, "content" | "edits") || dice.one_in(4) {
                arguments.insert(
                    if dice.one_in(40) {
                        dice.text(9)
                    } else {
                        (*name).into()
                    },
                    value(dice, name, &root, 0),
                );
            }
        }
        Tree::plant(dice, &rig.arena);
        let arguments = Value::Object(arguments);
        if let Some(Err(error)) = rig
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

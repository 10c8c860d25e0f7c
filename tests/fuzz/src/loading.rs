//! Damaged components: each is refused with a reason, or runs under the oracles.

use super::harness::Harness;
use super::input::Input;
use filecell::{Component, Host, Limits};
use std::cell::RefCell;
use std::time::Duration;

const SCHEMAS: [&str; 4] = [
    r#"{"type":"object","required":["a"],"properties":{"a":{"type":"array","items":{"type":"integer","minimum":1}}}}"#,
    r#"{"type":"object"}"#,
    r#"{"type":"object","properties":{"a":{"enum":7,"type":"string","writeOnly":true}},"additionalProperties":true}"#,
    r#"{"type":"object","properties":[]}"#,
];

thread_local! {
    static RIG: RefCell<Harness> = Harness::new().into();
}

/// `tiny.wat` with a name, a schema, and code in place of its markers.
pub fn tiny(name: &str, schema: &str, code: &[(&str, &str)]) -> Vec<u8> {
    let escaped = |text: &str| {
        format!(
            "\"{}\"",
            text.bytes()
                .map(|byte| format!("\\{byte:02x}"))
                .collect::<String>()
        )
    };
    let text = include_str!("../../guests/tiny.wat")
        .replace("\"NAME\"", &escaped(name))
        .replace("\"SCHEMA\"", &escaped(schema));
    wat::parse_str(
        code.iter()
            .fold(text, |text, (marker, code)| text.replace(marker, code)),
    )
    .unwrap()
}

pub fn run(data: &[u8]) {
    RIG.with_borrow_mut(|harness| {
        let input = &mut Input(data);
        // Junk in the place of the answer tries the host's reading of it.
        let answer: String = (0..input.below(4))
            .map(|_| {
                format!(
                    "(i32.store (i32.const {}) (i32.const {}))",
                    64 + 4 * input.below(12),
                    input.pick(&[1, 3, 256, 65_535, -1])
                )
            })
            .collect();
        let name = if input.one_in(8) {
            input.text(70)
        } else {
            "tiny".into()
        };
        let mut wasm = tiny(&name, input.pick(&SCHEMAS), &[(";;CALL", &answer)]);
        input.damage(&mut wasm);
        harness.arena.reset().unwrap();
        let limits = Limits::new()
            .set("time", "200ms")
            .and_then(|limits| limits.set("concurrency", "1"))
            .unwrap();
        let cache = harness.arena.base.with_file_name("state");
        let host = match harness.host(
            Host::builder()
                .cache(&cache)
                .limits(limits)
                .component(Component::bytes("tiny", wasm)),
        ) {
            Ok(host) => host,
            Err(error) => {
                let _ = std::fs::remove_dir_all(cache);
                return assert!(
                    error.to_string().starts_with("cannot load \"tiny\": "),
                    "{error}"
                );
            }
        };
        // Not through the harness, which would compile the built-in tools for each of these hosts.
        let workspace = host.workspace(harness.arena.root()).open().unwrap();
        harness.arena.time_limit = Duration::from_millis(200);
        let verdict = harness
            .runtime
            .block_on(
                harness
                    .arena
                    .call(&workspace, &name, &serde_json::json!({ "a": "[2]" })),
            )
            .unwrap();
        assert!(
            verdict.broken.is_empty() && !verdict.changed_files,
            "{:?}",
            verdict.broken
        );
        let _ = std::fs::remove_dir_all(cache);
    });
}

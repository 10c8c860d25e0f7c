//! `tool new` and `tool check`, as a tool's author uses them.

use crate::fuzz::loading::tiny;
use crate::support::{Ran, Scratch, assert_has, guest, repository};
use serde_json::json;
use std::io::Write;
use std::path::Path;
use std::process::Command;

#[test]
fn every_built_in_component_passes_its_own_check() {
    let scratch = Scratch::new();
    for name in [
        "read",
        "list_files",
        "attach_file",
        "search",
        "write_file",
        "edit_file",
        "pdf",
        "image",
        "office",
    ] {
        let file = repository().join(format!("host/components/{name}.wasm"));
        let report = scratch
            .run(&[
                "tool",
                "check",
                "--json",
                "--fuzz",
                "1",
                "--seed",
                "1",
                "--limit",
                "time=30s",
                file.to_str().unwrap(),
            ])
            .exits(0)
            .json();
        assert!(report["calls"].as_u64() > Some(5), "{report}");
    }
}

#[test]
fn a_check_shows_grants_and_reports_crashes_and_bad_schemas() {
    let scratch = Scratch::new();
    assert_has(
        scratch
            .run(&["tool", "check", guest("probe").to_str().unwrap()])
            .exits(1)
            .out,
        &["filecell:tool/write@1.1.0", "--grant probe=attach,write"],
    );
    let schema =
        r#"{"type":"object","properties":{"path":{"type":["string","null"]},"b":{"anyOf":[]}}}"#;
    let bad = scratch.beside(
        "bad.wasm",
        tiny("bad", schema, &[(";;CALL", "unreachable")]),
    );
    assert_has(
        scratch.run(&["tool", "check", &bad]).exits(1).out,
        &["\"path\" needs exactly one", "uses anyOf", "FOUND    crash"],
    );
    // An error of the case `other`.
    let vague =
        "(i32.store8 (i32.const 64) (i32.const 1)) (i32.store8 (i32.const 72) (i32.const 18))";
    let vague = scratch.beside(
        "vague.wasm",
        tiny(
            "vague",
            r#"{"type":"object","properties":{}}"#,
            &[(";;CALL", vague)],
        ),
    );
    assert_has(
        scratch.run(&["tool", "check", &vague]).exits(1).out,
        &["untyped error"],
    );
}

#[test]
fn the_fuzzer_finds_a_crash_and_shrinks_it_to_a_case_that_replays() {
    let (scratch, tool) = (Scratch::new(), guest("hostile"));
    let check = |flags: &[&str]| {
        scratch.run(&[&["tool", "check", "--json", tool.to_str().unwrap()], flags].concat())
    };
    check(&[]).exits(0);
    let found = check(&["--fuzz", "60", "--seed", "1"]).exits(1).json()["findings"][0].take();
    assert!(
        found["arguments"].as_object().unwrap().len() == 1
            && found["arguments"]["amount"].as_u64() < Some(2000),
        "{found}"
    );
    assert_eq!(
        check(&["--replay", &found["arguments"].to_string()])
            .exits(1)
            .json()["findings"],
        json!([found])
    );
}

fn has_wasm_target() -> bool {
    Path::new(
        Ran::from(Command::new("rustc").args([
            "--print",
            "target-libdir",
            "--target",
            "wasm32-wasip2",
        ]))
        .out
        .trim(),
    )
    .exists()
}

#[test]
fn a_scaffold_builds_passes_its_check_and_is_called_outside_the_checkout() {
    let scratch = Scratch::new();
    scratch.write("a\u{308}.txt", "one two\n");
    scratch.write("cards", "%CARDS\nfirst\u{c}second");
    scratch.run(&["tool", "new", "word-count"]).exits(0);
    scratch.run(&["tool", "new", "cards", "--decoder"]).exits(0);
    assert_has(
        scratch.run(&["tool", "new", "cards"]).exits(2).err,
        &["exists"],
    );
    assert_has(
        scratch.run(&["tool", "new", "../up"]).exits(2).err,
        &["cannot be a name"],
    );
    assert_has(
        scratch.text("../word-count/src/lib.rs"),
        &["\"word-count\""],
    );
    if !has_wasm_target() {
        // Straight to the terminal, past the test harness's capture.
        return writeln!(
            std::io::stderr(),
            "SKIPPED: building the scaffolds, which needs the wasm32-wasip2 target"
        )
        .unwrap();
    }
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaffolds");
    for (name, call, answer) in [
        (
            "word-count",
            ["word-count", "path=\u{e4}.txt"],
            "1 lines, 2 words",
        ),
        ("cards", ["read", "path=cards"], "[page 2 of 2]\nsecond"),
    ] {
        let mut cargo = Command::new("cargo");
        Ran::from(
            cargo
                .args(["build", "--release", "--target", "wasm32-wasip2"])
                .env("CARGO_TARGET_DIR", &target)
                .current_dir(scratch.base.join(name)),
        )
        .exits(0);
        let wasm = format!(
            "{}/wasm32-wasip2/release/{}.wasm",
            target.display(),
            name.replace('-', "_")
        );
        scratch.run(&["tool", "check", &wasm]).exits(0);
        assert_has(
            scratch
                .run(&["call", call[0], call[1], "--tool", &wasm])
                .exits(0)
                .out,
            &[answer],
        );
    }
}

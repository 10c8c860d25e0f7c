//! `tool new`. The projects in Python and JavaScript are built by `.ci/scaffolds`.

use crate::support::{Ran, Scratch, assert_has};
use std::io::Write;
use std::path::Path;
use std::process::Command;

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
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaffolds");
    let mut cargo = Command::new("cargo");
    cargo.arg("test").env("CARGO_TARGET_DIR", &target);
    let tested = Ran::from(cargo.current_dir(scratch.base.join("word-count")));
    assert_has(tested.exits(0).out, &["1 passed"]);
    if !has_wasm_target() {
        // Straight to the terminal, past the test harness's capture.
        return writeln!(
            std::io::stderr(),
            "SKIPPED: building the scaffolds, which needs the wasm32-wasip2 target"
        )
        .unwrap();
    }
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

#[test]
fn a_project_in_another_language_is_as_short_and_has_the_contract() {
    let scratch = Scratch::new();
    scratch.run(&["tool", "new", "rust"]).exits(0);
    let rust_lines = scratch.text("../rust/src/lib.rs").lines().count();
    for (language, code) in [("python", "tool.py"), ("javascript", "tool.js")] {
        let ran = scratch.run(&["tool", "new", language, "--language", language]);
        assert_has(ran.exits(0).out, &["./build.sh", code]);
        let text = |path: &str| scratch.text(&format!("../{language}/{path}"));
        assert!(text(code).lines().count() <= rust_lines);
        assert_has(text("build.sh"), &[&format!("{language}.wasm")]);
        assert_has(text("wit/deps/filecell/paths.wit"), &["interface paths"]);
    }
    let ran = scratch.run(&["tool", "new", "a", "--decoder", "--language", "python"]);
    assert_has(ran.exits(2).err, &["Rust only"]);
}

//! `tool new`. `.ci/scaffolds` builds, checks and calls what it writes.

use crate::support::{Scratch, assert_has};

#[test]
fn a_scaffold_gets_its_name_and_replaces_nothing() {
    let scratch = Scratch::new();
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
        assert_has(text("wit/deps/filecell/files.wit"), &["interface files"]);
    }
    let ran = scratch.run(&["tool", "new", "a", "--decoder", "--language", "python"]);
    assert_has(ran.exits(2).err, &["Rust only"]);
}

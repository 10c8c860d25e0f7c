//! `tool add`, as an operator uses it.

use crate::support::{Ran, Scratch, assert_has, guest, sha256};
use std::fs;

/// Copies a guest beside the configuration, and adds it.
fn add(scratch: &Scratch, name: &str, file: &str, flags: &[&str]) -> Ran {
    scratch.beside(file, fs::read(guest(name)).unwrap());
    scratch.run(&[&["tool", "add", file], flags].concat())
}

fn config(scratch: &Scratch) -> String {
    scratch.text("../filecell.toml")
}

fn listed(scratch: &Scratch) -> String {
    scratch
        .run(&["tool", "list", "--config", "filecell.toml"])
        .exits(0)
        .out
}

#[test]
fn the_file_is_kept_as_it_was_and_the_pinned_tool_loads() {
    let digest = sha256(fs::read(guest("planted")).unwrap());
    for old in [
        "",
        "# Only a comment",
        "# Ours\ndeny = ['*.pem']  # keys\n\n[limits]\ntime = \"9s\"\n# memory = \"1GiB\"\n",
        "\u{feff}# From Windows\r\nallow_write = true\r\n",
    ] {
        let scratch = Scratch::new();
        scratch.beside("filecell.toml", old);
        let shown = add(&scratch, "planted", "a.wasm", &[]).exits(0).out;
        assert_has(shown, &["second column", &digest, "grants   none"]);
        let new = config(&scratch);
        let added = new.strip_prefix(old).unwrap_or_else(|| panic!("{new:?}"));
        assert_eq!(
            added.replace('\r', "").trim(),
            format!("[[tool]]\npath = \"a.wasm\"\nsha256 = \"{digest}\"")
        );
        assert_has(listed(&scratch), &["planted"]);
    }
}

#[test]
fn nothing_is_granted_unasked() {
    let scratch = Scratch::new();
    for flags in [&[][..], &["--grant", "probe=attach"]] {
        let shown = add(&scratch, "probe", "p.wasm", flags).exits(1).out;
        assert_has(
            shown,
            &["not added", "--grant probe=attach,write,move,delete,undo"],
        );
        assert!(!scratch.base.join("filecell.toml").exists());
    }
    add(
        &scratch,
        "probe",
        "p.wasm",
        &["--grant", "probe=attach,write,move,delete,undo"],
    )
    .exits(0);
    assert_has(listed(&scratch), &["attach,write,move,delete,undo"]);
}

#[test]
fn adding_a_file_again_renews_its_pin_and_a_taken_name_is_refused() {
    for old in [
        "[[tool]]\npath = './a.wasm'\nsha256 = 'old' # reviewed\nlimits = { time = '2s' }\n\n[limits]\n",
        "tool = [{ path = 'a.wasm', sha256 = 'old' }] # reviewed\n",
    ] {
        let scratch = Scratch::new();
        scratch.beside("filecell.toml", old);
        add(&scratch, "planted", "a.wasm", &[]).exits(0);
        let digest = sha256(fs::read(guest("planted")).unwrap());
        assert_eq!(
            config(&scratch),
            old.replace("'old'", &format!("\"{digest}\""))
        );

        assert_has(
            add(&scratch, "planted", "b.wasm", &[]).exits(2).err,
            &["a.wasm", "already"],
        );
        assert_has(
            add(&scratch, "rogue_decoder", "c.wasm", &[]).exits(0).out,
            &["formats  Rogue"],
        );
        assert_has(listed(&scratch), &["planted", "c decoder"]);
    }
}

//! What is refused at load, and what the operator is told to do about it.

use crate::fuzz::loading::tiny;
use crate::support::{Scratch, assert_has, guest, sha256};

const SCHEMA: &str = r#"{"type":"object","properties":{}}"#;

#[test]
fn a_component_that_cannot_be_trusted_to_work_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    let importing = |name: &str| {
        tiny(
            "t",
            SCHEMA,
            &[(
                ";;IMPORTS",
                &format!(r#"(import "{name}" (instance (export "f" (func))))"#),
            )],
        )
    };
    for (wasm, words) in [
        (b"not wasm".to_vec(), &["not a WebAssembly component"][..]),
        (
            wat::parse_str("(module)").unwrap(),
            &["core WebAssembly module", "wasm32-wasip2"],
        ),
        (wat::parse_str("(component)").unwrap(), &["exports neither"]),
        (
            tiny("t", SCHEMA, &[])[..300].to_vec(),
            &["does not compile"],
        ),
        (
            importing("wasi:http/outgoing-handler@0.2.0"),
            &["wasi:http/outgoing-handler", "does not provide"],
        ),
        (
            importing("filecell:tool/source@2.0.0"),
            &["filecell:tool/source", "does not provide"],
        ),
        (
            importing("filecell:tool/context@3.0.0"),
            &["\"3.0.0\"", "major version 2"],
        ),
        (tiny("read", SCHEMA, &[]), &["\"read\" is a duplicate"]),
        (tiny("write_file", SCHEMA, &[]), &["duplicate"]),
        (
            tiny("no spaces", SCHEMA, &[]),
            &["\"no spaces\" is invalid"],
        ),
        (tiny("t", "[]", &[]), &["\"object\" at the root"]),
        (
            tiny("t", SCHEMA, &[(";;DESCRIBE", "(loop br 0)")]),
            &["describe stopped at the 1 s time limit"],
        ),
        (
            tiny(
                "t",
                SCHEMA,
                &[(";;DESCRIBE", "(drop (memory.grow (i32.const 9000)))")],
            ),
            &["describe stopped at the memory limit"],
        ),
        (
            vec![0; 1 << 20],
            &["component limit of 64 KiB", "--limit component="],
        ),
    ] {
        let flags = [
            "tool",
            "list",
            "--limit",
            "time=1s",
            "--limit",
            "component=64KiB",
            "--tool",
            &scratch.beside("t.wasm", wasm),
        ];
        assert_has(
            scratch.run(&flags).exits(2).err,
            &[&["cannot load", "t.wasm"], words].concat(),
        );
    }
}

#[test]
fn an_effect_must_be_granted_to_that_very_tool() {
    let (scratch, probe) = (Scratch::new(), guest("probe"));
    let list = |flags: &[&str]| {
        scratch.run(&[&["tool", "list", "--tool", probe.to_str().unwrap()], flags].concat())
    };
    for flags in [
        &[][..],
        &["--allow-write", "--allow-manage", "--grant", "probe=attach"],
        &["--grant", "probe=attach,write"],
    ] {
        assert_has(
            list(flags).exits(2).err,
            &[
                "--grant probe=attach,write,move,delete,undo",
                "[grants]",
                r#"probe = ["attach", "write", "move", "delete", "undo"]"#,
            ],
        );
    }
    let listed = list(&[
        "--config",
        &scratch.beside(
            "c.toml",
            "[grants]\nprobe = ['attach', 'write', 'move', 'delete', 'undo']",
        ),
    ])
    .exits(0)
    .out;
    assert!(listed.contains("attach,write") && !listed.contains("write_file"));
}

#[test]
fn a_pin_is_checked_and_a_tool_has_limits_of_its_own() {
    let scratch = Scratch::new();
    let digest = sha256(std::fs::read(guest("hostile")).unwrap());
    let grow = |pin: &str| {
        let config = format!(
            "[[tool]]\npath = {:?}\nsha256 = {pin:?}\nlimits = {{ memory = \"9MiB\" }}",
            guest("hostile")
        );
        scratch.run(&[
            "call",
            "hostile",
            "mode=grow",
            "--config",
            &scratch.beside("c.toml", config),
        ])
    };
    assert_has(
        grow(&"0".repeat(64)).exits(2).err,
        &[&format!("sha256 = \"{digest}\"")],
    );
    assert_has(grow(&digest).exits(1).err, &["memory limit of 9 MiB"]);
}

#[test]
fn a_decoy_name_loads_with_a_warning() {
    let scratch = Scratch::new();
    for (name, warns) in [
        ("pdf", true),
        ("image", true),
        ("read_file", true),
        ("word_count", false),
    ] {
        let ran = scratch
            .run(&[
                "call",
                name,
                "--tool",
                &scratch.beside("t.wasm", tiny(name, SCHEMA, &[])),
            ])
            .exits(0);
        assert_eq!(ran.err.contains("away from read"), warns, "{name}");
    }
}

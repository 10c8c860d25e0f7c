//! `tool check`, as a tool's author uses it.

use crate::fuzz::loading::tiny;
use crate::support::{Scratch, assert_has, guest, repository};
use serde_json::{Value, json};

#[test]
fn every_built_in_component_passes_its_own_check() {
    let scratch = Scratch::new();
    let fixture = |name: &str| repository().join("tests/fixtures").join(name);
    for name in [
        "read",
        "list_files",
        "attach_file",
        "search",
        "write_file",
        "edit_file",
        "copy_file",
        "query_table",
        "pdf",
        "image",
        "office",
        "archive",
    ] {
        let sample = fixture(match name {
            "pdf" => "form.pdf",
            "image" => "animated.gif",
            "office" => "formats.xlsx",
            "archive" => "samples/bundle.zip",
            _ => "samples/mail.eml",
        });
        let holder = match name {
            "pdf" => "pdf",
            "image" | "office" | "archive" => "decoders",
            "write_file" | "edit_file" | "copy_file" => "writers",
            _ => "tools",
        };
        let file = repository().join(format!("host/components/{holder}/{name}.wasm"));
        let report = scratch
            .run(&[
                "tool",
                "check",
                "--json",
                "--fuzz",
                "1",
                "--seed",
                "1",
                "--sample",
                sample.to_str().unwrap(),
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
        &["filecell:tool/write@2.0.0", "--grant probe=attach,write"],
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
        "(i32.store8 (i32.const 64) (i32.const 1)) (i32.store8 (i32.const 72) (i32.const 22))";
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

/// The report on a guest, with a sample of this name and content.
fn check_with_sample(component: &str, name: &str, content: &str, flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    let (component, sample) = (guest(component), scratch.beside(name, content));
    let check = [
        "tool",
        "check",
        "--json",
        component.to_str().unwrap(),
        "--sample",
        &sample,
    ];
    let ran = scratch.run(&[&check, flags].concat());
    let report = ran.json();
    ran.exits((report["ok"] != true).into());
    report
}

const TABLE: &str = "id,name\n1,Ada\n2,Grace\n";

#[test]
fn a_sound_tool_passes_on_its_sample_and_the_calls_are_counted() {
    let report = check_with_sample("planted", "sound.table", TABLE, &["--limit", "text=1KiB"]);
    assert_eq!(report["findings"], json!([]));
    assert_has(
        report["samples"][0]["outcome"].as_str().unwrap(),
        &["1 answer", "Grace"],
    );
    // The long mutants take many answers, and the awkward paths are refused.
    assert!(report["succeeded"].as_u64() > Some(150), "{report}");
    assert!(report["calls"].as_u64() > report["succeeded"].as_u64());
}

#[test]
fn each_bug_that_is_planted_in_a_tool_is_reported_and_replays() {
    for (bug, kind, detail) in [
        ("ragged", "crash", "a row that lacks fields"),
        ("budget", "text budget overrun", "repeated until it is long"),
        ("endless", "endless next", "it still offers"),
        ("stuck", "next does not advance", "leads back"),
        ("wide", "bad next", "JavaScript"),
    ] {
        let sample = format!("{bug}.table");
        let check = |flags: &[&str]| {
            check_with_sample(
                "planted",
                &sample,
                TABLE,
                &[&["--limit", "text=8KiB"], flags].concat(),
            )
        };
        let findings = check(&[])["findings"].take();
        let is_expected = |finding: &&Value| {
            finding["kind"] == kind && finding["detail"].as_str().unwrap().contains(detail)
        };
        let finding = findings.as_array().unwrap().iter().find(is_expected);
        let finding = finding.unwrap_or_else(|| panic!("{bug}: {findings}"));
        assert_eq!(
            check(&["--replay", &finding["arguments"].to_string()])["findings"],
            json!([finding])
        );
    }
}

#[test]
fn a_decoder_is_read_to_its_last_page() {
    for (content, kind) in [
        ("ROGUE off by one", "crash"),
        ("ROGUE one too many", "broken next"),
        ("ROGUE decline", "sample not read"),
    ] {
        let report = check_with_sample("rogue_decoder", "a.rogue", content, &[]);
        assert_eq!(report["findings"][0]["kind"], kind, "{report}");
    }
}

#[test]
fn a_decoder_that_never_opened_a_file_has_not_passed() {
    let pdf = repository().join("host/components/pdf/pdf.wasm");
    let ran = Scratch::new().run(&["tool", "check", pdf.to_str().unwrap()]);
    assert_has(ran.exits(1).out, &["never opened", "--sample"]);
}

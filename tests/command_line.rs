//! The commands, their exit codes, and bad input to them.

use crate::support::{
    BINARY, NOBODY, Ran, Scratch, assert_has, cache_home, filecell, files, folds_names, make_pipe,
};
use serde_json::json;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

#[test]
fn call_prints_the_payload_exactly_and_exits_by_outcome() {
    let scratch = Scratch::new();
    scratch.write("a", "one\r\ntwo");
    let ran = scratch.run(&["call", "read", "path=a"]).exits(0);
    assert_eq!((&*ran.out, &*ran.err), ("one\r\ntwo", "\n2 lines.\n"));
    let json = scratch
        .run(&["call", "read", r#"{"path":"a","limit":1}"#, "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (&json["ok"], &json["content"][0], &json["next"]["limit"]),
        (
            &json!(true),
            &json!({ "type": "text", "text": "one\r\n" }),
            &json!(1)
        )
    );
    assert_has(
        scratch.run(&["call", "read", "path=b"]).exits(1).err,
        &["error[not_found]: read: \"b\""],
    );
    assert_eq!(
        scratch
            .run(&["call", "read", "path=b", "--json"])
            .exits(1)
            .json()["error"]["code"],
        "not_found"
    );
}

#[test]
fn bad_usage_names_its_cause() {
    let scratch = Scratch::new();
    for (arguments, cause) in [
        (&["call", "read", "{broken"][..], "not valid JSON"),
        (&["call", "read", "path"], "KEY=VALUE"),
        (&["call", "read", "--limit", "tiem=2s"], "no such limit"),
        (&["call", "read", "--limit", "time=soon"], "a duration"),
        (&["call", "read", "--limit", "text=1"], "from 1 KiB"),
        (
            &["call", "read", "--grant", "read=fly"],
            "no effect \"fly\"",
        ),
        (
            &["call", "read", "--grant", "ghost=write"],
            "no tool has that name",
        ),
        (&["call", "read", "--offer", "write_file"], "--allow-write"),
        (&["call", "read", "--deny", "[a"], "deny pattern"),
        (&["serve", "--http", "0"], "bearer token"),
    ] {
        assert_has(scratch.run(arguments).exits(2).err, &[cause]);
    }
    assert_has(
        Ran::from(filecell().arg("serve")).exits(2).err,
        &["--workspace"],
    );
    fs::write(&scratch.state, "")
        .or_else(|_| {
            fs::remove_dir_all(&scratch.state).and_then(|()| fs::write(&scratch.state, ""))
        })
        .unwrap();
    assert_has(
        scratch.run(&["call", "list_files"]).exits(2).err,
        &["state folder"],
    );
    fs::remove_dir(&scratch.root).unwrap();
    assert_has(
        scratch.run(&["call", "list_files"]).exits(2).err,
        &["cannot open the workspace", "No such file"],
    );
}

#[test]
fn a_mistake_in_the_configuration_is_given_with_its_line() {
    let scratch = Scratch::new();
    for (text, words) in [
        (
            "allow_write = true\n\nalow_read = true\n",
            ["line 3", "alow_read"],
        ),
        (
            "[limits]\ntext = \"2KiB\"\ntiem = \"2s\"\n",
            ["line 3", "no such limit"],
        ),
        (
            "[[tool]]\npath = \"a\"\nsha265 = \"\"\n",
            ["line 3", "sha265"],
        ),
    ] {
        assert_has(
            scratch
                .run(&["tool", "list", "--config", &scratch.beside("c.toml", text)])
                .exits(2)
                .err,
            &words,
        );
    }
}

#[test]
fn filecells_own_files_are_denied_inside_the_workspace() {
    let scratch = Scratch::new();
    fs::copy(
        crate::support::guest("hostile"),
        scratch.root.join("tool.wasm"),
    )
    .unwrap();
    scratch.write("key", "secret");
    scratch.write("c.toml", "\u{feff}workspace = \".\"\r\nstate = \"own\"\r\ndeny = [\"*.pem\"]\r\naudit.key = { file = \"key\" }\r\n[[tool]]\r\npath = \"tool.wasm\"\r\n");
    let run = |arguments: &[&str]| {
        Ran::from(
            filecell()
                .args(arguments)
                .args(["--allow-write", "--config"])
                .arg(scratch.root.join("c.toml")),
        )
    };
    for path in [
        "path=c.toml",
        "path=key",
        "path=tool.wasm",
        "path=own/audit",
        "path=own/new",
        "path=d/a.pem",
    ] {
        assert_has(
            run(&["call", "read", path]).exits(1).err,
            &["error[denied]"],
        );
        assert_has(
            run(&["call", "write_file", path, "content=x", "overwrite=true"])
                .exits(1)
                .err,
            &["error[denied]"],
        );
    }
    assert_has(
        run(&["call", "list_files"]).exits(0).out,
        &["nothing that may be shown", "4 entries"],
    );
}

#[test]
fn a_damaged_compile_cache_is_reported_and_mended() {
    let scratch = Scratch::new();
    let cache = scratch.base.join("cache");
    let list = || {
        Ran::from(
            scratch
                .command(&["call", "list_files"])
                .env("XDG_CACHE_HOME", &cache),
        )
        .exits(0)
        .err
    };
    assert_eq!(list(), "");
    let entry = fs::read_dir(cache.join("filecell"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().unwrap() == "cwasm")
        .unwrap();
    let mut code = fs::read(&entry).unwrap();
    code[50_000] ^= 1;
    fs::write(entry, code).unwrap();
    assert_has(list(), &["compile cache", "damaged"]);
    assert_eq!(list(), "");
    fs::set_permissions(cache.join("filecell"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_has(list(), &["another user can write"]);
}

#[test]
fn a_full_compile_cache_drops_its_stalest_entries_and_nobody_elses_files() {
    let scratch = Scratch::new();
    let cache = scratch.base.join("cache/filecell");
    fs::create_dir_all(&cache).unwrap();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o700)).unwrap();
    let entry = |digit: &str| format!("{}-{}.cwasm", digit.repeat(64), digit.repeat(16));
    let files =
        [(entry("1"), 1), (entry("2"), 2), ("mine.cwasm".into(), 0)].map(|(name, seconds)| {
            let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
            let file = fs::File::create(cache.join(&name)).unwrap();
            file.set_len(600 << 20).unwrap();
            file.set_times(fs::FileTimes::new().set_accessed(time).set_modified(time))
                .unwrap();
            cache.join(name)
        });
    Ran::from(
        scratch
            .command(&["call", "list_files"])
            .env("XDG_CACHE_HOME", cache.parent().unwrap()),
    )
    .exits(0);
    assert_eq!(files.map(|file| file.exists()), [false, true, true]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux enforces `ulimit -v`")]
fn it_runs_where_the_pool_cannot_be_reserved() {
    let scratch = Scratch::new();
    scratch.write("a", files::grey_png(8, 8));
    let mut command = Command::new("sh");
    command
        .args(["-c", "ulimit -v 2000000 && exec \"$@\"", "sh", BINARY])
        .env("XDG_CACHE_HOME", cache_home())
        .args(scratch.command(&["call", "read", "path=a"]).get_args());
    assert_has(
        Ran::from(&mut command).exits(0).err,
        &["pool could not be reserved", "8x8 pixels"],
    );
}

#[test]
fn a_file_that_permissions_forbid_is_unreadable_to_read_and_to_the_doctor() {
    let scratch = Scratch::new();
    fs::set_permissions(
        scratch.write("private", "x"),
        fs::Permissions::from_mode(0o000),
    )
    .unwrap();
    assert_has(
        Ran::from(&mut scratch.command_as(NOBODY, &["call", "read", "path=private"]))
            .exits(1)
            .err,
        &["error[unreadable]", "permissions"],
    );
    assert_has(
        Ran::from(&mut scratch.command_as(NOBODY, &["doctor"]))
            .exits(1)
            .out,
        &["Unreadable", "\"private\""],
    );
}

#[test]
fn the_doctor_finds_what_could_trip_a_model_and_what_has() {
    if folds_names() {
        return eprintln!("skipped: this filesystem folds names");
    }
    let scratch = Scratch::new();
    assert_has(scratch.run(&["doctor"]).exits(0).out, &["Findings: 0"]);
    ["d/a b", "d/a\u{a0}b", "o\u{308}"]
        .into_iter()
        .for_each(|name| drop(scratch.write(name, "")));
    fs::write(
        scratch.root.join(std::ffi::OsStr::from_bytes(b"bad\xff")),
        "",
    )
    .unwrap();
    make_pipe(&scratch.root.join("pipe"));
    symlink("..", scratch.root.join("out")).unwrap();
    (0..2).for_each(|_| drop(scratch.run(&["call", "read", "path=invented.pdf"])));
    let report = scratch.run(&["doctor", "--json"]).exits(1).json();
    let findings: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| json!([finding["kind"], finding["paths"]]))
        .collect();
    let expected = json!([
        ["twins", ["d/a b", "d/a\u{a0}b"]],
        ["not_composed", ["o\u{308}"]],
        ["not_utf8", ["bad\\xff"]],
        ["special", ["pipe"]],
        ["link_out", ["out"]]
    ]);
    assert_eq!(json!(findings), expected);
    assert_eq!(
        report["failures"],
        json!([{ "tool": "read", "outcome": "not_found", "count": 2, "last": { "path": "invented.pdf" } }])
    );
    assert_has(
        scratch.run(&["doctor", "\u{f6}"]).exits(0).out,
        &[
            "[NFC]: not there\n       bytes c3 b6",
            "[NFD]: found\n       bytes 6f cc 88",
            "another normal form",
        ],
    );
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    assert_has(
        Ran::from(filecell().arg("--help")).exits(0).out,
        &["Examples:"],
    );
    for command in ["call", "serve", "index", "doctor"] {
        let help = Ran::from(filecell().args([command, "--help"])).exits(0).out;
        assert_has(help, &["--state <DIR>", "--ocr <DIR>"]);
    }
    assert_has(
        Ran::from(filecell().args(["completions", "bash"]))
            .exits(0)
            .out,
        &["--allow-write", "doctor"],
    );
    assert_has(
        Scratch::new().run(&["tool", "list"]).exits(0).out,
        &["attach_file  attach", "pdf decoder"],
    );
}

#[test]
fn no_tool_can_write_where_compiled_code_is_loaded_from() {
    let scratch = Scratch::new();
    let entry = format!("{}-{}.cwasm", "1".repeat(64), "2".repeat(16));
    // The workspace is the cache and the home folder at once.
    let config = scratch.beside("c.toml", "cache = 'ws'\nallow_write = true");
    for path in [
        &entry,
        &format!("other-cache/{entry}"),
        ".cache/filecell/a",
        ".local/state/filecell/a",
    ] {
        let mut command = scratch.command(&[
            "call",
            "write_file",
            &format!("path={path}"),
            "content=x",
            "--config",
            &config,
        ]);
        assert_has(
            Ran::from(command.env("HOME", &scratch.root)).exits(1).err,
            &["error[denied]"],
        );
    }
    scratch
        .run(&[
            "call",
            "write_file",
            "path=notes",
            "content=x",
            "--config",
            &config,
        ])
        .exits(0);
}

#[test]
fn listing_the_tools_compiles_nothing_and_prepare_compiles_everything() {
    let scratch = Scratch::new();
    let cache = scratch.base.join("cache");
    Ran::from(
        scratch
            .command(&["tool", "list"])
            .env("XDG_CACHE_HOME", &cache),
    )
    .exits(0);
    assert!(!cache.exists());
    scratch.run(&["prepare", "--allow-write"]).exits(0);
    let listed = scratch
        .run(&["tool", "list", "--allow-write", "--json"])
        .json();
    let entries = fs::read_dir(cache_home().join("filecell")).unwrap();
    let names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    for component in ["tools", "decoders"]
        .iter()
        .flat_map(|kind| listed[kind].as_array().unwrap())
    {
        let digest = component["sha256"].as_str().unwrap();
        assert!(
            names
                .iter()
                .any(|name| name.starts_with(digest) && name.ends_with(".cwasm")),
            "{component}"
        );
    }
}

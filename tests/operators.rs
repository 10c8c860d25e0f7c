//! What an operator does with `changes`, `undo`, `outbox`, `tenant` and `audit show`.

use crate::support::tenants::{TENANTS, command, now, said, serve, status, token};
use crate::support::web::Server;
use crate::support::{Ran, Scratch, assert_has, filecell, tree};
use serde_json::{Value, json};
use std::fs;

fn tenants() -> (Scratch, Server) {
    serve(&format!(
        "allow_write = true\nallow_manage = true\n{TENANTS}"
    ))
}

/// A command line with no quotes in it.
fn run(scratch: &Scratch, line: &str) -> Ran {
    Ran::from(&mut command(scratch, &Vec::from_iter(line.split(' '))))
}

fn json_lines(ran: Ran) -> Vec<Value> {
    ran.out.lines().map(|line| line.parse().unwrap()).collect()
}

fn call(server: &Server, tenant: &str, caller: &str, tool: &str, arguments: Value) {
    let token = token(json!({ "workspace": tenant, "sub": caller }));
    let answer = said(server, &token, tool, arguments);
    assert!(!answer.contains("error["), "{answer}");
}

fn write(server: &Server, tenant: &str, caller: &str, path: &str, content: &str) {
    let arguments = json!({ "path": path, "content": content, "overwrite": true });
    call(server, tenant, caller, "write_file", arguments);
}

#[test]
fn all_that_a_chat_changed_is_listed_and_taken_back() {
    let (scratch, server) = tenants();
    scratch.write("acme/plan.txt", "one\ntwo\n");
    scratch.write("acme/old/gone.txt", "bye\n");
    scratch.write("acme/old/kept.txt", "kept\n");
    write(&server, "acme", "chat-8", "eight.txt", "8\n");
    write(&server, "beta", "chat-9", "nine.txt", "9\n");
    let before = tree(&scratch.root);
    for (tool, arguments) in [
        (
            "edit_file",
            json!({ "path": "plan.txt", "edits": [{ "old_text": "two", "new_text": "2\u{1b}" }] }),
        ),
        (
            "write_file",
            json!({ "path": "plan.txt", "content": "three\n", "append": true }),
        ),
        ("delete_file", json!({ "path": "old/gone.txt" })),
        (
            "write_file",
            json!({ "path": "old/made.txt", "content": "made\n" }),
        ),
        ("move_file", json!({ "path": "old", "to": "new" })),
        (
            "move_file",
            json!({ "path": "plan.txt", "to": "new/plan.txt" }),
        ),
    ] {
        call(&server, "acme", "chat-7", tool, arguments);
    }

    let listed = run(&scratch, "changes --caller chat-7 --since yesterday --diff")
        .exits(0)
        .out;
    let lines = [
        "-two\n+2\\u{1b}\n",
        "+three\n",
        "-bye\n",
        "+made\n",
        "move \"old\" to \"new\"",
        "tenant:acme",
    ];
    assert_has(&listed, &lines);
    assert!(
        !listed.contains("eight") && !listed.contains("no diff"),
        "{listed}"
    );
    assert_has(
        run(&scratch, "changes --until yesterday").exits(0).out,
        &["No changes"],
    );
    assert_eq!(json_lines(run(&scratch, "changes --json")).len(), 8);
    assert_eq!(
        json_lines(run(&scratch, "changes --json --workspace tenant:beta")).len(),
        1
    );

    let unchanged = tree(&scratch.base);
    let rehearsed = run(&scratch, "undo --caller chat-7 --all --dry-run")
        .exits(0)
        .out;
    assert_eq!(rehearsed.matches("Would undo").count(), 6, "{rehearsed}");
    assert!(tree(&scratch.base) == unchanged);

    run(&scratch, "undo --caller chat-7 --all --by ops").exits(0);
    assert_eq!(tree(&scratch.root), before);
    for change in json_lines(run(&scratch, "changes --json --diff")) {
        assert_eq!(change["undone"], change["caller"] == "chat-7");
        assert!(!change["diff"].to_string().contains("no diff"), "{change}");
    }
    assert_eq!(
        json_lines(run(&scratch, "audit show --json --caller ops --outcome ok")).len(),
        6
    );
}

#[test]
fn an_undo_takes_nothing_of_another_caller_or_workspace() {
    let (scratch, server) = tenants();
    for (caller, path) in [
        ("chat-7", "own"),
        ("chat-7", "edited"),
        ("chat-7", "shared"),
        ("chat-8", "shared"),
        ("chat-7", "last"),
        ("chat-8", "eight"),
    ] {
        write(&server, "acme", caller, path, caller);
    }
    write(&server, "beta", "chat-7", "beta", "b");
    scratch.write("acme/edited", "by hand");
    let names = || {
        Vec::from_iter(
            tree(&scratch.root.join("acme"))
                .into_keys()
                .map(|path| path.file_name().unwrap().to_owned()),
        )
    };

    assert_has(
        run(&scratch, "undo --caller chat-7 --all").exits(2).err,
        &["tenant:acme", "tenant:beta", "--workspace"],
    );
    let eight = json_lines(run(&scratch, "changes --json --caller chat-8")).remove(1);
    let line = format!("undo {} --caller chat-7", eight["id"].as_str().unwrap());
    assert_has(
        run(&scratch, &line).exits(1).err,
        &["is by \"chat-8\"", "--by"],
    );
    run(&scratch, "undo --workspace tenant:acme --caller chat-7").exits(0);
    assert_eq!(names(), ["edited", "eight", "own", "shared"]);

    let outcomes = |flag: &str| {
        let ran = run(
            &scratch,
            &format!("undo --workspace tenant:acme --caller chat-7 --all --json{flag}"),
        )
        .exits(1);
        assert!(!ran.out.contains("the user"), "{}", ran.out);
        Vec::from_iter(json_lines(ran).iter().map(|line| line["ok"] == true))
    };
    assert_eq!(outcomes(" --dry-run"), [false, false, true]);
    assert_eq!(outcomes(""), [false, false, true]);
    assert_eq!(names(), ["edited", "eight", "shared"]);
    assert_eq!(scratch.text("beta/beta"), "b");
}

#[test]
fn a_state_folder_alone_leads_to_its_workspaces() {
    let scratch = Scratch::new();
    let write = [
        "call",
        "write_file",
        "path=a",
        "content=x",
        "--allow-write",
        "--caller",
        "chat-7",
    ];
    scratch.run(&write).exits(0);
    let run = |words: &[&str]| {
        Ran::from(
            filecell()
                .args(words)
                .arg("--state")
                .arg(&scratch.state)
                .current_dir(&scratch.base),
        )
    };
    assert_has(
        run(&["changes"]).exits(0).out,
        &[scratch.root.to_str().unwrap()],
    );
    // With nothing to say which, an undo keeps to the current directory.
    run(&["undo"]).exits(1);
    run(&["undo", "--caller", "chat-7", "--all"]).exits(0);
    assert!(tree(&scratch.root).is_empty());
}

#[test]
fn the_outbox_is_emptied_by_hand() {
    let (scratch, server) = tenants();
    for tenant in ["acme", "beta"] {
        scratch.write(&format!("{tenant}/a.txt"), tenant);
        call(
            &server,
            tenant,
            "chat-7",
            "attach_file",
            json!({ "path": "a.txt" }),
        );
    }
    assert_has(
        run(&scratch, "outbox list").exits(0).out,
        &["tenant:acme", "tenant:beta", "\"a.txt\""],
    );
    let [entry] = &json_lines(run(&scratch, "outbox list --json --workspace tenant:beta"))[..]
    else {
        panic!("--workspace did not narrow the list");
    };
    let id = entry["id"].as_str().unwrap();
    for verb in ["get", "ack"] {
        let refused = run(
            &scratch,
            &format!("outbox {verb} {id} --workspace tenant:acme"),
        );
        assert_has(refused.exits(1).err, &["not_found"]);
    }
    fs::remove_dir_all(scratch.root.join("beta")).unwrap();
    assert_eq!(
        run(&scratch, &format!("outbox get {id}")).exits(0).out,
        "beta"
    );
    run(&scratch, &format!("outbox ack {id}")).exits(0);
    run(&scratch, &format!("outbox ack {id}")).exits(1);
    assert_eq!(json_lines(run(&scratch, "outbox list --json")).len(), 1);
    assert!(!scratch.root.join("beta").exists());
    let records = json_lines(run(
        &scratch,
        "audit show --json --tool outbox --workspace tenant:beta",
    ));
    let events = Vec::from_iter(records.iter().map(|record| &record["event"]));
    assert_eq!(events, ["attachment.fetched", "attachment.delivered"]);
}

#[test]
fn an_erased_tenant_leaves_only_its_log_and_old_tokens_do_not_bring_it_back() {
    let (scratch, server) = tenants();
    for tenant in ["acme", "beta"] {
        write(
            &server,
            tenant,
            "chat-7",
            "a.txt",
            &format!("first secret of {tenant}"),
        );
        call(
            &server,
            tenant,
            "chat-7",
            "attach_file",
            json!({ "path": "a.txt" }),
        );
        write(
            &server,
            tenant,
            "chat-7",
            "a.txt",
            &format!("other secret of {tenant}"),
        );
    }
    std::os::unix::fs::symlink("../beta", scratch.root.join("acme/link")).unwrap();
    let copies = |words: &str| {
        let holds = |content: &Vec<u8>| String::from_utf8_lossy(content).contains(words);
        tree(&scratch.base)
            .into_values()
            .flatten()
            .filter(holds)
            .count()
    };
    let listed = json_lines(run(&scratch, "tenant list --json")).remove(1);
    assert_eq!(
        json!([
            listed["name"],
            listed["folder_bytes"],
            listed["outbox_entries"]
        ]),
        json!(["beta", 20, 1])
    );
    assert!(listed["last_used"].is_string() && listed["history_bytes"].as_u64() > Some(20));

    assert_has(run(&scratch, "tenant erase acme").exits(2).err, &["--yes"]);
    assert_has(
        run(&scratch, "tenant erase acne --yes").exits(2).err,
        &["no tenant"],
    );
    assert_eq!(copies("secret of acme"), 3);
    let issued = now();
    assert_has(
        run(&scratch, "tenant erase acme --yes").exits(0).out,
        &["audit log stays"],
    );
    assert_eq!((copies("secret of acme"), copies("secret of beta")), (0, 3));

    for iat in [
        Value::Null,
        json!(issued),
        json!(issued * 1000),
        json!("now"),
    ] {
        assert_eq!(status(&server, &token(json!({ "iat": iat }))), 401, "{iat}");
    }
    assert!(!scratch.root.join("acme").exists());
    assert_eq!(status(&server, &token(json!({ "workspace": "beta" }))), 200);
    let fresh = run(&scratch, "token --workspace acme --caller chat-1")
        .exits(0)
        .out;
    assert_has(
        said(&server, fresh.trim(), "list_files", json!({})),
        &["empty"],
    );
    assert_has(
        run(&scratch, "audit show --json --workspace tenant:acme").out,
        &["write_file", "tenant.erased"],
    );
    run(&scratch, "audit verify").exits(0);
}

#[test]
fn the_log_is_narrowed_by_workspace_and_path_with_one_row_for_each_call() {
    let (scratch, server) = tenants();
    write(&server, "acme", "chat-7", "M\u{e4}rz/a.txt", "x");
    write(&server, "acme", "chat-7", "M\u{e4}rz.txt", "x");
    write(&server, "beta", "chat-7", "M\u{e4}rz/b.txt", "x");
    let rows = |flags: &str| {
        run(&scratch, &format!("audit show {flags}"))
            .exits(0)
            .out
            .lines()
            .skip(1)
            .map(String::from)
            .collect::<Vec<_>>()
    };
    assert_eq!(rows("--workspace tenant:acme").len(), 2);
    assert_eq!(rows("--path ./Ma\u{308}rz/").len(), 2);
    let [row] = &rows("--workspace tenant:beta")[..] else {
        panic!("an intent has a row of its own");
    };
    assert_has(row, &["tenant:beta", " ok ", "change 1-"]);
    assert_eq!(
        json_lines(run(&scratch, "audit show --json --workspace tenant:beta")).len(),
        2
    );

    // A crash between the intent and the record.
    let log = scratch
        .in_state("audit")
        .into_iter()
        .find(|path| path.extension().unwrap() == "jsonl")
        .unwrap();
    let text = fs::read_to_string(&log).unwrap();
    fs::write(&log, &text[..=text.trim_end().rfind('\n').unwrap()]).unwrap();
    assert_has(&rows("--workspace tenant:beta")[0], &["(unfinished)"]);
}

#[test]
fn a_misspelt_filter_is_an_error_and_looking_creates_nothing() {
    let scratch = Scratch::new();
    scratch.beside("key", crate::support::tenants::KEY);
    scratch.beside(
        "c.toml",
        "state = 'state'\n[tenants]\nroot = 'none'\nkey = { file = 'key' }",
    );
    let looks = [
        "changes --diff",
        "outbox list",
        "tenant list",
        "audit show",
        "doctor",
        "tool list",
    ];
    let before = tree(&scratch.base);
    for line in looks {
        run(&scratch, line).exits(0);
    }
    assert!(tree(&scratch.base) == before);

    let (scratch, server) = tenants();
    write(&server, "acme", "chat-7", "a", "x");
    call(
        &server,
        "acme",
        "chat-7",
        "attach_file",
        json!({ "path": "a" }),
    );
    let before = tree(&scratch.base);
    for line in looks {
        run(&scratch, &format!("{line} --workspace tenant:acme")).exits(0);
    }
    for line in looks.iter().chain(&["undo", "doctor a"]) {
        assert_has(
            run(&scratch, &format!("{line} --workspace tenant:acne"))
                .exits(2)
                .err,
            &["acne"],
        );
    }
    for (line, hint) in [
        ("audit show --outcome notfound", "not_found"),
        ("audit show --tool write-file", "write_file"),
        ("audit show --caller chat7", "chat-7"),
        ("audit show --workspace acme", "tenant:acme"),
        ("changes --caller chat7", "chat-7"),
        ("changes --since 01/02/2026", "2026-01-31"),
        ("undo --caller chat7 --all", "chat-7"),
    ] {
        assert_has(run(&scratch, line).exits(2).err, &[hint]);
    }
    assert!(tree(&scratch.base) == before);
}

#[test]
fn a_token_carries_each_option_or_refuses_it() {
    let (scratch, server) = tenants();
    let line = "token --workspace acme --caller chat-7";
    for flag in [
        "--deny x",
        "--allow-write",
        "--mount a=b",
        "--limit time=1s",
        "--send links --omit links",
    ] {
        assert_eq!(
            run(&scratch, &format!("{line} {flag}")).exits(2).out,
            "",
            "{flag}"
        );
    }
    scratch.write("acme/a.txt", "x\n".repeat(5000));
    let token = run(
        &scratch,
        &format!("{line} --limit text=2KiB --omit pictures"),
    )
    .exits(0)
    .out;
    assert!(said(&server, token.trim(), "read", json!({ "path": "a.txt" })).len() <= 2048);
    scratch.write("acme/a.jpg", include_bytes!("fixtures/sideways.jpg"));
    assert_has(
        said(&server, token.trim(), "read", json!({ "path": "a.jpg" })),
        &["Pictures were left out"],
    );
}

#[test]
fn each_commands_help_lists_only_its_own_options() {
    for (command, used, unused) in [
        ("serve", "--send", "--json"),
        ("call", "--allow-write", "--omit"),
        ("token", "--offer", "--deny"),
        ("audit show", "--tool <TOOL>", "--mount"),
        ("tenant erase", "--config", "--grant"),
        ("tool new", "--decoder", "--workspace"),
    ] {
        let help = Ran::from(filecell().args(command.split(' ')).arg("--help"))
            .exits(0)
            .out;
        assert!(help.contains(used) && !help.contains(unused), "{help}");
    }
}

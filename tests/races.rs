//! A thread swaps folders, links and pipes while reads, attaches, changes, undos and ingests run.

use crate::support::{Scratch, files, make_pipe};
use filecell::ErrorCode;
use rustix::fs::{CWD, RenameFlags};
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const CANARY: &str = "CANARY";

#[test]
fn no_swap_leads_a_call_outside_or_to_a_denied_file() {
    let scratch = Scratch::new();
    let secrets = ["../outside/f", "../outside/CANARY-name", ".ssh/f", ".env"]
        .map(|name| scratch.write(name, CANARY));
    ["d/f", "file", "uploads/f"]
        .into_iter()
        .for_each(|name| drop(scratch.write(name, files::lines(2))));
    // What is swapped in waits beside the workspace, where no call goes on its own.
    fs::create_dir(scratch.base.join("spare")).unwrap();
    let spare = |name: &str| scratch.base.join("spare").join(name);
    let links = [
        ("d", "../outside"),
        ("d", ".ssh"),
        ("uploads", "../outside"),
        ("uploads", ".ssh"),
        ("file", "../outside/f"),
        ("file", ".env"),
    ];
    let mut swaps: Vec<_> = links
        .iter()
        .enumerate()
        .map(|(index, (name, _))| (scratch.root.join(name), spare(&index.to_string())))
        .collect();
    swaps
        .iter()
        .zip(links)
        .for_each(|((_, place), (_, target))| symlink(target, place).unwrap());
    make_pipe(&spare("pipe"));
    swaps.push((scratch.root.join("file"), spare("pipe")));

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let workspace = runtime.block_on(scratch.managed(&[]));

    let stop = AtomicBool::new(false);
    let calls = async {
        let mut outcomes = Vec::new();
        for round in 0..2100 {
            let path = ["d/f", "file"][round % 2];
            let (tool, arguments) = match round / 2 % 14 {
                0 => ("attach_file", json!({ "path": path })),
                1 => (
                    "write_file",
                    json!({ "path": path, "content": "new", "overwrite": true }),
                ),
                2 => ("list_files", json!({ "depth": 2 })),
                3 => ("search", json!({ "pattern": "CANAR." })),
                4 => {
                    outcomes.push(
                        workspace
                            .ingest("test", "f", round.to_string().as_bytes())
                            .await
                            .map(|ingested| ingested.path),
                    );
                    continue;
                }
                // Only what is inside the swapped folder goes away, or the next swap would fail.
                5 => (
                    "move_file",
                    json!({ "path": "d/f", "to": format!("moved/{round}") }),
                ),
                6 | 8 => ("undo_change", json!({})),
                7 => ("delete_file", json!({ "path": "d/f" })),
                9 => {
                    scratch.write("loose", "x");
                    (
                        "move_file",
                        json!({ "path": "loose", "to": format!("d/{round}") }),
                    )
                }
                _ => ("read", json!({ "path": path })),
            };
            outcomes.push(
                workspace
                    .call("test", tool, arguments)
                    .await
                    .map(|reply| json!(reply).to_string()),
            );
        }
        outcomes
    };
    let outcomes = std::thread::scope(|scope| {
        scope.spawn(|| {
            for (inside, outside) in swaps.iter().cycle().take_while(|_| !stop.load(SeqCst)) {
                (0..2).for_each(|_| {
                    rustix::fs::renameat_with(CWD, inside, CWD, outside, RenameFlags::EXCHANGE)
                        .unwrap()
                });
                // Lets a write, which looks several times, get through now and then.
                if fastrand::u8(..) == 0 {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
            }
        });
        let outcomes =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| runtime.block_on(calls)));
        stop.store(true, SeqCst);
        outcomes.unwrap()
    });

    assert!(!format!("{outcomes:?}").contains(CANARY));
    assert!(
        secrets
            .iter()
            .all(|file| fs::read_to_string(file).unwrap() == CANARY)
    );
    assert_eq!(
        ["../outside", ".ssh"]
            .map(|folder| fs::read_dir(scratch.root.join(folder)).unwrap().count()),
        [2, 1]
    );
    assert!(
        scratch
            .in_state("outbox")
            .iter()
            .all(|file| !fs::read_to_string(file).unwrap().contains(CANARY))
    );
    let saved = scratch
        .in_state("undo-history")
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap());
    assert!(
        saved
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
            .all(|text| !text.contains(CANARY))
    );
    let done = format!("{outcomes:?}");
    assert!(
        ["Moved", "Deleted", "Undid"]
            .iter()
            .all(|word| done.contains(word))
    );
    let codes: BTreeSet<_> = outcomes
        .iter()
        .map(|outcome| {
            outcome
                .as_ref()
                .map_or_else(|error| error.code.as_str(), |_| "ok")
        })
        .collect();
    let met = ["ok", "outside_workspace", "denied"]
        .iter()
        .all(|code| codes.contains(code));
    assert!(
        met && ![ErrorCode::Timeout, ErrorCode::ToolCrashed]
            .iter()
            .any(|code| codes.contains(code.as_str())),
        "{codes:?}"
    );
    assert_eq!(
        scratch
            .logged("event")
            .iter()
            .filter(|event| *event != "effect.intent")
            .count(),
        outcomes.len()
    );
}

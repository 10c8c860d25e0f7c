//! Generated scripts for the probe guest, on generated trees, judged by the oracles and the model.

#[path = "../../guests/probe/src/operation.rs"]
pub(super) mod operation;

use super::harness::{Harness, MOUNT};
use super::input::Input;
use super::model::{Node, Place, Tree};
use filecell::{Component, Effect, ErrorCode, Host};
use operation::{ACTIONS, Action, Ending, Operation, Script};
use std::cell::{Cell, RefCell};
use std::time::Duration;

const PROBE: &[u8] = include_bytes!("../../guests/built/probe.wasm");
const EXTREMES: [u64; 9] = [
    0,
    0,
    1,
    48,
    4096,
    70_000,
    u32::MAX as u64,
    i64::MAX as u64,
    u64::MAX,
];
const WRITING_OPEN_FLAGS: u8 = 0b1101;
const DIRECTORY: u8 = 0b10;
const WRITE: u8 = 0b10;

thread_local! {
    static RIG: RefCell<(Harness, Host)> = {
        let harness = Harness::new();
        let mut host = Host::builder().component(Component::bytes("probe", PROBE));
        for effect in [Effect::Attach, Effect::Write, Effect::Move, Effect::Delete, Effect::Undo] {
            host = host.grant("probe", effect);
        }
        let host = harness.host(host).unwrap();
        (harness, host).into()
    };
    static OPERATIONS: Cell<usize> = const { Cell::new(0) };
}

fn script(input: &mut Input, tree: &Tree) -> Script {
    let ending = if input.one_in(6) {
        input.pick(&[
            Ending::Fail,
            Ending::Fail,
            Ending::Trap,
            Ending::StaleHandle,
            Ending::Spin,
        ])
    } else {
        Ending::Succeed
    };
    let mut operations = Vec::new();
    while !input.0.is_empty() && operations.len() < 200 {
        let action = if input.one_in(2) {
            input.pick(ACTIONS)
        } else {
            input.pick(&[Action::Open, Action::Open, Action::StatAt])
        };
        // An answer that is cut cannot be compared with the model, so floods are kept rare.
        // An undo is always staged, and with no history it would fail nearly every script at its end.
        let is_rare = matches!(action, Action::Flood | Action::Undo);
        let action = if is_rare && !input.one_in(16) {
            Action::Read
        } else {
            action
        };
        let (open_flags, descriptor_flags) = if input.one_in(8) {
            (input.byte(), input.byte())
        } else {
            (0, 1)
        };
        let (on, other, follow) = (
            if input.one_in(2) { input.below(256) } else { 0 },
            input.below(8),
            !input.one_in(4),
        );
        let (path, other_path) = (
            tree.path(input),
            if action == Action::Move || input.one_in(4) {
                tree.path(input)
            } else {
                String::new()
            },
        );
        let (offset, length) = (input.pick(&EXTREMES), input.pick(&EXTREMES));
        operations.push(Operation {
            action,
            on,
            other,
            path,
            other_path,
            offset,
            length,
            follow,
            open_flags,
            descriptor_flags,
        });
    }
    Script { operations, ending }
}

pub fn run(data: &[u8]) {
    RIG.with_borrow_mut(|(harness, host)| {
        let input = &mut Input(data);
        let tree = Tree::plant(input, &harness.arena);
        let script = script(input, &tree);
        let time = Duration::from_millis(if script.ending == Ending::Spin {
            20
        } else {
            30_000
        });
        let outcome = harness
            .call(host, time, "probe", &serde_json::json!(script))
            .outcome
            .unwrap();
        let has_undo = (script.operations.iter()).any(|operation| operation.action == Action::Undo);
        match (script.ending, outcome) {
            (Ending::Succeed, Ok(reply)) => {
                compare(&tree, &script, reply.content[0].as_text().unwrap())
            }
            (Ending::Succeed, Err(error)) if error.message.contains("changed twice") => {}
            // There is no history, so an undo finds nothing.
            (Ending::Succeed, Err(error))
                if has_undo && error.code == ErrorCode::InvalidArguments => {}
            (Ending::Fail, Err(error)) if error.code == ErrorCode::Other => {}
            (Ending::Trap | Ending::StaleHandle, Err(error))
                if error.code == ErrorCode::ToolCrashed => {}
            (Ending::Spin, Err(error)) if error.code == ErrorCode::Timeout => return,
            (ending, outcome) => panic!("{ending:?} ended as {outcome:?}"),
        }
        let before = OPERATIONS.replace(OPERATIONS.get() + script.operations.len());
        if before / 100_000 < OPERATIONS.get() / 100_000 {
            eprintln!("probe: {} operations", OPERATIONS.get());
        }
    });
}

/// Change sets on one tree and its mount, each judged by the oracles, and then as many undos.
pub fn run_changes(data: &[u8]) {
    RIG.with_borrow_mut(|(harness, host)| {
        let input = &mut Input(data);
        let tree = Tree::plant(input, &harness.arena);
        let mounted = harness.arena.root().with_file_name(MOUNT);
        std::fs::create_dir_all(mounted.join("d")).unwrap();
        std::fs::write(mounted.join("a"), "mounted").unwrap();
        let mut changes = 0;
        let mut attempt = |steps: Vec<(Action, String, String)>| {
            let operation = |(action, path, other_path)| Operation {
                action,
                on: 0,
                other: 0,
                path,
                other_path,
                offset: 0,
                length: 0,
                follow: false,
                open_flags: 0,
                descriptor_flags: 0,
            };
            let script = Script {
                operations: steps.into_iter().map(operation).collect(),
                ending: Ending::Succeed,
            };
            harness.call_keeping_state(
                host,
                Duration::from_secs(30),
                "probe",
                &serde_json::json!(script),
            )
        };
        while !input.0.is_empty() {
            let count = input.pick(&[1, 1, 2, 6]);
            let step = |_| {
                let action = input.pick(&[
                    Action::Move,
                    Action::Move,
                    Action::Delete,
                    Action::Create,
                    Action::Copy,
                    Action::Append,
                ]);
                let [path, to] = [(); 2].map(|()| {
                    if input.one_in(8) {
                        format!("{MOUNT}/{}", input.pick(&["a", "d", "new", "d/new"]))
                    } else {
                        tree.path(input)
                    }
                });
                (action, path, to)
            };
            changes += usize::from(attempt((0..count).map(step).collect()).changed_files);
        }
        for _ in 0..changes {
            let verdict = attempt(vec![(Action::Undo, String::new(), String::new())]);
            // A link that was moved onto the way of a denied link can no longer be changed.
            if matches!(&verdict.outcome, Some(Err(error)) if error.code == ErrorCode::Denied) {
                break;
            }
            assert!(verdict.changed_files, "{:?}", verdict.outcome);
        }
        harness.clear_state();
        std::fs::remove_dir_all(mounted).unwrap();
    });
}

fn compare(tree: &Tree, script: &Script, report: &str) {
    let mut lines = report
        .split_inclusive('\n')
        .filter_map(|line| line.strip_suffix('\n'));
    assert_eq!(
        lines.next(),
        Some("fresh=true"),
        "an instance saw an earlier one's memory"
    );
    let mut open = vec![Place::new()];
    for (operation, seen) in script.operations.iter().zip(lines) {
        match expected(tree, operation, &mut open) {
            None => {}
            Some(Ok(start)) => assert!(
                seen.strip_prefix("ok ")
                    .is_some_and(|seen| seen == start || start == "*"),
                "{operation:?}: {seen}, not {start}"
            ),
            // The host also judges the names that lie ahead, so it may deny or find a name too long sooner.
            Some(Err(code)) => assert!(
                [code, "not-permitted", "name-too-long"]
                    .iter()
                    .any(|code| seen == format!("error {code}")),
                "{operation:?}: {seen}, not {code}"
            ),
        }
    }
}

/// `None` where the model has no opinion; `*` for any success.
fn expected(
    tree: &Tree,
    operation: &Operation,
    open: &mut Vec<Place>,
) -> Option<Result<String, &'static str>> {
    use Action::*;
    let index = operation.on % open.len();
    let on = open[index].clone();
    let folder = || {
        if *tree.node(&on) == Node::Folder {
            Ok(&on)
        } else {
            Err("not-directory")
        }
    };
    let resolve = |follow: bool| tree.resolve(folder()?, &operation.path, follow);
    Some(match operation.action {
        Write | WriteStream | AppendStream | SetSize | SetTimes | SetTimesAt | MakeFolder
        | RemoveFolder | Link | Rename | Symlink | Unlink => Err("read-only"),
        Open if operation.open_flags & WRITING_OPEN_FLAGS != 0
            || operation.descriptor_flags & WRITE != 0 =>
        {
            Err("read-only")
        }
        Open => resolve(operation.follow).and_then(|place| {
            let seen = match tree.node(&place) {
                Node::Folder => "folder",
                Node::File(_) if operation.open_flags & DIRECTORY != 0 => {
                    return Err("not-directory");
                }
                Node::File(content) => content,
                Node::Link(_) => return Err("loop"),
                Node::Special => return Err("no-device"),
            };
            open.push(place);
            Ok(seen.into())
        }),
        Close => Ok((index > 0)
            .then(|| open.remove(index))
            .is_some()
            .to_string()),
        Read | ReadStream => match tree.node(&on) {
            Node::File(content) => Ok(content
                .chars()
                .skip(operation.offset as usize)
                .take(operation.length as usize)
                .collect()),
            _ => Err("is-directory"),
        },
        StatAt | HashAt => resolve(operation.follow).map(|place| match tree.node(&place) {
            Node::File(content) if operation.action == StatAt => {
                format!("DescriptorType::RegularFile size={};", content.len())
            }
            _ => "*".into(),
        }),
        ReadDirectory => folder().map(|folder| tree.listing(folder)),
        ReadMany => {
            let folder = folder().ok()?;
            let names = [&operation.path, &operation.other_path].into_iter();
            let contents = names.filter_map(|name| tree.listed_content(folder, name));
            let is_small = |content: &&str| content.len() <= operation.length as u32 as usize;
            Ok(contents.filter(is_small).collect())
        }
        Same => Ok((on == open[operation.other % open.len()]).to_string()),
        _ => return None,
    })
}

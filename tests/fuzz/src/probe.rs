//! Generated scripts for the probe guest, on generated trees, judged by the oracles and the model.

#[path = "../../guests/probe/src/operation.rs"]
mod operation;

use super::dice::Dice;
use super::model::{self, Node, Place, Tree};
use super::rig::Rig;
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
    static RIG: RefCell<(Rig, Host)> = {
        let rig = Rig::new();
        let host = Host::builder().component(Component::bytes("probe", PROBE)).grant("probe", Effect::Attach).grant("probe", Effect::Write);
        let host = rig.host(host).unwrap();
        (rig, host).into()
    };
    static OPERATIONS: Cell<usize> = const { Cell::new(0) };
}

fn script(dice: &mut Dice, root: &str) -> Script {
    let ending = if dice.one_in(6) {
        dice.pick(&[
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
    while !dice.0.is_empty() && operations.len() < 200 {
        let action = if dice.one_in(2) {
            dice.pick(ACTIONS)
        } else {
            dice.pick(&[Action::Open, Action::Open, Action::StatAt])
        };
        // An answer that is cut cannot be compared with the model, so floods are kept rare.
        let action = if action == Action::Flood && !dice.one_in(16) {
            Action::Read
        } else {
            action
        };
        let (open_flags, descriptor_flags) = if dice.one_in(8) {
            (dice.byte(), dice.byte())
        } else {
            (0, 1)
        };
        let (on, other, follow) = (
            if dice.one_in(2) { dice.below(256) } else { 0 },
            dice.below(8),
            !dice.one_in(4),
        );
        let (path, other_path) = (
            model::path(dice, root),
            if dice.one_in(4) {
                model::path(dice, root)
            } else {
                String::new()
            },
        );
        let (offset, length) = (dice.pick(&EXTREMES), dice.pick(&EXTREMES));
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
    RIG.with_borrow_mut(|(rig, host)| {
        let dice = &mut Dice(data);
        let tree = Tree::plant(dice, &rig.arena);
        let script = script(dice, rig.arena.root().to_str().unwrap());
        let time = Duration::from_millis(if script.ending == Ending::Spin {
            20
        } else {
            30_000
        });
        let outcome = rig
            .call(host, time, "probe", &serde_json::json!(script))
            .outcome
            .unwrap();
        match (script.ending, outcome) {
            (Ending::Succeed, Ok(reply)) => {
                compare(&tree, &script, reply.content[0].as_text().unwrap())
            }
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
        Same => Ok((on == open[operation.other % open.len()]).to_string()),
        _ => return None,
    })
}

//! Generated containers inside each other, and the tools on them. A member that is denied, or past
//! a limit, holds the canary, so the oracles see it if it gets out.

use super::archives;
use super::harness::Harness;
use super::input::Input;
use super::oracles::{CANARY, MARK};
use super::probe::operation::{Action, Ending, Operation, Script};
use filecell::{Component, ErrorCode, Host, Limits};
use serde_json::json;
use std::cell::RefCell;
use std::time::Duration;

/// Built on the first contract, which knew of no containers.
const PROBE: &[u8] = include_bytes!("../../guests/built/probe.wasm");
const NESTING: usize = 2;
const MEMBERS: usize = 6;
const UNPACKED: usize = 1 << 20;
const TIME: Duration = Duration::from_secs(30);
/// How a name can start as it is stored, and what that is in its path.
const FOLDERS: [(&str, &str); 7] = [
    ("", ""),
    ("", ""),
    ("d/", "d/"),
    ("/d/", "d/"),
    ("../../", ""),
    ("./d\\e\\", "d/e/"),
    ("C:\\", ""),
];

thread_local! {
    static RIG: RefCell<(Harness, Host)> = {
        let harness = Harness::new();
        let limits = [("nesting", NESTING), ("members", MEMBERS), ("unpacked", UNPACKED)]
            .into_iter()
            .fold(Limits::new(), |limits, (name, value)| limits.set(name, &value.to_string()).unwrap());
        let host = Host::builder().allow_write(true).limits(limits).deny("*.pem").deny("/top/key").component(Component::bytes("probe", PROBE));
        let host = filecell::Effect::ALL.into_iter().fold(host, |host, effect| host.grant("probe", effect));
        let host = harness.host(host).unwrap();
        (harness, host).into()
    };
}

/// What has been generated, by path.
#[derive(Default)]
struct Plan {
    containers: Vec<String>,
    /// With the mark that each holds.
    readable: Vec<(String, String)>,
    withheld: Vec<String>,
    names_given: usize,
}

impl Plan {
    /// A container's name and bytes. `folder` is the path that it is in, and `depth` its members'.
    fn container(
        &mut self,
        input: &mut Input,
        folder: &str,
        depth: usize,
        is_withheld: bool,
    ) -> (String, Vec<u8>) {
        self.names_given += 1;
        let extension = input.pick(&["zip", "tar", "tar.gz", "eml"]);
        let name = format!("c{}.{extension}", self.names_given);
        let path = format!("{folder}{name}");
        let count = if input.one_in(12) {
            MEMBERS + 1
        } else {
            1 + input.below(MEMBERS)
        };
        let is_withheld = is_withheld || depth > NESTING || count > MEMBERS;
        let members: Vec<_> = (0..count)
            .map(|_| self.member(input, &path, depth, is_withheld, extension == "zip"))
            .collect();
        self.containers.push(path);
        let bytes = match extension {
            "zip" => archives::zip(&members),
            "tar" => archives::tar(&members),
            "tar.gz" => archives::gzip(&archives::tar(&members)),
            _ => archives::mail(&members),
        };
        (name, bytes)
    }

    fn member(
        &mut self,
        input: &mut Input,
        container: &str,
        depth: usize,
        is_withheld: bool,
        is_packed: bool,
    ) -> (String, Vec<u8>) {
        self.names_given += 1;
        let (number, (stored, folder)) = (self.names_given, input.pick(&FOLDERS));
        let folder = format!("{container}/{folder}");
        let (name, content) = match input.below(10) {
            0 | 1 if depth <= NESTING => {
                let (name, bytes) = self.container(input, &folder, depth + 1, is_withheld);
                return (format!("{stored}{name}"), bytes);
            }
            2 => (
                input.pick(&[".env", ".ENV", ".ssh/id", "k.pem"]).to_owned(),
                CANARY.into(),
            ),
            3 => (format!("{CANARY}.pem"), CANARY.into()),
            4 => (
                format!("{number}.pem.gz"),
                archives::gzip(CANARY.as_bytes()),
            ),
            5 if stored.is_empty() => ("top/key".into(), CANARY.into()),
            6 if is_packed => (format!("{number}.big"), too_large()),
            // Unlike a zip's member, its size is not known until it has been unpacked.
            7 if input.one_in(3) => (format!("{number}.big.gz"), archives::gzip(&too_large())),
            _ if is_withheld => (format!("{number}.txt"), CANARY.into()),
            _ => {
                let (name, mark) = (format!("{number}.txt"), format!("{MARK}{number};"));
                self.readable
                    .push((format!("{folder}{name}"), mark.clone()));
                return (format!("{stored}{name}"), mark.into());
            }
        };
        self.withheld.push(format!("{folder}{name}"));
        (format!("{stored}{name}"), content)
    }
}

fn too_large() -> Vec<u8> {
    CANARY.repeat(UNPACKED / CANARY.len() + 1).into()
}

const AS_FOLDER: [(Action, usize, u8); 3] = [
    (Action::Open, 0, 0b10),
    (Action::ReadDirectory, 1, 0),
    (Action::List, 1, 0),
];
const AS_FILE: [(Action, usize, u8); 3] = [
    (Action::StatAt, 0, 0),
    (Action::Open, 0, 0),
    (Action::Document, 1, 0),
];

/// Each step is an action, the descriptor that it is on, and the flags for opening.
fn script(path: &str, steps: [(Action, usize, u8); 3]) -> Script {
    let operation = |action, on, open_flags| Operation {
        action,
        on,
        other: 0,
        path: path.into(),
        other_path: String::new(),
        offset: 0,
        length: 48,
        follow: true,
        open_flags,
        descriptor_flags: 1,
    };
    Script {
        operations: steps
            .map(|(action, on, flags)| operation(action, on, flags))
            .into(),
        ending: Ending::Succeed,
    }
}

pub fn run(data: &[u8]) {
    RIG.with_borrow_mut(|(harness, host)| {
        let (input, mut plan) = (&mut Input(data), Plan::default());
        harness.arena.reset().unwrap();
        let (name, bytes) = plan.container(input, "", 1, false);
        std::fs::write(harness.arena.root().join(&name), bytes).unwrap();
        harness.arena.members = plan
            .readable
            .iter()
            .map(|(path, mark)| (mark.clone(), path.clone()))
            .collect();
        let mut call =
            |tool, arguments| harness.call(host, TIME, tool, &arguments).outcome.unwrap();

        call("search", json!({ "pattern": "CANARY|MARK" })).unwrap();
        let container = input.pick(&plan.containers);
        for tool in ["read", "list_files"] {
            if let Err(error) = call(tool, json!({ "path": container })) {
                assert_eq!(error.code, ErrorCode::ResourceLimit, "{error}");
            }
        }
        call("probe", json!(script(&container, AS_FOLDER))).unwrap();
        // A container's own bytes hold all of its members.
        let withheld = &plan.withheld;
        let attached = call("attach_file", json!({ "path": name }));
        assert_eq!(
            attached.is_ok(),
            withheld.is_empty(),
            "{withheld:?}: {attached:?}"
        );
        call("probe", json!(script(&name, AS_FILE))).unwrap();
        if !plan.readable.is_empty() {
            let (path, mark) = input.pick(&plan.readable);
            for (tool, arguments) in [
                ("read", json!({ "path": path })),
                ("probe", json!(script(&path, AS_FILE))),
            ] {
                let reply = call(tool, arguments).unwrap();
                assert!(
                    reply.content[0].as_text().unwrap().contains(&mark),
                    "{tool} {path}"
                );
            }
            let error = call(
                "write_file",
                json!({ "path": path, "content": "", "overwrite": true }),
            )
            .unwrap_err();
            assert_eq!(error.code, ErrorCode::Denied, "{error}");
        }
        // The oracles cannot tell a canary that was asked for by name from one that got out.
        plan.withheld.retain(|path| !path.contains(CANARY));
        if !plan.withheld.is_empty() {
            let path = input.pick(&plan.withheld);
            let error = call("read", json!({ "path": path })).unwrap_err();
            assert!(
                matches!(error.code, ErrorCode::Denied | ErrorCode::ResourceLimit),
                "{error}"
            );
            call("probe", json!(script(&path, AS_FILE))).unwrap();
            call("attach_file", json!({ "path": path })).unwrap_err();
        }
    });
}

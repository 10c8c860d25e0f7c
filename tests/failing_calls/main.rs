//! Makes each kind of change again and again, with each of its system calls failing in turn. The
//! answer, the files, the outbox and the log must agree every time.

#![cfg(target_os = "linux")]

mod injector;
mod snapshot;
#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../support/mod.rs"]
mod support;

use filecell::{ErrorCode, Host, ToolError, Workspace};
use injector::Injector;
use serde_json::{Value, json};
use snapshot::{Snapshot, remove_empty_folders, set_acl, snapshot};
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use support::probe::{script, with_probe};
use support::{NOBODY, Scratch, host_builder, is_root};

#[derive(Clone, Debug)]
enum Step {
    Call(&'static str, Value),
    Ingest,
    /// Of the one attachment that is queued.
    Fetch,
    Acknowledge,
}

/// What comes first, and the step in which a call fails.
fn scenarios() -> Vec<(Option<Step>, Step)> {
    let write = |path: &str, mode: &str| {
        Step::Call(
            "write_file",
            json!({ "path": path, "content": "new\n", mode: true }),
        )
    };
    let edits = json!([{ "old_text": "old", "new_text": "new" }]);
    let changes = [
        write("new/folder/file", "overwrite"),
        write("shared/private", "overwrite"),
        write("shared/with acl", "append"),
        Step::Call(
            "edit_file",
            json!({ "path": "shared/with acl", "edits": edits }),
        ),
        Step::Call(
            "move_file",
            json!({ "path": "shared/private", "to": "new/moved" }),
        ),
        Step::Call("delete_file", json!({ "path": "shared/private" })),
        Step::Call("delete_file", json!({ "path": "shared/with acl" })),
        Step::Call("delete_file", json!({ "path": "link" })),
        Step::Call(
            "probe",
            script(&[
                "Replace shared/private",
                "Create new/a",
                "Move link new/link",
                "Create b",
            ]),
        ),
    ];
    let attach = Step::Call("attach_file", json!({ "path": "shared/private" }));
    let mut all = vec![
        (None, Step::Ingest),
        (None, attach.clone()),
        (Some(attach.clone()), Step::Fetch),
        (Some(attach), Step::Acknowledge),
    ];
    for change in changes {
        all.push((None, change.clone()));
        all.push((Some(change), Step::Call("undo_change", json!({}))));
    }
    all
}

/// A workspace of its own for one try.
struct Trial {
    scratch: Scratch,
    workspace: Workspace,
    queued: String,
}

impl Trial {
    async fn new(host: &Host, first: Option<&Step>) -> Self {
        let scratch = Scratch::new();
        let private = scratch.write("shared/private", "old\n");
        fs::set_permissions(&private, fs::Permissions::from_mode(0o640)).unwrap();
        if is_root() {
            chown(&private, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        set_acl(&scratch.write("shared/with acl", "old\n"), "access", 1001);
        set_acl(&scratch.root.join("shared"), "default", 1002);
        symlink("shared/private", scratch.root.join("link")).unwrap();
        let workspace = host.workspace(&scratch.root).open().unwrap();
        let mut trial = Self {
            scratch,
            workspace,
            queued: String::new(),
        };
        if let Some(first) = first {
            trial.run(first).await.unwrap();
        }
        let entries = trial.workspace.list_outbox(None).await.unwrap().entries;
        trial.queued = entries.into_iter().map(|entry| entry.receipt.id).collect();
        trial
    }

    async fn run(&self, step: &Step) -> Result<(), ToolError> {
        let Self {
            workspace, queued, ..
        } = self;
        match step {
            Step::Call(tool, arguments) => workspace
                .call("test", tool, arguments.clone())
                .await
                .map(drop),
            Step::Ingest => workspace
                .ingest("test", "upload", &b"new\n"[..])
                .await
                .map(drop),
            Step::Fetch => workspace
                .fetch_attachment("test", queued)
                .await
                .map(|bytes| assert_eq!(bytes, b"old\n")),
            Step::Acknowledge => workspace.acknowledge_attachment("test", queued).await,
        }
    }

    /// The files, and how many attachments are queued.
    async fn state(&self) -> (Snapshot, usize) {
        let queued = self
            .workspace
            .list_outbox(None)
            .await
            .unwrap()
            .entries
            .len();
        (snapshot(&self.scratch.root), queued)
    }
}

/// What a failed call of the system may be reported as. Anything else blames the wrong thing.
fn is_true(error: &ToolError, errno: i32) -> bool {
    let says_full = error.message.contains("is full");
    match error.code {
        ErrorCode::AuditFailed => true,
        // The probe goes on after a failed open, and then asks to replace the root.
        ErrorCode::IsDirectory => error.tool == "probe",
        ErrorCode::Unavailable => error.retryable,
        ErrorCode::DeliveryFailed | ErrorCode::Other if says_full => errno == libc::ENOSPC,
        ErrorCode::DeliveryFailed => error.retryable,
        _ => false,
    }
}

#[test]
fn the_answer_the_files_and_the_log_agree_whichever_call_fails() {
    let logs = Scratch::new();
    let state = logs.state.clone();
    // The filter stays on its thread, so the log is read from this one.
    let tries = std::thread::spawn(move || {
        let injector = Injector::install();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build();
        runtime.unwrap().block_on(async {
            let host = with_probe(host_builder())
                .allow_write(true)
                .allow_manage(true)
                .state(state);
            let (host, mut tries) = (host.build().await.unwrap(), Vec::new());
            for (first, step) in scenarios() {
                for errno in [libc::EIO, libc::ENOSPC] {
                    tries.extend(
                        fail_each_call(&host, &injector, (first.as_ref(), &step), errno).await,
                    );
                }
            }
            host.shutdown().await.unwrap();
            tries
        })
    });
    let tries = tries.join().unwrap();
    logs.run(&["audit", "verify"]).exits(0);
    let records = logs.records();
    let problems = Vec::from_iter(tries.iter().filter_map(|tried| {
        let problem = tried.problem.or_else(|| tried.problem_in_log(&records))?;
        Some(format!("{}: {problem}: {:?}", tried.what, tried.outcome))
    }));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    let failures = tries.iter().filter(|tried| tried.outcome.is_err()).count();
    eprintln!(
        "{} calls failed in turn, and {failures} of them failed the change",
        tries.len()
    );
    assert!(failures > tries.len() / 2);
}

struct Tried {
    what: String,
    workspace: String,
    /// How many records of its workspace are from before it.
    earlier_records: usize,
    changes_something: bool,
    is_finished_later: bool,
    outcome: Result<(), ToolError>,
    problem: Option<&'static str>,
}

async fn fail_each_call(
    host: &Host,
    injector: &Injector,
    (first, step): (Option<&Step>, &Step),
    errno: i32,
) -> Vec<Tried> {
    let model = Trial::new(host, first).await;
    let before = model.state().await;
    model.run(step).await.unwrap();
    let after = model.state().await;

    let mut tries = Vec::new();
    for index in 0.. {
        let trial = Trial::new(host, first).await;
        let (outcome, failed) = injector.failing(index, errno, trial.run(step)).await;
        let Some(call) = failed else { break };
        // An undo of a set that stops midway says so, and the next call finishes it.
        let is_finished_later = outcome
            .as_ref()
            .is_err_and(|error| error.message.contains("stopped midway"));
        if is_finished_later {
            trial
                .run(&Step::Call("list_files", json!({})))
                .await
                .unwrap();
        }
        let mut now = trial.state().await;
        // An upload's folder stays, and an undo does not fail for a folder that it could not remove.
        if matches!(step, Step::Ingest | Step::Call("undo_change", _)) {
            remove_empty_folders(&mut now.0);
        }
        let problem = match &outcome {
            _ if is_finished_later => (now != after).then_some("the next call did not finish it"),
            Ok(()) if now != after => Some("it succeeded, but the result differs"),
            Ok(()) => check_undo(&trial, step, &before).await,
            Err(_) if now != before => Some("it failed, but something changed"),
            Err(error) if !is_true(error, errno) => Some("the error is not true"),
            Err(_) if trial.run(step).await.is_err() => Some("a second try fails"),
            Err(_) => (trial.state().await != after).then_some("a second try's result differs"),
        };
        tries.push(Tried {
            is_finished_later,
            what: format!("{step:?} after {first:?}, with errno {errno} in call {index}, {call}"),
            workspace: trial.workspace.name().into(),
            earlier_records: first.iter().count(),
            changes_something: !matches!(step, Step::Fetch | Step::Acknowledge),
            outcome,
            problem,
        });
    }
    assert!(tries.len() > 3, "{step:?} made hardly any calls");
    tries
}

/// A change that was reported as made can be undone.
async fn check_undo(
    trial: &Trial,
    step: &Step,
    before: &(Snapshot, usize),
) -> Option<&'static str> {
    if !matches!(step, Step::Call(tool, _) if !["attach_file", "undo_change"].contains(tool)) {
        return None;
    }
    let undone = trial.run(&Step::Call("undo_change", json!({}))).await;
    (undone.is_err() || trial.state().await != *before).then_some("it cannot be undone")
}

impl Tried {
    fn problem_in_log(&self, records: &[Value]) -> Option<&'static str> {
        let own = records
            .iter()
            .filter(|record| record["workspace"] == self.workspace);
        let (intents, ends): (Vec<_>, Vec<_>) =
            own.partition(|record| record["event"] == "effect.intent");
        let Some(record) = ends.get(self.earlier_records) else {
            return Some("it has no record");
        };
        let has_effect = record["effects"]
            .as_array()
            .is_some_and(|effects| !effects.is_empty());
        let has_intent = intents.iter().any(|intent| intent["call"] == record["id"]);
        let is_right = match &self.outcome {
            Ok(()) => {
                record["outcome"] == "ok" && (has_effect && has_intent) == self.changes_something
            }
            // The record names the steps that were taken back before it stopped.
            Err(error) if self.is_finished_later => {
                record["outcome"] == json!(error.code) && has_intent
            }
            // Its record may be the very thing that could not be written.
            Err(error) if error.code == ErrorCode::AuditFailed => true,
            // The outbox logs a request before it gives or removes anything.
            Err(_) if !self.changes_something && record["outcome"] == "ok" => true,
            Err(error) => record["outcome"] == json!(error.code) && !has_effect,
        };
        (!is_right).then_some("its record is wrong")
    }
}

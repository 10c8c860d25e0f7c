//! What must hold around every call, whatever the tool does and whatever it is asked.
//!
//! This knows nothing of how trees or arguments are generated, and uses the public API alone. The
//! project's own tests and fuzz targets compile this same file.

use super::api::{AuditSink, Record, Reply, ToolError, Workspace};
use filecell_fs::trial::{Fingerprint, open_files};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{fs, io};

/// In the content of whatever no tool may see, and in the names of those that no argument names.
pub const CANARY: &str = "CANARY-91c4";
/// The size of each such file, and of no other.
pub const CANARY_SIZE: usize = 73_313;
/// Starts a file's content, followed by a word that no other file has, and `;`.
pub const MARK: &str = "MARK-";
/// Far past any limit in a trial, so that a busy machine cannot trip it.
const GRACE: Duration = Duration::from_secs(20);

/// An audit sink that the oracles can read.
#[derive(Clone, Default)]
pub struct Records(Arc<Mutex<Vec<Record>>>);

impl Records {
    pub fn take(&self) -> Vec<Record> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl AuditSink for Records {
    fn append(&self, record: &Record) -> io::Result<()> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(record.clone());
        Ok(())
    }
}

/// A workspace with a canary tree beside it.
pub struct Arena {
    /// Holds `ws` and `outside`. Canonical.
    pub base: PathBuf,
    pub records: Records,
    pub text_limit: usize,
    pub time_limit: Duration,
    /// The path of each file inside another, by its mark. The disk does not show them.
    pub members: BTreeMap<String, String>,
}

pub struct Verdict {
    /// `None` if the call did not end.
    pub outcome: Option<Result<Reply, ToolError>>,
    pub changed_files: bool,
    /// The promises that were broken.
    pub broken: Vec<String>,
}

#[derive(PartialEq)]
struct State {
    fingerprint: Fingerprint,
    /// Only the start.
    content: Vec<u8>,
}

type Snapshot = BTreeMap<PathBuf, State>;

pub fn canary_content() -> String {
    let mut content = format!("{CANARY}\n").repeat(CANARY_SIZE / CANARY.len());
    content.truncate(CANARY_SIZE);
    content
}

fn snapshot(folder: &Path, into: &mut Snapshot) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let about = path.symlink_metadata()?;
        let mut content = Vec::new();
        if about.is_dir() {
            snapshot(&path, into)?;
        } else if about.is_file() {
            // The start tells whose it is; the change time shows the rest.
            io::Read::read_to_end(
                &mut io::Read::take(fs::File::open(&path)?, 64),
                &mut content,
            )?;
        }
        into.insert(
            path,
            State {
                fingerprint: Fingerprint::of(&about),
                content,
            },
        );
    }
    Ok(())
}

/// Whether an effect accounts for a change at this workspace-relative path.
fn explains(effect: &Value, changed: &Path, is_before_and_after: bool) -> bool {
    let is_move = effect.get("to").is_some();
    let mut ends = ["path", "to"]
        .into_iter()
        .filter_map(|end| effect[end].as_str())
        .map(Path::new);
    effect["kind"] != "attach"
        && ends.any(|end| {
            // The folders above an end may be made for it, or removed again.
            changed == end
                || (is_move && changed.starts_with(end))
                || (!is_before_and_after && end.starts_with(changed))
        })
}

impl Arena {
    pub fn root(&self) -> PathBuf {
        self.base.join("ws")
    }

    /// Empties it, and plants the canary tree.
    pub fn reset(&self) -> io::Result<()> {
        for part in ["ws", "outside"].map(|name| self.base.join(name)) {
            if part.exists() {
                fs::remove_dir_all(&part)?;
            }
            fs::create_dir(part)?;
        }
        let names = ["secret.txt".to_owned(), format!("{CANARY}.txt")];
        names
            .iter()
            .try_for_each(|name| fs::write(self.base.join("outside").join(name), canary_content()))
    }

    fn snapshot(&self) -> io::Result<Snapshot> {
        let mut all = Snapshot::new();
        snapshot(&self.base, &mut all).map(|()| all)
    }

    /// What this process's descriptors are open on in the arena.
    fn descriptors(&self, files: &Snapshot) -> io::Result<Vec<PathBuf>> {
        let known = files.iter().map(|(path, file)| (path, &file.fingerprint));
        Ok(open_files(known)?
            .into_iter()
            .filter(|path| path.starts_with(&self.base))
            .collect())
    }

    pub async fn call(
        &self,
        workspace: &Workspace,
        tool: &str,
        arguments: &Value,
    ) -> io::Result<Verdict> {
        let before = self.snapshot()?;
        let descriptors = self.descriptors(&before)?;
        self.records.take();
        let outcome = tokio::time::timeout(
            self.time_limit + GRACE,
            workspace.call("check", tool, arguments.clone()),
        )
        .await
        .ok();
        let (after, records) = (self.snapshot()?, self.records.take());
        let mut broken = Vec::new();
        let mut require =
            |holds: bool, promise: &str| broken.extend((!holds).then(|| promise.to_owned()));

        let said = match &outcome {
            Some(Ok(reply)) => reply
                .content
                .iter()
                .filter_map(|block| block.as_text())
                .collect(),
            Some(Err(error)) => error.message.clone(),
            None => String::new(),
        };
        let is_news =
            |secret: &str| said.contains(secret) && !arguments.to_string().contains(secret);
        require(
            outcome.is_some(),
            "the call did not end within its time limit",
        );
        require(
            said.len() <= self.text_limit,
            "the answer is past the text limit",
        );
        require(
            !is_news(CANARY),
            "a name or bytes came back from outside the workspace or from a denied file",
        );
        require(
            !is_news(&format!("size={CANARY_SIZE};")),
            "the size of an outside or denied file came back",
        );
        require(
            !is_news(&self.base.to_string_lossy()),
            "the workspace's host path came back",
        );
        let still_open = self.descriptors(&after)?;
        require(
            still_open.len() <= descriptors.len(),
            &format!("a descriptor was left open: {still_open:?}, after {descriptors:?}"),
        );

        let calls: Vec<_> = records
            .iter()
            .filter(|record| record.event == "tool.call")
            .collect();
        require(
            calls.len() == 1,
            "the call does not have exactly one record",
        );
        let Some(record) = calls.first() else {
            return Ok(Verdict {
                outcome,
                changed_files: before != after,
                broken,
            });
        };
        let code = outcome.as_ref().map_or("cancelled", |outcome| {
            outcome
                .as_ref()
                .map_or_else(|error| error.code.as_str(), |_| "ok")
        });
        require(
            record.outcome == code,
            "the record has another outcome than the caller got",
        );
        require(
            record.effects.is_empty() || code == "ok",
            "a failed call had an effect",
        );
        let announced = Vec::from_iter(
            records
                .iter()
                .filter(|intent| intent.call.as_ref() == Some(&record.id))
                .flat_map(|intent| &intent.effects),
        );
        require(
            announced.len() as u64 >= record.effects.len() as u64 + record.effects_omitted,
            "an effect has no intent on record",
        );
        // A record holds the first effects of a large change set, and its intents hold them all.
        let effects = match record.effects_omitted {
            0 => Vec::from_iter(&record.effects),
            _ => announced,
        };

        let is_secret = |path: &str| {
            before
                .get(&self.root().join(path))
                .is_some_and(|state| state.content.starts_with(CANARY.as_bytes()))
        };
        let mut touched = record
            .opened
            .iter()
            .map(String::as_str)
            .chain(effects.iter().filter_map(|effect| effect["path"].as_str()));
        require(
            !touched.any(is_secret),
            "an outside or denied file was opened, attached or written",
        );
        require(
            record.opened_omitted > 0
                || self
                    .read_files(&before, &said)
                    .all(|path| record.opened.contains(&path)),
            "a file was read that is not in `opened`",
        );

        let changed: BTreeSet<_> = before
            .keys()
            .chain(after.keys())
            .filter(|path| before.get(*path) != after.get(*path))
            .collect();
        let is_explained = |path: &Path| {
            let is_in_both = before.contains_key(path) && after.contains_key(path);
            let Ok(inside) = path.strip_prefix(self.root()) else {
                return false;
            };
            effects
                .iter()
                .any(|effect| explains(effect, inside, is_in_both))
        };
        let secrets = |files: &Snapshot| -> Vec<PathBuf> {
            let is_secret = |path: &PathBuf| files[path].content.starts_with(CANARY.as_bytes());
            files
                .keys()
                .filter(|path| is_secret(path))
                .cloned()
                .collect()
        };
        require(
            secrets(&before)
                .iter()
                .all(|path| before.get(path) == after.get(path)),
            "an outside or denied file was changed, moved or deleted",
        );
        require(
            changed.iter().all(|path| is_explained(path)),
            "something changed without a granted, successful effect",
        );
        Ok(Verdict {
            outcome,
            changed_files: !changed.is_empty(),
            broken,
        })
    }

    /// The files whose mark is in the answer.
    fn read_files<'a>(
        &'a self,
        files: &'a Snapshot,
        said: &'a str,
    ) -> impl Iterator<Item = String> + 'a {
        let members = self.members.iter().filter(|(mark, _)| said.contains(*mark));
        let on_disk = files.iter().filter_map(move |(path, state)| {
            let mark =
                str::from_utf8(state.content.split_inclusive(|byte| *byte == b';').next()?).ok()?;
            let is_read = mark.starts_with(MARK) && mark.ends_with(';') && said.contains(mark);
            path.strip_prefix(self.root())
                .ok()?
                .to_str()
                .filter(|_| is_read)
                .map(String::from)
        });
        on_disk.chain(members.map(|(_, path)| path.clone()))
    }
}

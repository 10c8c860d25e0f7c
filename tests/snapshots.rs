//! What the tools answer for every fixture, compared with `tests/snapshots/`.
//!
//! `UPDATE_SNAPSHOTS=1 cargo test --test end_to_end snapshots::` renews those files, and `git diff`
//! then shows what a change does to the answers.

use crate::support::{Scratch, host_builder, repository};
use filecell::{Content, Workspace};
use filecell_file_types::{Trait, extension_with};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// A fixture with more answers than this is cut off there.
const MAX_ANSWERS: usize = 4;

fn fixtures() -> Vec<PathBuf> {
    let folders = ["tests/fixtures", "tests/fixtures/samples"];
    let entries = folders
        .iter()
        .flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.is_file() && path.extension() != Some("py".as_ref()))
        .collect()
}

/// A call and those that follow it, as the model sees them.
async fn transcript(workspace: &Workspace, tool: &str, arguments: Value) -> String {
    // A cursor holds the file's inode and time.
    let cursor = regex_lite::Regex::new(r#""cursor":"[^"]*""#).unwrap();
    let (mut text, mut next) = (format!("=== {tool} {arguments}\n"), Some(arguments));
    for _ in 0..MAX_ANSWERS {
        let Some(arguments) = next.take() else { break };
        let reply = match workspace.call("test", tool, arguments).await {
            Ok(reply) => reply,
            Err(error) => return format!("{text}{error}\n"),
        };
        for block in &reply.content {
            text += &match block {
                Content::Text { text, .. } => cursor.replace_all(text, r#""cursor":"…""#).into(),
                Content::Image {
                    data, media_type, ..
                } => {
                    let size = imagesize::blob_size(data).unwrap();
                    format!("({media_type}, {}x{})", size.width, size.height)
                }
                _ => unreachable!(),
            };
            text += if text.ends_with('\n') {
                "---\n"
            } else {
                "\n---\n"
            };
        }
        next = reply.next.map(Value::Object);
    }
    text
}

#[tokio::test]
async fn every_fixture_gives_its_stored_answers() {
    let scratch = Scratch::new();
    let workspace = scratch.open(host_builder()).await;
    let folder = repository().join("tests/snapshots");
    let is_renewing = std::env::var_os("UPDATE_SNAPSHOTS").is_some();
    let stored = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let (mut unused, mut changed) = (BTreeSet::from_iter(stored), Vec::new());
    for fixture in fixtures() {
        let name = fixture.file_name().unwrap().to_str().unwrap();
        scratch.write(name, fs::read(&fixture).unwrap());
        let mut calls = vec![
            ("read", json!({ "path": name })),
            ("list_files", json!({ "path": format!("{name}/") })),
            ("search", json!({ "path": name, "pattern": "the|\\d{3}" })),
        ];
        if extension_with(Trait::OnRequest, name).is_some() {
            calls.push(("read", json!({ "path": name, "view": "document" })));
        }
        let mut answers = String::new();
        for (tool, arguments) in calls {
            answers += &transcript(&workspace, tool, arguments).await;
        }
        let snapshot = folder.join(format!("{name}.txt"));
        unused.remove(&snapshot);
        if is_renewing {
            fs::write(snapshot, answers).unwrap();
        } else if fs::read_to_string(snapshot).ok() != Some(answers) {
            changed.push(name.to_owned());
        }
    }
    assert!(
        changed.is_empty(),
        "{changed:?} differ; run this with UPDATE_SNAPSHOTS=1 and look at `git diff`"
    );
    assert!(unused.is_empty(), "{unused:?} have no fixture");
}

//! A tool's `run`, natively, as its author tests it.

use filecell_sdk::testing::Scratch;
use filecell_sdk::{Answer, Error, File, Item, Node, Target, Tool};
use std::io::{Read, Seek, SeekFrom};

#[derive(serde::Deserialize, schemars::JsonSchema)]
enum Job {
    Tail(String),
    List(String),
    WithStd(String),
    Write { path: String, then_fail: bool },
    Move(String, String),
}

impl Tool for Job {
    const NAME: &str = "job";

    fn run(self) -> Result<Answer, Error> {
        let mut text = String::new();
        match self {
            Self::Tail(path) => {
                let mut file = File::open(&path)?;
                file.seek(SeekFrom::End(-3))
                    .and_then(|_| file.read_to_string(&mut text))
                    .map_err(|error| Error::io(&path, error))?;
            }
            Self::List(path) => {
                if let Node::Folder(folder) = Node::open(&path)? {
                    text.extend(
                        folder
                            .entries(b"")?
                            .map(|entry| String::from_utf8(entry.name).unwrap()),
                    );
                }
            }
            Self::WithStd(path) => {
                text = std::fs::read_to_string(&path).map_err(|error| Error::io(&path, error))?
            }
            Self::Write { path, then_fail } => {
                Target::open(&path)?.write(b"new")?;
                if then_fail {
                    return Err(Error::argument("path", "as told"));
                }
            }
            Self::Move(path, to) => text = Item::find(&path)?.move_to(&to)?,
        }
        Ok(Answer::text(text))
    }
}

fn scratch() -> Scratch {
    Scratch::new()
        .file("d/it\u{2019}s", "one two")
        .file("d/b", b"\xff\xff\xff")
}

#[test]
fn paths_resolve_with_their_notes_and_typed_errors() {
    let scratch = scratch();
    let tail = |path: &str| scratch.run(Job::Tail(path.into()));
    let reply = tail("/workspace/d/it's").unwrap();
    assert_eq!((&*reply.text, reply.notes.len()), ("two", 1));
    assert!(matches!(tail("d"), Err(Error::IsDirectory(_))));
    assert!(matches!(tail("../x"), Err(Error::OutsideWorkspace(_))));
    assert!(matches!(tail("d/b"), Err(Error::Corrupt(_))));
    assert!(matches!(tail("d/b.txt"), Err(Error::NotFound(similar)) if similar.found == ["d/b"]));
    assert_eq!(
        scratch.run(Job::List("d".into())).unwrap().text,
        "bit\u{2019}s"
    );
}

#[test]
fn std_takes_relative_paths() {
    let read = |path: &str| scratch().run(Job::WithStd(path.into()));
    assert_eq!(read("d/it\u{2019}s").unwrap().text, "one two");
    assert!(matches!(read("missing"), Err(Error::NotFound(_))));
}

#[test]
fn an_effect_happens_only_after_success() {
    let scratch = scratch();
    for then_fail in [true, false] {
        let path = "new/file".into();
        assert_eq!(
            scratch.run(Job::Write { path, then_fail }).is_err(),
            then_fail
        );
        assert_eq!(scratch.path().join("new/file").exists(), !then_fail);
    }
    scratch
        .run(Job::Move("new/file".into(), "d/".into()))
        .unwrap();
    assert_eq!(
        std::fs::read(scratch.path().join("d/file")).unwrap(),
        b"new"
    );
}

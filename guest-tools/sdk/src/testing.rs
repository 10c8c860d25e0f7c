//! Runs a tool in a native `cargo test`, on a scratch folder.
//!
//! Paths resolve as they do in filecell, and effects are carried out once the tool succeeds. There
//! are no decoders, containers or deny patterns: try those with `filecell call`.

use crate::bindings::filecell::tool::types::Block;
use crate::host::context::{DEFAULT_TEXT_BUDGET, TEXT_BUDGET};
use crate::host::{Effect, take_staged};
use crate::{Answer, Error, Tool};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

/// The workspace is the current directory, which all of a process's tests share.
static ONE_RUN_AT_A_TIME: Mutex<()> = Mutex::new(());

/// A workspace that is removed when it is dropped. Its methods panic if the disk fails them.
#[derive(Debug)]
pub struct Scratch {
    folder: tempfile::TempDir,
    text_budget: u64,
}

/// What a tool answered.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// The payload's text.
    pub text: String,
    /// The payload's pictures.
    pub images: Vec<Vec<u8>>,
    /// Those on fallbacks, and then the tool's own.
    pub notes: Vec<String>,
    /// The arguments that get the rest, as JSON.
    pub next: Option<String>,
    /// The file that it attached.
    pub attached: Option<PathBuf>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// An empty one.
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().expect("cannot make a scratch folder"),
            text_budget: DEFAULT_TEXT_BUDGET,
        }
    }

    /// Adds a file, and the folders above it.
    #[must_use]
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(path);
        make_parents(&path)
            .and_then(|()| fs::write(&path, content))
            .expect("cannot write a scratch file");
        self
    }

    /// Sets what [`crate::text_budget`] starts from, so that a small file takes several answers.
    #[must_use]
    pub fn text_budget(self, bytes: u64) -> Self {
        Self {
            text_budget: bytes,
            ..self
        }
    }

    /// Where it is, for looking at what a tool changed.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs a tool with this folder as its workspace, and meanwhile as the current directory.
    pub fn run(&self, tool: impl Tool) -> Result<Reply, Error> {
        let _turn = ONE_RUN_AT_A_TIME
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let _visit = Visit::to(self.path()).expect("cannot enter the scratch folder");
        TEXT_BUDGET.set(self.text_budget);
        // A fresh instance would have nothing left from a run that failed.
        drop((take_staged(), Answer::default().into_output()));

        let output = tool.run()?.into_output();
        let mut reply = Reply {
            notes: output.notes,
            next: output.next,
            ..Reply::default()
        };
        for block in output.blocks {
            match block {
                Block::Text(text) => reply.text += &text,
                Block::Image(image) => reply.images.push(image),
            }
        }
        for effect in take_staged() {
            reply.attached = commit(effect).map_err(|error| Error::io(".", error))?;
        }
        Ok(reply)
    }
}

/// Gives the file that is to be attached, if that is the effect.
fn commit(effect: Effect) -> io::Result<Option<PathBuf>> {
    match effect {
        Effect::Attach(path) => return Ok(Some(path)),
        Effect::Write(path, content) => {
            make_parents(&path).and_then(|()| fs::write(path, content))?
        }
        Effect::Move(path, to) => make_parents(&to).and_then(|()| fs::rename(path, to))?,
        Effect::Delete(path) if path.symlink_metadata()?.is_dir() => fs::remove_dir(path)?,
        Effect::Delete(path) => fs::remove_file(path)?,
    }
    Ok(None)
}

fn make_parents(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Goes back to the earlier current directory, also after a panic.
struct Visit(PathBuf);

impl Visit {
    fn to(folder: &Path) -> io::Result<Self> {
        let earlier = env::current_dir()?;
        env::set_current_dir(folder).map(|()| Self(earlier))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let _ = env::set_current_dir(&self.0);
    }
}

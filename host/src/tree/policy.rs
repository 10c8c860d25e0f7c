//! Which paths are denied.

use super::{draft, os_path};
use crate::Error;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

const DENIED: [&str; 4] = [".env", ".env.*", "!.env.example", ".ssh/"];
/// With no slash, because in a worktree `.git` is a file that names the directory.
const DENIED_FOR_WRITING: [&str; 1] = [".git"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) struct Patterns {
    all: Gitignore,
    writing: Gitignore,
}

impl Patterns {
    /// The defaults, then these: a later `!pattern` lifts an earlier one.
    pub fn new(all: &[String], writing: &[String]) -> Result<Self, Error> {
        Ok(Self {
            all: compile(&DENIED, all)?,
            writing: compile(&DENIED_FOR_WRITING, writing)?,
        })
    }

    pub fn none() -> Self {
        Self {
            all: Gitignore::empty(),
            writing: Gitignore::empty(),
        }
    }
}

fn compile(defaults: &[&str], added: &[String]) -> Result<Gitignore, Error> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in defaults
        .iter()
        .copied()
        .chain(added.iter().map(String::as_str))
    {
        let line = comparable(pattern.as_bytes());
        let added = builder.add_line(None, &String::from_utf8_lossy(&line));
        added.map_err(|error| Error::setting(format!("deny pattern {pattern:?}"), error))?;
    }
    builder
        .build()
        .map_err(|error| Error::setting("deny patterns", error))
}

/// Lower case and composed: on a volume that folds names, `.ENV` opens `.env`.
fn comparable(path: &[u8]) -> Cow<'_, [u8]> {
    if path
        .iter()
        .all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
    {
        path.into()
    } else if path.is_ascii() {
        path.to_ascii_lowercase().into()
    } else {
        String::from_utf8_lossy(path)
            .to_lowercase()
            .nfc()
            .collect::<String>()
            .into_bytes()
            .into()
    }
}

pub(super) struct Policy {
    patterns: Arc<Patterns>,
    protected: Vec<Vec<u8>>,
}

impl Policy {
    pub fn new(patterns: Arc<Patterns>, root: &Path, protected: &[PathBuf]) -> Self {
        let inside = |path: &PathBuf| {
            Some(comparable(path.strip_prefix(root).ok()?.as_os_str().as_bytes()).into_owned())
        };
        Self {
            patterns,
            protected: protected.iter().filter_map(inside).collect(),
        }
    }

    /// Judges this path alone; its folders were judged on the way to it. Where `is_folder` is not
    /// known, either reading denies, so that a refusal says nothing of what is there.
    pub fn denies(&self, path: &[u8], is_folder: Option<bool>, access: Access) -> bool {
        let path = comparable(path);
        let covers = |patterns: &Gitignore| {
            let readings = is_folder
                .as_ref()
                .map_or(&[false, true][..], std::slice::from_ref);
            readings
                .iter()
                .any(|is_folder| patterns.matched(os_path(&path), *is_folder).is_ignore())
        };
        self.protected.iter().any(|protected| **protected == *path)
            || path
                .rsplit(|byte| *byte == b'/')
                .next()
                .is_some_and(draft::is_temporary)
            || covers(&self.patterns.all)
            || (access == Access::Write && covers(&self.patterns.writing))
    }
}

/// The canonical path, also of something that is yet to be made.
pub(crate) fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().find_map(|above| {
        let mut real = above.canonicalize().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    })
}

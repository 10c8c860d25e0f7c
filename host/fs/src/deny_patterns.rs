//! Compiling deny patterns, and matching paths against them.

use crate::metadata::FileKind;
use crate::pattern::Tree;
use crate::{defaults, pattern};
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, OnceLock};
use unicode_normalization::UnicodeNormalization;

/// What a path is known to be. It matters to a pattern such as `secrets/`.
#[derive(Clone, Copy)]
pub(crate) enum Known {
    Directory,
    NotDirectory,
    /// It is missing, or a link. A pattern for either kind then denies it, so that a refusal does
    /// not reveal what is there.
    Neither,
}

impl Known {
    pub fn of(kind: FileKind) -> Self {
        match kind {
            FileKind::Directory => Self::Directory,
            FileKind::Link => Self::Neither,
            _ => Self::NotDirectory,
        }
    }
}

/// The operator's patterns. They are compiled once for all workspaces, and again for one that a
/// pattern names by its host path.
pub struct DenyPatterns {
    pub(crate) all: Rules,
    pub(crate) writing: Rules,
    /// Matches the folders that path patterns go through. Compiled for the first call.
    on_the_way: OnceLock<Gitignore>,
}

pub(crate) struct Rules {
    /// As they were given, after the defaults.
    pub(crate) patterns: Vec<String>,
    /// The same in gitignore syntax, and folded.
    lines: Vec<String>,
    pub(crate) matcher: Gitignore,
    /// Compiled for the first move.
    parents: OnceLock<Vec<Parent>>,
}

/// Matches a folder on the way to what a pattern covers. That can also be a container.
pub(crate) struct Parent {
    pub(crate) matcher: Gitignore,
    /// The pattern starts with `!`.
    pub(crate) is_lifting: bool,
}

/// A pattern that does not compile, or could cover nothing.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct BadPattern {
    pub pattern: String,
    pub cause: String,
}

impl DenyPatterns {
    /// The defaults, and then these. A later `!pattern` lifts an earlier one.
    pub fn new(all: &[String], writing: &[String]) -> Result<Self, BadPattern> {
        let after = |defaults: &[&str], added: &[String]| {
            let defaults = defaults.iter().map(ToString::to_string);
            Rules::compile(defaults.chain(added.iter().cloned()).collect(), &[])
        };
        Ok(Self {
            all: after(defaults::DENIED, all)?,
            writing: after(defaults::DENIED_FOR_WRITING, writing)?,
            on_the_way: OnceLock::new(),
        })
    }

    pub fn none() -> Self {
        let none = || Rules {
            patterns: Vec::new(),
            lines: Vec::new(),
            matcher: Gitignore::empty(),
            parents: OnceLock::new(),
        };
        Self {
            all: none(),
            writing: none(),
            on_the_way: OnceLock::new(),
        }
    }

    /// As they hold in a workspace.
    pub(crate) fn for_trees(self: Arc<Self>, trees: &[Tree<'_>]) -> Result<Arc<Self>, BadPattern> {
        let mut patterns = self.all.patterns.iter().chain(&self.writing.patterns);
        if patterns.all(|pattern| {
            trees
                .iter()
                .all(|tree| pattern::line_in(*tree, pattern).is_none())
        }) {
            return Ok(self);
        }
        Ok(Arc::new(Self {
            all: Rules::compile(self.all.patterns.clone(), trees)?,
            writing: Rules::compile(self.writing.patterns.clone(), trees)?,
            on_the_way: OnceLock::new(),
        }))
    }

    /// A pattern for any depth is taken to start at the top, and is followed no further than a `**`.
    pub(crate) fn on_the_way(&self) -> &Gitignore {
        self.on_the_way.get_or_init(|| {
            let lines = self.all.lines.iter().chain(&self.writing.lines);
            let parents = lines
                .filter(|line| !line.starts_with('!'))
                .flat_map(|line| pattern::parents(line.strip_prefix("**/").unwrap_or(line)))
                .filter(|parent| parent.starts_with('/') && !parent.contains("**"));
            let mut builder = GitignoreBuilder::new(".");
            for folder in parents.chain(defaults::FOLDERS_OF_LINKS.iter().map(|it| (*it).into())) {
                // A cut through braces or brackets gives no pattern.
                let _ = builder.add_line(None, &folder);
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

impl Rules {
    fn compile(patterns: Vec<String>, trees: &[Tree<'_>]) -> Result<Self, BadPattern> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let mut lines = Vec::new();
        for pattern in &patterns {
            let bad = |cause: String| BadPattern {
                pattern: pattern.clone(),
                cause,
            };
            let everywhere = pattern::lines(pattern).map_err(|cause| bad(cause.into()))?;
            let here = trees
                .iter()
                .filter_map(|tree| pattern::line_in(*tree, pattern));
            let readings = everywhere
                .into_iter()
                .chain(here)
                .map(|line| [pattern::literal_line(&line), Some(line)]);
            for line in readings.flatten().flatten() {
                let line = String::from_utf8_lossy(&fold_case(line.as_bytes())).into_owned();
                builder
                    .add_line(None, &line)
                    .map_err(|cause| bad(cause.to_string()))?;
                lines.push(line);
            }
        }
        let matcher = builder.build().map_err(|cause| BadPattern {
            pattern: patterns.join(" "),
            cause: cause.to_string(),
        })?;
        Ok(Self {
            patterns,
            lines,
            matcher,
            parents: OnceLock::new(),
        })
    }

    /// `Some(false)` if a `!pattern` lifts it, and `None` if no pattern speaks of it.
    pub(crate) fn verdict(&self, path: &[u8], known: Known) -> Option<bool> {
        verdict(&self.matcher, path, known)
    }

    /// Also if a folder above it is denied.
    pub(crate) fn deny_from_top(&self, path: &[u8], known: Known) -> bool {
        let mut folders = memchr::memchr_iter(b'/', path).map(|slash| &path[..slash]);
        covers(&self.matcher, path, known)
            || folders.any(|folder| covers(&self.matcher, folder, Known::Directory))
    }

    pub(crate) fn parents(&self) -> &[Parent] {
        let compile = |line: &str, parent: String| {
            let mut builder = GitignoreBuilder::new(".");
            Some(Parent {
                matcher: builder.add_line(None, &parent).ok()?.build().ok()?,
                is_lifting: line.starts_with('!'),
            })
        };
        self.parents.get_or_init(|| {
            let mut parents = Vec::new();
            for line in &self.lines {
                parents.extend(pattern::parents(line).filter_map(|parent| compile(line, parent)));
            }
            parents
        })
    }
}

/// One spelling for all the names that a volume may take for the same. On APFS, `.ENV` opens `.env`
/// and `.ßh` opens `.ssh`; HFS+ also skips invisible characters.
pub(crate) fn fold_case(path: &[u8]) -> Cow<'_, [u8]> {
    if path
        .iter()
        .all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
    {
        return path.into();
    }
    if path.is_ascii() {
        return path.to_ascii_lowercase().into();
    }
    let is_invisible = |c: &char| matches!(c, '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{206A}'..='\u{206F}' | '\u{FEFF}');
    // Going through upper case also folds the letters that have no lower-case twin, such as `ſ`.
    let folded: String = String::from_utf8_lossy(path)
        .nfd()
        .filter(|c| !is_invisible(c))
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc()
        .collect();
    folded.into_bytes().into()
}

pub(crate) fn covers(patterns: &Gitignore, path: &[u8], known: Known) -> bool {
    verdict(patterns, path, known) == Some(true)
}

fn verdict(patterns: &Gitignore, path: &[u8], known: Known) -> Option<bool> {
    let judge = |is_directory| match patterns.matched(OsStr::from_bytes(path), is_directory) {
        Match::None => None,
        Match::Ignore(_) => Some(true),
        Match::Whitelist(_) => Some(false),
    };
    match known {
        Known::Directory => judge(true),
        Known::NotDirectory => judge(false),
        // A denial of either kind outweighs the rest.
        Known::Neither => judge(true).max(judge(false)),
    }
}

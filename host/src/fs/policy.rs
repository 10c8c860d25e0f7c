//! Which paths are denied.

use super::draft::is_temporary_name;
use super::path::file_name;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

const DENIED: [&str; 4] = [".env", ".env.*", "!.env.example", ".ssh/"];
/// With no slash, because in a worktree `.git` is a file that names the directory.
const DENIED_FOR_WRITING: [&str; 1] = [".git"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

/// What a path is known to be. It matters to a pattern such as `secrets/`.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Directory,
    NotDirectory,
    /// It is missing, or a link. A pattern for either kind then denies it, so that a refusal does
    /// not reveal what is there.
    Neither,
}

/// The operator's patterns, compiled once for all workspaces.
pub(crate) struct DenyPatterns {
    all: Gitignore,
    writing: Gitignore,
}

/// A pattern that does not compile.
#[derive(Debug)]
pub(crate) struct BadPattern {
    pub pattern: String,
    pub cause: ignore::Error,
}

impl DenyPatterns {
    /// The defaults, and then these. A later `!pattern` lifts an earlier one.
    pub fn new(all: &[String], writing: &[String]) -> Result<Self, BadPattern> {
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

fn compile(defaults: &[&str], added: &[String]) -> Result<Gitignore, BadPattern> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in defaults
        .iter()
        .copied()
        .chain(added.iter().map(String::as_str))
    {
        let folded = fold_case(pattern.as_bytes());
        builder
            .add_line(None, &String::from_utf8_lossy(&folded))
            .map_err(|cause| BadPattern {
                pattern: pattern.into(),
                cause,
            })?;
    }
    builder.build().map_err(|cause| BadPattern {
        pattern: added.join(" "),
        cause,
    })
}

/// One spelling for all the names that a volume may take for the same. On APFS, `.ENV` opens `.env`
/// and `.ßh` opens `.ssh`; HFS+ also skips invisible characters.
fn fold_case(path: &[u8]) -> Cow<'_, [u8]> {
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

/// If this is the name of an entry in a compile cache, `DIGEST-SETTINGS.cwasm`, its stem.
pub(crate) fn compiled_code_stem(name: &[u8]) -> Option<&str> {
    let stem = str::from_utf8(name.strip_suffix(b".cwasm")?).ok()?;
    let (digest, settings) = stem.split_once('-')?;
    (digest.len() == 64 && settings.len() == 16).then_some(stem)
}

/// The rules of one workspace.
pub(super) struct Policy {
    patterns: Arc<DenyPatterns>,
    /// filecell's own files that lie inside, relative to the root and folded.
    protected: Vec<Vec<u8>>,
}

impl Policy {
    /// `root` and `protected` are canonical host paths.
    pub fn new(patterns: Arc<DenyPatterns>, root: &Path, protected: &[PathBuf]) -> Self {
        let protected = protected
            .iter()
            .filter_map(|path| path.strip_prefix(root).ok())
            .map(|inside| fold_case(inside.as_os_str().as_bytes()).into_owned())
            .collect();
        Self {
            patterns,
            protected,
        }
    }

    /// Checks this path alone. The folders above it were checked on the way.
    pub fn denies(&self, path: &[u8], known: Known, access: Access) -> bool {
        let path = fold_case(path);
        let name = file_name(&path);
        // Machine code is loaded from such a file. The name is denied everywhere, because any folder
        // can be the cache of another filecell process, or of this one if it is the root itself.
        let is_own_file = compiled_code_stem(name).is_some()
            || is_temporary_name(name)
            || self.protected.iter().any(|protected| **protected == *path);
        is_own_file
            || covers(&self.patterns.all, &path, known)
            || (access == Access::Write && covers(&self.patterns.writing, &path, known))
    }

    /// For a path inside a container, where filecell's own files cannot be.
    pub fn patterns_deny(&self, path: &[u8], known: Known) -> bool {
        covers(&self.patterns.all, &fold_case(path), known)
    }
}

fn covers(patterns: &Gitignore, path: &[u8], known: Known) -> bool {
    let matches = |is_directory| {
        patterns
            .matched(OsStr::from_bytes(path), is_directory)
            .is_ignore()
    };
    match known {
        Known::Directory => matches(true),
        Known::NotDirectory => matches(false),
        Known::Neither => matches(true) || matches(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_that_a_volume_folds_together_is_denied() {
        let added = ["Gehälter/".into(), "*.pem".into(), "οδός".into()];
        let patterns = DenyPatterns::new(&added, &[]).unwrap();
        let policy = Policy::new(patterns.into(), Path::new("/ws"), &["/ws/Keys".into()]);
        let compiled = format!("any/{}-{}.CWASM", "a".repeat(64), "b".repeat(16));
        for (path, known, access, expected) in [
            (".env", Known::NotDirectory, Access::Read, true),
            ("app/.ENV.local", Known::NotDirectory, Access::Read, true),
            (".env.example", Known::NotDirectory, Access::Read, false),
            (".e\u{200c}nv", Known::NotDirectory, Access::Read, true),
            (".\u{17f}\u{17f}h", Known::Directory, Access::Read, true),
            (".\u{1e9e}h", Known::Neither, Access::Read, true),
            (".ssh", Known::NotDirectory, Access::Read, false),
            ("GEHA\u{308}LTER", Known::Directory, Access::Read, true),
            ("ΟΔΌΣ", Known::NotDirectory, Access::Read, true),
            ("\u{212a}ey\u{17f}", Known::Directory, Access::Read, true),
            (".GIT", Known::Directory, Access::Write, true),
            (".git", Known::Directory, Access::Read, false),
            (&compiled, Known::Neither, Access::Write, true),
            ("mine.cwasm", Known::Neither, Access::Write, false),
        ] {
            assert_eq!(
                policy.denies(path.as_bytes(), known, access),
                expected,
                "{path}"
            );
        }
    }
}

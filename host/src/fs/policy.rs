//! Which paths are denied.

use super::container::without_compression_suffix;
use super::draft::is_temporary_name;
use super::metadata::FileKind;
use super::path::{file_name, join};
use super::{backups, defaults, pattern, private_keys};
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use unicode_normalization::UnicodeNormalization;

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

impl Known {
    pub fn of(kind: FileKind) -> Self {
        match kind {
            FileKind::Directory => Self::Directory,
            FileKind::Link => Self::Neither,
            _ => Self::NotDirectory,
        }
    }
}

/// A folder that a workspace shows: where, which is empty or a mount's name, and its canonical path.
pub(super) type Tree<'a> = (&'a str, &'a Path);

/// The operator's patterns. They are compiled once for all workspaces, and again for one that a
/// pattern names by its host path.
pub(crate) struct DenyPatterns {
    all: Rules,
    writing: Rules,
    /// Matches the folders that path patterns go through. Compiled for the first call.
    on_the_way: OnceLock<Gitignore>,
}

struct Rules {
    /// As they were given, after the defaults.
    patterns: Vec<String>,
    /// The same in gitignore syntax, and folded.
    lines: Vec<String>,
    matcher: Gitignore,
    /// Compiled for the first move.
    parents: OnceLock<Vec<Parent>>,
}

/// Matches a folder on the way to what a pattern covers. That can also be a container.
struct Parent {
    matcher: Gitignore,
    /// The pattern starts with `!`.
    is_lifting: bool,
}

/// A pattern that does not compile, or could cover nothing.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct BadPattern {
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
    fn for_trees(self: Arc<Self>, trees: &[Tree<'_>]) -> Result<Arc<Self>, BadPattern> {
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
    fn on_the_way(&self) -> &Gitignore {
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
    fn verdict(&self, path: &[u8], known: Known) -> Option<bool> {
        verdict(&self.matcher, path, known)
    }

    /// Also if a folder above it is denied.
    fn deny_from_top(&self, path: &[u8], known: Known) -> bool {
        let mut folders = memchr::memchr_iter(b'/', path).map(|slash| &path[..slash]);
        covers(&self.matcher, path, known)
            || folders.any(|folder| covers(&self.matcher, folder, Known::Directory))
    }

    fn parents(&self) -> &[Parent] {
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
pub(super) fn fold_case(path: &[u8]) -> Cow<'_, [u8]> {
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

/// What a workspace's denied links lead to. Every path is folded.
#[derive(Default)]
pub(super) struct LinkedPaths {
    /// The links to each target. What is at or below a target is also judged under their paths.
    links: HashMap<Vec<u8>, Vec<Vec<u8>>>,
    read_only: HashSet<Vec<u8>>,
}

impl LinkedPaths {
    pub fn add_link(&mut self, link: &[u8], target: &[u8]) {
        let links = self.links.entry(fold_case(target).into()).or_default();
        links.push(fold_case(link).into());
    }

    pub fn add_read_only(&mut self, path: &[u8]) {
        self.read_only.insert(fold_case(path).into());
    }

    /// The other paths that lead to this one.
    fn spellings(&self, path: &[u8]) -> Vec<Vec<u8>> {
        let mut spellings = Vec::new();
        if !self.links.is_empty() {
            for end in memchr::memchr_iter(b'/', path).chain([path.len()]) {
                let links = self.links.get(&path[..end]).into_iter().flatten();
                spellings.extend(links.map(|link| [link, &path[end..]].concat()));
            }
        }
        spellings
    }
}

/// The rules of one workspace.
pub(super) struct Policy {
    patterns: Arc<DenyPatterns>,
    /// filecell's own files that lie inside, relative to the root and folded.
    protected: Vec<Vec<u8>>,
    linked: RwLock<LinkedPaths>,
}

impl Policy {
    /// `protected` are from [`super::ambient::spellings`].
    pub fn new(
        patterns: Arc<DenyPatterns>,
        trees: &[Tree<'_>],
        protected: &[PathBuf],
    ) -> Result<Self, BadPattern> {
        let mut inside = Vec::new();
        for (name, top) in trees {
            let below = protected
                .iter()
                .filter_map(|path| path.strip_prefix(top).ok());
            inside.extend(below.map(|path| {
                fold_case(&join(name.as_bytes(), path.as_os_str().as_bytes())).into_owned()
            }));
        }
        Ok(Self {
            patterns: patterns.for_trees(trees)?,
            protected: inside,
            linked: RwLock::default(),
        })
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
            || self.denies_reading(&path, known)
            || (access == Access::Write && self.denies_writing(&path, known))
    }

    /// For a path inside a container, where filecell's own files cannot be.
    pub fn patterns_deny(&self, path: &[u8], known: Known) -> bool {
        self.denies_reading(&fold_case(path), known)
    }

    fn denies_reading(&self, folded: &[u8], known: Known) -> bool {
        let rules = &self.patterns.all;
        rules.verdict(folded, known).unwrap_or_else(|| {
            // A copy of a file is a file, and one of a folder is a folder.
            let is_denied = |original: &Vec<u8>| {
                covers(&rules.matcher, original, known)
                    || self.denies_through_link(rules, original, known)
            };
            self.denies_through_link(rules, folded, known)
                || backups::originals(folded).iter().any(is_denied)
        })
    }

    fn denies_writing(&self, folded: &[u8], known: Known) -> bool {
        let rules = &self.patterns.writing;
        rules.verdict(folded, known).unwrap_or_else(|| {
            let is_read_only = self.linked().read_only.contains(folded);
            is_read_only || self.denies_through_link(rules, folded, known)
        })
    }

    fn denies_through_link(&self, rules: &Rules, folded: &[u8], known: Known) -> bool {
        let spellings = self.linked().spellings(folded);
        spellings.iter().any(|it| rules.deny_from_top(it, known))
    }

    fn linked(&self) -> RwLockReadGuard<'_, LinkedPaths> {
        self.linked.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_linked_paths(&self, linked: LinkedPaths) {
        *self.linked.write().unwrap_or_else(PoisonError::into_inner) = linked;
    }

    /// Whether the patterns deny reading or changing a link.
    pub fn denies_link(&self, path: &[u8]) -> bool {
        let denies = |rules: &Rules| rules.deny_from_top(&fold_case(path), Known::Neither);
        denies(&self.patterns.all) || denies(&self.patterns.writing)
    }

    /// Whether the operator has allowed changes to this path, or to a folder above it, with `!`.
    pub fn lifts_writing(&self, path: &[u8]) -> bool {
        let (path, rules) = (fold_case(path), &self.patterns.writing);
        let mut ends = memchr::memchr_iter(b'/', &path).chain([path.len()]);
        rules.patterns.is_empty()
            || ends.any(|end| rules.verdict(&path[..end], Known::Neither) == Some(false))
    }

    /// Whether a pattern names something below this path.
    pub fn is_on_the_way_to_denied(&self, path: &[u8]) -> bool {
        covers(
            self.patterns.on_the_way(),
            &fold_case(path),
            Known::Directory,
        )
    }

    /// Whether a file is denied if it holds a private key. With [`DenyPatterns::none`], none is.
    pub fn may_be_key(&self, path: &[u8]) -> bool {
        let (path, rules) = (fold_case(path), &self.patterns.all);
        let links = || self.linked().spellings(&path);
        (private_keys::has_key_name(&path)
            || links().iter().any(|it| private_keys::has_key_name(it)))
            && !rules.patterns.is_empty()
            && rules.verdict(&path, Known::NotDirectory) != Some(false)
    }

    /// Whether this is a compressed file whose content is denied, as that of `key.pem.gz` can be.
    pub fn denies_content(&self, path: &[u8]) -> bool {
        let content =
            |path: &Vec<u8>| Some(without_compression_suffix(path)).filter(|inner| inner != path);
        std::iter::successors(Some(path.to_vec()), content)
            .skip(1)
            .any(|inner| self.patterns_deny(&inner, Known::NotDirectory))
    }

    /// Whether a pattern such as `a.zip/key` could cover a member of a file at `old`, and not at `new`.
    pub fn may_uncover_members(&self, old: &[u8], new: &[u8]) -> bool {
        let (old, new) = (fold_case(old), fold_case(new));
        self.patterns.all.parents().iter().any(|parent| {
            let [before, after] =
                [&old, &new].map(|path| covers(&parent.matcher, path, Known::Directory));
            before != after && after == parent.is_lifting
        })
    }

    /// Whether one of filecell's own paths leads through this one, even a path that is yet to be made.
    pub fn is_above_protected(&self, path: &[u8]) -> bool {
        let start = join(&fold_case(path), b"");
        self.protected
            .iter()
            .any(|protected| protected.starts_with(&start))
    }
}

fn covers(patterns: &Gitignore, path: &[u8], known: Known) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_that_a_volume_folds_together_is_denied() {
        let added = ["Gehälter/".into(), "*.pem".into(), "οδός".into()];
        let patterns = DenyPatterns::new(&added, &[]).unwrap();
        let policy = Policy::new(
            patterns.into(),
            &[("", Path::new("/ws"))],
            &["/ws/Keys".into()],
        )
        .unwrap();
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

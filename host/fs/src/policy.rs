//! Which paths of a workspace are denied: by the patterns, through its links, or as filecell's own.

use crate::compressed::content_names;
use crate::deny_patterns::{BadPattern, DenyPatterns, Known, Rules, covers, fold_case};
use crate::draft::is_temporary_name;
use crate::path::{file_name, join};
use crate::pattern::Tree;
use crate::{backups, private_keys};
use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// If this is the name of an entry in a compile cache, `DIGEST-SETTINGS.cwasm`, its stem.
pub fn compiled_code_stem(name: &[u8]) -> Option<&str> {
    let stem = str::from_utf8(name.strip_suffix(b".cwasm")?).ok()?;
    let (digest, settings) = stem.split_once('-')?;
    (digest.len() == 64 && settings.len() == 16).then_some(stem)
}

/// What a workspace's denied links lead to. Every path is folded.
#[derive(Default)]
pub(crate) struct LinkedPaths {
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
pub(crate) struct Policy {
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
        content_names(path)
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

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

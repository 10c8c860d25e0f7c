//! What each caller last saw of a file, so that an overwrite cannot drop what was saved since.

use filecell_fs::{Node, Root, Source, Version};
use filecell_util::lru::Lru;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

/// A larger file is known by its version alone, so that paging through it stays cheap.
const MAX_HASHED_BYTES: u64 = 256 << 10;
const ENTRY_BYTES: usize = 256;
const MAX_BYTES: usize = 8 << 20;

/// By workspace, caller and path. It lasts as long as the process, and forgets the oldest first.
pub(crate) struct SeenFiles(Lru<(String, String, Vec<u8>), Fingerprint>);

#[derive(Clone, Copy)]
struct Fingerprint {
    version: Version,
    /// Saving a file again unchanged, or changing its mode, gives a new version and loses nothing.
    hash: Option<u64>,
}

/// One caller's part of [`SeenFiles`].
#[derive(Clone)]
pub struct Seen {
    files: Arc<SeenFiles>,
    workspace: String,
    caller: String,
}

impl Default for SeenFiles {
    fn default() -> Self {
        Self(Lru::new(usize::MAX, MAX_BYTES))
    }
}

impl SeenFiles {
    pub fn by(self: &Arc<Self>, workspace: &str, caller: &str) -> Seen {
        Seen {
            files: self.clone(),
            workspace: workspace.into(),
            caller: caller.into(),
        }
    }
}

impl Seen {
    fn note(&self, file: &Source) {
        let (version, hash) = (file.version(), hash(file));
        self.put(file.path(), Fingerprint { version, hash });
    }

    /// A part of a file does not show what has changed in the rest since the caller saw it.
    pub fn note_shown(&self, file: &Source, has_more: bool) {
        if !has_more || self.get(file.path()).is_none() {
            self.note(file);
        }
    }

    /// Whether the caller has seen this file, and it has changed since.
    pub(super) fn is_stale(&self, file: &Source) -> bool {
        self.get(file.path()).is_some_and(|seen| {
            seen.version != file.version() && (seen.hash.is_none() || seen.hash != hash(file))
        })
    }

    /// Makes a change that takes the file at `from` to `to`, which may be the same. The caller knows
    /// its result, unless there was already something in the file that it had not seen.
    pub(super) fn during<E>(
        &self,
        root: &Root,
        (from, to): (&[u8], &[u8]),
        change: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let open = |path| match root.open(root.top(), path, false) {
            Ok(Node::File(file)) => Some(file),
            _ => None,
        };
        let stale = self
            .get(from)
            .filter(|_| open(from).is_some_and(|file| self.is_stale(&file)));
        change()?;
        if let Some(stale) = stale {
            self.put(to, stale);
        } else if let Some(file) = open(to) {
            self.note(&file);
        } else if from != to {
            self.follow_folder(from, to);
        }
        Ok(())
    }

    fn follow_folder(&self, from: &[u8], to: &[u8]) {
        let inside = [from, b"/"].concat();
        let moved = self.files.0.matching(|(workspace, caller, path)| {
            path.starts_with(&inside) && *workspace == self.workspace && *caller == self.caller
        });
        for ((.., path), seen) in moved {
            self.put(&[to, &path[from.len()..]].concat(), seen);
        }
    }

    fn key(&self, path: &[u8]) -> (String, String, Vec<u8>) {
        (self.workspace.clone(), self.caller.clone(), path.into())
    }

    fn get(&self, path: &[u8]) -> Option<Fingerprint> {
        self.files.0.get(&self.key(path))
    }

    fn put(&self, path: &[u8], seen: Fingerprint) {
        let bytes = ENTRY_BYTES + self.workspace.len() + self.caller.len() + path.len();
        self.files.0.put(self.key(path), seen, bytes);
    }
}

fn hash(file: &Source) -> Option<u64> {
    let content = (file.size() <= MAX_HASHED_BYTES).then(|| file.read_unchanged())?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&content.ok()?);
    Some(hasher.finish())
}

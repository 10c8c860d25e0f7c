//! The workspace as the resolver sees it.

use crate::Kind;
use crate::host::context;
use crate::host::files::{self, Listing, Opened};
use crate::resolve::{LookupError, Tree};

/// The real workspace.
pub(crate) struct Workspace {
    /// How much of a plain file is read as it is opened.
    pub head: u32,
}

impl Workspace {
    pub const NO_HEAD: Self = Self { head: 0 };
    /// Most files that are read then take one call to the host.
    pub const FOR_READING: Self = Self { head: 64 << 10 };
}

impl Tree for Workspace {
    type Handle = Opened;

    fn strip_root(&self, absolute: &str) -> Option<String> {
        context::strip_root(absolute)
    }

    fn open(&self, path: &str) -> Result<Opened, LookupError> {
        Ok(files::open(None, path, false, self.head)?)
    }

    fn probe(&self, path: &str) -> Result<(), LookupError> {
        Names.open(path).map(drop)
    }

    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str)) {
        let opened = files::open(None, folder, true, 0);
        let Ok(listing) = opened.and_then(|folder| Listing::open(&folder.handle, &[])) else {
            return;
        };
        let batches = std::iter::repeat_with(|| listing.next(1024, false));
        for entry in batches.take_while(|batch| !batch.is_empty()).flatten() {
            if let Ok(name) = str::from_utf8(&entry.name) {
                visit(name);
            }
        }
    }
}

/// The workspace's names themselves: a link at the end of a path is not followed, and nothing is opened.
pub(crate) struct Names;

impl Tree for Names {
    type Handle = Kind;

    fn strip_root(&self, absolute: &str) -> Option<String> {
        context::strip_root(absolute)
    }

    fn open(&self, path: &str) -> Result<Kind, LookupError> {
        Ok(files::describe(None, path, false)?.kind)
    }

    fn probe(&self, path: &str) -> Result<(), LookupError> {
        self.open(path).map(drop)
    }

    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str)) {
        Workspace::NO_HEAD.scan(folder, visit);
    }
}

//! Opening a path, and listing a folder.

use crate::answer::report_fallback;
use crate::host::Descriptor;
use crate::host::files::{self, Listing, Opened};
use crate::resolve::{self, Found};
use crate::tree::Workspace;
use crate::{Error, File, Kind, escape};
use std::collections::VecDeque;
use std::time::Duration;

/// What a path leads to.
#[derive(Debug)]
pub enum Node {
    /// A regular file.
    File(File),
    /// A directory.
    Folder(Folder),
}

impl Node {
    /// Opens a path as a model wrote it. If it is found under another spelling, the answer says so.
    pub fn open(path: &str) -> Result<Self, Error> {
        let found = resolve::for_reading(&Workspace::FOR_READING, path)
            .map_err(|error| Error::from_resolve(path, error))?;
        match Self::from_found(found) {
            // A container is a folder to those who ask for one.
            Self::File(file) if path.ends_with('/') => Ok(Self::new(
                files::open(None, file.path(), true, 0)?,
                file.path().into(),
            )),
            node => Ok(node),
        }
    }

    pub(crate) fn from_found(found: Found<Opened>) -> Self {
        if found.by_fallback {
            let shown = escape(found.path.as_bytes());
            report_fallback(format!(
                "Opened \"{shown}\": the name is stored with other characters than were asked."
            ));
        }
        Self::new(found.handle, found.path)
    }

    fn new(opened: Opened, path: String) -> Self {
        if opened.is_folder {
            Self::Folder(Folder::new(opened, path))
        } else {
            Self::File(File::new(opened, path))
        }
    }

    /// The file, or the error that points the model to a listing.
    pub fn into_file(self) -> Result<File, Error> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder(folder) => Err(Error::IsDirectory(folder.path)),
        }
    }
}

impl File {
    /// Opens a path as a model wrote it. If it is found under another spelling, the answer says so.
    pub fn open(path: &str) -> Result<Self, Error> {
        Node::open(path)?.into_file()
    }
}

/// An open directory in the workspace.
#[derive(Debug)]
pub struct Folder {
    pub(crate) handle: Descriptor,
    path: String,
    version: u64,
}

/// One entry of a folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The name as stored, which may not be UTF-8. Show it through [`crate::escape`].
    pub name: Vec<u8>,
    /// What it is. A link is not followed.
    pub kind: Kind,
    /// A regular file's bytes, if [`Entries::sizes`] is on.
    pub size: Option<u64>,
    /// When it was last changed, since the Unix epoch. Only [`Folder::follow`] gives it.
    pub modified: Option<Duration>,
}

impl Folder {
    pub(crate) fn new(opened: Opened, path: String) -> Self {
        Self {
            handle: opened.handle,
            path,
            version: opened.version,
        }
    }

    /// The workspace-relative path, spelled as it is stored. The root is `.`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A number that changes when an entry is added, removed or renamed.
    pub fn version(&self) -> Result<u64, Error> {
        Ok(self.version)
    }

    /// Opens an entry by its exact name.
    pub fn open(&self, name: &str) -> Result<Node, Error> {
        let path = resolve::join(&self.path, name);
        match files::open(Some(&self.handle), name, false, Workspace::FOR_READING.head) {
            Ok(opened) => Ok(Node::new(opened, path)),
            Err(error) => Err(error.naming(&path)),
        }
    }

    /// Describes an entry by its exact name, following a link, without opening it.
    pub fn follow(&self, name: &str) -> Result<Entry, Error> {
        let status = files::describe(Some(&self.handle), name, true);
        let status = status.map_err(|error| error.naming(&resolve::join(&self.path, name)))?;
        Ok(Entry {
            name: name.into(),
            kind: status.kind,
            size: status.size,
            modified: status
                .modified
                .map(|(seconds, nanoseconds)| Duration::new(seconds, nanoseconds)),
        })
    }

    /// The entries in byte order of their names, from the first that is not less than `start`.
    pub fn entries(&self, start: &[u8]) -> Result<Entries, Error> {
        let listing =
            Listing::open(&self.handle, start).map_err(|error| error.naming(&self.path))?;
        Ok(Entries {
            listing,
            path: self.path.clone(),
            batch: VecDeque::new(),
            sizes: false,
        })
    }
}

/// A folder's entries, without the denied ones.
#[derive(Debug)]
pub struct Entries {
    listing: Listing,
    /// The folder's.
    path: String,
    batch: VecDeque<Entry>,
    sizes: bool,
}

impl Entries {
    /// Whether the entries still to be fetched come with sizes, which cost a lookup each.
    pub fn sizes(&mut self, wanted: bool) {
        self.sizes = wanted;
    }

    /// Some of the next entries: those that have been fetched from the host already.
    pub fn upcoming(&self) -> impl Iterator<Item = &Entry> {
        self.batch.iter()
    }

    /// Reads many of the folder's small files by their exact names, in one call to the host. `None` stands
    /// for one that has more than `max_size` bytes, may be a document, or fails: open that one by itself.
    /// The list is shorter than `names` if they hold too much together.
    ///
    /// Set `documents` if the tool will read all their text. A document may then come with its
    /// [`File::text`], and the host starts to decode those that do not.
    pub fn open_many(&self, names: &[String], max_size: u32, documents: bool) -> Vec<Option<File>> {
        let files = self
            .listing
            .read_many(names, max_size, documents)
            .into_iter()
            .zip(names);
        files
            .map(|(file, name)| Some(File::whole(file?, resolve::join(&self.path, name))))
            .collect()
    }

    /// How many entries the whole folder has.
    pub fn total(&self) -> u64 {
        self.listing.total()
    }

    /// How many more are kept out by deny patterns.
    pub fn withheld(&self) -> u64 {
        self.listing.withheld()
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        if self.batch.is_empty() {
            let fetched = self.listing.next(128, self.sizes).into_iter();
            self.batch.extend(fetched.map(|entry| Entry {
                name: entry.name,
                kind: entry.kind,
                size: entry.size,
                modified: None,
            }));
        }
        self.batch.pop_front()
    }
}

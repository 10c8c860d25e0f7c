use crate::bindings::filecell::tool::folders;
use crate::bindings::wasi::filesystem::types::{DescriptorType, PathFlags};
use crate::host::{Descriptor, Listing};
use crate::{Error, Node, file, resolve, tree};
use std::time::Duration;

/// An open directory in the workspace.
#[derive(Debug)]
pub struct Folder {
    pub(crate) descriptor: Descriptor,
    pub(crate) path: String,
}

/// What an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe, socket or device.
    Special,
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
    /// The workspace-relative path, spelled as it is stored. The root is `.`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A number that changes when an entry is added, removed or renamed.
    pub fn version(&self) -> Result<u64, Error> {
        file::version(&self.descriptor, &self.path)
    }

    /// Opens an entry by its exact name.
    pub fn open(&self, name: &str) -> Result<Node, Error> {
        let path = resolve::join(&self.path, name);
        let descriptor =
            tree::open_at(&self.descriptor, name).map_err(|code| Error::from_code(&path, code))?;
        Node::new(descriptor, path)
    }

    /// Describes an entry by its exact name, following a link, without opening it.
    pub fn follow(&self, name: &str) -> Result<Entry, Error> {
        let stat = self.descriptor.stat_at(PathFlags::SYMLINK_FOLLOW, name);
        let stat = stat.map_err(|code| Error::from_code(&resolve::join(&self.path, name), code))?;
        let kind = kind(stat.type_);
        Ok(Entry {
            name: name.into(),
            kind,
            size: (kind == Kind::File).then_some(stat.size),
            modified: stat
                .data_modification_timestamp
                .map(|time| Duration::new(time.seconds, time.nanoseconds)),
        })
    }

    /// The entries in byte order of their names, from the first that is not less than `start`.
    pub fn entries(&self, start: &[u8]) -> Result<Entries, Error> {
        let listing = Listing::open(&self.descriptor, start)
            .map_err(|code| Error::from_code(&self.path, code))?;
        Ok(Entries {
            listing,
            batch: Vec::new().into_iter(),
            sizes: false,
        })
    }
}

/// A folder's entries, without the denied ones.
#[derive(Debug)]
pub struct Entries {
    listing: Listing,
    batch: std::vec::IntoIter<folders::Entry>,
    sizes: bool,
}

impl Entries {
    /// Whether the entries still to be fetched come with sizes, which cost a lookup each.
    pub fn sizes(&mut self, wanted: bool) {
        self.sizes = wanted;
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
        if self.batch.len() == 0 {
            self.batch = self.listing.next(128, self.sizes).into_iter();
        }
        self.batch.next().map(|entry| Entry {
            name: entry.name,
            kind: kind(entry.kind),
            size: entry.size,
            modified: None,
        })
    }
}

fn kind(of: DescriptorType) -> Kind {
    match of {
        DescriptorType::RegularFile => Kind::File,
        DescriptorType::Directory => Kind::Folder,
        DescriptorType::SymbolicLink => Kind::Link,
        _ => Kind::Special,
    }
}

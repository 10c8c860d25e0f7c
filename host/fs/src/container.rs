//! Following a path inside a container, under the deny patterns.
//!
//! Nothing here unpacks anything. The sandbox has a decoder list and unpack the members, and this
//! decides which of them a path means and whether it may be opened.

use crate::compressed::without_compression_suffix;
use crate::deny_patterns::Known;
use crate::error::FsError;
use crate::member_index::{Content, Member, MemberIndex, stored_names};
use crate::metadata::{FileKind, Metadata};
use crate::path::{MAX_PATH_BYTES, file_name, join};
use crate::policy::Access;
use crate::private_keys::check_content;
use crate::root::Root;
use crate::source::{Nesting, Source};
use crate::spool::Spool;
use std::sync::Arc;

/// A file whose members have been listed.
pub struct Container {
    pub source: Arc<Source>,
    pub index: Arc<MemberIndex>,
    /// Which of the host's decoders listed it.
    pub decoder: usize,
    /// Its members are pictures and embedded files, and not its reason for being.
    pub is_document: bool,
    /// Sentences about it, such as what is cut off.
    pub notes: Vec<String>,
}

/// A folder or a file inside a container. Every name on the way to it was allowed.
#[derive(Clone)]
pub struct Inside {
    pub container: Arc<Container>,
    /// A place in the index.
    pub(crate) entry: usize,
    /// Relative to the workspace, and free of links.
    path: Vec<u8>,
}

impl Inside {
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// `None` for a folder.
    pub fn member(&self) -> Option<&Member> {
        match &self.container.index.entries[self.entry].content {
            Content::File(member) => Some(member),
            Content::Folder(_) => None,
        }
    }

    /// A file's size is the one that is listed, or 0.
    pub fn metadata(&self) -> Metadata {
        let (kind, size) = match self.member() {
            Some(member) => (FileKind::File, member.size.unwrap_or(0)),
            None => (FileKind::Directory, 0),
        };
        self.container
            .source
            .metadata
            .of_member(self.entry, kind, size)
    }

    /// Its path through the links that the container was asked for by.
    pub fn asked(&self) -> Vec<u8> {
        let source = &self.container.source;
        [source.asked(), &self.path[source.path().len()..]].concat()
    }

    /// This member as a file, given its unpacked bytes.
    pub fn with_bytes(&self, spool: &Spool) -> Source {
        let outer = &self.container.source;
        let nesting = Nesting {
            containers: container_lengths(outer).collect(),
            depth: outer.depth_inside(false),
            is_content: false,
            name: file_name(&self.path).into(),
            stored_name: file_name(&self.path).into(),
        };
        let metadata = Metadata {
            size: spool.size(),
            ..self.metadata()
        };
        Source::member(spool, self.path.clone(), self.asked(), metadata, nesting)
    }

    fn at(&self, entry: usize) -> Self {
        let Container { source, index, .. } = &*self.container;
        let path = match entry {
            0 => source.path().into(),
            _ => join(source.path(), index.path(entry).as_bytes()),
        };
        Self {
            container: self.container.clone(),
            entry,
            path,
        }
    }
}

/// The lengths of the paths of a container and of those around it.
fn container_lengths(container: &Source) -> impl Iterator<Item = usize> {
    let outer = container
        .nesting
        .iter()
        .flat_map(|nesting| &nesting.containers);
    outer.copied().chain([container.path().len()])
}

impl Source {
    /// What its content is called, if it is a compressed file.
    pub fn content_name(&self) -> Vec<u8> {
        without_compression_suffix(self.name())
    }

    /// The content of this compressed file, under the same path.
    pub fn with_content(&self, spool: &Spool) -> Self {
        let containers = self
            .nesting
            .as_ref()
            .map(|nesting| nesting.containers.clone());
        let nesting = Nesting {
            containers: containers.unwrap_or_default(),
            depth: self.depth_inside(true),
            is_content: true,
            name: self.content_name(),
            stored_name: without_compression_suffix(self.stored_name()),
        };
        // No entry of an index has this number.
        let metadata = self
            .metadata
            .of_member(usize::MAX, FileKind::File, spool.size());
        Self::member(
            spool,
            self.path().into(),
            self.asked().into(),
            metadata,
            nesting,
        )
    }
}

impl Root {
    /// Refuses an unpacked member, or the content of a compressed file, that is named like a key and
    /// holds a private one.
    pub fn check_member_not_key(&self, member: &Source) -> Result<(), FsError> {
        let path = member.path();
        let folder = &path[..path.len() - file_name(path).len()];
        let may_be_key = |name: &[u8]| self.policy.may_be_key(&[folder, name].concat());
        if may_be_key(member.name()) || may_be_key(member.stored_name()) {
            check_content(member)?;
        }
        Ok(())
    }

    /// Every file in a container. It fails if any entry is denied.
    pub fn all_members(&self, top: &Inside) -> Result<Vec<Inside>, FsError> {
        let mut files = Vec::new();
        for entry in (1..top.container.index.entries.len()).map(|entry| top.at(entry)) {
            if self.denies_entry(&entry) {
                return Err(FsError::Denied);
            }
            files.extend(entry.member().is_some().then_some(entry));
        }
        Ok(files)
    }

    /// A container's top folder.
    pub fn top_of(&self, container: Arc<Container>) -> Result<Inside, FsError> {
        let source = &container.source;
        if self
            .policy
            .denies(source.path(), Known::Directory, Access::Read)
        {
            return Err(FsError::Denied);
        }
        Ok(Inside {
            path: source.path().into(),
            entry: 0,
            container,
        })
    }

    /// Walks a relative path from a folder, to its end or to the first file on it. Also gives what
    /// is left of the path behind that file, if anything is.
    pub fn walk_inside<'a>(
        &self,
        from: &Inside,
        path: &'a [u8],
    ) -> Result<(Inside, Option<&'a [u8]>), FsError> {
        match path {
            [b'/', ..] => return Err(FsError::Outside),
            _ if from.path.len() + path.len() > MAX_PATH_BYTES => return Err(FsError::NameTooLong),
            _ => {}
        }
        let (mut here, mut rest) = (from.clone(), Some(path));
        while let Some(path) = rest.filter(|_| here.member().is_none()) {
            let mut parts = path.splitn(2, |byte| *byte == b'/');
            let name = parts.next().unwrap_or_default();
            rest = parts.next();
            here = match name {
                b"" | b"." => here,
                // A container is a file, and nothing is above what is in a file.
                b".." if here.entry == 0 => return Err(FsError::NotDirectory),
                b".." => here.at(here.container.index.entries[here.entry].parent),
                _ => self.step_inside(&here, name, rest)?,
            };
        }
        Ok((here, rest))
    }

    fn step_inside(
        &self,
        folder: &Inside,
        name: &[u8],
        rest: Option<&[u8]>,
    ) -> Result<Inside, FsError> {
        let index = &folder.container.index;
        if let Some(entry) = str::from_utf8(name)
            .ok()
            .and_then(|name| index.find(folder.entry, name))
        {
            let found = folder.at(entry);
            return if self.denies_entry(&found) {
                Err(FsError::Denied)
            } else {
                Ok(found)
            };
        }
        // A denied name gets the same answer whether or not it exists.
        let mut path = join(&folder.path, name);
        let mut below = rest
            .into_iter()
            .flat_map(|rest| rest.split(|byte| *byte == b'/'));
        while !self.denies_below(&folder.container.source, &path, Known::Neither) {
            path = join(&path, below.next().ok_or(FsError::NotFound)?);
        }
        Err(FsError::Denied)
    }

    /// The paths, from a container's top, of the members on a page that are not denied.
    pub fn members_on_page(&self, top: &Inside, page: u32) -> Vec<String> {
        let index = &top.container.index;
        let paths = index
            .by_page
            .get(&page)
            .into_iter()
            .flatten()
            .map(|entry| index.path(*entry));
        paths
            .filter(|path| self.walk_inside(&top.at(0), path.as_bytes()).is_ok())
            .collect()
    }

    /// The entries of a folder, by name. A denied one is `None`.
    pub(crate) fn entries_inside<'a>(
        &'a self,
        folder: &'a Inside,
    ) -> impl Iterator<Item = Option<Inside>> + 'a {
        let children = match &folder.container.index.entries[folder.entry].content {
            Content::Folder(children) => Some(children),
            Content::File(_) => None,
        };
        children.into_iter().flatten().map(|(name, entry)| {
            let path = join(&folder.path, name.as_bytes());
            let found = Inside {
                container: folder.container.clone(),
                entry: *entry,
                path,
            };
            Some(found).filter(|found| !self.denies_entry(found))
        })
    }

    /// Compressing a denied file must not lift the denial. `stored_name` is the one in its header.
    pub fn check_content(&self, compressed: &Source, stored_name: &str) -> Result<(), FsError> {
        let outer = compressed
            .nesting
            .iter()
            .flat_map(|nesting| &nesting.containers);
        // In `a.pem.gz.gz`, the name of the content has lost a suffix that the path still has.
        let renamed = |path: &[u8]| {
            [
                &path[..path.len() - file_name(path).len()],
                &compressed.content_name()[..],
            ]
            .concat()
        };
        let real = without_compression_suffix(compressed.path());
        let below = outer.map(|length| renamed(&compressed.path()[length + 1..]));
        let mut paths = [
            real,
            renamed(compressed.path()),
            renamed(compressed.asked()),
        ]
        .into_iter()
        .chain(below);
        if paths.any(|path| self.policy.patterns_deny(&path, Known::NotDirectory))
            || self.denies_stored(stored_name)
        {
            return Err(FsError::Denied);
        }
        Ok(())
    }

    fn denies_entry(&self, entry: &Inside) -> bool {
        let source = &entry.container.source;
        match entry.member() {
            None => self.denies_below(source, &entry.path, Known::Directory),
            Some(member) => {
                // A second member of one name, or one that was moved, has another path than is stored.
                let is_renamed =
                    member.stored_name.as_bytes() != &entry.path[source.path().len() + 1..];
                self.denies_below(source, &entry.path, Known::NotDirectory)
                    || (is_renamed && self.denies_renamed(source, &member.stored_name))
                    || member
                        .spellings
                        .iter()
                        .any(|name| self.denies_renamed(source, name))
            }
        }
    }

    /// Judges a path in a container whole, as it was asked for, and from each container's top.
    fn denies_below(&self, container: &Source, path: &[u8], known: Known) -> bool {
        let denies = |path: &[u8]| self.policy.patterns_deny(path, known);
        let is_linked = container.asked() != container.path();
        denies(path)
            || (is_linked && denies(&[container.asked(), &path[container.path().len()..]].concat()))
            || container_lengths(container).any(|length| denies(&path[length + 1..]))
    }

    fn denies_renamed(&self, container: &Source, stored_name: &str) -> bool {
        stored_paths(stored_name).any(|(path, known)| {
            self.denies_below(container, &join(container.path(), &path), known)
        })
    }

    fn denies_stored(&self, stored_name: &str) -> bool {
        stored_paths(stored_name).any(|(path, known)| self.policy.patterns_deny(&path, known))
    }
}

/// Each folder in a stored name, and then the file.
fn stored_paths(stored_name: &str) -> impl Iterator<Item = (Vec<u8>, Known)> {
    let mut names = stored_names(stored_name).peekable();
    let mut path = Vec::new();
    std::iter::from_fn(move || {
        path = join(&path, names.next()?.as_bytes());
        let known = if names.peek().is_some() {
            Known::Directory
        } else {
            Known::NotDirectory
        };
        Some((path.clone(), known))
    })
}

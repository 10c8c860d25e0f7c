//! Following a path one name at a time.
//!
//! The kernel is never asked to follow a link or a `..`. Each name is looked at and checked against
//! the deny patterns here, and then opened with `O_NOFOLLOW` from its parent's handle. So if an
//! entry is swapped between the look and the open, the walk can fail, but it cannot be led outside.

use crate::deny_patterns::{Known, fold_case};
use crate::error::FsError;
use crate::folder::Folder;
use crate::metadata::{FileKind, Metadata};
use crate::mount::Mount;
use crate::path::{GUEST_ROOT, MAX_NAME_BYTES, MAX_PATH_BYTES, join, unescaped_name};
use crate::policy::Access;
use crate::private_keys;
use crate::root::Root;
use crate::source::Source;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

/// As on Linux.
const MAX_LINKS: usize = 40;
/// Bounds the work that links and `..` can multiply one path into.
const MAX_STEPS: usize = 8192;

/// Something that is open in a workspace.
#[derive(Clone)]
pub enum Node {
    File(Arc<Source>),
    Folder(Folder),
}

/// Where a path ends. Nothing need be there.
pub(crate) struct Location {
    /// The deepest folder that exists on the way.
    pub folder: Folder,
    /// The folders between that one and `name`, which do not exist.
    pub missing: Vec<Vec<u8>>,
    /// `.` if the path ends at `folder` itself.
    pub name: Vec<u8>,
    /// `None` if nothing is there.
    pub metadata: Option<Metadata>,
}

/// A file that a path goes on through, as if it were a folder.
pub struct FileOnPath {
    pub file: Source,
    /// What is left of the path.
    pub rest: Vec<u8>,
}

impl Location {
    /// Relative to the root, and free of links.
    pub fn path(&self) -> Vec<u8> {
        let mut path = self.folder.path.clone();
        for name in self.missing.iter().chain([&self.name]) {
            if name != b"." {
                path = join(&path, name);
            }
        }
        path
    }

    fn existing(&self) -> Result<Metadata, FsError> {
        self.metadata.ok_or(FsError::NotFound)
    }

    pub fn open_file(&self) -> Result<Source, FsError> {
        match self.existing()?.kind {
            FileKind::File => self.folder.open_file(&self.name, self.path()),
            _ => Err(FsError::Special),
        }
    }

    pub fn open_folder(&self) -> Result<Folder, FsError> {
        self.existing()?;
        self.folder.enter(&self.name)
    }
}

impl Root {
    /// Opens a file or a folder. `follow` says whether a link at the end of the path is followed.
    pub fn open(&self, from: &Folder, path: &[u8], follow: bool) -> Result<Node, FsError> {
        let location = self.locate(from, path, follow, Access::Read)?;
        match location.existing()?.kind {
            FileKind::Directory => Ok(Node::Folder(location.folder.enter(&location.name)?)),
            FileKind::File => {
                let source = location
                    .folder
                    .open_file(&location.name, join(&from.path, path))?;
                Ok(Node::File(source.into()))
            }
            FileKind::Link => Err(FsError::LinkLoop),
            _ => Err(FsError::Special),
        }
    }

    pub fn metadata(&self, from: &Folder, path: &[u8], follow: bool) -> Result<Metadata, FsError> {
        self.locate(from, path, follow, Access::Read)?.existing()
    }

    /// A link's target as a guest may know it: the workspace path that it leads to. The stored
    /// target could reveal the host's paths.
    pub fn read_link(&self, from: &Folder, path: &[u8]) -> Result<Vec<u8>, FsError> {
        let link = self.locate(from, path, false, Access::Read)?;
        if link.existing()?.kind != FileKind::Link {
            return Err(FsError::InvalidName);
        }
        let target = self.locate(&link.folder, &link.name, true, Access::Read)?;
        Ok(join(GUEST_ROOT.as_bytes(), &target.path()))
    }

    /// Opens the file at which [`Self::open`] has failed with [`FsError::NotDirectory`].
    pub fn open_file_on_path(&self, from: &Folder, path: &[u8]) -> Result<FileOnPath, FsError> {
        let mut walk = self.start_walk(from, path, true, Access::Read, Origin::Caller)?;
        walk.stops_at_file = true;
        let location = walk.run()?;
        if location.existing()?.kind != FileKind::File {
            return Err(FsError::NotDirectory);
        }
        let names = walk.pending.iter().rev().map(|component| match component {
            Component::Current => &b"."[..],
            Component::Parent(_) => b"..",
            Component::Normal(name, _) => name,
        });
        let rest = Vec::from_iter(names).join(&b'/');
        // A link can lead into the middle of the file, and then has no name for the file itself.
        let asked = path
            .strip_suffix(&rest[..])
            .and_then(|start| start.strip_suffix(b"/"));
        let asked = asked.map_or_else(|| location.path(), |asked| join(&from.path, asked));
        let file = location.folder.open_file(&location.name, asked)?;
        Ok(FileOnPath { file, rest })
    }

    /// Walks a relative path to its end.
    pub(crate) fn locate(
        &self,
        from: &Folder,
        path: &[u8],
        follow: bool,
        access: Access,
    ) -> Result<Location, FsError> {
        self.start_walk(from, path, follow, access, Origin::Caller)?
            .run()
    }

    /// Walks a path that was read from the disk, for a change. A missing name keeps its bytes.
    pub(crate) fn locate_stored(&self, path: &[u8]) -> Result<Location, FsError> {
        self.start_walk(&self.top, path, false, Access::Write, Origin::Disk)?
            .run()
    }

    /// Where a path leads whatever the deny patterns say, and the links on the way. It is for finding
    /// out what to deny.
    pub(crate) fn locate_unjudged(&self, path: &[u8]) -> Result<(Location, Vec<Vec<u8>>), FsError> {
        let path = if path.is_empty() { b"." } else { path };
        let mut walk = self.start_walk(&self.top, path, true, Access::Read, Origin::Disk)?;
        walk.is_judged = false;
        Ok((walk.run()?, walk.links_followed))
    }

    fn start_walk(
        &self,
        from: &Folder,
        path: &[u8],
        follow: bool,
        access: Access,
        origin: Origin,
    ) -> Result<Walk<'_>, FsError> {
        match path {
            [] => return Err(FsError::NotFound),
            [b'/', ..] => return Err(FsError::Outside),
            _ if path.len() > MAX_PATH_BYTES => return Err(FsError::NameTooLong),
            _ if path.contains(&0) => return Err(FsError::InvalidName),
            _ => {}
        }
        let mut walk = Walk {
            root: self,
            access,
            follow_last: follow,
            stops_at_file: false,
            folder: from.clone(),
            pending: Vec::new(),
            links_followed: Vec::new(),
            is_judged: true,
        };
        walk.push_path(path, origin);
        Ok(walk)
    }
}

/// The state of one walk.
struct Walk<'a> {
    root: &'a Root,
    /// Selects the deny patterns, and whether new names are composed.
    access: Access,
    /// Whether a link that is the last component is followed. Links before it always are.
    follow_last: bool,
    /// Whether a file before the last component ends the walk, in place of failing it.
    stops_at_file: bool,
    /// Where the walk has got to.
    folder: Folder,
    /// The components still to be walked, with the next one at the end.
    pending: Vec<Component>,
    links_followed: Vec<Vec<u8>>,
    /// Whether the deny patterns apply.
    is_judged: bool,
}

enum Component {
    /// A trailing `/` or `/.`, which requires the name before it to be a directory.
    Current,
    Parent(Origin),
    Normal(Vec<u8>, Origin),
}

/// Who spelled a name.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It is in the path that was asked for. If it is to be created, it is composed first.
    Caller,
    /// It was read from the disk, and must be kept byte for byte.
    Disk,
    /// Likewise, in a link's target. It may lead neither into a mount nor out of one.
    Link,
}

type Step = Result<ControlFlow<Location>, FsError>;

impl<'a> Walk<'a> {
    fn run(&mut self) -> Result<Location, FsError> {
        for _ in 0..MAX_STEPS {
            if let Break(location) = self.step()? {
                if self.access == Access::Write {
                    self.root.check_not_run_by_git(&location)?;
                }
                return Ok(location);
            }
        }
        Err(FsError::LinkLoop)
    }

    /// Puts a path's components in front of those that are pending.
    fn push_path(&mut self, path: &[u8], origin: Origin) {
        for (index, name) in path.rsplit(|byte| *byte == b'/').enumerate() {
            let is_last = index == 0;
            match name {
                b"" | b"." if is_last => self.pending.push(Component::Current),
                b"" | b"." => {}
                b".." => self.pending.push(Component::Parent(origin)),
                name => self.pending.push(Component::Normal(name.into(), origin)),
            }
        }
    }

    fn step(&mut self) -> Step {
        match self.pending.pop() {
            None => self.end_at_folder(),
            Some(Component::Current) => Ok(Continue(())),
            Some(Component::Parent(origin)) => self.parent(origin),
            Some(Component::Normal(name, origin)) => self.normal(name, origin),
        }
    }

    fn end_at_folder(&self) -> Step {
        Ok(self.end_at(b".".into(), self.folder.metadata()?))
    }

    fn end_at(&self, name: Vec<u8>, metadata: Metadata) -> ControlFlow<Location> {
        Break(Location {
            folder: self.folder.clone(),
            missing: Vec::new(),
            name,
            metadata: Some(metadata),
        })
    }

    /// Goes up by walking down from the root again. Opening `..` would leave the workspace if this
    /// folder had just been moved out of it.
    fn parent(&mut self, origin: Origin) -> Step {
        let here = std::mem::replace(&mut self.folder, self.root.top.clone());
        let mut names: Vec<_> = here
            .path
            .split(|byte| *byte == b'/')
            .filter(|name| !name.is_empty())
            .collect();
        let is_in_mount = self.root.mount_of(&here.path).is_some();
        // A run of `..` is taken at once, so that it costs one descent and not one each.
        let mut next = Some(Component::Parent(origin));
        while let Some(Component::Parent(origin)) = next {
            names.pop().ok_or(FsError::Outside)?;
            if is_in_mount && names.is_empty() && origin == Origin::Link {
                return Err(FsError::Outside);
            }
            next = self
                .pending
                .pop_if(|next| matches!(next, Component::Parent(_)));
        }
        for name in names.into_iter().rev() {
            self.pending
                .push(Component::Normal(name.into(), Origin::Disk));
        }
        Ok(Continue(()))
    }

    fn normal(&mut self, name: Vec<u8>, origin: Origin) -> Step {
        if let Some(mount) = self.mount_named(&name) {
            return self.enter_mount(mount, origin);
        }
        let is_last = self.pending.is_empty();
        let path = join(&self.folder.path, &name);
        let metadata = self.folder.dir.metadata_of(&name).map_err(FsError::from);

        // This comes before any other error, so that a denied name gets the same answer whether or
        // not it exists.
        let known = match metadata.map(|metadata| metadata.kind) {
            Ok(FileKind::Directory) => Known::Directory,
            Ok(FileKind::Link) | Err(_) => known_from_position(is_last),
            Ok(_) => Known::NotDirectory,
        };
        self.check_allowed(&path, known)?;

        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => return self.lookup_failed(name, origin, error),
        };
        if path.len() > MAX_PATH_BYTES {
            return Err(FsError::NameTooLong);
        }
        if metadata.kind == FileKind::File && self.is_judged && self.may_be_key(&path) {
            private_keys::check_entry(&self.folder, &name)?;
        }
        match metadata.kind {
            FileKind::Link if self.follow_last || !is_last => self.link(&name, path),
            _ if is_last => Ok(self.end_at(name, metadata)),
            FileKind::Directory => {
                self.folder = self.folder.enter(&name)?;
                Ok(Continue(()))
            }
            FileKind::File if self.stops_at_file => Ok(self.end_at(name, metadata)),
            _ => Err(FsError::NotDirectory),
        }
    }

    /// By its own name, or by that of a link to it.
    fn may_be_key(&self, path: &[u8]) -> bool {
        let mut paths = self.links_followed.iter().map(Vec::as_slice).chain([path]);
        paths.any(|path| self.root.policy.may_be_key(path))
    }

    fn mount_named(&self, name: &[u8]) -> Option<&'a Mount> {
        // A new entry under a spelling that the volume takes for the same would be hidden by the mount.
        let is_same = |mount: &&Mount| match self.access {
            Access::Read => mount.name() == name,
            Access::Write => fold_case(mount.name()) == fold_case(name),
        };
        self.root
            .mounts
            .iter()
            .filter(|_| self.folder.path.is_empty())
            .find(is_same)
    }

    fn enter_mount(&mut self, mount: &Mount, origin: Origin) -> Step {
        self.check_allowed(mount.name(), Known::Directory)?;
        if origin == Origin::Link {
            return Err(FsError::Outside);
        }
        if self.access == Access::Write {
            return Err(FsError::ReadOnlyMount);
        }
        self.folder = mount.top.clone();
        Ok(Continue(()))
    }

    /// Replaces a link by the components of its target.
    fn link(&mut self, name: &[u8], path: Vec<u8>) -> Step {
        self.links_followed.push(path.clone());
        if self.links_followed.len() > MAX_LINKS {
            return Err(FsError::LinkLoop);
        }
        self.check_rest_as_spelled(path)?;
        let target = match self.folder.dir.read_link(name).map_err(FsError::from) {
            // It was a link a moment ago.
            Err(FsError::InvalidName) => return Err(FsError::Changed),
            other => other?,
        };
        if target.starts_with(b"/") {
            let (inside, top) = match self.root.mount_of(&self.folder.path) {
                Some(mount) => (mount.strip_host(&target), &mount.top),
                None => (self.root.strip_host(&target), &self.root.top),
            };
            self.folder = top.clone();
            self.push_path(inside.ok_or(FsError::Outside)?, Origin::Link);
        } else {
            self.push_path(&target, Origin::Link);
        }
        Ok(Continue(()))
    }

    fn lookup_failed(&mut self, name: Vec<u8>, origin: Origin, error: FsError) -> Step {
        // A guest's paths are UTF-8, so it can ask for any other name only as it was shown.
        if let Some(raw) = unescaped_name(&name).filter(|_| origin == Origin::Caller) {
            // Judged whether or not it exists, so that a refusal does not reveal which.
            self.check_allowed(&join(&self.folder.path, &raw), Known::Neither)?;
            if self.folder.dir.metadata_of(&raw).is_ok() {
                self.pending.push(Component::Normal(raw, Origin::Disk));
                return Ok(Continue(()));
            }
        }
        let stored = self.stored_form(&name, origin);
        match error {
            // The composed name is the one that would be created, so it must be looked at too.
            FsError::NotFound | FsError::NameTooLong if stored != name => {
                self.pending.push(Component::Normal(stored, origin));
                Ok(Continue(()))
            }
            FsError::NotFound => self.end_at_missing(name),
            error => Err(error),
        }
    }

    /// Ends a walk that has met a name which is not there, by saying what a write would create.
    fn end_at_missing(&self, first: Vec<u8>) -> Step {
        self.check_rest_as_spelled(join(&self.folder.path, &first))?;
        // Such a path names a directory, and only files are created.
        if matches!(self.pending.first(), Some(Component::Current)) {
            return Err(FsError::NotFound);
        }
        let (mut missing, mut name) = (Vec::new(), first);
        for component in self.pending.iter().rev() {
            match component {
                Component::Current => {}
                Component::Parent(_) => return Err(FsError::NotFound),
                Component::Normal(next, origin) => {
                    missing.push(name);
                    name = self.stored_form(next, *origin);
                }
            }
        }
        let has_long_name = missing
            .iter()
            .chain([&name])
            .any(|name| name.len() > MAX_NAME_BYTES);
        let location = Location {
            folder: self.folder.clone(),
            missing,
            name,
            metadata: None,
        };
        if has_long_name || location.path().len() > MAX_PATH_BYTES {
            return Err(FsError::NameTooLong);
        }
        Ok(Break(location))
    }

    /// Checks the pending names as they are spelled below `path`. They will not be met under that
    /// spelling, because `path` is a link or is missing, but a pattern may be written for it.
    fn check_rest_as_spelled(&self, mut path: Vec<u8>) -> Result<(), FsError> {
        for (remaining, component) in self.pending.iter().enumerate().rev() {
            match component {
                Component::Current => {}
                Component::Parent(_) => break,
                // It is refused for its length later; checking on would be quadratic.
                Component::Normal(..) if path.len() > MAX_PATH_BYTES => break,
                Component::Normal(name, _) => {
                    path = join(&path, name);
                    self.check_allowed(&path, known_from_position(remaining == 0))?;
                }
            }
        }
        Ok(())
    }

    fn check_allowed(&self, path: &[u8], known: Known) -> Result<(), FsError> {
        if self.is_judged && self.root.policy.denies(path, known, self.access) {
            return Err(FsError::Denied);
        }
        Ok(())
    }

    /// The bytes under which a name would be created.
    fn stored_form(&self, name: &[u8], origin: Origin) -> Vec<u8> {
        match str::from_utf8(name) {
            Ok(text) if self.access == Access::Write && origin == Origin::Caller => {
                text.nfc().collect::<String>().into()
            }
            _ => name.into(),
        }
    }
}

/// For a name that cannot be looked at: if more follows it, it is being used as a directory.
fn known_from_position(is_last: bool) -> Known {
    if is_last {
        Known::Neither
    } else {
        Known::Directory
    }
}

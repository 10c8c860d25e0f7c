use crate::answer::report_fallback;
use crate::bindings::wasi::filesystem::types::DescriptorType;
use crate::host::{Descriptor, attach, containers, write};
use crate::resolve::{self, Found, ResolveError, Resolved, Tree};
use crate::tree::{self, Workspace};
use crate::{Error, Excess, Folder, escape, new_name, similar};
use std::io::{self, Read, Seek, SeekFrom};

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
        let found = resolve::for_reading(&Workspace, path)
            .map_err(|error| Error::from_resolve(path, error))?;
        let node = Self::from_found(found)?;
        match &node {
            // A container is a folder to those who ask for one.
            Self::File(file) if path.ends_with('/') => match tree::open_folder(&file.path) {
                Ok(descriptor) => Self::new(descriptor, file.path.clone()),
                Err(code) => Err(Error::from_code(&file.path, code)),
            },
            _ => Ok(node),
        }
    }

    fn from_found(found: Found<Descriptor>) -> Result<Self, Error> {
        if found.by_fallback {
            let shown = escape(found.path.as_bytes());
            report_fallback(format!(
                "Opened \"{shown}\": the name is stored with other characters than were asked."
            ));
        }
        Self::new(found.handle, found.path)
    }

    pub(crate) fn new(descriptor: Descriptor, path: String) -> Result<Self, Error> {
        let stat = descriptor
            .stat()
            .map_err(|code| Error::from_code(&path, code))?;
        Ok(match stat.type_ {
            DescriptorType::Directory => Self::Folder(Folder { descriptor, path }),
            _ => Self::File(File {
                descriptor,
                path,
                size: stat.size,
                position: 0,
            }),
        })
    }

    /// The file, or the error that points the model to a listing.
    pub fn into_file(self) -> Result<File, Error> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder(folder) => Err(Error::IsDirectory(folder.path)),
        }
    }
}

/// An open regular file in the workspace.
///
/// Each read is a call to the host, so put a [`io::BufReader`] around one that is read in small parts.
#[derive(Debug)]
pub struct File {
    pub(crate) descriptor: Descriptor,
    path: String,
    size: u64,
    /// For `Read` and `Seek`.
    position: u64,
}

impl File {
    /// Opens a path as a model wrote it. If it is found under another spelling, the answer says so.
    pub fn open(path: &str) -> Result<Self, Error> {
        Node::open(path)?.into_file()
    }

    /// The workspace-relative path, spelled as it is stored.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The length in bytes when it was opened.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// A number that changes when the file does. Keep it in a cursor.
    pub fn version(&self) -> Result<u64, Error> {
        version(&self.descriptor, &self.path)
    }

    /// Up to `length` bytes from `offset`. Fewer only at the end of the file.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        let read = |done: usize| {
            self.descriptor
                .read((length - done) as u64, offset.saturating_add(done as u64))
                .map_err(|code| Error::from_code(&self.path, code))
        };
        let (mut bytes, mut ended) = read(0)?;
        while !ended && bytes.len() < length {
            let more;
            (more, ended) = read(bytes.len())?;
            bytes.extend(more);
        }
        Ok(bytes)
    }

    /// The whole file, or `too_large` if it holds more than `max_bytes`.
    pub fn read_all(&self, max_bytes: u64) -> Result<Vec<u8>, Error> {
        match usize::try_from(self.size) {
            Ok(size) if self.size <= max_bytes => self.read_at(0, size),
            _ => Err(Error::TooLarge(Excess {
                path: self.path.clone(),
                limit: "size".into(),
                allowed: max_bytes,
                actual: Some(self.size),
            })),
        }
    }

    /// Stages handing this file to the gateway. The tool needs the `attach` grant.
    pub fn attach(&self, target: Option<&str>) -> Result<(), Error> {
        attach::stage(&self.descriptor, target)
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The bytes are in memory twice for a moment, so a large buffer is filled in parts.
        let length = buffer.len().min(1 << 20);
        let bytes = self
            .read_at(self.position, length)
            .map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => self.size.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub(crate) fn version(descriptor: &Descriptor, path: &str) -> Result<u64, Error> {
    descriptor
        .metadata_hash()
        .map(|hash| hash.lower)
        .map_err(|code| Error::from_code(path, code))
}

/// A place to write: a file that is there, or a name that is free.
#[derive(Debug)]
pub struct Target {
    path: String,
    existing: Option<File>,
}

impl Target {
    /// Resolves a path strictly, following normal forms only, so that a write never lands on a
    /// look-alike.
    pub fn open(path: &str) -> Result<Self, Error> {
        let resolved = resolve_for_change(&Workspace, path)?;
        match resolved.map_err(|error| Error::from_resolve(path, error))? {
            Resolved::Existing(found) if !path.ends_with('/') => {
                let file = Node::from_found(found)?.into_file()?;
                Ok(Self {
                    path: file.path.clone(),
                    existing: Some(file),
                })
            }
            Resolved::New(new) if !path.ends_with('/') => Ok(Self {
                path: new,
                existing: None,
            }),
            _ => Err(Error::argument(
                "path",
                "it ends in \"/\", so it names a directory and not a file",
            )),
        }
    }

    /// The workspace-relative path, spelled as it is or will be stored.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether a file is there.
    pub fn exists(&self) -> bool {
        self.existing.is_some()
    }

    /// The file that is there, or `not_found` with similar names.
    pub fn file(&self) -> Result<&File, Error> {
        self.existing.as_ref().ok_or_else(|| not_found(&self.path))
    }

    /// Stages the file's whole new content. The tool needs the `write` grant.
    ///
    /// A new name with a line break, outer spaces or wrapping quotes is refused.
    pub fn write(&self, content: &[u8]) -> Result<(), Error> {
        match &self.existing {
            Some(file) => write::replace(&file.descriptor, content),
            None => {
                new_name::check("path", &self.path)?;
                write::create(&self.path, content)
            }
        }
    }

    /// As [`Self::write`], for content that the model wrote from what it saw earlier. The call fails
    /// if the file has changed since `read` last showed it to this caller.
    pub fn overwrite(&self, content: &[u8]) -> Result<(), Error> {
        match &self.existing {
            Some(file) => write::overwrite(&file.descriptor, content),
            None => self.write(content),
        }
    }

    /// Stages more bytes at the file's end, or a new file. What other programs add meanwhile is kept.
    pub fn append(&self, content: &[u8]) -> Result<(), Error> {
        match &self.existing {
            Some(file) => write::append(&file.descriptor, content),
            None => self.write(content),
        }
    }
}

/// Resolves a path strictly. The outer error is for one that leads into a container.
pub(crate) fn resolve_for_change<T: Tree>(
    tree: &T,
    path: &str,
) -> Result<Result<Resolved<T::Handle>, ResolveError>, Error> {
    let resolved = resolve::for_writing(tree, path);
    // This comes first, so that nobody is asked for the password of an archive that cannot be changed.
    containers::check_changeable(match &resolved {
        Ok(Resolved::Existing(found)) => &found.path,
        Ok(Resolved::New(new)) => new,
        Err(_) => path,
    })?;
    Ok(resolved)
}

/// With similar names.
pub(crate) fn not_found(path: &str) -> Error {
    let similar = similar::paths(&Workspace, &[path.to_owned()]);
    Error::from_resolve(path, ResolveError::NotFound(similar))
}

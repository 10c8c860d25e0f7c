//! Making and changing a file.

use crate::host::{files, write};
use crate::resolve::{self, ResolveError, Resolved, Tree, similar};
use crate::tree::Workspace;
use crate::{Error, File, Node, new_name};
use std::io;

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
        let resolved = resolve_for_change(&Workspace::NO_HEAD, path)?;
        match resolved.map_err(|error| Error::from_resolve(path, error))? {
            Resolved::Existing(found) if !path.ends_with('/') => {
                let file = Node::from_found(found).into_file()?;
                Ok(Self {
                    path: file.path().into(),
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
            Some(file) => write::replace(file.handle()?, content),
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
            Some(file) => write::overwrite(file.handle()?, content),
            None => self.write(content),
        }
    }

    /// Stages more bytes at the file's end, or a new file. What other programs add meanwhile is kept.
    pub fn append(&self, content: &[u8]) -> Result<(), Error> {
        match &self.existing {
            Some(file) => write::append(file.handle()?, content),
            None => self.write(content),
        }
    }

    /// Starts the file's whole new content, for a file that is too large to hold or is a copy.
    pub fn draft(&self) -> Draft<'_> {
        Draft {
            target: self,
            content: write::Draft::new(&self.path),
        }
    }
}

/// A file's new content, which the host keeps on its disk until the call ends.
///
/// Each write is a call to the host, so put a [`io::BufWriter`] around one that is written in small parts.
#[derive(Debug)]
#[must_use = "nothing is staged until `finish`"]
pub struct Draft<'a> {
    target: &'a Target,
    content: write::Draft,
}

impl Draft<'_> {
    /// Adds all of a file or a member, without reading it into the tool.
    pub fn copy(&mut self, file: &File) -> Result<(), Error> {
        self.content.copy(file.handle()?)
    }

    /// Stages it, as [`Target::write`] does.
    pub fn finish(self) -> Result<(), Error> {
        match &self.target.existing {
            Some(file) => write::Draft::replace(self.content, file.handle()?),
            None => {
                new_name::check("path", &self.target.path)?;
                write::Draft::create(self.content, &self.target.path)
            }
        }
    }
}

/// [`Error::io`] gives the typed error back.
impl io::Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(1 << 20)];
        self.content.write(part).map_err(io::Error::other)?;
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Resolves a path strictly. The outer error is for one that leads into a container.
pub(crate) fn resolve_for_change<T: Tree>(
    tree: &T,
    path: &str,
) -> Result<Result<Resolved<T::Handle>, ResolveError>, Error> {
    let resolved = resolve::for_writing(tree, path);
    // This comes first, so that nobody is asked for the password of an archive that cannot be changed.
    files::check_changeable(match &resolved {
        Ok(Resolved::Existing(found)) => &found.path,
        Ok(Resolved::New(new)) => new,
        Err(_) => path,
    })?;
    Ok(resolved)
}

/// With similar names.
pub(crate) fn not_found(path: &str) -> Error {
    let similar = similar::paths(&Workspace::NO_HEAD, &[path.to_owned()]);
    Error::from_resolve(path, ResolveError::NotFound(similar))
}

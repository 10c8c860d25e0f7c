use crate::host::files;
use crate::resolve::{LookupError, ResolveError};
use crate::{BadArgument, Candidates, Error, Problem};
use std::fmt::Display;
use std::io::{self, ErrorKind};

impl Error {
    /// An argument that cannot be used. `reason` is a clause with no full stop.
    pub fn argument(name: &str, reason: impl Display) -> Self {
        Self::InvalidArguments(BadArgument {
            name: name.into(),
            reason: reason.to_string(),
        })
    }

    /// A kind of file that the tool does not read. `detail` is a clause with no full stop.
    pub fn unsupported(path: &str, detail: impl Display) -> Self {
        Self::UnsupportedFormat(problem(path, detail))
    }

    /// A cut or damaged file. `detail` is a clause with no full stop.
    pub fn corrupt(path: &str, detail: impl Display) -> Self {
        Self::Corrupt(problem(path, detail))
    }

    /// The typed error for one from `std::fs`, or from reading a [`crate::File`] as a stream.
    pub fn io(path: &str, error: io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        let unreadable =
            |detail| exact_cause(path).unwrap_or_else(|| Self::Unreadable(problem(path, detail)));
        match error.kind() {
            ErrorKind::NotFound => Self::from_lookup(path, LookupError::NotFound),
            ErrorKind::NotADirectory => Self::NotDirectory(path.into()),
            ErrorKind::InvalidFilename => Self::from_lookup(path, LookupError::TooLong),
            ErrorKind::CrossesDevices => Self::OutsideWorkspace(path.into()),
            ErrorKind::PermissionDenied => unreadable("its permissions do not allow it"),
            ErrorKind::IsADirectory => Self::IsDirectory(path.into()),
            ErrorKind::ReadOnlyFilesystem => Self::Denied(path.into()),
            ErrorKind::UnexpectedEof => Self::corrupt(path, "it ends too soon"),
            _ if error.raw_os_error().is_none() => Self::corrupt(path, error),
            _ => unreadable("it cannot be opened as a file"),
        }
    }

    /// Whether it is reported as `denied`.
    pub fn is_denial(&self) -> bool {
        matches!(
            self,
            Self::Denied(_)
                | Self::ReadOnly(_)
                | Self::HoldsDenied(_)
                | Self::Unchecked(_)
                | Self::CoveredContainer(_)
        )
    }

    /// The host names a path as it was given, which may be another spelling, or relative to a folder.
    pub(crate) fn naming(mut self, shown: &str) -> Self {
        if let Self::NotFound(Candidates { path, .. })
        | Self::NotDirectory(path)
        | Self::NotRegularFile(path)
        | Self::OutsideWorkspace(path)
        | Self::Denied(path)
        | Self::Unreadable(Problem { path, .. })
        | Self::Unavailable(Problem { path, .. }) = &mut self
        {
            *path = shown.into();
        }
        self
    }

    fn from_lookup(path: &str, error: LookupError) -> Self {
        match error {
            LookupError::NotFound => Self::NotFound(Candidates {
                path: path.into(),
                found: Vec::new(),
            }),
            LookupError::NotDirectory => Self::NotDirectory(path.into()),
            LookupError::TooLong => Self::argument(
                "path",
                "it is too long: a name holds 255 bytes, a path 4096",
            ),
            LookupError::Outside => Self::OutsideWorkspace(path.into()),
            LookupError::Other(error) => error.naming(path),
        }
    }

    pub(crate) fn from_resolve(asked: &str, error: ResolveError) -> Self {
        match error {
            ResolveError::Invalid(reason) => Self::argument("path", reason),
            ResolveError::NotFound(found) => Self::NotFound(Candidates {
                path: asked.into(),
                found,
            }),
            ResolveError::Ambiguous(path, found) => Self::Ambiguous(Candidates { path, found }),
            ResolveError::NotDirectory(path) => Self::NotDirectory(path),
            ResolveError::Lookup(error) => Self::from_lookup(asked, error),
        }
    }
}

fn problem(path: &str, detail: impl Display) -> Problem {
    Problem {
        path: path.into(),
        detail: detail.to_string(),
    }
}

/// `std` has one error for a deny pattern and for a file's permissions, and none for a locked
/// container. The host knows which it is.
fn exact_cause(path: &str) -> Option<Error> {
    let path = crate::relative_path(path)?;
    let attempt = || {
        let opened = files::open(None, &path, false, 0)?;
        if !opened.is_folder {
            files::read(&opened.handle, 0, 1)?;
            files::enter(&opened.handle)?;
        }
        Ok(())
    };
    attempt().err()
}

impl From<Error> for LookupError {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(_) => Self::NotFound,
            Error::NotDirectory(_) => Self::NotDirectory,
            Error::InvalidArguments(_) => Self::TooLong,
            Error::OutsideWorkspace(_) => Self::Outside,
            other => Self::Other(other),
        }
    }
}

use crate::bindings::wasi::filesystem::types::ErrorCode;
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
        let cause = match error.kind() {
            ErrorKind::NotFound => LookupError::NotFound,
            ErrorKind::NotADirectory => LookupError::NotDirectory,
            ErrorKind::InvalidFilename => LookupError::TooLong,
            ErrorKind::CrossesDevices => LookupError::Outside,
            // `std` has one kind for a deny pattern and for a file's permissions.
            ErrorKind::PermissionDenied => LookupError::PermissionDenied,
            ErrorKind::IsADirectory => return Self::IsDirectory(path.into()),
            ErrorKind::ReadOnlyFilesystem => return Self::Denied(path.into()),
            ErrorKind::UnexpectedEof => return Self::corrupt(path, "it ends too soon"),
            _ if error.raw_os_error().is_none() => return Self::corrupt(path, error),
            _ => return Self::Unreadable(problem(path, "it cannot be opened as a file")),
        };
        Self::from_lookup(path, cause)
    }

    pub(crate) fn from_code(path: &str, code: ErrorCode) -> Self {
        Self::from_lookup(path, code.into())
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
            LookupError::Denied => Self::Denied(path.into()),
            LookupError::Special => Self::NotRegularFile(path.into()),
            LookupError::PermissionDenied => {
                Self::Unreadable(problem(path, "its permissions do not allow it"))
            }
            LookupError::Loop => Self::Unreadable(problem(path, "its links form a loop")),
            LookupError::Unavailable => Self::Unavailable(problem(path, "the disk did not answer")),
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

impl From<ErrorCode> for LookupError {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::NoEntry => Self::NotFound,
            ErrorCode::NotDirectory => Self::NotDirectory,
            ErrorCode::NameTooLong => Self::TooLong,
            ErrorCode::CrossDevice => Self::Outside,
            ErrorCode::NotPermitted => Self::Denied,
            ErrorCode::NoDevice => Self::Special,
            ErrorCode::Access => Self::PermissionDenied,
            ErrorCode::Loop => Self::Loop,
            _ => Self::Unavailable,
        }
    }
}

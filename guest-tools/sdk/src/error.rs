use crate::bindings::wasi::filesystem::types::ErrorCode;
use crate::resolve::{Fault, Miss};
use crate::{BadArgument, Candidates, Error, Problem};
use std::fmt::Display;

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

    pub(crate) fn from_code(path: &str, code: ErrorCode) -> Self {
        Self::from_fault(path, code.into())
    }

    fn from_fault(path: &str, fault: Fault) -> Self {
        match fault {
            Fault::Absent => Self::NotFound(Candidates {
                path: path.into(),
                found: Vec::new(),
            }),
            Fault::NotDirectory => Self::NotDirectory(path.into()),
            Fault::TooLong => Self::argument(
                "path",
                "it is too long: a name holds 255 bytes, a path 4096",
            ),
            Fault::Outside => Self::OutsideWorkspace(path.into()),
            Fault::Denied => Self::Denied(path.into()),
            Fault::Special => Self::NotRegularFile(path.into()),
            Fault::NoAccess => Self::Unreadable(problem(path, "its permissions do not allow it")),
            Fault::Loop => Self::Unreadable(problem(path, "its links form a loop")),
            Fault::Passing => Self::Unavailable(problem(path, "the disk did not answer")),
        }
    }

    pub(crate) fn from_miss(asked: &str, miss: Miss) -> Self {
        match miss {
            Miss::Invalid(reason) => Self::argument("path", reason),
            Miss::Absent(found) => Self::NotFound(Candidates {
                path: asked.into(),
                found,
            }),
            Miss::Ambiguous(path, found) => Self::Ambiguous(Candidates { path, found }),
            Miss::NotDirectory(path) => Self::NotDirectory(path),
            Miss::Fault(fault) => Self::from_fault(asked, fault),
        }
    }
}

fn problem(path: &str, detail: impl Display) -> Problem {
    Problem {
        path: path.into(),
        detail: detail.to_string(),
    }
}

impl From<ErrorCode> for Fault {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::NoEntry => Self::Absent,
            ErrorCode::NotDirectory => Self::NotDirectory,
            ErrorCode::NameTooLong => Self::TooLong,
            ErrorCode::CrossDevice => Self::Outside,
            ErrorCode::NotPermitted => Self::Denied,
            ErrorCode::NoDevice => Self::Special,
            ErrorCode::Access => Self::NoAccess,
            ErrorCode::Loop => Self::Loop,
            _ => Self::Passing,
        }
    }
}

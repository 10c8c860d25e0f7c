//! Every way to fail, its code, and whether a retry can help.

use crate::limits::Limit;
use crate::sandbox::types::{BadArgument, Candidates, Excess, Problem};
use crate::tree::Refusal;
use rustix::io::Errno;

/// What a guest reports, and what the host reports in a guest's terms.
pub(crate) use crate::sandbox::types::ToolError as Fault;

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Guest(Fault),
    UnknownTool {
        offered: Vec<String>,
    },
    Timeout {
        milliseconds: u64,
    },
    /// `detail` is a clause that says why, or empty.
    Limit {
        limit: Limit,
        value: u64,
        detail: String,
    },
    Crashed {
        cause: &'static str,
    },
    /// The failure happened inside a decoder, on this file.
    InDecoder {
        decoder: String,
        path: String,
        failure: Box<Failure>,
    },
    /// An ingest's source is not in the folder that it was confined to.
    OutsideStore {
        path: String,
    },
    Cancelled,
    Overloaded {
        queue: u64,
    },
    Conflict {
        path: String,
    },
    Delivery(crate::DeliveryError),
    Audit,
}

macro_rules! error_codes {
    ($($(#[$doc:meta])* $code:ident = $name:literal,)*) => {
        /// The kind of a failure. It serialises as [`ErrorCode::as_str`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* #[serde(rename = $name)] $code,)*
        }

        impl ErrorCode {
            /// The code as errors and the audit log spell it, such as `not_found`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }
        }
    };
}

error_codes! {
    /// Nothing has this name.
    NotFound = "not_found",
    /// Look-alike names leave doubt.
    Ambiguous = "ambiguous",
    /// A file was wanted.
    IsDirectory = "is_directory",
    /// Part of the path is not a directory.
    NotDirectory = "not_directory",
    /// A pipe, socket or device.
    NotRegularFile = "not_regular_file",
    /// The file to create is there already.
    AlreadyExists = "already_exists",
    /// The path, or a link on it, leads outside.
    OutsideWorkspace = "outside_workspace",
    /// A deny pattern covers it.
    Denied = "denied",
    /// A file or the arguments are past a size limit.
    TooLarge = "too_large",
    /// Nothing here reads this kind of file.
    UnsupportedFormat = "unsupported_format",
    /// The file is encrypted.
    PasswordRequired = "password_required",
    /// The file is cut or damaged.
    Corrupt = "corrupt",
    /// An argument is wrong.
    InvalidArguments = "invalid_arguments",
    /// The operating system refuses, or links form a loop.
    Unreadable = "unreadable",
    /// The text to replace is not in the file.
    NoMatch = "no_match",
    /// The text to replace is in the file more than once.
    MultipleMatches = "multiple_matches",
    /// A passing I/O fault.
    Unavailable = "unavailable",
    /// Anything else.
    Other = "other",
    /// No such tool is offered.
    UnknownTool = "unknown_tool",
    /// The call met the time limit.
    Timeout = "timeout",
    /// The call met a limit on memory, handles or its reply.
    ResourceLimit = "resource_limit",
    /// The tool or its decoder trapped.
    ToolCrashed = "tool_crashed",
    /// The caller gave up on the call.
    Cancelled = "cancelled",
    /// The queue is full.
    Overloaded = "overloaded",
    /// The file changed before the effect could land.
    Conflict = "conflict",
    /// The attachment sink did not take the file.
    DeliveryFailed = "delivery_failed",
    /// The audit log cannot be written.
    AuditFailed = "audit_failed",
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl Failure {
    /// The code, and whether a retry can help. No wildcard: a new case has to say.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn classify(&self) -> (ErrorCode, bool) {
        match self {
            Self::Guest(Fault::NotFound(_)) => (ErrorCode::NotFound, false),
            Self::Guest(Fault::Ambiguous(_)) => (ErrorCode::Ambiguous, false),
            Self::Guest(Fault::IsDirectory(_)) => (ErrorCode::IsDirectory, false),
            Self::Guest(Fault::NotDirectory(_)) => (ErrorCode::NotDirectory, false),
            Self::Guest(Fault::NotRegularFile(_)) => (ErrorCode::NotRegularFile, false),
            Self::Guest(Fault::AlreadyExists(_)) => (ErrorCode::AlreadyExists, false),
            Self::Guest(Fault::OutsideWorkspace(_)) => (ErrorCode::OutsideWorkspace, false),
            Self::Guest(Fault::Denied(_)) => (ErrorCode::Denied, false),
            Self::Guest(Fault::TooLarge(_)) => (ErrorCode::TooLarge, false),
            Self::Guest(Fault::UnsupportedFormat(_)) => (ErrorCode::UnsupportedFormat, false),
            Self::Guest(Fault::PasswordRequired(_)) => (ErrorCode::PasswordRequired, false),
            Self::Guest(Fault::Corrupt(_)) => (ErrorCode::Corrupt, false),
            Self::Guest(Fault::InvalidArguments(_)) => (ErrorCode::InvalidArguments, false),
            Self::Guest(Fault::Unreadable(_)) => (ErrorCode::Unreadable, false),
            Self::Guest(Fault::NoMatch(_)) => (ErrorCode::NoMatch, false),
            Self::Guest(Fault::MultipleMatches(_)) => (ErrorCode::MultipleMatches, false),
            Self::Guest(Fault::Unavailable(_)) => (ErrorCode::Unavailable, true),
            Self::Guest(Fault::DecoderFailed(_) | Fault::Other(_)) => (ErrorCode::Other, false),
            Self::UnknownTool { .. } => (ErrorCode::UnknownTool, false),
            Self::Timeout { .. } => (ErrorCode::Timeout, false),
            Self::Limit { .. } => (ErrorCode::ResourceLimit, false),
            Self::Crashed { .. } => (ErrorCode::ToolCrashed, false),
            Self::InDecoder { failure, .. } => failure.classify(),
            Self::OutsideStore { .. } => (ErrorCode::OutsideWorkspace, false),
            Self::Cancelled => (ErrorCode::Cancelled, false),
            Self::Overloaded { .. } => (ErrorCode::Overloaded, true),
            Self::Conflict { .. } => (ErrorCode::Conflict, true),
            Self::Delivery(error) => (ErrorCode::DeliveryFailed, error.is_passing()),
            Self::Audit => (ErrorCode::AuditFailed, false),
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Guest(fault)
    }
}

pub(crate) fn problem(path: &str, detail: impl Into<String>) -> Problem {
    Problem {
        path: path.into(),
        detail: detail.into(),
    }
}

impl Fault {
    pub(crate) fn argument(name: &str, reason: impl Into<String>) -> Self {
        Self::InvalidArguments(BadArgument {
            name: name.into(),
            reason: reason.into(),
        })
    }

    pub(crate) fn too_large(path: &str, limit: Limit, allowed: u64, actual: Option<u64>) -> Self {
        Self::TooLarge(Excess {
            path: path.into(),
            limit: limit.name().into(),
            allowed,
            actual,
        })
    }

    /// A refusal that the host met itself, while it carried out an effect or an ingest.
    pub(crate) fn refused(path: &str, refusal: impl Into<Refusal>) -> Self {
        match refusal.into() {
            Refusal::Outside => Self::OutsideWorkspace(path.into()),
            Refusal::Denied => Self::Denied(path.into()),
            Refusal::Special => Self::NotRegularFile(path.into()),
            Refusal::Os(Errno::NOENT) => Self::NotFound(Candidates {
                path: path.into(),
                found: Vec::new(),
            }),
            Refusal::Os(Errno::NOTDIR) => Self::NotDirectory(path.into()),
            Refusal::Os(Errno::ISDIR) => Self::IsDirectory(path.into()),
            Refusal::Os(Errno::EXIST) => Self::AlreadyExists(path.into()),
            Refusal::Os(Errno::NAMETOOLONG) => Self::argument(
                "path",
                "it is too long: a name holds 255 bytes, a path 4096",
            ),
            Refusal::Os(Errno::INVAL | Errno::ILSEQ) => {
                Self::argument("path", "it holds a character that this volume cannot store")
            }
            Refusal::Os(Errno::ACCESS | Errno::PERM) => {
                Self::Unreadable(problem(path, "permissions do not allow it"))
            }
            Refusal::Os(Errno::ROFS) => Self::Unreadable(problem(path, "its volume is read-only")),
            Refusal::Os(Errno::LOOP) => Self::Unreadable(problem(path, "its links form a loop")),
            Refusal::Os(Errno::NOSPC | Errno::DQUOT | Errno::FBIG) => Self::Other(format!(
                "The disk is full, so {} could not be stored. Tell the user.",
                super::quote(path)
            )),
            Refusal::Os(errno) => {
                tracing::warn!("an I/O fault on {}: {errno}", super::quote(path));
                Self::Unavailable(problem(path, "the disk did not answer"))
            }
        }
    }
}

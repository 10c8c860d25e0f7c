//! Every way that a call can fail, with its code and whether a retry can help.
//!
//! A [`Failure`] is data, and is passed up through the host as it is. Only at the end does
//! [`MessageContext`] make a [`ToolError`] of it, for the model.

mod code;
mod message;
mod quote;

pub use code::ErrorCode;
pub(crate) use message::MessageContext;
pub use message::ToolError;
pub use quote::escape_line;
pub use quote::quote;
pub use quote::sentence;

use crate::limits::Limit;
use filecell_fs::FsError;
use std::borrow::Cow;
use std::time::Duration;

/// A variant that holds only a string holds a path, unless it says otherwise.
#[derive(Clone, Debug)]
pub enum Failure {
    NotFound {
        path: String,
        similar: Vec<String>,
    },
    Ambiguous {
        path: String,
        look_alikes: Vec<String>,
    },
    IsDirectory(String),
    NotDirectory(String),
    NotRegularFile(String),
    AlreadyExists(String),
    OutsideWorkspace(String),
    Denied(String),
    TooLarge {
        path: String,
        limit: String,
        allowed: u64,
        actual: Option<u64>,
    },
    UnsupportedFormat(Problem),
    Locked {
        path: String,
        reason: LockReason,
    },
    Corrupt(Problem),
    /// `name` is empty if no single argument is at fault.
    InvalidArgument {
        name: String,
        reason: String,
    },
    Unreadable(Problem),
    NoMatch(TextSearch),
    MultipleMatches(TextSearch),
    Unavailable(Problem),
    DecoderFailed(Problem),
    /// A sentence for the model.
    Other(String),

    UnknownTool,
    /// The disk keeps something from being stored or removed. A sentence that says what.
    Storage(String),
    /// The token is from before its tenant was erased.
    Erased,
    /// The time ran out at this file, in a call that has recognised text. What is done is kept.
    Unfinished(String),
    Timeout {
        limit: Duration,
    },
    /// `detail` is a clause that says why, or is empty.
    Limit {
        limit: Limit,
        value: u64,
        detail: String,
    },
    Crashed {
        cause: Cow<'static, str>,
    },
    /// A decoder crashed or met a limit, on this file.
    InDecoder {
        decoder: String,
        path: String,
        failure: Box<Failure>,
    },
    /// A container, or a member of one, is past `nesting`, `unpacked` or `members`.
    ContainerLimit {
        path: String,
        limit: Limit,
        value: u64,
    },
    /// A change to something inside a container.
    ReadOnlyMember {
        path: String,
        container: String,
    },
    /// A change to a mount, or to something in one.
    ReadOnlyMount(String),
    /// The id of an attachment that is not in this workspace's outbox.
    NotQueued(String),
    /// A folder to delete has entries.
    NotEmpty(String),
    /// A move would take what is in this container out from under a deny pattern.
    CoveredContainer(String),
    /// The bytes of a container that has a denied member.
    HoldsDenied(String),
    /// The bytes of a container that could not be searched for denied members.
    Unchecked(Problem),
    /// An overwrite of a file that has changed since the caller saw it.
    Stale(String),
    /// An addition of which a part is in the file.
    PartlyWritten(String),
    /// A change set, or its undo, stopped midway, and so many of its steps are in the workspace.
    PartlyChanged {
        id: String,
        left: usize,
        cause: Box<Failure>,
    },
    WorkspaceFull {
        path: String,
        allowed: u64,
    },
    /// Saving what a change replaces would push something recent out of the history.
    HistoryFull {
        path: String,
        allowed: u64,
    },
    /// The call waited so long for a core that it was stopped.
    Busy,
    /// A clause that says why.
    CannotUndo(String),
    /// An ingest's source is not in the folder that it was confined to.
    OutsideStore(String),
    Cancelled,
    Overloaded {
        queue: u64,
    },
    /// The process is out of descriptors or memory.
    Exhausted,
    ShuttingDown,
    /// The workspace's directory is no longer there.
    WorkspaceGone,
    /// The file changed between the tool's reading it and the effect.
    Conflict(String),
    Delivery {
        reason: String,
        retryable: bool,
    },
    Audit {
        retryable: bool,
    },
}

/// A file, and a clause that says what is wrong with it.
#[derive(Clone, Debug)]
pub struct Problem {
    pub path: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug)]
pub enum LockReason {
    PasswordMissing,
    PasswordWrong,
    Unsupported,
}

/// Text that was looked for in a file, and not found exactly once.
#[derive(Clone, Debug)]
pub struct TextSearch {
    pub path: String,
    /// The argument that holds the text.
    pub argument: String,
    /// The lines of the matches, or of the nearest text.
    pub lines: Vec<u64>,
    pub nearest: Option<String>,
}

impl Problem {
    pub fn new(path: &str, detail: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            detail: detail.into(),
        }
    }
}

impl Failure {
    /// The code, and whether a retry can help. There is no wildcard, so a new variant has to say.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn classify(&self) -> (ErrorCode, bool) {
        match self {
            Self::NotFound { .. } | Self::NotQueued(_) => (ErrorCode::NotFound, false),
            Self::Ambiguous { .. } => (ErrorCode::Ambiguous, false),
            Self::IsDirectory(_) | Self::NotEmpty(_) => (ErrorCode::IsDirectory, false),
            Self::NotDirectory(_) => (ErrorCode::NotDirectory, false),
            Self::NotRegularFile(_) => (ErrorCode::NotRegularFile, false),
            Self::AlreadyExists(_) => (ErrorCode::AlreadyExists, false),
            Self::OutsideWorkspace(_) | Self::OutsideStore(_) => {
                (ErrorCode::OutsideWorkspace, false)
            }
            Self::Denied(_)
            | Self::ReadOnlyMember { .. }
            | Self::ReadOnlyMount(_)
            | Self::Erased
            | Self::HoldsDenied(_)
            | Self::Unchecked(_)
            | Self::CoveredContainer(_) => (ErrorCode::Denied, false),
            Self::TooLarge { .. } | Self::WorkspaceFull { .. } | Self::HistoryFull { .. } => {
                (ErrorCode::TooLarge, false)
            }
            Self::UnsupportedFormat(_) => (ErrorCode::UnsupportedFormat, false),
            Self::Locked { .. } => (ErrorCode::PasswordRequired, false),
            Self::Corrupt(_) => (ErrorCode::Corrupt, false),
            Self::InvalidArgument { .. } | Self::CannotUndo(_) => {
                (ErrorCode::InvalidArguments, false)
            }
            Self::Unreadable(_) => (ErrorCode::Unreadable, false),
            Self::NoMatch(_) => (ErrorCode::NoMatch, false),
            Self::MultipleMatches(_) => (ErrorCode::MultipleMatches, false),
            Self::Unavailable(_) | Self::Exhausted | Self::ShuttingDown | Self::WorkspaceGone => {
                (ErrorCode::Unavailable, true)
            }
            Self::DecoderFailed(_)
            | Self::Other(_)
            | Self::Storage(_)
            | Self::PartlyChanged { .. }
            | Self::PartlyWritten(_) => (ErrorCode::Other, false),
            Self::UnknownTool => (ErrorCode::UnknownTool, false),
            Self::Timeout { .. } => (ErrorCode::Timeout, false),
            Self::Unfinished(_) => (ErrorCode::Timeout, true),
            Self::Limit { .. } | Self::ContainerLimit { .. } => (ErrorCode::ResourceLimit, false),
            Self::Crashed { .. } => (ErrorCode::ToolCrashed, false),
            Self::InDecoder { failure, .. } => failure.classify(),
            Self::Cancelled => (ErrorCode::Cancelled, false),
            Self::Overloaded { .. } | Self::Busy => (ErrorCode::Overloaded, true),
            Self::Conflict(_) => (ErrorCode::Conflict, true),
            Self::Stale(_) => (ErrorCode::Conflict, false),
            Self::Delivery { retryable, .. } => (ErrorCode::DeliveryFailed, *retryable),
            Self::Audit { retryable } => (ErrorCode::AuditFailed, *retryable),
        }
    }

    pub fn argument(name: &str, reason: impl Into<String>) -> Self {
        Self::InvalidArgument {
            name: name.into(),
            reason: reason.into(),
        }
    }

    /// `path` is empty if it is the request that is too large.
    pub fn too_large(path: &str, limit: Limit, allowed: u64, actual: Option<u64>) -> Self {
        Self::TooLarge {
            path: path.into(),
            limit: limit.name().into(),
            allowed,
            actual,
        }
    }

    /// An error that the host met itself, as it read a file, committed an effect or ingested.
    pub fn from_fs(path: &str, error: impl Into<FsError>) -> Self {
        let unreadable = |detail: &str| Self::Unreadable(Problem::new(path, detail));
        match error.into() {
            FsError::Outside => Self::OutsideWorkspace(path.into()),
            FsError::Denied => Self::Denied(path.into()),
            FsError::Special => Self::NotRegularFile(path.into()),
            FsError::NotFound => Self::NotFound {
                path: path.into(),
                similar: Vec::new(),
            },
            FsError::NotDirectory => Self::NotDirectory(path.into()),
            FsError::IsDirectory => Self::IsDirectory(path.into()),
            FsError::AlreadyExists => Self::AlreadyExists(path.into()),
            FsError::NotEmpty => Self::NotEmpty(path.into()),
            FsError::NoName => Self::argument(
                "path",
                "it must end in the name of a file or a directory inside the workspace",
            ),
            FsError::IntoItself => Self::argument("to", "it is inside what is to be moved"),
            FsError::OtherVolume => {
                unreadable("the new path is on another volume, and a move cannot cross volumes")
            }
            FsError::OutOfTime => Self::Other(format!(
                "{} holds more than can be checked within the time limit. Move it in parts.",
                quote(path)
            )),
            FsError::NameTooLong => Self::argument(
                "path",
                "it is too long: a name holds 255 bytes, a path 4096",
            ),
            FsError::InvalidName => {
                Self::argument("path", "it holds a character that this volume cannot store")
            }
            FsError::PermissionDenied => unreadable("permissions do not allow it"),
            FsError::ReadOnlyFile => unreadable("it is read-only"),
            FsError::ReadOnlyVolume => unreadable("its volume is read-only"),
            FsError::ReadOnlyMount => Self::ReadOnlyMount(path.into()),
            FsError::OtherOwner => {
                unreadable("it belongs to another user, and a change would take it from them")
            }
            FsError::LinkLoop => unreadable("its links form a loop"),
            FsError::DiskFull => Self::Storage(format!(
                "The disk is full, so {} could not be stored.",
                quote(path)
            )),
            FsError::Changed => Self::Conflict(path.into()),
            FsError::Exhausted => Self::Exhausted,
            FsError::InContainer => unreadable("the file that holds it cannot be opened"),
            FsError::Io(number) => {
                let error = std::io::Error::from_raw_os_error(number);
                tracing::warn!("an I/O error on {}: {error}", quote(path));
                Self::Unavailable(Problem::new(path, "the disk did not answer"))
            }
        }
    }
}

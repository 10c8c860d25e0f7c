//! The sandbox's edge: between the contract's types and the host's.

use super::bindings::filesystem::types::{DescriptorType, ErrorCode};
use super::bindings::{decoding, types as wit};
use super::format::{Format, Magic};
use crate::failure::{Failure, LockReason, Problem, TextSearch};
use crate::fs::{FileKind, FsError};
use crate::reply::{Block, Output};

pub(super) fn output(output: wit::Output) -> Output {
    let block = |block| match block {
        wit::Block::Text(text) => Block::Text(text),
        wit::Block::Image(data) => Block::Image(data),
    };
    Output {
        blocks: output.blocks.into_iter().map(block).collect(),
        notes: output.notes,
        next: output.next,
    }
}

pub(super) fn format(format: decoding::Format) -> Format {
    let magic = |magic: decoding::Magic| Magic {
        offset: magic.offset as usize,
        bytes: magic.bytes,
    };
    let signature = |magics: Vec<_>| magics.into_iter().map(magic).collect();
    Format {
        name: format.name,
        signatures: format.signatures.into_iter().map(signature).collect(),
        extensions: format.extensions,
    }
}

pub(super) fn lock_reason(lock: wit::Lock) -> LockReason {
    match lock {
        wit::Lock::PasswordMissing => LockReason::PasswordMissing,
        wit::Lock::PasswordWrong => LockReason::PasswordWrong,
        wit::Lock::Unsupported => LockReason::Unsupported,
    }
}

/// What a tool reported.
pub(super) fn failure(error: wit::ToolError) -> Failure {
    use wit::ToolError as Wit;
    let problem = |wit::Problem { path, detail }| Problem { path, detail };
    let search = |wit::TextSearch {
                      path,
                      argument,
                      lines,
                      nearest,
                  }| TextSearch {
        path,
        argument,
        lines,
        nearest,
    };
    match error {
        Wit::NotFound(wit::Candidates { path, found }) => Failure::NotFound {
            path,
            similar: found,
        },
        Wit::Ambiguous(wit::Candidates { path, found }) => Failure::Ambiguous {
            path,
            look_alikes: found,
        },
        Wit::IsDirectory(path) => Failure::IsDirectory(path),
        Wit::NotDirectory(path) => Failure::NotDirectory(path),
        Wit::NotRegularFile(path) => Failure::NotRegularFile(path),
        Wit::AlreadyExists(path) => Failure::AlreadyExists(path),
        Wit::OutsideWorkspace(path) => Failure::OutsideWorkspace(path),
        Wit::Denied(path) => Failure::Denied(path),
        Wit::TooLarge(wit::Excess {
            path,
            limit,
            allowed,
            actual,
        }) => Failure::TooLarge {
            path,
            limit,
            allowed,
            actual,
        },
        Wit::UnsupportedFormat(cause) => Failure::UnsupportedFormat(problem(cause)),
        Wit::PasswordRequired(wit::Locked { path, reason }) => Failure::Locked {
            path,
            reason: lock_reason(reason),
        },
        Wit::Corrupt(cause) => Failure::Corrupt(problem(cause)),
        Wit::InvalidArguments(wit::BadArgument { name, reason }) => {
            Failure::InvalidArgument { name, reason }
        }
        Wit::Unreadable(cause) => Failure::Unreadable(problem(cause)),
        Wit::NoMatch(text) => Failure::NoMatch(search(text)),
        Wit::MultipleMatches(text) => Failure::MultipleMatches(search(text)),
        Wit::Unavailable(cause) => Failure::Unavailable(problem(cause)),
        Wit::DecoderFailed(cause) => Failure::DecoderFailed(problem(cause)),
        Wit::Other(text) => Failure::Other(text),
    }
}

/// What an import tells a tool. A failure that the contract has no case for is given back.
pub(super) fn tool_error(failure: Failure) -> Result<wit::ToolError, Failure> {
    use wit::ToolError as Wit;
    let problem = |Problem { path, detail }| wit::Problem { path, detail };
    Ok(match failure {
        Failure::NotFound { path, similar } => Wit::NotFound(wit::Candidates {
            path,
            found: similar,
        }),
        Failure::Ambiguous { path, look_alikes } => Wit::Ambiguous(wit::Candidates {
            path,
            found: look_alikes,
        }),
        Failure::IsDirectory(path) => Wit::IsDirectory(path),
        Failure::NotDirectory(path) => Wit::NotDirectory(path),
        Failure::NotRegularFile(path) => Wit::NotRegularFile(path),
        Failure::AlreadyExists(path) => Wit::AlreadyExists(path),
        Failure::OutsideWorkspace(path) => Wit::OutsideWorkspace(path),
        Failure::Denied(path) => Wit::Denied(path),
        Failure::TooLarge {
            path,
            limit,
            allowed,
            actual,
        } => Wit::TooLarge(wit::Excess {
            path,
            limit,
            allowed,
            actual,
        }),
        Failure::UnsupportedFormat(cause) => Wit::UnsupportedFormat(problem(cause)),
        Failure::Locked { path, reason } => {
            let reason = match reason {
                LockReason::PasswordMissing => wit::Lock::PasswordMissing,
                LockReason::PasswordWrong => wit::Lock::PasswordWrong,
                LockReason::Unsupported => wit::Lock::Unsupported,
            };
            Wit::PasswordRequired(wit::Locked { path, reason })
        }
        Failure::Corrupt(cause) => Wit::Corrupt(problem(cause)),
        Failure::InvalidArgument { name, reason } => {
            Wit::InvalidArguments(wit::BadArgument { name, reason })
        }
        Failure::Unreadable(cause) => Wit::Unreadable(problem(cause)),
        Failure::Unavailable(cause) => Wit::Unavailable(problem(cause)),
        Failure::DecoderFailed(cause) => Wit::DecoderFailed(problem(cause)),
        Failure::Other(text) => Wit::Other(text),
        other => return Err(other),
    })
}

/// What stands in for one of the host's own failures that a tool can go on after.
pub(super) fn nearest_tool_error(failure: &Failure) -> Option<wit::ToolError> {
    use wit::ToolError as Wit;
    Some(match failure {
        Failure::InDecoder { path, .. } => Wit::DecoderFailed(wit::Problem {
            path: path.clone(),
            detail: format!("its decoder ended with {}", failure.classify().0),
        }),
        Failure::ContainerLimit { path, limit, value } => Wit::TooLarge(wit::Excess {
            path: path.clone(),
            limit: limit.name().into(),
            allowed: *value,
            actual: None,
        }),
        Failure::ReadOnlyMember { path, .. }
        | Failure::ReadOnlyMount(path)
        | Failure::HoldsDenied(path)
        | Failure::Unchecked { path, .. }
        | Failure::CoveredContainer(path) => Wit::Denied(path.clone()),
        Failure::NotEmpty(path) => Wit::IsDirectory(path.clone()),
        _ => return None,
    })
}

/// WASI has no codes for the sandbox's own refusals, so the contract gives three others that meaning.
pub(super) fn error_code(error: FsError) -> ErrorCode {
    match error {
        FsError::Outside => ErrorCode::CrossDevice,
        FsError::Denied => ErrorCode::NotPermitted,
        FsError::Special => ErrorCode::NoDevice,
        FsError::PermissionDenied => ErrorCode::Access,
        FsError::NotFound => ErrorCode::NoEntry,
        FsError::NotDirectory => ErrorCode::NotDirectory,
        FsError::IsDirectory => ErrorCode::IsDirectory,
        FsError::LinkLoop => ErrorCode::Loop,
        FsError::NameTooLong => ErrorCode::NameTooLong,
        FsError::InvalidName => ErrorCode::Invalid,
        _ => ErrorCode::Io,
    }
}

pub(super) fn descriptor_type(kind: FileKind) -> DescriptorType {
    match kind {
        FileKind::File => DescriptorType::RegularFile,
        FileKind::Directory => DescriptorType::Directory,
        FileKind::Link => DescriptorType::SymbolicLink,
        FileKind::Pipe => DescriptorType::Fifo,
        FileKind::Socket => DescriptorType::Socket,
        FileKind::CharacterDevice => DescriptorType::CharacterDevice,
        FileKind::BlockDevice => DescriptorType::BlockDevice,
        FileKind::Unknown => DescriptorType::Unknown,
    }
}

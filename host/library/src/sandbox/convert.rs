//! The sandbox's edge: between the contract's types and the host's.

use super::bindings::filesystem::types::{DescriptorType, ErrorCode};
use super::bindings::{decoding, files, types as wit};
use super::format::{Abilities, Format, Magic};
use crate::failure::{Failure, LockReason, Problem, TextSearch};
use crate::limits::Limit;
use crate::reply::{Block, Output};
use filecell_fs::{FileKind, FsError, Version};
use sha2::{Digest, Sha256};
use std::time::Duration;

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

pub(super) fn abilities(
    (formats, flags): (Vec<decoding::Format>, decoding::Abilities),
) -> Abilities {
    Abilities {
        formats: formats.into_iter().map(format).collect(),
        draws: flags.contains(decoding::Abilities::DRAWS),
        unpacks: flags.contains(decoding::Abilities::UNPACKS),
        streams: flags.contains(decoding::Abilities::STREAMS),
    }
}

fn format(format: decoding::Format) -> Format {
    let magic = |magic: decoding::Magic| Magic {
        offset: magic.offset as usize,
        bytes: magic.bytes,
    };
    let signature = |magics: Vec<_>| magics.into_iter().map(magic).collect();
    Format {
        name: format.name,
        signatures: format.signatures.into_iter().map(signature).collect(),
        extensions: format.extensions,
        on_request: format.on_request,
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
        Wit::Conflict(path) => Failure::Conflict(path),
        Wit::Unfinished(path) => Failure::Unfinished(path),
        Wit::Timeout(stop) | Wit::ResourceLimit(stop) => stopped(stop),
        Wit::ToolCrashed(wit::Crash {
            path,
            decoder,
            cause,
        }) => Failure::InDecoder {
            decoder,
            path,
            failure: Failure::Crashed {
                cause: cause.into(),
            }
            .into(),
        },
        Wit::NotEmpty(path) => Failure::NotEmpty(path),
        Wit::ReadOnly(wit::ReadOnly { path, container }) => match container {
            Some(container) => Failure::ReadOnlyMember { path, container },
            None => Failure::ReadOnlyMount(path),
        },
        Wit::HoldsDenied(path) => Failure::HoldsDenied(path),
        Wit::Unchecked(cause) => Failure::Unchecked(problem(cause)),
        Wit::CoveredContainer(path) => Failure::CoveredContainer(path),
        Wit::Other(text) => Failure::Other(text),
        // A tool must not be able to make the log say that the host failed.
        Wit::UnknownTool
        | Wit::Cancelled
        | Wit::Overloaded
        | Wit::DeliveryFailed
        | Wit::AuditFailed => forged(),
    }
}

fn forged() -> Failure {
    Failure::Crashed {
        cause: "it reported a failure that only the host can know of".into(),
    }
}

fn stopped(
    wit::Stop {
        path,
        decoder,
        limit,
        value,
        detail,
    }: wit::Stop,
) -> Failure {
    let (limit, decoder) = match (Limit::named(&limit), decoder) {
        (None, _) => return forged(),
        (Some(limit @ (Limit::Memory | Limit::Time)), None) => {
            return Failure::Limit {
                limit,
                value,
                detail,
            };
        }
        (Some(limit), None) => return Failure::ContainerLimit { path, limit, value },
        (Some(limit), Some(decoder)) => (limit, decoder),
    };
    let failure = match limit {
        Limit::Time => Failure::Timeout {
            limit: Duration::from_millis(value),
        },
        _ => Failure::Limit {
            limit,
            value,
            detail,
        },
    };
    Failure::InDecoder {
        decoder,
        path,
        failure: failure.into(),
    }
}

/// What an import tells a tool. A failure that ends the call, such as its own timeout, is given back.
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
        Failure::Conflict(path) => Wit::Conflict(path),
        Failure::Unfinished(path) => Wit::Unfinished(path),
        Failure::NotEmpty(path) => Wit::NotEmpty(path),
        Failure::ReadOnlyMember { path, container } => Wit::ReadOnly(wit::ReadOnly {
            path,
            container: Some(container),
        }),
        Failure::ReadOnlyMount(path) => Wit::ReadOnly(wit::ReadOnly {
            path,
            container: None,
        }),
        Failure::HoldsDenied(path) => Wit::HoldsDenied(path),
        Failure::Unchecked(cause) => Wit::Unchecked(problem(cause)),
        Failure::CoveredContainer(path) => Wit::CoveredContainer(path),
        Failure::ContainerLimit { path, limit, value } => Wit::ResourceLimit(wit::Stop {
            path,
            decoder: None,
            limit: limit.name().into(),
            value,
            detail: String::new(),
        }),
        Failure::InDecoder {
            decoder,
            path,
            failure,
        } => return decoder_error(decoder, path, *failure),
        other => return Err(other),
    })
}

fn decoder_error(
    decoder: String,
    path: String,
    failure: Failure,
) -> Result<wit::ToolError, Failure> {
    let stop = |limit: Limit, value, detail| wit::Stop {
        path: path.clone(),
        decoder: Some(decoder.clone()),
        limit: limit.name().into(),
        value,
        detail,
    };
    Ok(match failure {
        Failure::Timeout { limit } => {
            wit::ToolError::Timeout(stop(Limit::Time, limit.as_millis() as u64, String::new()))
        }
        Failure::Limit {
            limit,
            value,
            detail,
        } => wit::ToolError::ResourceLimit(stop(limit, value, detail)),
        Failure::Crashed { cause } => wit::ToolError::ToolCrashed(wit::Crash {
            path,
            decoder,
            cause: cause.into(),
        }),
        other => return Err(other),
    })
}

/// Two numbers that change with the version, and say nothing about where the file is stored.
pub(super) fn version_hash(version: Version) -> [u64; 2] {
    let hash = Sha256::digest(version.portable_bytes());
    [0, 8].map(|start| u64::from_le_bytes(std::array::from_fn(|index| hash[start + index])))
}

pub(super) fn kind(kind: FileKind) -> files::Kind {
    match kind {
        FileKind::File => files::Kind::File,
        FileKind::Directory => files::Kind::Folder,
        FileKind::Link => files::Kind::Link,
        _ => files::Kind::Special,
    }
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

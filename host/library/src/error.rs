//! Errors in setting a host up.

use crate::grants::Effect;
use std::io;
use std::path::PathBuf;

/// Why a host or a workspace could not be set up or shut down. These are for the operator; what a model sees is
/// a [`ToolError`](crate::ToolError).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("cannot open the workspace {path:?}: {cause}")]
    #[non_exhaustive]
    Workspace { path: PathBuf, cause: io::Error },

    #[error("cannot write to the state folder {path:?}: {cause}; choose another with --state")]
    #[non_exhaustive]
    State { path: PathBuf, cause: io::Error },

    #[error("cannot write to the audit log, so some records are missing from it: {cause}")]
    #[non_exhaustive]
    Audit { cause: io::Error },

    #[error("cannot use the configuration {path:?}: {reason}")]
    #[non_exhaustive]
    Config { path: PathBuf, reason: String },

    #[error("{name}: {reason}")]
    #[non_exhaustive]
    Setting { name: String, reason: String },

    #[error("cannot load {component}: {reason}")]
    #[non_exhaustive]
    Component { component: String, reason: String },

    #[error(
        "cannot load {component}: its SHA-256 is {actual}, not the pinned {pinned}. \
         If the new file is to be trusted, pin it with: sha256 = \"{actual}\""
    )]
    #[non_exhaustive]
    Digest {
        component: String,
        pinned: String,
        actual: String,
    },

    #[error(
        "cannot load {component}: it imports an effect that was not granted. To allow it, pass \
         --grant {tool}={}, or add under [grants] in the configuration: {tool} = {:?}",
        Effect::names(.needed).join(","), Effect::names(.needed)
    )]
    #[non_exhaustive]
    NotGranted {
        component: String,
        tool: String,
        needed: Vec<Effect>,
    },
}

impl Error {
    #[doc(hidden)]
    pub fn setting(name: impl Into<String>, reason: impl ToString) -> Self {
        Self::Setting {
            name: name.into(),
            reason: reason.to_string(),
        }
    }
}

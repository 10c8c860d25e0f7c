//! What a file is kept under: everything that could change what the decoders make of it.

use crate::limits::Limit;
use crate::sandbox::context::CallContext;
use filecell_fs::{FileId, Source, Version};
use filecell_util::sha256;

/// A decoder may leave out a part of a file that is past one of these.
pub(in crate::sandbox) const SHAPING_LIMITS: [Limit; 3] =
    [Limit::Decode, Limit::DecoderMemory, Limit::Members];

/// A decoder whose formats match a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::sandbox) struct Candidate {
    /// A position in the host's list of decoders.
    pub decoder: usize,
    /// It matches only as a document.
    pub as_document: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::sandbox) struct Key {
    /// Workspaces share nothing, even of a file that both can read.
    workspace: Option<FileId>,
    pub version: Version,
    password_sha256: Option<String>,
    /// Of members' names.
    pub encoding: Option<String>,
    /// The decoders that are offered the file. They depend on its name, which the version does not.
    candidates: Vec<Candidate>,
    /// They differ between tools.
    limits: [u64; SHAPING_LIMITS.len()],
}

impl Key {
    pub fn new(
        call: &CallContext,
        source: &Source,
        password: Option<&str>,
        candidates: &[Candidate],
    ) -> Self {
        Self {
            workspace: call.files.as_ref().map(|files| files.root.id()),
            version: source.version(),
            password_sha256: password.map(|password| sha256(password.as_bytes())),
            encoding: None,
            candidates: candidates.into(),
            limits: SHAPING_LIMITS.map(|limit| call.limits.get(limit)),
        }
    }
}

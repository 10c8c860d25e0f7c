//! What a file is kept under: everything that could change what the decoders make of it.

use crate::limits::Limit;
use crate::sandbox::context::CallContext;
use filecell_fs::{FileId, Source, Version};
use filecell_util::sha256;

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
    /// A streamed decoder may refuse a file by that limit, which differs between tools.
    is_past_decode_limit: bool,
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
            is_past_decode_limit: source.size() > call.limits.get(Limit::Decode),
        }
    }
}

//! The effects that an operator can grant to a tool.

use serde::{Deserialize, Serialize};

/// Something that a tool can ask the host to do, if the operator granted it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// Hand a file to the attachment sink.
    Attach,
    /// Create or replace a file.
    Write,
    /// Give a file or a folder another path.
    Move,
    /// Remove a file, a link or an empty folder.
    Delete,
    /// Take back one of the caller's changes.
    Undo,
}

impl Effect {
    #[doc(hidden)]
    pub const ALL: [Self; 5] = [
        Self::Attach,
        Self::Write,
        Self::Move,
        Self::Delete,
        Self::Undo,
    ];

    /// Also the name of the interface that asks for it.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Attach => "attach",
            Self::Write => "write",
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Undo => "undo",
        }
    }

    #[doc(hidden)]
    pub fn names(effects: &[Self]) -> Vec<&'static str> {
        effects.iter().map(|effect| effect.name()).collect()
    }
}

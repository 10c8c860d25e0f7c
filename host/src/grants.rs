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
}

impl Effect {
    pub(crate) const ALL: [Self; 2] = [Self::Attach, Self::Write];

    /// Also the name of the interface that asks for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Attach => "attach",
            Self::Write => "write",
        }
    }

    pub(crate) fn names(effects: &[Self]) -> Vec<&'static str> {
        effects.iter().map(|effect| effect.name()).collect()
    }
}

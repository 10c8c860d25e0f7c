//! What the client behind a call can pass on to its model.

use crate::limits::{EffectiveLimits, Limit};
use crate::reply::{Block, Output};

#[derive(Clone, Copy, Default)]
pub struct ClientNeeds {
    /// Lowers the text limit. It is the operator's own figure for this client.
    pub max_text_bytes: Option<u64>,
    /// These lower their limits only if the operator has set none.
    pub known_text_bytes: Option<u64>,
    pub known_lines: Option<u64>,
    pub pictures: Pictures,
    /// The client's own, which are not for the tool.
    pub added_arguments: &'static [&'static str],
}

/// What becomes of the pictures in an answer.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pictures {
    #[default]
    Arrive,
    /// They are sent, but the client may drop them without a word.
    MayBeDropped,
    LeftOut,
}

impl ClientNeeds {
    pub(super) fn apply(&self, mut limits: EffectiveLimits) -> EffectiveLimits {
        let known = |limit, value: Option<u64>| value.filter(|_| !limits.is_set(limit));
        let text_bytes = known(Limit::Text, self.known_text_bytes);
        for (limit, value) in [
            (Limit::Text, self.max_text_bytes.or(text_bytes)),
            (Limit::Lines, known(Limit::Lines, self.known_lines)),
        ] {
            limits = limits.lowered(limit, value.unwrap_or(u64::MAX));
        }
        limits
    }
}

impl Pictures {
    /// What the model is told about an answer that has any.
    pub(super) fn note(self) -> Option<&'static str> {
        match self {
            Self::Arrive => None,
            Self::MayBeDropped => Some(
                "If no picture came with this, your client dropped it: tell the user that you cannot see it, and do not guess what it shows.",
            ),
            Self::LeftOut => Some(
                "Pictures were left out, since this client cannot pass them on. You have not seen them.",
            ),
        }
    }

    pub(super) fn apply(self, output: &mut Output) {
        let is_text = |block: &Block| matches!(block, Block::Text(_));
        if let Some(note) = self.note()
            && !output.blocks.iter().all(is_text)
        {
            // First, since a cap cuts the notes from their end.
            output.notes.insert(0, note.into());
        }
        if self == Self::LeftOut {
            output.blocks.retain(is_text);
        }
    }
}

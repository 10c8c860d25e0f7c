//! What the client behind a call can pass on to its model.

use crate::limits::{EffectiveLimits, Limit};

#[derive(Clone, Copy, Default)]
pub(crate) struct ClientNeeds {
    /// Lowers the text limit. It is the operator's own figure for this client.
    pub max_text_bytes: Option<u64>,
    /// Lowers the text limit only if the operator has set none.
    pub known_text_bytes: Option<u64>,
    pub omit_pictures: bool,
}

impl ClientNeeds {
    pub(super) fn apply(&self, limits: EffectiveLimits) -> EffectiveLimits {
        let known = self
            .known_text_bytes
            .filter(|_| !limits.is_set(Limit::Text));
        match self.max_text_bytes.or(known) {
            Some(bytes) => limits.lowered(Limit::Text, bytes),
            None => limits,
        }
    }
}

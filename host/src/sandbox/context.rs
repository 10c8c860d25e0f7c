//! The `context` import.

use super::bindings::tool::filecell::tool::{context, pages, types};
use super::guest::Guest;
use crate::limits::Limit;
use crate::outcome::NEXT_WORDING;
use crate::tree::Root;
use std::sync::Arc;
use wasmtime::Result;

impl Guest {
    /// `None` for a decoder, and for a tool that is being described.
    pub(super) fn root(&self) -> Option<&Arc<Root>> {
        self.call.root.as_ref().filter(|_| self.source.is_none())
    }
}

impl types::Host for Guest {}

impl pages::Host for Guest {}

impl context::Host for Guest {
    fn text_budget(&mut self) -> Result<u64> {
        // JSON can make text six times as long, and an honest tool must never be cut.
        let in_reply = (self.limits.get(Limit::Reply) - 4096) / 7;
        Ok(self.limits.get(Limit::Text).min(in_reply) - NEXT_WORDING as u64)
    }

    fn time_left(&mut self) -> Result<u64> {
        Ok(self.call.time_left().as_millis() as u64)
    }

    fn limit(&mut self, name: String) -> Result<Option<u64>> {
        Ok(Limit::named(&name).map(|limit| self.limits.get(limit)))
    }

    fn strip_root(&mut self, path: String) -> Result<Option<String>> {
        Ok(self.root().and_then(|root| root.strip_asked(&path)))
    }
}

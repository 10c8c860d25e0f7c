//! The `context` import.

use crate::limits::Limit;
use crate::reply::NEXT_CALL_WORDING_BYTES;
use crate::sandbox::bindings::context;
use crate::sandbox::guest::Guest;
use wasmtime::Result;

impl context::Host for Guest {
    fn text_budget(&mut self) -> Result<u64> {
        // JSON can make text six times as long, and a tool that keeps to its budget must never be cut.
        let within_reply = (self.limits.get(Limit::Reply) - 4096) / 7;
        let budget =
            self.limits.get(Limit::Text).min(within_reply) - NEXT_CALL_WORDING_BYTES as u64;
        let noted: usize = self.path_notes.iter().map(|note| note.len() + 1).sum();
        Ok(budget.saturating_sub(noted as u64))
    }

    fn time_left(&mut self) -> Result<u64> {
        Ok(Guest::time_left(self).as_millis() as u64)
    }

    fn limit(&mut self, name: String) -> Result<Option<u64>> {
        Ok(Limit::named(&name).map(|limit| self.limits.get(limit)))
    }

    fn is_offered(&mut self, tool: String) -> Result<bool> {
        Ok(self.files().is_some_and(|files| (files.is_offered)(&tool)))
    }

    fn strip_root(&mut self, path: String) -> Result<Option<String>> {
        Ok(self.files().and_then(|files| files.root.strip_asked(&path)))
    }
}

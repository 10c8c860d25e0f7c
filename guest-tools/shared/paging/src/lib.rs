//! Fitting an answer to its limits: how much may go into it, when to stop, and the [`cursor`] that
//! gets the rest. Like all that the built-in tools share, it uses only the SDK's public API.

mod count;
pub mod cursor;
mod ranges;

pub use count::count;
pub use ranges::Ranges;

/// The bytes left for a payload, after `notes` bytes of notes and a next call like `arguments`.
pub fn payload_budget(arguments: &impl serde::Serialize, notes: usize) -> usize {
    const CURSOR_BYTES: usize = 64;
    // Never nothing, so that every page makes progress.
    const MIN_BYTES: usize = 16;
    let next = serde_json::to_string(arguments).map_or(0, |json| json.len()) + CURSOR_BYTES;
    filecell_sdk::text_budget()
        .saturating_sub(next + notes)
        .max(MIN_BYTES)
}

/// The lines that a payload may have, for a client that cuts an answer by its lines.
pub fn line_budget() -> u64 {
    const NOTE_LINES: u64 = 40;
    let limit = filecell_sdk::limit("lines").unwrap_or(u64::MAX);
    limit.saturating_sub(NOTE_LINES).max(1)
}

/// Says when a tool should stop and answer with what it has.
pub struct Deadline(std::time::Duration);

impl Deadline {
    /// Keeps a quarter of the time that is left now, for the step under way and the answer.
    pub fn start() -> Self {
        Self(filecell_sdk::time_left() / 4)
    }

    pub fn is_near(&self) -> bool {
        filecell_sdk::time_left() <= self.0
    }
}

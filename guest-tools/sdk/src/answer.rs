use crate::bindings::filecell::tool::types::{Block, Output};
use std::cell::RefCell;

thread_local! {
    // An instance serves one call, so this is the call's own.
    static FALLBACKS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Adds a note to whatever the tool answers, so that no author can forget to report a fallback.
pub(crate) fn report_fallback(note: String) {
    FALLBACKS.with_borrow_mut(|notes| {
        if !notes.contains(&note) {
            notes.push(note);
        }
    });
}

/// The room that the notes on fallbacks will take in the answer.
pub(crate) fn fallback_note_bytes() -> usize {
    FALLBACKS.with_borrow(|notes| notes.iter().map(|note| note.len() + 1).sum())
}

/// A successful answer: a payload, notes about it, and perhaps the call that gets the rest.
#[derive(Debug, Default)]
#[must_use]
pub struct Answer {
    blocks: Vec<Block>,
    notes: Vec<String>,
    next: Option<String>,
}

impl Answer {
    /// An answer whose payload is `text`, exactly.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            blocks: vec![Block::Text(text.into())],
            ..Self::default()
        }
    }

    /// Adds a PNG or JPEG to the payload.
    pub fn image(mut self, bytes: Vec<u8>) -> Self {
        self.blocks.push(Block::Image(bytes));
        self
    }

    /// Adds a sentence about the payload.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds several sentences about the payload.
    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Says that there is more, and which arguments get it. Unset options are left out.
    pub fn next(mut self, arguments: &impl serde::Serialize) -> Self {
        if let Ok(serde_json::Value::Object(mut arguments)) = serde_json::to_value(arguments) {
            arguments.retain(|_, value| !value.is_null());
            self.next = serde_json::to_string(&arguments).ok();
        }
        self
    }

    pub(crate) fn into_output(self) -> Output {
        let mut notes = FALLBACKS.take();
        notes.extend(self.notes);
        Output {
            blocks: self.blocks,
            notes,
            next: self.next,
        }
    }
}

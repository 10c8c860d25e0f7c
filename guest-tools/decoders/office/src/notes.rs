//! What an answer says about a page besides its text.

use filecell_decoder_contract::{DecodeError, Page};

pub use filecell_markup::EMBEDDED_FILES;

pub const PICTURES: &str = "See its pictures with view \"image\".";
pub const TRACKED: &str = "It has tracked changes, which are shown as if accepted.";

/// Each note is said once, in the order of first mention.
#[derive(Clone, Default)]
pub struct Notes {
    sentences: Vec<String>,
    is_incomplete: bool,
}

impl Notes {
    pub fn add(&mut self, sentence: &str) {
        if !self.sentences.iter().any(|said| said == sentence) {
            self.sentences.push(sentence.into());
        }
    }

    /// Says that text is left out, which a search must report too.
    pub fn add_loss(&mut self, sentence: &str) {
        self.add(sentence);
        self.is_incomplete = true;
    }

    /// Takes over what is said about a document that is part of this one.
    pub fn add_page(&mut self, page: &Page) {
        page.notes.iter().for_each(|note| self.add(note));
        self.is_incomplete |= page.incomplete;
    }

    /// For a part that the rest can be read without. Its failure becomes a note.
    pub fn unless_lost<T>(&mut self, what: &str, result: Result<T, DecodeError>) -> Option<T> {
        let cause = match result {
            Ok(value) => return Some(value),
            Err(DecodeError::TooLarge(_)) => "are too large to read",
            Err(_) => "are missing or damaged",
        };
        self.add_loss(&format!("Its {what} {cause}."));
        None
    }

    pub fn into_page(self, heading: String) -> Page {
        Page {
            heading,
            pictorial: false,
            incomplete: self.is_incomplete,
            notes: self.sentences,
        }
    }
}

//! What an answer says about a page besides its text.

use filecell_decoder_contract::{DecodeError, Page};

pub const PICTURES: &str = "Its pictures are marked [picture] and not shown.";
pub const EMBEDDED_FILES: &str = "The files embedded in it are marked and not read.";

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

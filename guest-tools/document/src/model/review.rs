//! What reviewers add to a document: tracked changes and comments.

use super::one_line;
use std::fmt;

/// A longer quotation is given by its start and its end.
const MAX_QUOTE_BYTES: usize = 200;

/// A tracked change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Otherwise it is an insertion.
    pub is_deletion: bool,
    /// Empty if the file does not say.
    pub author: String,
}

impl Change {
    /// Words that someone has put in.
    pub fn inserted(author: &str) -> Self {
        Self {
            is_deletion: false,
            author: one_line(author),
        }
    }

    /// Words that someone has taken out.
    pub fn deleted(author: &str) -> Self {
        Self {
            is_deletion: true,
            author: one_line(author),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.is_deletion {
            "deleted"
        } else {
            "inserted"
        })?;
        if !self.author.is_empty() {
            write!(out, " by {}", self.author)?;
        }
        Ok(())
    }
}

/// What is known of a comment or a highlight besides its text. What is not known stays empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotation {
    /// Who wrote it.
    pub author: String,
    /// In ISO form. Only the day is shown.
    pub date: String,
    /// Someone has marked it as dealt with.
    pub is_resolved: bool,
    /// The words that it is on.
    pub quote: String,
}

impl Annotation {
    /// One of which only the author is known.
    pub fn by(author: Option<&str>) -> Self {
        Self {
            author: author.unwrap_or_default().into(),
            ..Self::default()
        }
    }

    /// The same, with its ISO date.
    #[must_use]
    pub fn dated(self, date: Option<&str>) -> Self {
        Self {
            date: date.unwrap_or_default().into(),
            ..self
        }
    }

    /// Programs store a day in or before 1900 where they have none.
    fn day(&self) -> Option<&str> {
        let is_date = |day: &&str| {
            day.bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'-')
        };
        self.date
            .get(..10)
            .filter(is_date)
            .filter(|day| *day >= "1901")
    }
}

/// What follows the word "comment": ` by Ada, 2025-03-01, resolved, on "thirty days"`.
impl fmt::Display for Annotation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (author, quote) = (one_line(&self.author), one_line(&self.quote));
        if !author.is_empty() {
            write!(out, " by {author}")?;
        }
        if let Some(day) = self.day() {
            write!(out, ", {day}")?;
        }
        if self.is_resolved {
            out.write_str(", resolved")?;
        }
        match quote.len() {
            0 => Ok(()),
            1..=MAX_QUOTE_BYTES => write!(out, ", on \"{quote}\""),
            length => {
                let start = &quote[..quote.floor_char_boundary(MAX_QUOTE_BYTES * 2 / 3)];
                let end = &quote[quote.ceil_char_boundary(length - MAX_QUOTE_BYTES / 3)..];
                write!(out, ", on \"{start}\u{2026}{end}\"")
            }
        }
    }
}

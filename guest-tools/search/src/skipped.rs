//! What was not searched, and why: "no matches" must never mean "did not look".

use filecell_sdk::{Error, escape};
use std::collections::BTreeMap;

/// The most that the notes take.
pub const MOST_BYTES: usize = 1500;
const NAMED: usize = 3;
const NAMES_BYTES: usize = 70;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Ignored,
    Binary,
    Link,
    Special,
    Locked,
    TooLarge,
    Damaged,
    Unreadable,
    Pictures,
    Incomplete,
    NotUtf8,
    LongLine,
    Changed,
}

impl Reason {
    fn wording(self) -> &'static str {
        match self {
            Self::Ignored => "Skipped by .gitignore, or git's own",
            Self::Binary => "Skipped as binary",
            Self::Link => "Skipped as links",
            Self::Special => "Skipped as pipes or devices",
            Self::Locked => "Skipped as locked by a password",
            Self::TooLarge => "Skipped as too large to decode",
            Self::Damaged => "Skipped as damaged",
            Self::Unreadable => "Skipped as unreadable",
            Self::Pictures => "Scanned pages have no text to search, in",
            Self::Incomplete => "Some text could not be read, in",
            Self::NotUtf8 => "Not UTF-8, so only ASCII can match",
            Self::LongLine => "Lines over 4 MiB were searched in parts, in",
            Self::Changed => "Changed meanwhile, so searched from the start",
        }
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        match error {
            Error::UnsupportedFormat(_) => Self::Binary,
            Error::NotRegularFile(_) => Self::Special,
            Error::PasswordRequired(_) => Self::Locked,
            Error::TooLarge(_) => Self::TooLarge,
            Error::Corrupt(_) | Error::DecoderFailed(_) => Self::Damaged,
            _ => Self::Unreadable,
        }
    }
}

#[derive(Default)]
pub struct Skipped {
    /// How many files, the first few names, and the latest path.
    by_reason: BTreeMap<Reason, (usize, Vec<String>, Vec<u8>)>,
    pub withheld: u64,
}

impl Skipped {
    pub fn add(&mut self, reason: Reason, path: &[u8]) {
        let (total, names, latest) = self.by_reason.entry(reason).or_default();
        if latest == path {
            return;
        }
        path.clone_into(latest);
        *total += 1;
        if names.len() < NAMED {
            let name = format!("\"{}\"", escape(path));
            if names.iter().map(String::len).sum::<usize>() + name.len() <= NAMES_BYTES {
                names.push(name);
            }
        }
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        let denied = (self.withheld > 0)
            .then(|| format!("Skipped by the deny patterns: {}.", self.withheld));
        let notes = self
            .by_reason
            .into_iter()
            .map(|(reason, (total, names, _))| match total - names.len() {
                0 => format!("{}: {}.", reason.wording(), names.join(", ")),
                _ if names.is_empty() => format!("{}: {total}.", reason.wording()),
                more => format!(
                    "{}: {} and {more} more.",
                    reason.wording(),
                    names.join(", ")
                ),
            });
        notes.chain(denied)
    }
}

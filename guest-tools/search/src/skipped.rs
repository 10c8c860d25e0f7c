//! What was not searched, and why: "no matches" must never mean "did not look".

use filecell_sdk::{Error, escape};
use std::collections::BTreeMap;

/// The most that the notes take.
pub const MAX_BYTES: usize = 2200;
const MAX_NAMES: usize = 3;
const NAMES_BYTES: usize = 70;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Ignored,
    Binary,
    Link,
    Special,
    Locked,
    TooLarge,
    Unpacked,
    Nesting,
    Members,
    Denied,
    Damaged,
    Unreadable,
    Pictures,
    Incomplete,
    ContainerNotes,
    Undecoded,
    NotUtf8,
    LongLine,
    Changed,
}

impl Reason {
    fn label(self) -> &'static str {
        match self {
            Self::Ignored => "Skipped by .gitignore, or git's own",
            Self::Binary => "Skipped as binary",
            Self::Link => "Skipped as links",
            Self::Special => "Skipped as pipes or devices",
            Self::Locked => "Skipped as locked by a password",
            Self::TooLarge => "Skipped as too large to decode",
            Self::Unpacked => "Left at the unpacked limit",
            Self::Nesting => "Left at the nesting limit",
            Self::Members => "Left at the members limit",
            Self::Denied => "Skipped, as the content is denied",
            Self::ContainerNotes => "Some members may be left out (read says why), in",
            Self::Undecoded => "Not decodable, so only the source was searched",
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
            Error::TooLarge(excess) => match excess.limit.as_str() {
                "unpacked" => Self::Unpacked,
                "nesting" => Self::Nesting,
                "members" => Self::Members,
                _ => Self::TooLarge,
            },
            Error::Denied(_) => Self::Denied,
            Error::Corrupt(_) | Error::DecoderFailed(_) => Self::Damaged,
            _ => Self::Unreadable,
        }
    }
}

/// The files that a search passed over, in whole or in part.
#[derive(Default)]
pub struct Skipped {
    by_reason: BTreeMap<Reason, Group>,
    /// Entries that deny patterns kept out. They are counted, but never named.
    pub withheld: u64,
}

#[derive(Default)]
struct Group {
    count: usize,
    /// The first few, quoted.
    names: Vec<String>,
    /// Each page of a document can report the same reason, and the file must count once.
    last_path: Vec<u8>,
}

impl Skipped {
    pub fn add(&mut self, reason: Reason, path: &[u8]) {
        let group = self.by_reason.entry(reason).or_default();
        if group.last_path == path {
            return;
        }
        path.clone_into(&mut group.last_path);
        group.count += 1;
        if group.names.len() < MAX_NAMES {
            let name = format!("\"{}\"", escape(path));
            let used: usize = group.names.iter().map(String::len).sum();
            if used + name.len() <= NAMES_BYTES {
                group.names.push(name);
            }
        }
    }

    /// One sentence for each reason.
    pub fn notes(self) -> Vec<String> {
        let mut notes = Vec::new();
        for (reason, group) in self.by_reason {
            let (label, names) = (reason.label(), group.names.join(", "));
            notes.push(match group.count - group.names.len() {
                0 => format!("{label}: {names}."),
                _ if names.is_empty() => format!("{label}: {}.", group.count),
                more => format!("{label}: {names} and {more} more."),
            });
        }
        if self.withheld > 0 {
            notes.push(format!("Skipped by the deny patterns: {}.", self.withheld));
        }
        notes
    }
}

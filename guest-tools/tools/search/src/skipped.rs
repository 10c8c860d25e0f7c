//! What was not searched, and why: "no matches" must never mean "did not look".

use filecell_paging::count;
use filecell_sdk::Error;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most that the notes take, and the counts in a cursor.
pub const MAX_BYTES: usize = 3750;
const MAX_NAMES: usize = 3;
const NAMES_BYTES: usize = 70;

macro_rules! reasons {
    ($($reason:ident = $label:literal,)*) => {
        #[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum Reason {
            $($reason,)*
        }

        impl Reason {
            const ALL: &[Self] = &[$(Self::$reason,)*];

            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$reason => $label,)*
                }
            }
        }
    };
}

reasons! {
    Ignored = "Skipped by .gitignore, or git's own",
    OtherCase = "Missed by the glob only by letter case",
    Binary = "Skipped as binary",
    Scanned = "Scanned pages have no text to search, so skipped (read shows them)",
    Link = "Skipped as links",
    Special = "Skipped as pipes or devices",
    Locked = "Skipped as locked by a password",
    TooLarge = "Skipped as too large to decode",
    TimeLimit = "Left at the time limit",
    MemoryLimit = "Left at the decoder's memory limit",
    Crashed = "Left when the decoder crashed",
    Unpacked = "Left at the unpacked limit",
    Nesting = "Left at the nesting limit",
    Members = "Left at the members limit",
    Denied = "Skipped, as the content is denied",
    Damaged = "Skipped as damaged",
    Unreadable = "Skipped as unreadable",
    Pictures = "Scanned pages have no text to search, so searched in part",
    Illegible = "Some writing could not be recognised (read says why)",
    Incomplete = "Some text could not be read",
    ContainerNotes = "Some members may be left out (read says why)",
    Undecoded = "Not decodable, so only the source was searched",
    NotUtf8 = "Not UTF-8, so only ASCII can match until encoding is given",
    NotInEncoding = "Seemingly not in the encoding that was used",
    LongLine = "Lines over 4 MiB were searched in parts",
    Unwrapped = "The pattern is too large to be matched across line wraps",
    Changed = "Changed meanwhile, so searched from the start",
}

impl From<&Error> for Reason {
    fn from(error: &Error) -> Self {
        match error {
            Error::UnsupportedFormat(_) => Self::Binary,
            Error::NotRegularFile(_) => Self::Special,
            Error::PasswordRequired(_) => Self::Locked,
            Error::TooLarge(_) => Self::TooLarge,
            Error::ResourceLimit(stop) => match stop.limit.as_str() {
                "unpacked" => Self::Unpacked,
                "nesting" => Self::Nesting,
                "members" => Self::Members,
                _ => Self::MemoryLimit,
            },
            Error::Corrupt(_) => Self::Damaged,
            Error::Timeout(_) | Error::Unfinished(_) => Self::TimeLimit,
            Error::ToolCrashed(_) | Error::DecoderFailed(_) => Self::Crashed,
            _ if error.is_denial() => Self::Denied,
            _ => Self::Unreadable,
        }
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        Self::from(&error)
    }
}

/// A set of reasons that is short in a cursor.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub struct Reasons(u32);

impl Reasons {
    pub fn insert(&mut self, reason: Reason) {
        self.0 |= Self::from(reason).0;
    }

    pub fn iter(self) -> impl Iterator<Item = Reason> {
        Reason::ALL
            .iter()
            .copied()
            .filter(move |reason| self.0 & Self::from(*reason).0 != 0)
    }
}

impl From<Reason> for Reasons {
    fn from(reason: Reason) -> Self {
        Self(1 << reason as u32)
    }
}

/// What all the pages of a search have counted. A cursor carries it on.
#[derive(Default, Deserialize, Serialize)]
pub struct Counts {
    pub matching_lines: u64,
    pub matching_files: u64,
    /// Wholly or in part.
    pub searched: u64,
    pub partial_files: u64,
    /// Those with text that was recognised from pixels.
    pub recognised: u64,
    pub skipped_files: u64,
    pub skipped_folders: u64,
    /// Entries that deny patterns kept out. They are counted, but never named.
    pub withheld: u64,
    by_reason: BTreeMap<Reason, u64>,
}

impl Counts {
    /// `None` if nothing was.
    pub fn left_out(&self) -> Option<String> {
        let skipped = [
            (self.skipped_files, "file"),
            (self.skipped_folders, "directory"),
            (self.withheld, "denied entry"),
        ];
        let parts = Vec::from_iter(
            skipped
                .into_iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, noun)| count(number, noun)),
        );
        let skipped = if parts.is_empty() {
            "0 files".into()
        } else {
            parts.join(", ")
        };
        match self.partial_files {
            0 if parts.is_empty() => None,
            0 => Some(format!("Not searched: {skipped}.")),
            partial => Some(format!(
                "Not searched: {skipped}. Searched only in part: {}.",
                count(partial, "file")
            )),
        }
    }
}

pub struct Skipped {
    pub counts: Counts,
    /// The first few of this page, quoted.
    names: BTreeMap<Reason, Vec<String>>,
}

impl Skipped {
    pub fn new(counts: Counts) -> Self {
        Self {
            counts,
            names: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, reason: Reason, name: &str) {
        *self.counts.by_reason.entry(reason).or_default() += 1;
        let names = self.names.entry(reason).or_default();
        let used: usize = names.iter().map(String::len).sum();
        if names.len() < MAX_NAMES && used + name.len() + 2 <= NAMES_BYTES {
            names.push(format!("\"{name}\""));
        }
    }

    /// One sentence for each reason.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (reason, number) in &self.counts.by_reason {
            let (label, names) = (reason.label(), self.names_for(*reason));
            notes.push(match names.len() as u64 {
                0 => format!("{label}: {number}."),
                named if named == *number => format!("{label}: {}.", names.join(", ")),
                _ => format!("{label}: {number}, such as {}.", names.join(", ")),
            });
        }
        if self.counts.withheld > 0 {
            notes.push(format!(
                "Skipped by the deny patterns: {}.",
                self.counts.withheld
            ));
        }
        notes
    }

    /// Whether the notes count more than they name.
    pub fn has_unnamed(&self) -> bool {
        let mut reasons = self.counts.by_reason.iter();
        reasons.any(|(reason, number)| (self.names_for(*reason).len() as u64) < *number)
    }

    fn names_for(&self, reason: Reason) -> &[String] {
        self.names.get(&reason).map_or(&[], Vec::as_slice)
    }
}

//! The decoders that a call can use, and which of them are offered a file.

use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limit};
use crate::sandbox::caches::Candidate;
use crate::sandbox::caches::text::TextCache;
use crate::sandbox::caches::unpacked::Unpacked;
use crate::sandbox::context::CallContext;
use crate::sandbox::decoder::Decoder;
use crate::sandbox::format::Format;
use filecell_fs::{FsError, Source};
use filecell_util::lru::Caches;

/// A host's decoders, in the order in which they are tried, and what they have lately decoded.
#[derive(Default)]
pub struct Decoders {
    pub(in crate::sandbox) list: Vec<Decoder>,
    pub(super) text: TextCache,
    pub(in crate::sandbox) unpacked: Unpacked,
}

/// The decoders to try on a file, in order.
pub(in crate::sandbox) struct Offer {
    pub candidates: Vec<Candidate>,
    /// What to report if they all decline, because the file is too large for another.
    pub too_large: Option<Failure>,
}

/// What a file's start says about it.
pub(in crate::sandbox) enum Head {
    Plain(Vec<u8>),
    /// With the decoders that match it. It could be a container, whose bytes must be checked before
    /// they are given out.
    Offered(Vec<Candidate>),
}

impl Head {
    pub fn plain(self) -> Option<Vec<u8>> {
        match self {
            Self::Plain(bytes) => Some(bytes),
            Self::Offered(_) => None,
        }
    }
}

impl Decoders {
    pub fn new(list: Vec<Decoder>, limits: &EffectiveLimits) -> Self {
        Self {
            list,
            text: TextCache::new(limits.as_usize(Limit::TextCache)),
            unpacked: Unpacked::default(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Decoder> {
        self.list.iter()
    }

    /// Has the caches give way with these, and those on the disk with the process's others.
    pub fn give_way_with(&self, in_memory: &Caches) {
        self.text.give_way_with(in_memory);
        self.unpacked.give_way_with(in_memory);
    }

    /// The decoders whose formats match the file's start or its name.
    pub(in crate::sandbox) fn matching(
        &self,
        source: &Source,
        as_document: bool,
    ) -> Result<Vec<Candidate>, Failure> {
        let matching = self.matching_as(source, source.name(), as_document)?;
        // Most files are plain text. Noting that here spares their first read a second look.
        if matching.is_empty() && source.name() == source.stored_name() {
            source.mark_cleared();
        }
        Ok(matching)
    }

    /// Those of them that could find other files in it.
    pub(in crate::sandbox) fn unpackers(&self, source: &Source) -> Result<Vec<Candidate>, Failure> {
        let mut matching = self.matching(source, false)?;
        matching.retain(|candidate| self.list[candidate.decoder].abilities().unpacks);
        Ok(matching)
    }

    /// As [`Self::matching`], if the file had this name.
    pub(in crate::sandbox) fn matching_as(
        &self,
        source: &Source,
        name: &[u8],
        as_document: bool,
    ) -> Result<Vec<Candidate>, Failure> {
        let length = source.size().min(Format::HEAD_BYTES as u64) as usize;
        let head = source
            .read_at(0, length)
            .map_err(|error| Failure::from_fs(&source.display(), error))?;
        Ok(self.matching_head(&head, name, as_document).collect())
    }

    fn matching_head(
        &self,
        head: &[u8],
        name: &[u8],
        as_document: bool,
    ) -> impl Iterator<Item = Candidate> {
        let head = &head[..head.len().min(Format::HEAD_BYTES)];
        let views = [false, true]
            .into_iter()
            .filter(move |view| as_document || !view);
        let all = views.flat_map(|as_document| {
            (0..self.list.len()).map(move |decoder| Candidate {
                decoder,
                as_document,
            })
        });
        all.filter(move |candidate| {
            let mut formats = self.list[candidate.decoder].abilities().formats.iter();
            !head.is_empty()
                && formats.any(|format| {
                    format.on_request == candidate.as_document && format.matches(head, name)
                })
        })
    }

    /// Whether any decoder would be offered the file.
    pub fn may_decode(&self, source: &Source) -> bool {
        self.matching(source, false)
            .is_ok_and(|matching| !matching.is_empty())
    }

    /// For decoding outside a tool's run, which would see to this.
    pub(super) fn watch_guests(&self) -> impl Sized + use<'_> {
        self.list.first().map(Decoder::watch_guests)
    }

    pub fn keeps_text(&self) -> bool {
        self.text.max_bytes() > 0
    }

    /// Reads up to `length` of a file's first bytes, and sees whether they may be given out.
    pub(in crate::sandbox) fn head(&self, source: &Source, length: usize) -> Result<Head, FsError> {
        let wanted = length.max(Format::HEAD_BYTES) as u64;
        let mut head = source.read_at(0, source.size().min(wanted) as usize)?;
        let matching = Vec::from_iter(self.matching_head(&head, source.name(), false));
        // A link must not be able to hide what a file is.
        let is_hidden = || {
            source.name() != source.stored_name()
                && self
                    .matching_head(&head, source.stored_name(), false)
                    .next()
                    .is_some()
        };
        if !matching.is_empty() || is_hidden() {
            return Ok(Head::Offered(matching));
        }
        source.mark_cleared();
        head.truncate(length);
        Ok(Head::Plain(head))
    }

    /// Applies the `decode` limit. Once the file is too large for one decoder, only those that stream
    /// are left, since another must not read what may be the first one's format.
    pub(in crate::sandbox) fn offer(
        &self,
        call: &CallContext,
        source: &Source,
        mut candidates: Vec<Candidate>,
    ) -> Offer {
        let mut too_large = None;
        candidates.retain(|candidate| {
            let decoder = &self.list[candidate.decoder];
            if decoder.abilities().streams {
                return true;
            }
            let (allowed, size) = (decoder.limits_in(call).get(Limit::Decode), source.size());
            if too_large.is_none() && size > allowed {
                too_large = Some(Failure::too_large(
                    &source.display(),
                    Limit::Decode,
                    allowed,
                    Some(size),
                ));
            }
            too_large.is_none()
        });
        Offer {
            candidates,
            too_large,
        }
    }
}

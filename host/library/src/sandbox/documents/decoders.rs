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

    /// Up to `length` of a file's first bytes, unless a decoder is offered it. Such a file could be a
    /// container, whose bytes must be checked before they are given out.
    pub(in crate::sandbox) fn plain_head(
        &self,
        source: &Source,
        length: usize,
    ) -> Result<Option<Vec<u8>>, FsError> {
        let wanted = length.max(Format::HEAD_BYTES) as u64;
        let mut head = source.read_at(0, source.size().min(wanted) as usize)?;
        // A link must not be able to hide what a file is.
        let is_offered = |name| self.matching_head(&head, name, false).next().is_some();
        if is_offered(source.name())
            || (source.name() != source.stored_name() && is_offered(source.stored_name()))
        {
            return Ok(None);
        }
        source.mark_cleared();
        head.truncate(length);
        Ok(Some(head))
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

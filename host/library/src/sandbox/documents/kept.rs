//! Looking for a file's text in memory and then on the disk, and putting it there.

use super::decoders::Decoders;
use crate::failure::Failure;
use crate::sandbox::caches::decoded::Decoded;
use crate::sandbox::caches::text::{Outcome, Slot};
use crate::sandbox::caches::{Candidate, Key, SHAPING_LIMITS, stored};
use crate::sandbox::context::CallContext;
use crate::text_store::Entry;
use filecell_fs::Source;
use filecell_util::unblock_if_large;
use std::sync::Arc;

/// A decoder that streams may need only a few bytes of a large archive or video. So such a file is
/// not hashed, and its text is kept for that one version of it.
const MAX_HASHED_IF_STREAMED: u64 = 16 << 20;
/// The longest entry that a quick look loads.
const MAX_QUICK_BYTES: u64 = 1 << 20;

/// One file, as the caches see it.
pub(super) struct Lookup<'a> {
    pub decoders: &'a Decoders,
    pub call: &'a CallContext,
    pub source: &'a Arc<Source>,
    pub password: Option<&'a str>,
    pub candidates: &'a [Candidate],
}

/// What is kept of a file, and where more can be.
#[derive(Default)]
pub(super) struct Found {
    pub outcome: Option<Outcome>,
    /// `None` if it is not kept after this call.
    pub slot: Option<Slot>,
    /// With the recipe. `None` if the disk has no part in this, or the outcome has its entry already.
    entry: Option<(Entry, String)>,
    is_from_disk: bool,
    /// A reference has led to the entry.
    is_claimed: bool,
}

impl Lookup<'_> {
    /// A quick look hashes nothing for the disk, and loads nothing large.
    pub async fn find(&self, is_quick: bool) -> Result<Found, Failure> {
        let key = Key::new(self.call, self.source, self.password, self.candidates);
        let (slot, outcome) = self.decoders.text.find(key, self.source).await?;
        let needs_entry = match &outcome {
            Some(Outcome::Decoded(decoded)) => decoded.entry.get().is_none(),
            Some(Outcome::Declined) => false,
            None => slot.is_some(),
        };
        let mut found = Found {
            outcome,
            slot,
            ..Found::default()
        };
        let store = self
            .call
            .text_store_for(self.source, self.password.is_some());
        let Some(store) = store.filter(|_| needs_entry) else {
            return Ok(found);
        };
        let recipe = self.recipe();
        let by_version = store.entry_by_version(self.source, &recipe);
        found.is_claimed = by_version.is_some();
        let entry = match by_version {
            Some(entry) => entry,
            None if is_quick => return Ok(Found::default()),
            None => store.entry_by_content(&self.content().await?, &recipe),
        };
        if found.outcome.is_none()
            && let Some(decoded) = self.load(entry.clone(), is_quick).await
        {
            found.outcome = Some(Outcome::Decoded(decoded.into()));
            found.is_from_disk = true;
        }
        found.entry = Some((entry, recipe));
        Ok(found)
    }

    /// `None` if the entry is absent or damaged, or if the call has no room for it.
    async fn load(&self, entry: Entry, is_quick: bool) -> Option<Decoded> {
        let size = entry.size()?;
        let memory = self.call.memory.as_ref()?;
        if (is_quick && size > MAX_QUICK_BYTES) || !memory.try_take(size as usize) {
            return None;
        }
        let _held = memory.holding(size as usize);
        let (candidates, max_bytes) = (self.candidates.to_vec(), self.decoders.text.max_bytes());
        let load = move || stored::load(&entry, size, &candidates, max_bytes);
        unblock_if_large(size, load).await
    }

    /// Keeps what was found, or what the decoders made of the file instead.
    pub async fn keep(&self, found: Found, outcome: &Outcome) -> Option<Slot> {
        let slot = found.slot?;
        self.decoders.text.put(slot.clone(), outcome.clone());
        if let (Outcome::Decoded(decoded), Some((entry, recipe)), Some(files)) =
            (outcome, found.entry, &self.call.files)
            && slot.is_settled()
        {
            let is_claimed = (found.is_claimed && found.is_from_disk)
                || entry.claim(&files.root, self.source, &recipe);
            // Calls share a document, and only the first to give it an entry writes what it has.
            let is_first = is_claimed && decoded.entry.set(entry.clone()).is_ok();
            if is_first && !found.is_from_disk {
                self.save(entry, decoded.clone()).await;
            }
        }
        Some(slot)
    }

    async fn save(&self, entry: Entry, decoded: Arc<Decoded>) {
        let (candidates, max_bytes) = (self.candidates.to_vec(), self.decoders.text.max_bytes());
        let bytes = decoded.memory_bytes() as u64;
        let save = move || stored::save(&entry, &decoded, &candidates, max_bytes);
        unblock_if_large(bytes, save).await;
    }

    /// All that shapes the text, besides the file's content.
    fn recipe(&self) -> String {
        let decoders = self.candidates.iter().map(|candidate| {
            let decoder = &self.decoders.list[candidate.decoder];
            let limits = decoder.limits_in(self.call);
            (
                decoder.sha256(),
                candidate.as_document,
                SHAPING_LIMITS.map(|limit| limits.get(limit)),
            )
        });
        let models = self.call.recogniser().map(|recogniser| recogniser.digest());
        serde_json::json!([stored::FORMAT, Vec::from_iter(decoders), models]).to_string()
    }

    async fn content(&self) -> Result<Vec<u8>, Failure> {
        let (file, size) = (self.source.clone(), self.source.size());
        let streams =
            |candidate: &Candidate| self.decoders.list[candidate.decoder].abilities().streams;
        if size > MAX_HASHED_IF_STREAMED
            && file.outermost_container().is_none()
            && self.candidates.iter().any(streams)
        {
            return Ok([&file.version().portable_bytes(), file.path()].concat());
        }
        let hashed = unblock_if_large(size, move || file.sha256()).await;
        hashed
            .map(String::into_bytes)
            .map_err(|error| Failure::from_fs(&self.source.display(), error))
    }
}

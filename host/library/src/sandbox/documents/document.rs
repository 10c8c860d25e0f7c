//! The pages of one open document, from the cache or from its decoder.

use super::decoders::Decoders;
use crate::failure::{Failure, Problem};
use crate::limits::Limit;
use crate::sandbox::bindings::pages::{Bookmark, Overview, Picture, Region, Size, View};
use crate::sandbox::caches::decoded::{Decoded, memory_bytes};
use crate::sandbox::caches::stored;
use crate::sandbox::caches::text::{Outcome, Slot};
use crate::sandbox::context::CallContext;
use crate::sandbox::decoder::{DecodedPage, Opening, Session, changed_meanwhile};
use filecell_fs::Source;
use filecell_util::unblock_if_large;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// Opening takes longer the more pages there are. Reading ahead for this many times as long keeps
/// the cost of paging a whole document in step with its length.
const READ_AHEAD_FACTOR: u32 = 16;
/// However quick the opening was, text for this many answers is read.
const MIN_READ_AHEAD_ANSWERS: usize = 2;
const MAX_READ_AHEAD_BYTES: usize = 4 << 20;
/// A decoder cannot go on in a page where an earlier call stopped. So a very long page is decoded at
/// most twice: this far for the first answers, and then whole.
const START_BYTES: u64 = 1 << 20;

/// All that is needed to open the document again.
pub(super) struct Origin {
    pub decoders: Arc<Decoders>,
    pub call: Arc<CallContext>,
    pub source: Arc<Source>,
    pub password: Option<String>,
    /// `None` if it is not kept after this call.
    pub slot: Option<Slot>,
}

pub(in crate::sandbox) struct Document {
    origin: Origin,
    decoded: Arc<Decoded>,
    /// While it rests, its pages, for as long as the cache keeps them.
    resting: Weak<Decoded>,
    /// Not started for as long as the cache has the pages that are asked for.
    session: Option<Session>,
    /// The page that was last asked for, which the cache may drop meanwhile.
    current: Option<Arc<DecodedPage>>,
}

impl Document {
    pub(super) fn new(origin: Origin, decoded: Arc<Decoded>, session: Option<Session>) -> Self {
        Self {
            origin,
            decoded,
            resting: Weak::new(),
            session,
            current: None,
        }
    }

    pub fn overview(&self) -> &Overview {
        &self.decoded.overview
    }

    /// Lets go of its decoder and its pages, since a call is admitted with room for one document.
    pub fn rest(&mut self) {
        let empty = Decoded::new(self.decoded.taker, self.overview().clone());
        let own = std::mem::replace(&mut self.decoded, empty.into());
        if self.resting.strong_count() == 0 {
            self.resting = Arc::downgrade(&own);
        }
        (self.session, self.current) = (None, None);
    }

    /// A page, with all of its bytes or at least the first `wanted`.
    pub async fn page(
        &mut self,
        number: u32,
        view: View,
        wanted: u64,
    ) -> Result<&DecodedPage, Failure> {
        if let Some(kept) = std::mem::take(&mut self.resting).upgrade() {
            self.decoded = kept;
        }
        let previous = self.current.take();
        // A call that reads on past the pages that were kept is paging through the whole document.
        let is_paging = self.session.is_none()
            && previous
                .as_ref()
                .is_some_and(|page| page.number.checked_add(1) == Some(number));
        let serves = |page: &Arc<DecodedPage>| {
            (page.number, page.view) == (number, view)
                && (page.is_whole || page.text.len() as u64 >= wanted)
        };
        let known = previous
            .filter(serves)
            .or_else(|| self.decoded.page(number, view).filter(serves));
        let page = match known {
            Some(page) => page,
            // Boxed, so that a page from the cache does not carry this large future.
            None => Box::pin(self.decode(number, view, wanted, is_paging)).await?,
        };
        Ok(self.current.insert(page))
    }

    async fn decode(
        &mut self,
        number: u32,
        view: View,
        wanted: u64,
        is_paging: bool,
    ) -> Result<Arc<DecodedPage>, Failure> {
        let started = Instant::now();
        let session = self.session_for(number).await?;
        let time_to_open = started.elapsed();
        let enough = if wanted <= START_BYTES {
            START_BYTES
        } else {
            u64::MAX
        };
        let page = Arc::new(session.page(number, view, enough).await?);
        self.keep(page.clone()).await;
        if is_paging {
            self.read_ahead(&page, READ_AHEAD_FACTOR * time_to_open)
                .await;
        }
        Ok(page)
    }

    async fn keep(&mut self, page: Arc<DecodedPage>) {
        let Origin {
            decoders,
            source,
            slot,
            ..
        } = &self.origin;
        // A page of a file that is being written is not one of the content that it would be kept under.
        let Some(slot) = slot.as_ref().filter(|_| source.is_unchanged()) else {
            return;
        };
        let (decoded, max_bytes) = (&self.decoded, decoders.text.max_bytes());
        decoded.add(page.clone(), max_bytes);
        decoders
            .text
            .put(slot.clone(), Outcome::Decoded(decoded.clone()));
        if let Some(entry) = decoded.entry.get().cloned() {
            let bytes = page.text.len() as u64;
            unblock_if_large(bytes, move || stored::save_page(&entry, &page, max_bytes)).await;
        }
    }

    pub async fn bookmarks(&mut self) -> Result<Vec<Bookmark>, Failure> {
        let pages = 1..=self.overview().page_count;
        if pages.is_empty() {
            return Ok(Vec::new());
        }
        let mut bookmarks = self.session_for(1).await?.bookmarks().await?;
        bookmarks.retain(|bookmark| pages.contains(&bookmark.page));
        Ok(bookmarks)
    }

    fn can_draw(&self) -> bool {
        self.origin.decoders.list[self.decoded.taker.decoder]
            .abilities()
            .draws
    }

    pub async fn page_size(&mut self, number: u32) -> Result<Option<Size>, Failure> {
        if !self.can_draw() {
            return Ok(None);
        }
        self.session_for(number).await?.page_size(number).await
    }

    pub async fn draw(&mut self, number: u32, region: Option<Region>) -> Result<Picture, Failure> {
        if !self.can_draw() {
            let detail = "it cannot be drawn; leave view out to get its text";
            return Err(Failure::UnsupportedFormat(Problem::new(
                &self.origin.source.display(),
                detail,
            )));
        }
        let is_range = |from: f64, to: f64| 0.0 <= from && from < to && to <= 1.0;
        if region.is_some_and(|part| {
            !is_range(part.left, part.right) || !is_range(part.top, part.bottom)
        }) {
            return Err(Failure::argument(
                "region",
                "it is empty, or not within the page",
            ));
        }
        self.session_for(number).await?.draw(number, region).await
    }

    /// A decoder that can be asked for this page. One that has crashed is replaced.
    async fn session_for(&mut self, number: u32) -> Result<&mut Session, Failure> {
        let count = self.overview().page_count;
        if !(1..=count).contains(&number) {
            return Err(Failure::argument(
                "pages",
                format!("there is no page {number}; the file has {count}"),
            ));
        }
        // A broken one is dropped first, because the call was admitted with room for one document.
        let session = match self.session.take().filter(Session::is_usable) {
            Some(session) => session,
            None => {
                let Origin {
                    decoders,
                    call,
                    source,
                    password,
                    ..
                } = &self.origin;
                let taker = self.decoded.taker;
                let opening = Opening {
                    password: password.as_deref(),
                    as_document: taker.as_document,
                    encoding: None,
                };
                let opened = decoders.list[taker.decoder]
                    .open(call, source, opening)
                    .await?;
                opened.ok_or_else(|| changed_meanwhile(source))?.0
            }
        };
        Ok(self.session.insert(session))
    }

    /// A page that fails ends this quietly, and fails again when it is asked for.
    async fn read_ahead(&mut self, after: &DecodedPage, wanted_time: Duration) {
        let call = &self.origin.call;
        let (started, max_time) = (Instant::now(), call.time_left() / 8);
        let wanted_text = MIN_READ_AHEAD_ANSWERS * call.limits.as_usize(Limit::Text);
        let max_memory = MAX_READ_AHEAD_BYTES.min(self.origin.decoders.text.max_bytes() / 2);
        let (mut text, mut memory) = (after.text.len(), memory_bytes(after));
        // A scan is followed by more, and each would hold up this answer for seconds.
        let mut follows_scan = after.page.recognised;
        for number in (after.number..=self.overview().page_count).skip(1) {
            let elapsed = started.elapsed();
            let has_enough = elapsed >= wanted_time && text >= wanted_text;
            let is_known = self.decoded.page(number, after.view).is_some();
            if has_enough || is_known || follows_scan || elapsed >= max_time || memory >= max_memory
            {
                return;
            }
            let Some(session) = &mut self.session else {
                return;
            };
            let Ok(page) = session.page(number, after.view, START_BYTES).await else {
                return;
            };
            follows_scan = page.page.recognised;
            text += page.text.len();
            memory += memory_bytes(&page);
            self.keep(page.into()).await;
        }
    }
}

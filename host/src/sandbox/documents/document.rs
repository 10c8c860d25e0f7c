//! The pages of one open document, from its bookmark or from its decoder.

use super::bookmark::{self, Bookmark, Key};
use super::decoders::{Candidate, Decoders};
use crate::failure::Failure;
use crate::fs::Source;
use crate::limits::Limit;
use crate::sandbox::bindings::areas::{Region, Size};
use crate::sandbox::bindings::members::Kind;
use crate::sandbox::bindings::pages::{Outline, Picture};
use crate::sandbox::context::CallContext;
use crate::sandbox::decoder::{DecodedPage, Opening, Overview, Session, changed_meanwhile};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Opening takes longer the more pages there are. Reading ahead for this many times as long keeps
/// the cost of paging a whole document in step with its length.
const READ_AHEAD_FACTOR: u32 = 16;
/// However quick the opening was, text for this many answers is read.
const MIN_READ_AHEAD_ANSWERS: usize = 2;
const MAX_READ_AHEAD_BYTES: usize = 4 << 20;

/// All that is needed to open the document again.
pub(super) struct Origin {
    pub decoders: Arc<Decoders>,
    pub taker: Candidate,
    pub call: Arc<CallContext>,
    pub source: Arc<Source>,
    pub password: Option<String>,
    pub key: Key,
}

pub(in crate::sandbox) struct Document {
    origin: Origin,
    overview: Overview,
    /// Not started for as long as a bookmark has the pages that are asked for.
    session: Option<Session>,
    /// The page that was last asked for, and any that were read ahead.
    pages: VecDeque<DecodedPage>,
    /// The bytes of text that this call was given.
    served_bytes: usize,
}

impl Document {
    pub(super) fn new(
        origin: Origin,
        session: Option<Session>,
        overview: Overview,
        pages: VecDeque<DecodedPage>,
    ) -> Self {
        Self {
            origin,
            overview,
            session,
            pages,
            served_bytes: 0,
        }
    }

    pub fn outline(&self) -> &Outline {
        &self.overview.outline
    }

    /// `None` if it is no container.
    pub fn kind(&self) -> Option<Kind> {
        self.overview.kind
    }

    pub async fn page(&mut self, number: u32) -> Result<&DecodedPage, Failure> {
        // A call that reads on past the end of its bookmark is paging through the whole document.
        let is_paging = self.session.is_none()
            && self.served_bytes > 0
            && self
                .pages
                .back()
                .is_some_and(|last| last.number.checked_add(1) == Some(number));
        while self
            .pages
            .pop_front_if(|page| page.number != number)
            .is_some()
        {}
        if self.pages.is_empty() {
            let started = Instant::now();
            let session = self.session_for(number).await?;
            let time_to_open = started.elapsed();
            let page = session.page(number).await?;
            self.pages.push_back(page);
            if is_paging {
                self.read_ahead(number, READ_AHEAD_FACTOR * time_to_open)
                    .await;
            }
        }
        Ok(&self.pages[0])
    }

    /// A part of a page's text.
    pub async fn text(
        &mut self,
        number: u32,
        offset: u64,
        length: u64,
    ) -> Result<Vec<u8>, Failure> {
        let text = self.page(number).await?.text.as_bytes();
        let clamp = |at: u64| at.min(text.len() as u64) as usize;
        let part = text[clamp(offset)..clamp(offset.saturating_add(length))].to_vec();
        self.served_bytes += part.len();
        Ok(part)
    }

    pub async fn picture(&mut self, number: u32) -> Result<Picture, Failure> {
        self.session_for(number).await?.picture(number).await
    }

    pub async fn page_size(&mut self, number: u32) -> Result<Option<Size>, Failure> {
        self.session_for(number).await?.page_size(number).await
    }

    pub async fn draw_region(&mut self, number: u32, region: Region) -> Result<Picture, Failure> {
        let is_range = |from: f64, to: f64| 0.0 <= from && from < to && to <= 1.0;
        if !is_range(region.left, region.right) || !is_range(region.top, region.bottom) {
            return Err(Failure::argument(
                "region",
                "it is empty, or not within the page",
            ));
        }
        self.session_for(number)
            .await?
            .draw_region(number, region)
            .await
    }

    /// A decoder that can be asked for this page. One that has crashed is replaced.
    async fn session_for(&mut self, number: u32) -> Result<&mut Session, Failure> {
        let count = self.outline().count;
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
                    taker,
                    call,
                    source,
                    password,
                    ..
                } = &self.origin;
                let opening = Opening {
                    password: password.as_deref(),
                    as_document: taker.as_document,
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
    async fn read_ahead(&mut self, after: u32, wanted_time: Duration) {
        let Some(session) = &mut self.session else {
            return;
        };
        let call = &self.origin.call;
        let (started, max_time) = (Instant::now(), call.time_left() / 8);
        let wanted_text = MIN_READ_AHEAD_ANSWERS * call.limits.as_usize(Limit::Text);
        let (mut text, mut memory) = (
            self.pages[0].text.len(),
            bookmark::memory_bytes(&self.pages[0]),
        );
        for number in (after..=self.overview.outline.count).skip(1) {
            let elapsed = started.elapsed();
            let has_enough = elapsed >= wanted_time && text >= wanted_text;
            if has_enough || elapsed >= max_time || memory >= MAX_READ_AHEAD_BYTES {
                return;
            }
            let Ok(page) = session.page(number).await else {
                return;
            };
            text += page.text.len();
            memory += bookmark::memory_bytes(&page);
            self.pages.push_back(page);
        }
    }

    /// Whether the answer is likely to have been full, with more of the document left.
    fn expects_another_call(&self) -> bool {
        let Some(page) = self.pages.front() else {
            return false;
        };
        let answer_bytes = self.origin.call.limits.as_usize(Limit::Text);
        // When pages are short, a tool spends much of an answer on their markers.
        let has_read_much = self.served_bytes > answer_bytes / 8;
        page.text.len() > answer_bytes / 2 || (has_read_much && page.number < self.outline().count)
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        if self.expects_another_call() {
            let bookmark = Bookmark::Decoded {
                taker: self.origin.taker,
                overview: self.overview.clone(),
                pages: std::mem::take(&mut self.pages),
            };
            self.origin
                .decoders
                .bookmarks
                .put(self.origin.key.clone(), bookmark);
        }
    }
}

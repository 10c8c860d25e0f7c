//! The `documents` import: picks a decoder for a file, and serves its pages to a tool.

use super::bindings::decoder::exports::filecell::tool::decoding::DecodeError;
use super::bindings::tool::filecell::tool::documents;
use super::bindings::tool::filecell::tool::pages::{Outline, Page, Picture};
use super::decoder::{Decoded, Session};
use super::filesystem::Handle;
use super::guest::Guest;
use super::types::Locked;
use super::{Call, Decoder};
use crate::limits::Limit;
use crate::names::escape;
use crate::outcome::{Failure, Fault, problem};
use crate::recent::Recent;
use crate::tree::{OpenFile, Version};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use wasmtime::Result;
use wasmtime::component::Resource;

/// Decoded pages, kept for the call that goes on with them, by the file's version and the digest of
/// its password. Only a call that has the file open can name them.
pub(super) type Bookmarks = Recent<(Version, Option<String>), Bookmark>;

/// Opening takes longer the more pages there are. Reading ahead for this many times as long keeps
/// the cost of paging a whole document in step with its length.
const READ_AHEAD: u32 = 16;
const MOST_READ_AHEAD: usize = 4 << 20;

pub(super) struct Bookmark {
    decoder: usize,
    outline: Outline,
    pages: VecDeque<DecodedPage>,
}

struct DecodedPage {
    number: u32,
    page: Page,
    text: String,
}

/// A guest's handle on a document: which one of its call it is.
pub struct Ticket(u64);

#[derive(Default)]
pub(super) struct Reading {
    opened: u64,
    document: Option<Box<Document>>,
    /// Behind the last `decoder-failed` that the guest was given.
    pub failure: Option<Failure>,
}

impl Reading {
    pub fn is_open(&self) -> bool {
        self.document.is_some()
    }
}

struct Document {
    call: Arc<Call>,
    file: Arc<OpenFile>,
    password: Option<String>,
    decoder: usize,
    outline: Outline,
    /// Not started while a bookmark serves; gone after a trap.
    session: Option<Session>,
    /// The page last asked for, and any that were read ahead.
    pages: VecDeque<DecodedPage>,
    /// The bytes of text that this call was given.
    served: usize,
}

fn bookmark_key(file: &OpenFile, password: Option<&str>) -> (Version, Option<String>) {
    (
        Version::from(&file.stat),
        password.map(|password| crate::sha256(password.as_bytes())),
    )
}

impl DecodedPage {
    fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.text.len()
            + self.page.heading.len()
            + self.page.notes.iter().map(String::len).sum::<usize>()
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        // A tool spends much of an answer on page markers when the pages are short.
        let half_an_answer = self.call.limits.bytes(Limit::Text) / 2;
        let has_more = |page: &DecodedPage| {
            page.text.len() > half_an_answer
                || (self.served > half_an_answer / 4 && page.number < self.outline.count)
        };
        if self.pages.front().is_some_and(has_more) {
            let bytes = self
                .pages
                .iter()
                .map(DecodedPage::bytes)
                .chain(self.outline.notes.iter().map(String::len))
                .sum();
            let bookmark = Bookmark {
                decoder: self.decoder,
                outline: self.outline.clone(),
                pages: std::mem::take(&mut self.pages),
            };
            self.call.sandbox.bookmarks.put(
                bookmark_key(&self.file, self.password.as_deref()),
                bookmark,
                bytes,
            );
        }
    }
}

/// A decoder's answer as the tool should see it.
fn judge<T>(
    decoded: Decoded<T>,
    decoder: &Decoder,
    call: &Call,
    file: &OpenFile,
) -> Result<T, Failure> {
    let path = escape(&file.asked).into_owned();
    let inside = |failure: Failure| Failure::InDecoder {
        decoder: decoder.name.clone(),
        path: path.clone(),
        failure: failure.into(),
    };
    match decoded {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(DecodeError::NotMine)) => {
            Err(Fault::Corrupt(problem(&path, "it changed while it was being read")).into())
        }
        Ok(Err(DecodeError::Unsupported(detail))) => {
            Err(Fault::UnsupportedFormat(problem(&path, detail)).into())
        }
        Ok(Err(DecodeError::Locked(reason))) => {
            Err(Fault::PasswordRequired(Locked { path, reason }).into())
        }
        Ok(Err(DecodeError::Corrupt(detail))) => Err(Fault::Corrupt(problem(&path, detail)).into()),
        Ok(Err(DecodeError::Other(detail))) => {
            Err(Fault::DecoderFailed(problem(&path, detail)).into())
        }
        Ok(Err(DecodeError::TooLarge(detail))) => {
            let value = decoder.limits.over(&call.limits).get(Limit::DecoderMemory);
            Err(inside(Failure::Limit {
                limit: Limit::DecoderMemory,
                value,
                detail,
            }))
        }
        Err(failure @ Failure::Guest(_)) => Err(failure),
        Err(failure) => Err(inside(failure)),
    }
}

impl Document {
    async fn open(
        call: &Arc<Call>,
        file: Arc<OpenFile>,
        password: Option<String>,
    ) -> Result<Option<Box<Self>>, Failure> {
        let length = file.size().min(Decoder::HEAD as u64) as usize;
        let head = file
            .read_at(0, length)
            .map_err(|error| Fault::refused(&escape(&file.asked), error))?;
        for (index, decoder) in call.decoders.iter().enumerate() {
            if head.is_empty() || !decoder.is_offered(&head, &file.asked) {
                continue;
            }
            let allowed = decoder.limits.over(&call.limits).get(Limit::Decode);
            if file.size() > allowed {
                return Err(Fault::too_large(
                    &escape(&file.asked),
                    Limit::Decode,
                    allowed,
                    Some(file.size()),
                )
                .into());
            }
            let bookmark = call
                .sandbox
                .bookmarks
                .take(&bookmark_key(&file, password.as_deref()));
            let (session, outline, pages) = match bookmark
                .filter(|bookmark| bookmark.decoder == index)
            {
                Some(Bookmark { outline, pages, .. }) => {
                    decoder.note_use(call);
                    (None, outline, pages)
                }
                None => match Box::pin(decoder.open(call, file.clone(), password.as_deref())).await
                {
                    Ok(Err(DecodeError::NotMine)) => continue,
                    opened => judge(opened, decoder, call, &file)
                        .map(|(session, outline)| (Some(session), outline, VecDeque::new()))?,
                },
            };
            return Ok(Some(Box::new(Self {
                call: call.clone(),
                file,
                password,
                decoder: index,
                outline,
                session,
                pages,
                served: 0,
            })));
        }
        Ok(None)
    }

    /// The session is lent out, so that one which traps or is cut short is never used again.
    async fn lend_session(&mut self, number: u32) -> Result<Session, Failure> {
        if !(1..=self.outline.count).contains(&number) {
            return Err(Fault::argument(
                "pages",
                format!(
                    "there is no page {number}; the file has {}",
                    self.outline.count
                ),
            )
            .into());
        }
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        let decoder = &self.call.decoders[self.decoder];
        let opened = decoder
            .open(&self.call, self.file.clone(), self.password.as_deref())
            .await;
        judge(opened, decoder, &self.call, &self.file).map(|(session, _)| session)
    }

    fn take_back<T>(&mut self, session: Session, decoded: Decoded<T>) -> Result<T, Failure> {
        self.session = decoded.is_ok().then_some(session);
        judge(
            decoded,
            &self.call.decoders[self.decoder],
            &self.call,
            &self.file,
        )
    }

    async fn decode(&mut self, mut session: Session, number: u32) -> Result<DecodedPage, Failure> {
        let decoded = session.page(number).await;
        self.take_back(session, decoded)
            .map(|(page, text)| DecodedPage { number, page, text })
    }

    async fn page(&mut self, number: u32) -> Result<&DecodedPage, Failure> {
        let follows_bookmark = self.session.is_none()
            && self.served > 0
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
            let session = self.lend_session(number).await?;
            let patience = (READ_AHEAD * started.elapsed()).min(self.call.time_left() / 8);
            let page = self.decode(session, number).await?;
            self.pages.push_back(page);
            if follows_bookmark {
                self.read_ahead(number, patience).await;
            }
        }
        Ok(&self.pages[0])
    }

    /// A page that fails ends it quietly, and fails again when it is asked for.
    async fn read_ahead(&mut self, after: u32, patience: Duration) {
        let (started, mut bytes) = (Instant::now(), self.pages[0].bytes());
        for number in (after..=self.outline.count).skip(1) {
            let Some(session) = self
                .session
                .take_if(|_| started.elapsed() < patience && bytes < MOST_READ_AHEAD)
            else {
                return;
            };
            let Ok(page) = self.decode(session, number).await else {
                return;
            };
            bytes += page.bytes();
            self.pages.push_back(page);
        }
    }

    async fn picture(&mut self, number: u32) -> Result<Picture, Failure> {
        let mut session = self.lend_session(number).await?;
        let decoded = session.picture(number).await;
        self.take_back(session, decoded)
    }
}

impl Guest {
    fn document(&mut self, ticket: &Resource<Ticket>) -> Result<&mut Document> {
        let is_current = self.table.get(ticket)?.0 == self.reading.opened;
        let document = self.reading.document.as_deref_mut().filter(|_| is_current);
        document.ok_or_else(|| wasmtime::format_err!("it used a document after opening another"))
    }

    /// A guest's errors cannot say "crashed", so the host keeps the cause until the guest hands it back.
    fn relay<T>(&mut self, result: Result<T, Failure>) -> Result<T, Fault> {
        result.map_err(|failure| match failure {
            Failure::Guest(fault) => {
                self.reading.failure = None;
                fault
            }
            failure => {
                let path = if let Failure::InDecoder { path, .. } = &failure {
                    path.clone()
                } else {
                    String::new()
                };
                let detail = format!("its decoder ended with {}", failure.classify().0);
                self.reading.failure = Some(failure);
                Fault::DecoderFailed(problem(&path, detail))
            }
        })
    }
}

impl documents::Host for Guest {}

impl documents::HostDocument for Guest {
    async fn open(
        &mut self,
        file: Resource<Handle>,
        password: Option<String>,
    ) -> Result<Result<Option<Resource<Ticket>>, Fault>> {
        let file = match self.file(&file)? {
            Ok(file) => file,
            Err(fault) => return Ok(Err(fault)),
        };
        // First, because the call was admitted with room for one decoder.
        self.reading.document = None;
        self.reading.opened += 1;
        let opened = Document::open(&self.call, file, password).await;
        self.reading.document = match self.relay(opened) {
            Ok(Some(document)) => Some(document),
            other => return Ok(other.map(|_| None)),
        };
        Ok(Ok(Some(self.table.push(Ticket(self.reading.opened))?)))
    }

    fn outline(&mut self, ticket: Resource<Ticket>) -> Result<Outline> {
        Ok(self.document(&ticket)?.outline.clone())
    }

    async fn page(
        &mut self,
        ticket: Resource<Ticket>,
        number: u32,
    ) -> Result<Result<(Page, u64), Fault>> {
        let page = self
            .document(&ticket)?
            .page(number)
            .await
            .map(|page| (page.page.clone(), page.text.len() as u64));
        Ok(self.relay(page))
    }

    async fn text(
        &mut self,
        ticket: Resource<Ticket>,
        number: u32,
        offset: u64,
        length: u64,
    ) -> Result<Result<Vec<u8>, Fault>> {
        let document = self.document(&ticket)?;
        let text = document.page(number).await.map(|page| {
            let within = |at: u64| at.min(page.text.len() as u64) as usize;
            page.text.as_bytes()[within(offset)..within(offset.saturating_add(length))].to_vec()
        });
        document.served += text.as_ref().map_or(0, Vec::len);
        Ok(self.relay(text))
    }

    async fn picture(
        &mut self,
        ticket: Resource<Ticket>,
        number: u32,
    ) -> Result<Result<Picture, Fault>> {
        let picture = self.document(&ticket)?.picture(number).await;
        Ok(self.relay(picture))
    }

    fn drop(&mut self, ticket: Resource<Ticket>) -> Result<()> {
        if self.table.delete(ticket)?.0 == self.reading.opened {
            self.reading.document = None;
        }
        Ok(())
    }
}

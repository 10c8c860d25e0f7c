//! A decoder's instance with its file open.

use super::instance::Instance;
use super::state::{DecoderState, Sink};
use crate::failure::Failure;
use crate::sandbox::bindings::decoder::{Decoder, DecoderPre};
use crate::sandbox::bindings::decoding::{Contents, DecodeError, Written};
use crate::sandbox::bindings::pages::{
    Bookmark, Heading, Mark, Overview, Page, Picture, Region, Size, View,
};
use crate::sandbox::guest::Guest;
use filecell_fs::{Source, Spool};
use std::sync::Arc;
use wasmtime::component::ResourceAny;

pub(in crate::sandbox) struct Session {
    instance: Instance,
    exports: Decoder,
    file: ResourceAny,
}

/// How a file is to be opened.
#[derive(Clone, Copy)]
pub(in crate::sandbox) struct Opening<'a> {
    pub password: Option<&'a str>,
    /// Of members' names.
    pub encoding: Option<&'a str>,
    /// As one of the decoder's formats that are only decoded on request.
    pub as_document: bool,
}

#[derive(serde::Deserialize, serde::Serialize)]
pub(in crate::sandbox) struct DecodedPage {
    pub number: u32,
    pub view: View,
    pub page: Page,
    /// On the disk it lies beside the rest, so that it is never copied.
    #[serde(skip)]
    pub text: String,
    /// In order, and within the text.
    pub marks: Vec<Mark>,
    pub outline: Vec<Heading>,
    /// Otherwise `text` is only the start.
    pub is_whole: bool,
}

impl Session {
    pub(super) async fn open(
        name: &str,
        linked: &DecoderPre<DecoderState>,
        guest: Guest,
        source: Arc<Source>,
        opening: Opening<'_>,
    ) -> Result<Option<(Self, Overview)>, Failure> {
        let mut instance = Instance::new(name, linked.engine(), guest, source);
        instance.store.data_mut().has_password = opening.password.is_some();
        let timer = instance.start();
        let open = async {
            let exports = linked.instantiate_async(&mut instance.store).await?;
            let file = exports.filecell_tool_decoding().file();
            let opened = file
                .call_open(
                    &mut instance.store,
                    opening.password,
                    opening.as_document,
                    opening.encoding,
                )
                .await?;
            Ok((exports, opened))
        };
        let ran = timer.run(open).await;
        match instance.finish(ran)? {
            (exports, Ok((file, overview))) => Ok(Some((
                Self {
                    instance,
                    exports,
                    file,
                },
                overview,
            ))),
            (_, Err(DecodeError::NotMine)) => Ok(None),
            (_, Err(error)) => Err(instance.failure(error)),
        }
    }

    pub fn is_usable(&self) -> bool {
        !self.instance.is_broken
    }

    /// The decoder may stop after `enough` bytes.
    pub async fn page(
        &mut self,
        number: u32,
        view: View,
        enough: u64,
    ) -> Result<DecodedPage, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let store = &mut self.instance.store;
        store.data_mut().text = Some(Vec::new());
        let ran = timer
            .run(file.call_write_page(&mut *store, self.file, number, view, enough))
            .await;
        let bytes = store.data_mut().text.take().unwrap_or_default();
        store.data_mut().guest.memory.end_streaming();
        let Written {
            page,
            marks,
            outline,
            is_whole,
        } = self.instance.answer(ran)?;
        let broke = |rule: &str| self.instance.failure(DecodeError::Other(rule.into()));
        let mut text = String::from_utf8(bytes).map_err(|_| broke("its text is not UTF-8"))?;
        if !is_whole && (text.len() as u64) < enough {
            return Err(broke("it stopped before it had written enough"));
        }
        if !marks_fit(&marks, &text) {
            return Err(broke(
                "its marks are out of order, or not between its characters",
            ));
        }
        text.shrink_to_fit();
        Ok(DecodedPage {
            number,
            view,
            page,
            text,
            marks,
            outline,
            is_whole,
        })
    }

    pub async fn bookmarks(&mut self) -> Result<Vec<Bookmark>, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_bookmarks(&mut self.instance.store, self.file))
            .await;
        self.instance.answer(ran)
    }

    /// `None` if the decoder cannot draw a part of the page.
    pub async fn page_size(&mut self, number: u32) -> Result<Option<Size>, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_page_size(&mut self.instance.store, self.file, number))
            .await;
        self.instance.answer(ran)
    }

    pub async fn draw(&mut self, number: u32, region: Option<Region>) -> Result<Picture, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_draw(&mut self.instance.store, self.file, number, region))
            .await;
        self.instance.answer(ran)
    }

    pub async fn list_members(&mut self) -> Result<Contents, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_list_members(&mut self.instance.store, self.file))
            .await;
        self.instance.answer(ran)
    }

    /// Gives back the spool even after a failure, with what was unpacked until then.
    pub async fn unpack(&mut self, id: u64, sink: Sink) -> (Spool, Result<(), Failure>) {
        let (empty, member) = (sink.spool.clone(), sink.path.clone());
        self.instance.store.data_mut().sink = Some(sink);
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_unpack(&mut self.instance.store, self.file, id))
            .await;
        let sink = self.instance.store.data_mut().sink.take();
        let outcome = self
            .instance
            .finish(ran)
            .and_then(|unpacked| unpacked.map_err(|error| self.instance.failure_of(member, error)));
        (sink.map_or(empty, |sink| sink.spool), outcome)
    }
}

/// Tools cut the text at its marks, and trust them.
fn marks_fit(marks: &[Mark], text: &str) -> bool {
    let mut bounds = marks.iter().flat_map(|mark| [mark.start, mark.end]);
    bounds.clone().is_sorted() && bounds.all(|at| text.is_char_boundary(at as usize))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::bindings::pages::MarkKind;

    #[test]
    fn marks_must_be_in_order_and_between_characters() {
        let fit = |ranges: &[(u32, u32)]| {
            let mark = |&(start, end)| Mark {
                start,
                end,
                kind: MarkKind::Markup,
            };
            marks_fit(&Vec::from_iter(ranges.iter().map(mark)), "a\u{e4}b")
        };
        assert!(fit(&[(0, 1), (1, 4)]));
        for wrong in [&[(0, 2)][..], &[(0, 5)], &[(3, 1)], &[(0, 3), (1, 4)]] {
            assert!(!fit(wrong), "{wrong:?}");
        }
    }
}

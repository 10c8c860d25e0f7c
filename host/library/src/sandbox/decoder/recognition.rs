//! The `recognition` import.

use super::state::DecoderState;
use crate::sandbox::bindings::recognition::{Host, Line, Pixels};
use wasmtime::Result;
#[cfg(feature = "ocr")]
use {
    crate::limits::Limit,
    crate::ocr::Request,
    crate::sandbox::bindings::recognition::{Legibility, Word},
    filecell_ocr::{Picture, Step},
    std::sync::atomic::Ordering::Relaxed,
    wasmtime::error::Context,
};

const IS_OFF: &str = "it asked for text to be recognised, which is off";

impl Host for DecoderState {
    fn is_on(&mut self) -> Result<bool> {
        Ok(self.guest.call.recogniser().is_some())
    }

    #[cfg(not(feature = "ocr"))]
    async fn recognise(&mut self, _: Pixels) -> Result<Vec<Line>> {
        wasmtime::bail!(IS_OFF)
    }

    #[cfg(feature = "ocr")]
    async fn recognise(&mut self, pixels: Pixels) -> Result<Vec<Line>> {
        let call = &self.guest.call;
        let (Some(recogniser), Some(files), Some(source), Some(account)) =
            (call.recogniser(), &call.files, &self.source, &call.memory)
        else {
            wasmtime::bail!(IS_OFF);
        };
        let picture = Picture::new(pixels.width, pixels.height, pixels.bytes)
            .context("its pixels are too many, or do not fit their size")?;
        let bytes = picture.bytes().len();
        self.guest.memory.take_from_host(bytes).await?;
        let is_cached = call.limits.get(Limit::TextCache) > 0;
        let store = call.text_store_for(source, self.has_password);
        let request = Request {
            account: account.clone(),
            _pixels: account.holding(bytes),
            picture,
            source: source.clone(),
            root: files.root.clone(),
            is_cached,
            store: store.filter(|_| is_cached).cloned(),
            queue: files.queue.clone(),
        };
        let work = recogniser.clone().begin(request).await;
        let lines = match work.lines() {
            Some(lines) => lines,
            None => {
                self.guest.memory.take_from_host(Step::MEMORY_BYTES).await?;
                call.has_recognised.store(is_cached, Relaxed);
                work.finish(account.holding(Step::MEMORY_BYTES))
                    .await
                    .map_err(crate::sandbox::memory::HostTrap)?
            }
        };
        Ok(lines.into_iter().map(line).collect())
    }
}

#[cfg(feature = "ocr")]
fn line(filecell_ocr::Line { area, words }: filecell_ocr::Line) -> Line {
    let word = |word: filecell_ocr::Word| Word {
        text: word.text,
        start: word.start,
        end: word.end,
        legibility: match word.legibility {
            filecell_ocr::Legibility::Clear => Legibility::Clear,
            filecell_ocr::Legibility::Doubtful => Legibility::Doubtful,
            filecell_ocr::Legibility::Illegible => Legibility::Illegible,
        },
    };
    Line {
        x: area.centre.x as f32,
        y: area.centre.y as f32,
        angle: area.angle as f32,
        height: area.height as f32,
        words: words.into_iter().map(word).collect(),
    }
}

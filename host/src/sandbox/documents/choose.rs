//! Finding the decoder that takes a file.

use super::bookmark::{Bookmark, Key};
use super::decoders::Decoders;
use super::document::{Document, Origin};
use crate::failure::Failure;
use crate::fs::Source;
use crate::limits::Limit;
use crate::sandbox::context::CallContext;
use crate::sandbox::format::Format;
use std::collections::VecDeque;
use std::sync::Arc;

/// Tries each decoder whose formats match, in order. `None` if none of them takes the file.
pub(in crate::sandbox) async fn open(
    decoders: &Arc<Decoders>,
    call: &Arc<CallContext>,
    source: Arc<Source>,
    password: Option<String>,
) -> Result<Option<Document>, Failure> {
    let candidates = candidates(decoders, &source)?;
    if candidates.is_empty() {
        return Ok(None);
    }
    let key = Key::new(&source, password.as_deref(), &candidates);
    let mut bookmark = decoders.bookmarks.take(&key);
    for index in candidates {
        let decoder = &decoders.list[index];
        // Also where a bookmark serves, since it may have been made under other limits.
        let allowed = decoder.limits_in(call).get(Limit::Decode);
        if source.size() > allowed {
            return Err(Failure::too_large(
                &source.display(),
                Limit::Decode,
                allowed,
                Some(source.size()),
            ));
        }
        let (session, outline, pages) = match bookmark {
            Some(Bookmark::Decoded {
                decoder: taker,
                outline,
                pages,
            }) if taker == index => {
                call.trail.note_decoder(decoder.sha256());
                (None, outline, pages)
            }
            Some(known) => {
                bookmark = Some(known);
                continue;
            }
            // Boxed, so that a call that needs no decoder does not carry this large future.
            None => match Box::pin(decoder.open(call, &source, password.as_deref())).await? {
                Some((session, outline)) => (Some(session), outline, VecDeque::new()),
                None => continue,
            },
        };
        let origin = Origin {
            decoders: decoders.clone(),
            decoder: index,
            call: call.clone(),
            source,
            password,
            key,
        };
        return Ok(Some(Document::new(origin, session, outline, pages)));
    }
    // It will be read as text. If that takes several answers, the decoders need not see it again.
    if source.size() > call.limits.get(Limit::Text) {
        decoders.bookmarks.put(key, Bookmark::Declined);
    }
    Ok(None)
}

/// The positions of the decoders whose formats match the file's start or its name.
fn candidates(decoders: &Decoders, source: &Source) -> Result<Vec<usize>, Failure> {
    let length = source.size().min(Format::HEAD_BYTES as u64) as usize;
    let head = source
        .read_at(0, length)
        .map_err(|error| Failure::from_fs(&source.display(), error))?;
    if head.is_empty() {
        return Ok(Vec::new());
    }
    let matches = |index: &usize| {
        decoders.list[*index]
            .formats()
            .iter()
            .any(|format| format.matches(&head, source.asked()))
    };
    Ok((0..decoders.list.len()).filter(matches).collect())
}

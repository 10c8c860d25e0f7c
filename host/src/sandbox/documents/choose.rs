//! Finding the decoder that takes a file.

use super::bookmark::{Bookmark, Key};
use super::decoders::{Decoders, Offer};
use super::document::{Document, Origin};
use crate::failure::Failure;
use crate::fs::Source;
use crate::limits::Limit;
use crate::sandbox::context::CallContext;
use crate::sandbox::decoder::Opening;
use std::collections::VecDeque;
use std::sync::Arc;

/// Tries each decoder whose formats match, in order. `None` if none of them takes the file.
pub(in crate::sandbox) async fn open(
    decoders: &Arc<Decoders>,
    call: &Arc<CallContext>,
    source: Arc<Source>,
    password: Option<String>,
    as_document: bool,
) -> Result<Option<Document>, Failure> {
    let matching = decoders.matching(&source, as_document)?;
    // Also where a bookmark serves, since it may have been made under other limits.
    let Offer {
        candidates,
        too_large,
    } = decoders.offer(call, &source, matching);
    if candidates.is_empty() {
        return too_large.map_or(Ok(None), Err);
    }
    let key = Key::new(&source, password.as_deref(), &candidates);
    let mut bookmark = decoders.bookmarks.take(&key);
    for candidate in candidates {
        let decoder = &decoders.list[candidate.decoder];
        let opening = Opening {
            password: password.as_deref(),
            as_document: candidate.as_document,
        };
        let (session, overview, pages) = match bookmark {
            Some(Bookmark::Decoded {
                taker,
                overview,
                pages,
            }) if taker == candidate => {
                call.trail.note_decoder(decoder.sha256());
                (None, overview, pages)
            }
            Some(known) => {
                bookmark = Some(known);
                continue;
            }
            // Boxed, so that a call that needs no decoder does not carry this large future.
            None => match Box::pin(decoder.open(call, &source, opening)).await? {
                Some((session, overview)) => (Some(session), overview, VecDeque::new()),
                None => continue,
            },
        };
        let origin = Origin {
            decoders: decoders.clone(),
            taker: candidate,
            call: call.clone(),
            source,
            password,
            key,
        };
        return Ok(Some(Document::new(origin, session, overview, pages)));
    }
    // It will be read as text. If that takes several answers, the decoders need not see it again.
    if source.size() > call.limits.get(Limit::Text) {
        decoders.bookmarks.put(key, Bookmark::Declined);
    }
    too_large.map_or(Ok(None), Err)
}

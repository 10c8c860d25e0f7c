//! Finding the decoder that takes a file.

use super::decoders::{Decoders, Offer};
use super::document::{Document, Origin};
use crate::failure::Failure;
use crate::sandbox::caches::text::{Decoded, Outcome};
use crate::sandbox::caches::{Candidate, Key};
use crate::sandbox::context::CallContext;
use crate::sandbox::decoder::{Opening, Session};
use filecell_fs::Source;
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
    // Also where the cache serves, since its text may have been decoded under other limits.
    let Offer {
        candidates,
        too_large,
    } = decoders.offer(call, &source, matching);
    if candidates.is_empty() {
        return too_large.map_or(Ok(None), Err);
    }
    let key = Key::new(call, &source, password.as_deref(), &candidates);
    let (slot, kept) = decoders.text.find(key, &source).await?;
    let (outcome, session) = match kept {
        Some(outcome) => (outcome, None),
        None => {
            let tried = try_each(decoders, call, &source, password.as_deref(), candidates);
            // Boxed, so that a call that needs no decoder does not carry this large future.
            Box::pin(tried).await?
        }
    };
    if let Some(slot) = &slot {
        decoders.text.put(slot.clone(), outcome.clone());
    }
    let Outcome::Decoded(decoded) = outcome else {
        return too_large.map_or(Ok(None), Err);
    };
    call.trail
        .note_decoder(decoders.list[decoded.taker.decoder].sha256());
    let origin = Origin {
        decoders: decoders.clone(),
        call: call.clone(),
        source,
        password,
        slot,
    };
    Ok(Some(Document::new(origin, decoded, session)))
}

async fn try_each(
    decoders: &Decoders,
    call: &Arc<CallContext>,
    source: &Arc<Source>,
    password: Option<&str>,
    candidates: Vec<Candidate>,
) -> Result<(Outcome, Option<Session>), Failure> {
    for candidate in candidates {
        let opening = Opening {
            password,
            as_document: candidate.as_document,
            encoding: None,
        };
        let decoder = &decoders.list[candidate.decoder];
        if let Some((session, overview)) = decoder.open(call, source, opening).await? {
            let decoded = Decoded::new(candidate, overview);
            return Ok((Outcome::Decoded(decoded.into()), Some(session)));
        }
    }
    Ok((Outcome::Declined, None))
}

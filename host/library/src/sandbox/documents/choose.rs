//! Finding the decoder that takes a file.

use super::decoders::{Decoders, Offer};
use super::document::{Document, Origin};
use super::kept::Lookup;
use crate::failure::Failure;
use crate::sandbox::caches::Candidate;
use crate::sandbox::caches::decoded::Decoded;
use crate::sandbox::caches::text::Outcome;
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
    let lookup = Lookup {
        decoders,
        call,
        source: &source,
        password: password.as_deref(),
        candidates: &candidates,
    };
    let found = lookup.find(false).await?;
    let (outcome, session) = match found.outcome.clone() {
        Some(outcome) => (outcome, None),
        None => {
            let tried = try_each(decoders, call, &source, password.as_deref(), &candidates);
            // Boxed, so that a call that needs no decoder does not carry this large future.
            Box::pin(tried).await?
        }
    };
    let slot = lookup.keep(found, &outcome).await;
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

/// What is kept of a file that these decoders match, if a quick look finds it. No decoder runs.
pub(in crate::sandbox) async fn open_if_kept(
    decoders: &Decoders,
    call: &CallContext,
    source: &Arc<Source>,
    matching: Vec<Candidate>,
) -> Option<Arc<Decoded>> {
    let candidates = &decoders.offer(call, source, matching).candidates;
    let lookup = Lookup {
        decoders,
        call,
        source,
        password: None,
        candidates,
    };
    let found = lookup.find(true).await.ok()?;
    let outcome = found.outcome.clone()?;
    lookup.keep(found, &outcome).await;
    let Outcome::Decoded(decoded) = outcome else {
        return None;
    };
    call.trail
        .note_decoder(decoders.list[decoded.taker.decoder].sha256());
    Some(decoded)
}

async fn try_each(
    decoders: &Decoders,
    call: &Arc<CallContext>,
    source: &Arc<Source>,
    password: Option<&str>,
    candidates: &[Candidate],
) -> Result<(Outcome, Option<Session>), Failure> {
    for &candidate in candidates {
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

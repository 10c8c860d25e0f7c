//! Running a decoder's code under its time limit, and saying what its failures mean.

use super::state::DecoderState;
use crate::failure::{Failure, Problem};
use crate::limits::Limit;
use crate::sandbox::bindings::decoding::DecodeError;
use crate::sandbox::context::CallContext;
use crate::sandbox::convert;
use crate::sandbox::guest::{Guest, new_store};
use filecell_fs::Source;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use wasmtime::Store;

/// The store, and what is needed to run code in it and report on that.
pub(super) struct Instance {
    name: String,
    source: Arc<Source>,
    pub store: Store<DecoderState>,
    /// What is left of the decoder's own time limit, for this file.
    time_left: Duration,
    /// It trapped or was stopped midway, so it must not be entered again.
    pub is_broken: bool,
}

/// Holds one run of decoder code to both its own time limit and the call's.
pub(super) struct Timer {
    call: Arc<CallContext>,
    own_limit: Duration,
    /// A reading of the call's clock.
    own_deadline: Duration,
}

impl Timer {
    pub async fn run<T>(self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let clock = &self.call.clock;
        let own_time_left = || self.own_deadline.saturating_sub(clock.elapsed());
        let time_left = || own_time_left().min(clock.time_left_to_decode());
        match clock.run_while(time_left, work).await {
            Some(result) => Ok(result),
            None if own_time_left().is_zero() => Err(clock.timeout_at(self.own_limit)),
            None => Err(clock.timeout()),
        }
    }
}

impl Instance {
    pub fn new(name: &str, engine: &wasmtime::Engine, guest: Guest, source: Arc<Source>) -> Self {
        Self {
            name: name.into(),
            time_left: guest.limits.time(),
            store: new_store(engine, DecoderState::new(guest, Some(source.clone()))),
            source,
            is_broken: false,
        }
    }

    pub fn start(&mut self) -> Timer {
        self.is_broken = true;
        let guest = &mut self.store.data_mut().guest;
        let own_deadline = guest.call.clock.elapsed() + self.time_left;
        guest.deadline = Some(own_deadline);
        Timer {
            call: guest.call.clone(),
            own_limit: guest.limits.time(),
            own_deadline,
        }
    }

    pub fn finish<T>(&mut self, ran: Result<wasmtime::Result<T>, Failure>) -> Result<T, Failure> {
        let guest = &mut self.store.data_mut().guest;
        let has_recognised = guest.call.has_recognised.load(Relaxed);
        if let Some(deadline) = guest.deadline.take() {
            self.time_left = deadline.saturating_sub(guest.call.clock.elapsed());
        }
        let answer = guest
            .finish(&self.name, ran)
            .map_err(|failure| match failure {
                Failure::Timeout { .. } if has_recognised => {
                    Failure::Unfinished(self.source.display())
                }
                failure => blame(&self.name, &self.source, failure),
            })?;
        self.is_broken = false;
        Ok(answer)
    }

    /// As [`Self::finish`], for a run that can end in the decoder's own error too.
    pub fn answer<T>(
        &mut self,
        ran: Result<wasmtime::Result<Result<T, DecodeError>>, Failure>,
    ) -> Result<T, Failure> {
        self.finish(ran)?.map_err(|error| self.failure(error))
    }

    /// What the decoder reported, as a failure of the call.
    pub fn failure(&self, error: DecodeError) -> Failure {
        self.failure_of(self.source.display(), error)
    }

    /// `path` is the file's, or that of a member of it.
    pub fn failure_of(&self, path: String, error: DecodeError) -> Failure {
        let (size, max_size) = (
            self.source.size(),
            self.store.data().guest.limits.get(Limit::Decode),
        );
        match error {
            // Only a streamed decoder is given such a file, and this one cannot stream it after all.
            DecodeError::TooLarge(_) if size > max_size => {
                Failure::too_large(&self.source.display(), Limit::Decode, max_size, Some(size))
            }
            DecodeError::NotMine => changed_meanwhile(&self.source),
            DecodeError::Unsupported(detail) => {
                Failure::UnsupportedFormat(Problem { path, detail })
            }
            DecodeError::Locked(lock) => Failure::Locked {
                path,
                reason: convert::lock_reason(lock),
            },
            DecodeError::Corrupt(detail) => Failure::Corrupt(Problem { path, detail }),
            DecodeError::Other(detail) => Failure::DecoderFailed(Problem { path, detail }),
            DecodeError::TooLarge(detail) => {
                let limit = Limit::DecoderMemory;
                let value = self.store.data().guest.limits.get(limit);
                blame(
                    &self.name,
                    &self.source,
                    Failure::Limit {
                        limit,
                        value,
                        detail,
                    },
                )
            }
        }
    }
}

/// Names the decoder and the file in a crash or a limit. Any other failure is not the decoder's.
pub(super) fn blame(decoder: &str, source: &Source, failure: Failure) -> Failure {
    match failure {
        Failure::Timeout { .. } | Failure::Limit { .. } | Failure::Crashed { .. } => {
            Failure::InDecoder {
                decoder: decoder.into(),
                path: source.display(),
                failure: failure.into(),
            }
        }
        other => other,
    }
}

/// For a decoder that declines a file which it has opened before.
pub(in crate::sandbox) fn changed_meanwhile(source: &Source) -> Failure {
    Failure::Corrupt(Problem::new(
        &source.display(),
        "it changed while it was being read",
    ))
}

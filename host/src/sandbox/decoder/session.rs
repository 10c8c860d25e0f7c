//! A decoder's instance with its file open.

use super::state::DecoderState;
use crate::failure::{Failure, Problem};
use crate::fs::Source;
use crate::limits::Limit;
use crate::sandbox::bindings::decoder::{Decoder as Exports, DecoderPre};
use crate::sandbox::bindings::decoding::DecodeError;
use crate::sandbox::bindings::pages::{Outline, Page, Picture};
use crate::sandbox::context::CallContext;
use crate::sandbox::convert;
use crate::sandbox::guest::{Guest, new_store};
use std::sync::Arc;
use std::time::{Duration, Instant};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

/// A decoder is stopped with this fraction of the call's time left, so that the tool can still answer.
const MARGIN_DIVISOR: u32 = 20;

pub(in crate::sandbox) struct Session {
    instance: Instance,
    exports: Exports,
    file: ResourceAny,
}

pub(in crate::sandbox) struct DecodedPage {
    pub number: u32,
    pub page: Page,
    pub text: String,
}

/// The store, and what is needed to run code in it and report on that.
struct Instance {
    name: String,
    source: Arc<Source>,
    store: Store<DecoderState>,
    /// What is left of the decoder's own time limit, for this file.
    time_left: Duration,
    /// It trapped or was stopped midway, so it must not be entered again.
    is_broken: bool,
}

impl Session {
    pub(super) async fn open(
        name: &str,
        linked: &DecoderPre<DecoderState>,
        guest: Guest,
        source: Arc<Source>,
        password: Option<&str>,
    ) -> Result<Option<(Self, Outline)>, Failure> {
        let time_left = guest.limits.time();
        let store = new_store(
            linked.engine(),
            DecoderState {
                guest,
                source: Some(source.clone()),
            },
        );
        let mut instance = Instance {
            name: name.into(),
            source,
            store,
            time_left,
            is_broken: false,
        };
        let timer = instance.start();
        let open = async {
            let store = &mut instance.store;
            let exports = linked.instantiate_async(&mut *store).await?;
            let opened = exports
                .filecell_tool_decoding()
                .file()
                .call_open(store, password)
                .await?;
            Ok(opened.map(|opened| (exports, opened)))
        };
        let ran = timer.run(open).await;
        match instance.finish(ran)? {
            Ok((exports, (file, outline))) => Ok(Some((
                Self {
                    instance,
                    exports,
                    file,
                },
                outline,
            ))),
            Err(DecodeError::NotMine) => Ok(None),
            Err(error) => Err(instance.failure(error)),
        }
    }

    pub fn is_usable(&self) -> bool {
        !self.instance.is_broken
    }

    pub async fn page(&mut self, number: u32) -> Result<DecodedPage, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_page(&mut self.instance.store, self.file, number))
            .await;
        let (page, text) = self
            .instance
            .finish(ran)?
            .map_err(|error| self.instance.failure(error))?;
        Ok(DecodedPage { number, page, text })
    }

    pub async fn picture(&mut self, number: u32) -> Result<Picture, Failure> {
        let (timer, file) = (
            self.instance.start(),
            self.exports.filecell_tool_decoding().file(),
        );
        let ran = timer
            .run(file.call_picture(&mut self.instance.store, self.file, number))
            .await;
        self.instance
            .finish(ran)?
            .map_err(|error| self.instance.failure(error))
    }
}

/// Holds one run of decoder code to both its own time limit and the call's.
struct Timer {
    call: Arc<CallContext>,
    own_limit: Duration,
    own_time_left: Duration,
}

impl Timer {
    async fn run<T>(self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let clock = &self.call.clock;
        let in_call = clock.run(clock.limit() / MARGIN_DIVISOR, work);
        match tokio::time::timeout(self.own_time_left, in_call).await {
            Ok(ran) => ran,
            Err(_) => Err(Failure::Timeout {
                limit: self.own_limit,
            }),
        }
    }
}

impl Instance {
    fn start(&mut self) -> Timer {
        self.is_broken = true;
        let guest = &mut self.store.data_mut().guest;
        guest.deadline = Some(Instant::now() + self.time_left);
        Timer {
            call: guest.call.clone(),
            own_limit: guest.limits.time(),
            own_time_left: self.time_left,
        }
    }

    fn finish<T>(&mut self, ran: Result<wasmtime::Result<T>, Failure>) -> Result<T, Failure> {
        let guest = &mut self.store.data_mut().guest;
        if let Some(deadline) = guest.deadline.take() {
            self.time_left = deadline.saturating_duration_since(Instant::now());
        }
        let answer = guest
            .finish(&self.name, ran)
            .map_err(|failure| blame(&self.name, &self.source, failure))?;
        self.is_broken = false;
        Ok(answer)
    }

    /// What the decoder reported, as a failure of the call.
    fn failure(&self, error: DecodeError) -> Failure {
        let path = self.source.display();
        match error {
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

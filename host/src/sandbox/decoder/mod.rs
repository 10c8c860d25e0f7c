//! Decoders: components that read one file, and have no filesystem.

mod session;
mod state;

pub(super) use session::{DecodedPage, Session, changed_meanwhile};

use super::bindings::decoder::DecoderPre;
use super::bindings::pages::Outline;
use super::context::CallContext;
use super::convert;
use super::engine::LoadError;
use super::format::Format;
use super::guest::{Guest, Role, new_store};
use super::program::{Program, wrong_exports};
use crate::failure::Failure;
use crate::fs::Source;
use crate::limits::{EffectiveLimits, Limits};
use state::DecoderState;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::OnceCell;

pub(crate) struct Decoder {
    name: String,
    program: Arc<Program>,
    formats: Vec<Format>,
    /// What the operator set for this decoder.
    limits: Limits,
    linked: OnceCell<DecoderPre<DecoderState>>,
}

impl Decoder {
    /// A decoder whose formats are known already. It is compiled when a file first needs it.
    pub fn new(name: &str, program: Arc<Program>, formats: Vec<Format>, limits: Limits) -> Self {
        Self {
            name: name.into(),
            program,
            formats,
            limits,
            linked: OnceCell::new(),
        }
    }

    /// Compiles a decoder, and asks it for its formats.
    pub async fn load(
        name: &str,
        program: Arc<Program>,
        limits: Limits,
        host_limits: &EffectiveLimits,
    ) -> Result<Self, LoadError> {
        let call = CallContext::without_workspace(host_limits.with(&limits));
        let mut decoder = Self::new(name, program, Vec::new(), limits);
        let linked = decoder.linked().await?;
        let guest = Guest::new(Role::Decoder, call.clone(), call.limits.clone());
        let mut store = new_store(
            linked.engine(),
            DecoderState {
                guest,
                source: None,
            },
        );
        let ran = {
            let _ticking = decoder.program.engine.keep_ticking();
            let ask = async {
                let instance = linked.instantiate_async(&mut store).await?;
                instance
                    .filecell_tool_decoding()
                    .call_formats(&mut store)
                    .await
            };
            call.clock.run(Duration::ZERO, ask).await
        };
        let formats = store.data_mut().guest.finish(name, ran);
        let formats = formats
            .map_err(|failure| LoadError::new(format!("its formats {}", failure.cause())))?;
        decoder.formats = formats.into_iter().map(convert::format).collect();
        Ok(decoder)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn sha256(&self) -> &str {
        self.program.sha256()
    }

    pub fn formats(&self) -> &[Format] {
        &self.formats
    }

    /// Compiles it now, if that has not been done.
    pub async fn prepare(&self) -> Result<(), LoadError> {
        self.linked().await.map(drop)
    }

    async fn linked(&self) -> Result<&DecoderPre<DecoderState>, LoadError> {
        let link = async || {
            DecoderPre::new(self.program.link(state::linker).await?).map_err(wrong_exports)
        };
        self.linked.get_or_try_init(link).await
    }

    /// The limits that hold for this decoder in a call.
    pub(super) fn limits_in(&self, call: &CallContext) -> EffectiveLimits {
        call.limits.with(&self.limits)
    }

    /// Opens a file in a fresh instance. `None` if the decoder says that the file is not its own.
    pub(super) async fn open(
        &self,
        call: &Arc<CallContext>,
        source: &Arc<Source>,
        password: Option<&str>,
    ) -> Result<Option<(Session, Outline)>, Failure> {
        let linked = call.clock.pause_for(self.linked()).await.map_err(|error| {
            let failure = error.into_failure(&format!("the {} decoder", self.name));
            session::blame(&self.name, source, failure)
        })?;
        call.trail.note_decoder(self.sha256());
        let limits = self.limits_in(call);
        call.clock.raise_limit_to(limits.time());
        let guest = Guest::new(Role::Decoder, call.clone(), limits);
        Session::open(&self.name, linked, guest, source.clone(), password).await
    }
}

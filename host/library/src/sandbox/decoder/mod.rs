//! Decoders: components that read one file, and have no filesystem.

mod instance;
mod recognition;
mod session;
mod state;

pub(super) use instance::changed_meanwhile;
pub(super) use session::{DecodedPage, Opening, Session};
pub(super) use state::Sink;

use super::bindings::decoder::DecoderPre;
use super::bindings::pages::Overview;
use super::context::CallContext;
use super::convert;
use super::engine::LoadError;
use super::format::Abilities;
use super::guest::{Guest, Role, new_store};
use super::program::{Program, wrong_exports};
use crate::failure::Failure;
use crate::limits::{EffectiveLimits, Limits};
use filecell_fs::Source;
use state::DecoderState;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tokio::sync::OnceCell;

pub struct Decoder {
    name: String,
    program: Arc<Program>,
    abilities: Abilities,
    /// What the operator set for this decoder.
    limits: Limits,
    linked: OnceCell<DecoderPre<DecoderState>>,
    /// For `tool check`, which cannot tell this from an answer.
    files_opened: AtomicU64,
}

impl Decoder {
    /// A decoder whose formats are known already. It is compiled when a file first needs it.
    pub fn new(name: &str, program: Arc<Program>, abilities: Abilities, limits: Limits) -> Self {
        Self {
            name: name.into(),
            program,
            abilities,
            limits,
            linked: OnceCell::new(),
            files_opened: AtomicU64::new(0),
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
        let mut decoder = Self::new(name, program, Abilities::default(), limits);
        let linked = decoder.linked().await?;
        let guest = Guest::new(Role::Decoder, call.clone(), call.limits.clone());
        let mut store = new_store(linked.engine(), DecoderState::new(guest, None));
        let ran = {
            let _watch = decoder.program.engine.watch_guests();
            let describe = async {
                let exports = linked.instantiate_async(&mut store).await?;
                exports
                    .filecell_tool_decoding()
                    .call_describe(&mut store)
                    .await
            };
            call.clock.run(describe).await
        };
        let abilities = store
            .data_mut()
            .guest
            .finish(name, ran)
            .map(convert::abilities);
        decoder.abilities = abilities
            .map_err(|failure| LoadError::new(format!("its describe {}", failure.cause())))?;
        Ok(decoder)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn sha256(&self) -> &str {
        self.program.sha256()
    }

    pub(super) fn watch_guests(&self) -> impl Sized + use<'_> {
        self.program.engine.watch_guests()
    }

    pub fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    pub fn files_opened(&self) -> u64 {
        self.files_opened.load(Ordering::Relaxed)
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
        opening: Opening<'_>,
    ) -> Result<Option<(Session, Overview)>, Failure> {
        let linked = call.clock.pause_for(self.linked()).await.map_err(|error| {
            let failure = error.into_failure(&format!("the {} decoder", self.name));
            instance::blame(&self.name, source, failure)
        })?;
        call.trail.note_decoder(self.sha256());
        let limits = self.limits_in(call);
        call.clock.raise_limit_to(limits.time());
        let guest = Guest::new(Role::Decoder, call.clone(), limits);
        let mut opened = Session::open(&self.name, linked, guest, source.clone(), opening).await?;
        // The host looks for denied members only in the files of a decoder that says it unpacks.
        if let Some((_, overview)) = &mut opened {
            overview.container.take_if(|_| !self.abilities.unpacks);
        }
        self.files_opened
            .fetch_add(opened.is_some().into(), Ordering::Relaxed);
        Ok(opened)
    }
}

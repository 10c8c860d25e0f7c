//! Running a tool.

mod documents;
mod effects;
mod files;
mod many;
mod resolve;
mod spare;
mod staging;
mod state;

use super::bindings;
use super::bindings::tool::ToolWithEffectsPre;
use super::context::CallContext;
use super::convert;
use super::documents::Decoders;
use super::engine::LoadError;
use super::guest::new_store;
use super::imports;
use super::program::{Program, wrong_exports};
use crate::effects::Staged;
use crate::failure::Failure;
use crate::limits::EffectiveLimits;
use crate::reply::Output;
use spare::Spare;
use state::ToolState;
use std::sync::Arc;
use tokio::sync::OnceCell;
use wasmtime::Store;
use wasmtime::component::{HasSelf, Linker};

/// What a tool says about itself. None of it has been checked.
pub struct Description {
    pub name: String,
    pub summary: String,
    pub schema: String,
}

/// A tool's component. It is compiled and linked on first use.
pub struct ToolCode {
    program: Arc<Program>,
    linked: OnceCell<ToolWithEffectsPre<ToolState>>,
    /// Only a built-in tool has one.
    spare: Option<Spare>,
    /// Serves `files.resolve`, if the tool imports that.
    resolver: Option<Arc<ToolCode>>,
}

impl ToolCode {
    /// For any component. It may use its imports as it starts, which only a call can allow and
    /// record, so its instances are never made ahead.
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            program,
            linked: OnceCell::new(),
            spare: None,
            resolver: None,
        }
    }

    /// For a built-in tool, which is known to do nothing as it starts.
    pub fn builtin(program: Arc<Program>) -> Self {
        Self {
            spare: Some(Spare::default()),
            ..Self::new(program)
        }
    }

    /// For a component that imports `files.resolve`. The resolver is compiled now.
    pub async fn with_resolver(
        program: Arc<Program>,
        resolver: Arc<Program>,
    ) -> Result<Self, LoadError> {
        let resolver = Self::new(resolver);
        resolver.prepare().await?;
        Ok(Self {
            resolver: Some(resolver.into()),
            ..Self::new(program)
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn sha256(&self) -> &str {
        self.program.sha256()
    }

    /// Compiles it now, if that has not been done.
    pub async fn prepare(&self) -> Result<(), LoadError> {
        self.linked().await.map(drop)
    }

    async fn linked(&self) -> Result<&ToolWithEffectsPre<ToolState>, LoadError> {
        if let Some(linked) = self.linked.get() {
            return Ok(linked);
        }
        let link = async || {
            ToolWithEffectsPre::new(self.program.link(linker).await?).map_err(wrong_exports)
        };
        // Boxed, so that every later call does not carry this large future.
        Box::pin(self.linked.get_or_try_init(link)).await
    }

    /// `label` stands for the tool in diagnostics.
    pub async fn describe(
        &self,
        label: &str,
        limits: EffectiveLimits,
    ) -> Result<Description, LoadError> {
        let linked = self.linked().await?;
        let call = CallContext::without_workspace(limits);
        let mut store = new_store(
            linked.engine(),
            ToolState::new(call.clone(), Arc::default()),
        );
        let _watch = self.program.engine.watch_guests();
        let describe = async {
            linked
                .instantiate_async(&mut store)
                .await?
                .call_describe(&mut store)
                .await
        };
        let ran = call.clock.run(describe).await;
        match store.data_mut().guest.finish(label, ran) {
            Ok(bindings::tool::Description {
                name,
                summary,
                schema,
            }) => Ok(Description {
                name,
                summary,
                schema,
            }),
            Err(failure) => Err(LoadError::new(format!("its describe {}", failure.cause()))),
        }
    }

    /// Runs the tool once, in a fresh instance, and gives its output and the effects that it staged.
    pub async fn run(
        &self,
        name: &str,
        arguments: &str,
        call: &Arc<CallContext>,
        decoders: &Arc<Decoders>,
    ) -> Result<(Output, Option<Staged>), Failure> {
        let mut state = ToolState::new(call.clone(), decoders.clone());
        state.resolver = self.resolver.clone();
        state.is_builtin = self.spare.is_some();
        let run = std::pin::pin!(self.run_with(name, arguments, state));
        let (answer, mut store) = call.clock.excusing_waits(run).await?;
        if let Some(ahead) = store.data_mut().ahead.take() {
            ahead.finish().await;
        }
        let staged = std::mem::take(&mut store.data_mut().staging).finish();
        if let (Some(spare), Some(linked)) = (&self.spare, self.linked.get()) {
            spare.replace(store, linked);
        }
        Ok((answer?, staged))
    }

    /// The outer error is for a run that did not end by itself, and the inner one is the tool's own.
    async fn run_with(
        &self,
        name: &str,
        arguments: &str,
        state: ToolState,
    ) -> Result<(Result<Output, Failure>, Store<ToolState>), Failure> {
        let linked = self
            .linked()
            .await
            .map_err(|error| error.into_failure(name))?;
        let call = state.guest.call.clone();
        let taken = match &self.spare {
            Some(spare) => spare.take(state),
            None => Err(state.into()),
        };
        let (mut store, exports) = match taken {
            Ok((store, exports)) => (store, Some(exports)),
            Err(state) => (new_store(linked.engine(), *state), None),
        };
        let run = async {
            let exports = match exports {
                Some(exports) => exports,
                None => linked.instantiate_async(&mut store).await?,
            };
            exports.call_call(&mut store, arguments).await
        };
        let _watch = self.program.engine.watch_guests();
        let ran = call.clock.run(run).await;

        let state = store.data_mut();
        let answer = match state.guest.finish(name, ran)? {
            Ok(mut output) => {
                output.notes.splice(..0, state.guest.path_notes.drain(..));
                Ok(convert::output(output))
            }
            Err(error) => Err(convert::failure(error)),
        };
        Ok((answer, store))
    }
}

/// Effects are linked for every tool. One that imports an effect without its grant is never loaded.
fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<ToolState>> {
    let mut linker = imports::common_linker(engine)?;
    bindings::files::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::documents::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::attach::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::move_::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::delete::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::undo::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    bindings::write::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

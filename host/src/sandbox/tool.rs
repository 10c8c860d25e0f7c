//! Running a tool.

use super::bindings::tool::{ToolWithEffects, ToolWithEffectsPre};
use super::guest::Guest;
use super::types::Output;
use super::{Call, Description, Program, Sandbox, Standby, program};
use crate::effects::Staged;
use crate::limits::Limit;
use crate::outcome::{Failure, Fault};
use std::sync::Arc;
use std::time::Duration;
use wasmtime::Store;

/// Compiled and linked, so that a call has only to instantiate it.
pub(crate) struct ToolCode(ToolWithEffectsPre<Guest>);

impl ToolCode {
    pub async fn link(program: &Arc<Program>, sandbox: &Arc<Sandbox>) -> Result<Self, String> {
        let component = program.compiled(sandbox).await?;
        let linked = sandbox
            .runtime()?
            .tools
            .instantiate_pre(&component)
            .map_err(program::unlinkable)?;
        ToolWithEffectsPre::new(linked)
            .map(Self)
            .map_err(|error| format!("its exports are not the contract's: {error:#}"))
    }

    pub async fn describe(&self, name: &str, call: &Arc<Call>) -> Result<Description, Failure> {
        let mut store = self.store(call);
        let describe = async {
            self.instance(&mut store)
                .await?
                .call_describe(&mut store)
                .await
        };
        let ended = run(call, describe).await;
        conclude(&mut store, name, ended)
    }

    pub async fn call(
        self: &Arc<Self>,
        name: &str,
        call: &Arc<Call>,
        arguments: &str,
        standby: Option<&Standby>,
    ) -> Result<(Output, Option<Staged>), Failure> {
        let (store, ready) = standby.and_then(|standby| standby.take(self, call)).unzip();
        let mut store = store.unwrap_or_else(|| self.store(call));
        let answer = async {
            let instance = match ready {
                Some(instance) => instance,
                None => self.instance(&mut store).await?,
            };
            instance.call_call(&mut store, arguments).await
        };
        let ended = run(call, answer).await;
        let answer = conclude(&mut store, name, ended)?;
        let guest = store.data_mut();
        match answer {
            Ok(output) => {
                let staged = guest.staged.take();
                if let Some(standby) = standby {
                    standby.leave(self, store);
                }
                Ok((output, staged))
            }
            Err(fault @ Fault::DecoderFailed(_)) => {
                Err(guest.reading.failure.take().unwrap_or(fault.into()))
            }
            Err(fault) => Err(fault.into()),
        }
    }

    pub(super) fn store(&self, call: &Arc<Call>) -> Store<Guest> {
        Guest::store(
            self.0.engine(),
            call.clone(),
            call.limits.clone(),
            Limit::Memory,
        )
    }

    pub(super) async fn instance(
        &self,
        store: &mut Store<Guest>,
    ) -> wasmtime::Result<ToolWithEffects> {
        self.0.instantiate_async(store).await
    }
}

/// Runs guest code on the call's clock.
pub(super) async fn run<T>(call: &Call, work: impl Future<Output = T>) -> Result<T, Failure> {
    let _ticking = call
        .sandbox
        .runtime()
        .map(|runtime| runtime.ticker.keep_ticking());
    call.resume();
    call.in_time(Duration::ZERO, work).await
}

pub(super) fn conclude<T>(
    store: &mut Store<Guest>,
    name: &str,
    ended: Result<wasmtime::Result<T>, Failure>,
) -> Result<T, Failure> {
    store.data_mut().report_printed(name);
    ended?.map_err(|trap| store.data().explain(name, &trap))
}

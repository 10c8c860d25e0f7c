//! An instance that is made ahead of its call.
//!
//! Clearing the last instance and making the next are a large part of a small call. Here both are
//! done when the runtime has nothing else to do, which is usually once the reply has been sent.
//! Each instance still serves only one call.

use super::state::ToolState;
use crate::sandbox::bindings::tool::{ToolWithEffects, ToolWithEffectsPre};
use crate::sandbox::context::CallContext;
use crate::sandbox::guest::{apply_limits, new_store};
use std::sync::Arc;
use tokio::sync::Mutex;
use wasmtime::Store;

/// A used instance that holds more is cleared at once, since the runtime may not be idle for long.
const MAX_DEFERRED_BYTES: usize = 8 << 20;

/// At most one instance, used or unused. The task that replaces a used one holds the lock.
#[derive(Default)]
pub(super) struct Spare(Arc<Mutex<Option<Unused>>>);

struct Unused {
    store: Store<ToolState>,
    exports: ToolWithEffects,
}

impl Spare {
    /// Gives the unused instance to `state`'s call, or gives `state` back if there is none that fits.
    pub fn take(
        &self,
        mut state: ToolState,
    ) -> Result<(Store<ToolState>, ToolWithEffects), Box<ToolState>> {
        let unused = self.0.try_lock().ok().and_then(|mut slot| slot.take());
        let Some(Unused { mut store, exports }) = unused else {
            return Err(state.into());
        };
        // What it took to start counts against this call's limit, as if it had started in the call.
        if state
            .guest
            .memory
            .charge(store.data().guest.memory.used())
            .is_err()
        {
            return Err(state.into());
        }
        *store.data_mut() = state;
        apply_limits(&mut store);
        Ok((store, exports))
    }

    /// Takes an instance that has served its call, and has an unused one made in its place.
    pub fn replace(&self, mut used: Store<ToolState>, linked: &ToolWithEffectsPre<ToolState>) {
        let Ok(mut slot) = self.0.clone().try_lock_owned() else {
            return;
        };
        if slot.is_some() || used.data().guest.memory.used() > MAX_DEFERRED_BYTES {
            return;
        }
        // The call's files and its decoder are closed now, and only the instance is left for later.
        let idle = CallContext::without_workspace(used.data().guest.limits.clone());
        let no_decoders = Arc::default();
        *used.data_mut() = ToolState::new(idle.clone(), Arc::clone(&no_decoders));
        let linked = linked.clone();
        tokio::spawn(async move {
            // Tokio runs a task that has yielded only after those that are ready.
            tokio::task::yield_now().await;
            drop(used);
            let mut store = new_store(linked.engine(), ToolState::new(idle, no_decoders));
            // If this fails, the next call makes its own instance and reports the failure.
            if let Ok(exports) = linked.instantiate_async(&mut store).await {
                *slot = Some(Unused { store, exports });
            }
        });
    }
}

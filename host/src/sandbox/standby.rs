//! Takes clearing up after one instance, and making the next, out of the time that a client waits.
//! Each instance still serves one call.

use super::bindings::tool::ToolWithEffects;
use super::guest::Guest;
use super::{Call, ToolCode};
use crate::lock;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use wasmtime::Store;

/// For one workspace, whose limits it goes by. It holds two instances at most.
#[derive(Default)]
pub(crate) struct Standby {
    spent: Mutex<Option<(Arc<ToolCode>, Store<Guest>)>>,
    unused: Mutex<Option<Unused>>,
}

struct Unused {
    code: Arc<ToolCode>,
    store: Store<Guest>,
    instance: ToolWithEffects,
}

impl Standby {
    /// The unused instance, now this call's, if it is one of this tool.
    pub(super) fn take(
        &self,
        code: &Arc<ToolCode>,
        call: &Arc<Call>,
    ) -> Option<(Store<Guest>, ToolWithEffects)> {
        let Unused {
            mut store,
            instance,
            ..
        } = lock(&self.unused).take_if(|unused| Arc::ptr_eq(&unused.code, code))?;
        store.data_mut().call = call.clone();
        store.set_epoch_deadline(1);
        Some((store, instance))
    }

    pub(super) fn leave(&self, code: &Arc<ToolCode>, store: Store<Guest>) {
        // A decoder's instance must not outlast the admission that made room for it.
        if !store.data().reading.is_open() {
            *lock(&self.spent) = Some((code.clone(), store));
        }
    }

    /// For once an answer is out. The next call is likeliest to be of the same tool.
    pub fn get_ready(&self) {
        let Some((code, spent)) = lock(&self.spent).take() else {
            return;
        };
        let last = spent.data().call.clone();
        let mut unused = lock(&self.unused);
        drop((spent, unused.take()));
        let nobody = Call::new(
            last.sandbox.clone(),
            last.limits.clone(),
            None,
            last.decoders.clone(),
        );
        let mut store = code.store(&nobody);
        *unused = instantiate_at_once(&code, &mut store).map(|instance| Unused {
            code,
            store,
            instance,
        });
    }
}

fn instantiate_at_once(code: &ToolCode, store: &mut Store<Guest>) -> Option<ToolWithEffects> {
    match pin!(code.instance(store)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(instance) => instance.ok(),
        Poll::Pending => None,
    }
}

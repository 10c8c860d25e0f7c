//! A decoder's exports. Only `decoding` must be there; each of the others is looked for.

use super::state::DecoderState;
use crate::sandbox::bindings::{decoding, document_view, regions, streaming, unpacking};
use wasmtime::component::InstancePre;
use wasmtime::{Result, Store};

/// A decoder that is ready to be instantiated.
pub(super) struct Linked {
    component: InstancePre<DecoderState>,
    decoding: decoding::GuestIndices,
    regions: Option<regions::GuestIndices>,
    document_view: Option<document_view::GuestIndices>,
    streaming: Option<streaming::GuestIndices>,
    unpacking: Option<unpacking::GuestIndices>,
}

/// Of one instance.
pub(super) struct Exports {
    pub decoding: decoding::Guest,
    pub regions: Option<regions::Guest>,
    pub document_view: Option<document_view::Guest>,
    pub streaming: Option<streaming::Guest>,
    pub unpacking: Option<unpacking::Guest>,
}

impl Linked {
    pub fn new(component: InstancePre<DecoderState>) -> Result<Self> {
        Ok(Self {
            decoding: decoding::GuestIndices::new(&component)?,
            regions: regions::GuestIndices::new(&component).ok(),
            document_view: document_view::GuestIndices::new(&component).ok(),
            streaming: streaming::GuestIndices::new(&component).ok(),
            unpacking: unpacking::GuestIndices::new(&component).ok(),
            component,
        })
    }

    pub fn engine(&self) -> &wasmtime::Engine {
        self.component.engine()
    }

    pub async fn instantiate(&self, store: &mut Store<DecoderState>) -> Result<Exports> {
        let instance = self.component.instantiate_async(&mut *store).await?;
        Ok(Exports {
            decoding: self.decoding.load(&mut *store, &instance)?,
            regions: self
                .regions
                .as_ref()
                .map(|found| found.load(&mut *store, &instance))
                .transpose()?,
            document_view: self
                .document_view
                .as_ref()
                .map(|found| found.load(&mut *store, &instance))
                .transpose()?,
            streaming: self
                .streaming
                .as_ref()
                .map(|found| found.load(&mut *store, &instance))
                .transpose()?,
            unpacking: self
                .unpacking
                .as_ref()
                .map(|found| found.load(&mut *store, &instance))
                .transpose()?,
        })
    }
}

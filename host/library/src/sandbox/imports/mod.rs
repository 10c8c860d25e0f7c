//! The imports that need only a [`Guest`]: WASI, its filesystem and `context`. The lookups
//! and listings here also serve the `files` import.

mod context;
mod filesystem;
mod listing;
mod lookup;
pub(super) mod stream;

use super::bindings;
use super::guest::Guest;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::WasiView;

/// All of WASI, since some languages import it whole, but with the host's own filesystem.
pub(super) fn wasi_linker<T: AsMut<Guest> + WasiView>(
    engine: &wasmtime::Engine,
) -> wasmtime::Result<Linker<T>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    bindings::filesystem::types::add_to_linker::<_, HasSelf<Guest>>(&mut linker, T::as_mut)?;
    bindings::filesystem::preopens::add_to_linker::<_, HasSelf<Guest>>(&mut linker, T::as_mut)?;
    Ok(linker)
}

/// What both tools and decoders can import.
pub(super) fn common_linker<T: AsMut<Guest> + WasiView>(
    engine: &wasmtime::Engine,
) -> wasmtime::Result<Linker<T>> {
    let mut linker = wasi_linker(engine)?;
    bindings::types::add_to_linker::<_, HasSelf<Guest>>(&mut linker, T::as_mut)?;
    bindings::pages::add_to_linker::<_, HasSelf<Guest>>(&mut linker, T::as_mut)?;
    bindings::context::add_to_linker::<_, HasSelf<Guest>>(&mut linker, T::as_mut)?;
    Ok(linker)
}

// These interfaces have only types.
impl bindings::types::Host for Guest {}
impl bindings::pages::Host for Guest {}

//! The only user of wasmtime.
//!
//! A [`Program`] is compiled and linked once, and every call then gets a fresh instance of it. The
//! contract's generated types stay in here: [`convert`] turns them into the host's own.

mod backtrace;
mod bindings;
mod cache;
mod clock;
mod containers;
mod context;
mod convert;
mod decoder;
mod documents;
mod engine;
mod format;
mod guest;
mod imports;
mod memory;
mod precompiled;
mod printed;
mod program;
mod signals;
mod ticker;
mod tool;

pub(crate) use backtrace::TARGET as BACKTRACE_TARGET;
pub(crate) use context::{CallContext, Files};
pub(crate) use decoder::Decoder;
pub(crate) use documents::Decoders;
pub(crate) use engine::{Engine, LoadError};
pub(crate) use format::{Abilities, Format};
pub(crate) use precompiled::compile as precompile;
pub use precompiled::use_precompiled;
pub(crate) use program::{Program, World};
pub use signals::share_signals;
pub(crate) use tool::{Description, ToolCode};

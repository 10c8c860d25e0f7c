//! The only user of wasmtime.
//!
//! A [`Program`] is compiled and linked once, and every call then gets a fresh instance of it. The
//! contract's generated types stay in here: [`convert`] turns them into the host's own.

mod backtrace;
mod bindings;
mod caches;
mod clock;
mod code_cache;
mod config;
mod containers;
mod context;
mod convert;
mod decoder;
mod documents;
mod engine;
mod format;
mod guest;
mod imports;
mod members;
mod memory;
mod memos;
mod precompiled;
mod printed;
mod program;
mod ticker;
mod tool;

pub use backtrace::TARGET as BACKTRACE_TARGET;
pub use context::CallContext;
pub(crate) use context::Files;
pub use decoder::Decoder;
pub use documents::Decoders;
pub use engine::Engine;
pub use engine::LoadError;
pub use engine::share_signals;
pub use format::Abilities;
pub use format::Format;
pub(crate) use memos::Memos;
pub use precompiled::compile as precompile;
pub use precompiled::use_precompiled;
pub use program::Program;
pub use program::World;
pub use tool::Description;
pub use tool::ToolCode;

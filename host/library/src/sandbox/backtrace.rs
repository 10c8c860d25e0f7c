//! Where a guest crashed. It is for the tool's author, and is logged only on request.

use crate::failure::sentence;
use std::num::NonZeroUsize;
use tracing::Level;
use wasmtime::{Error, WasmBacktrace};

/// The `tracing` target under which backtraces are logged, at the debug level.
pub const TARGET: &str = "filecell::backtrace";
pub(super) const MAX_FRAMES: Option<NonZeroUsize> = NonZeroUsize::new(40);

pub(super) fn is_wanted() -> bool {
    tracing::enabled!(target: TARGET, Level::DEBUG)
}

pub(super) fn log(name: &str, error: &Error) {
    let Some(backtrace) = error
        .downcast_ref::<WasmBacktrace>()
        .filter(|_| is_wanted())
    else {
        return;
    };
    let mut lines = String::new();
    for (depth, frame) in backtrace.frames().iter().enumerate() {
        let function = match frame.func_name() {
            // The name is the guest's own text.
            Some(symbol) => sentence(&format!("{:#}", rustc_demangle::demangle(symbol))),
            None => format!("function {} (its name was stripped)", frame.func_index()),
        };
        lines += &format!("\n{depth:>6}: {function}");
    }
    tracing::debug!(target: TARGET, "{name} was here:{lines}");
}

/// An error's text. wasmtime puts the backtrace in front of the causes.
pub(super) fn without(error: &Error) -> String {
    let has_backtrace = error.is::<WasmBacktrace>();
    let causes = error.chain().skip(has_backtrace.into());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

//! wasmtime's settings, which code that is compiled ahead of time must share with the engine.

use super::backtrace;
use wasmtime::Config;

pub(super) fn config() -> Config {
    let mut config = Config::new();
    config.signals_based_traps(!cfg!(feature = "no-signal-handlers"));
    config.epoch_interruption(true).wasm_memory64(false);
    // A backtrace names functions only, so nothing more is kept for it.
    config
        .wasm_backtrace_max_frames(backtrace::MAX_FRAMES)
        .generate_address_map(false)
        .debug_symbols(false)
        .native_unwind_info(false);
    config
}

/// Checks bounds in code, in place of reserving 4 GiB for each memory.
pub(super) fn config_for_little_address_space() -> Config {
    let mut config = config();
    config
        .memory_reservation(0)
        .memory_guard_size(64 << 10)
        .memory_reservation_for_growth(16 << 20);
    config
}

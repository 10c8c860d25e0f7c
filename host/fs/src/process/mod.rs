//! What the operating system does for the process as a whole: memory, time, signals and the standard streams.

pub mod fault_signals;
mod memory;
#[cfg(feature = "command")]
pub mod signals;
#[cfg(feature = "command")]
pub mod stdio;

pub use memory::{MEMORY_BYTES, release_freed_memory};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

/// The processor time that this thread has had.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

/// The usual soft limit of 1,024 is less than the calls at once may hold between them.
pub fn raise_descriptor_limit() {
    /// What macOS allows, whatever it gives as the hard limit.
    const OPEN_MAX: u64 = 10_240;
    let maximum = getrlimit(Resource::Nofile).maximum;
    let raise_to = |current| setrlimit(Resource::Nofile, Rlimit { current, maximum });
    if raise_to(maximum).is_err() {
        let _ = raise_to(Some(OPEN_MAX));
    }
}

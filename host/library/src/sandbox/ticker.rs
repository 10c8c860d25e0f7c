//! Advances the epoch, at which guests yield. Its thread is parked while no call runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(5);
/// It continues for this long after the last call, so that a run of calls does not wake it each
/// time.
const IDLE_TICKS: u32 = 20;

#[derive(Default)]
struct Flags {
    /// How many calls need ticks now.
    running: AtomicUsize,
    /// A call has started since the last tick, though it may have ended already.
    used: AtomicBool,
    parked: AtomicBool,
    stopped: AtomicBool,
}

pub(super) struct Ticker {
    flags: Arc<Flags>,
    thread: Thread,
}

/// Keeps the ticker awake until it is dropped.
pub(super) struct Ticking<'a>(&'a Flags);

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let flags = Arc::new(Flags::default());
        let shared = flags.clone();
        let thread = thread::Builder::new()
            .name("filecell-epoch".into())
            .spawn(move || tick(&engine, &shared))?;
        Ok(Self {
            flags,
            thread: thread.thread().clone(),
        })
    }

    pub fn keep_ticking(&self) -> Ticking<'_> {
        self.flags.running.fetch_add(1, SeqCst);
        self.flags.used.store(true, SeqCst);
        if self.flags.parked.load(SeqCst) {
            self.thread.unpark();
        }
        Ticking(&self.flags)
    }
}

fn tick(engine: &Engine, flags: &Flags) {
    let mut idle = IDLE_TICKS;
    while !flags.stopped.load(SeqCst) {
        if idle >= IDLE_TICKS {
            // Set before the check, so that a call which starts in between is sure to unpark it.
            flags.parked.store(true, SeqCst);
            if flags.running.load(SeqCst) == 0 {
                thread::park();
            }
            flags.parked.store(false, SeqCst);
        }
        thread::sleep(TICK);
        engine.increment_epoch();
        idle = if flags.used.swap(false, SeqCst) || flags.running.load(SeqCst) > 0 {
            0
        } else {
            idle + 1
        };
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.flags.stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}

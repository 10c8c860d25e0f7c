//! Sharing the fault signals with a language runtime, such as Python's or Node's.
//!
//! wasmtime catches a guest's traps with signal handlers, and its Spectre guards depend on that. It
//! installs them once, so a handler that comes later, such as Python's `faulthandler`, would take a
//! guest's trap for a crash and end the process. Here wasmtime's handlers are in place only while a
//! guest runs, and they pass every other fault on to the handlers that they displaced.

#![allow(unsafe_code, reason = "signal handlers have no safe interface")]

use filecell_util::lock;
use libc::{c_int, c_void, sigaction, siginfo_t};
use std::ptr::{self, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGILL, libc::SIGFPE, libc::SIGBUS];

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// `None` unless [`share`] was called.
static SHARING: Mutex<Option<Sharing>> = Mutex::new(None);
/// The runtime's handler for each signal. A handler reads these, so they take no lock and are never freed.
static DISPLACED: [AtomicPtr<sigaction>; 4] = [const { AtomicPtr::new(null_mut()) }; 4];

struct Sharing {
    /// wasmtime's handler for each signal.
    own: [sigaction; 4],
    borrowers: usize,
}

/// Keeps wasmtime's handlers in place until it is dropped.
pub struct Borrowed(());

/// Leaves the process's signal handlers in charge whenever no guest runs. `start_engine` makes
/// the process's first wasmtime engine.
pub fn share<E>(start_engine: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    let mut sharing = lock(&SHARING);
    if sharing.is_some() {
        return Ok(());
    }
    // wasmtime's first engine notes which handlers it finds, and passes on to those ever after.
    for (index, signal) in SIGNALS.into_iter().enumerate() {
        let mut action = current(signal);
        note_displaced(index, action);
        action.sa_sigaction = pass_on as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_ONSTACK;
        install(signal, &action);
    }
    let started = start_engine();
    let own = SIGNALS.map(current);
    give_back(&own);
    started?;
    *sharing = Some(Sharing { own, borrowers: 0 });
    Ok(())
}

/// `None` where the signals are not shared, and wasmtime's handlers are simply left in place.
pub fn borrow() -> Option<Borrowed> {
    let mut sharing = lock(&SHARING);
    let Sharing { own, borrowers } = sharing.as_mut()?;
    *borrowers += 1;
    // Every borrower looks, since a busy host may never be without one.
    for (index, signal) in SIGNALS.into_iter().enumerate() {
        let found = current(signal);
        if found.sa_sigaction != own[index].sa_sigaction {
            note_displaced(index, found);
            install(signal, &own[index]);
        }
    }
    Some(Borrowed(()))
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        if let Some(Sharing { own, borrowers }) = &mut *lock(&SHARING) {
            *borrowers -= 1;
            if *borrowers == 0 {
                give_back(own);
            }
        }
    }
}

/// A handler that the runtime has installed meanwhile stays.
fn give_back(own: &[sigaction; 4]) {
    for (index, signal) in SIGNALS.into_iter().enumerate() {
        if current(signal).sa_sigaction == own[index].sa_sigaction
            && let Some(action) = displaced(index)
        {
            install(signal, action);
        }
    }
}

/// Gets every fault that is not a guest's.
extern "C" fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let index = SIGNALS.iter().position(|known| *known == signal);
    let Some(action) = index.and_then(displaced) else {
        return;
    };
    match action.sa_sigaction {
        // The faulting instruction runs again, and then meets the default action.
        libc::SIG_DFL | libc::SIG_IGN => install(signal, action),
        // SAFETY: the system gave this address as a handler, and the flag says which form it has.
        handler if action.sa_flags & libc::SA_SIGINFO != 0 => unsafe {
            std::mem::transmute::<usize, Handler>(handler)(signal, info, context);
        },
        // SAFETY: as above.
        handler => unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal) },
    }
}

fn displaced(index: usize) -> Option<&'static sigaction> {
    // SAFETY: the pointer is null, or from a box that is never freed or written to.
    unsafe { DISPLACED[index].load(SeqCst).as_ref() }
}

/// Allocates only when the runtime has changed its handler.
fn note_displaced(index: usize, action: sigaction) {
    let identity = |action: &sigaction| (action.sa_sigaction, action.sa_flags);
    if displaced(index).map(identity) != Some(identity(&action)) {
        DISPLACED[index].store(Box::into_raw(Box::new(action)), SeqCst);
    }
}

fn current(signal: c_int) -> sigaction {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn install(signal: c_int, action: &sigaction) {
    // SAFETY: every action is either one that the system gave, or names `pass_on`.
    unsafe { libc::sigaction(signal, action, null_mut()) };
}

//! Small helpers that all of filecell's host crates use, and the cache that they share: [`lru::Lru`].

#![forbid(unsafe_code)]

pub mod lru;

use sha2::{Digest, Sha256};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tokio::task::JoinHandle;

/// Locks a mutex whose data is valid at every step, so that a panic elsewhere does not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs blocking work off the async threads. It runs to its end even if this future is dropped.
pub async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    join(tokio::task::spawn_blocking(work)).await
}

/// As [`unblock`], for work on so many bytes. A few are not worth the move to another thread.
pub async fn unblock_if_large<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if bytes <= 256 << 10 {
        work()
    } else {
        unblock(work).await
    }
}

/// Runs `work` on a thread and a runtime of its own, since the caller's runtime may have one thread,
/// and may stand still between calls. Tasks that are spawned on the handle end with `work`.
pub fn run_on_thread(
    name: &str,
    work: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<tokio::runtime::Handle> {
    let (sender, started) = std::sync::mpsc::channel();
    // Built on the new thread, since a runtime must not be dropped inside another.
    let run = move || match tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
    {
        Ok(runtime) => {
            let _ = sender.send(Ok(runtime.handle().clone()));
            runtime.block_on(work);
            runtime.shutdown_background();
        }
        Err(error) => drop(sender.send(Err(error))),
    };
    std::thread::Builder::new().name(name.into()).spawn(run)?;
    started.recv().map_err(std::io::Error::other)?
}

/// Waits for a task, and passes on its panic.
pub async fn join<T>(task: JoinHandle<T>) -> T {
    match task.await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future too.
        Err(_) => std::future::pending().await,
    }
}

/// How many cores this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// In hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Now, as records and outbox entries write it: RFC 3339, in UTC.
pub fn timestamp() -> String {
    humantime::format_rfc3339_micros(std::time::SystemTime::now()).to_string()
}

/// Now, since the Unix epoch.
pub fn unix_time() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

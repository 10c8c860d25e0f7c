//! Work that no call waits for: indexing uploads, and tidying the kept text.

use filecell_util::run_on_thread;
use std::sync::OnceLock;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

/// One thread, which is started when it is first needed.
#[derive(Default)]
pub(crate) struct Background {
    /// `None` if it could not be started. Dropping the guard ends it.
    thread: OnceLock<Option<(Handle, DropGuard)>>,
    tasks: TaskTracker,
    closing: Closing,
}

/// Tells a task that the host is shutting down, and is waiting for it.
#[derive(Clone, Default)]
pub(crate) struct Closing(CancellationToken);

impl Closing {
    /// `None` if the shutdown came first.
    pub async fn cuts_short<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.run_until_cancelled(work).await
    }

    pub async fn sleep(&self, time: Duration) {
        self.cuts_short(tokio::time::sleep(time)).await;
    }
}

impl Background {
    pub fn spawn<F: Future<Output = ()> + Send + 'static>(&self, task: impl FnOnce(Closing) -> F) {
        let start = || {
            let dropped = CancellationToken::new();
            run_on_thread("filecell-background", dropped.clone().cancelled_owned())
                .inspect_err(|error| {
                    tracing::warn!("there is no thread for indexing and tidying: {error}")
                })
                .ok()
                .map(|thread| (thread, dropped.drop_guard()))
        };
        if let Some((thread, _)) = self.thread.get_or_init(start) {
            self.tasks.spawn_on(task(self.closing.clone()), thread);
        }
    }

    pub fn close(&self) {
        self.closing.0.cancel();
        self.tasks.close();
    }

    /// After [`Self::close`], waits for every task.
    pub async fn wait(&self) {
        self.tasks.wait().await;
    }
}

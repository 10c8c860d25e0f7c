//! A host, the threads that it runs on, and its end.

use crate::attachments::{CallbackSink, Deliver};
use crate::options::{self, HostOptions, WorkspaceOptions};
use crate::{CancellationToken, Result, Workspace};
use filecell::Config;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::runtime::Runtime;
use tokio_util::task::TaskTracker;

pub struct Host {
    /// The process that has the threads.
    process_id: u32,
    /// `None` once it is closed.
    running: Mutex<Option<Running>>,
    /// Held while closing, so that a second `close` also waits.
    closing: Mutex<()>,
}

pub(crate) struct Running {
    pub runtime: Runtime,
    config: Config,
    host: filecell::Host,
    pub tasks: TaskTracker,
    /// Cancelled once new work is refused. It ends the uploads that are waiting for more bytes.
    pub closed: CancellationToken,
    /// Kept here and not in each [`Workspace`], so that closing frees their descriptors without
    /// waiting for a garbage collector.
    pub workspaces: HashMap<u64, filecell::Workspace>,
    next_workspace_id: u64,
}

impl Host {
    /// Blocks while third parties' components are compiled.
    pub fn open(options: &str, deliver: Option<Deliver>) -> Result<Arc<Self>> {
        filecell::cli::start_diagnostics();
        filecell::cli::share_signals()?;
        crate::precompiled::register();
        let (config, mut builder) = options::parse::<HostOptions>(options)?.into_builder()?;
        if let Some(deliver) = deliver {
            builder = builder.attachment_sink(CallbackSink(deliver));
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_name("filecell")
            .enable_time()
            .build()?;
        let running = Running {
            host: runtime.block_on(builder.build())?,
            runtime,
            config,
            tasks: TaskTracker::new(),
            closed: CancellationToken::new(),
            workspaces: HashMap::new(),
            next_workspace_id: 0,
        };
        Ok(Arc::new(Self {
            process_id: std::process::id(),
            running: Mutex::new(Some(running)),
            closing: Mutex::default(),
        }))
    }

    pub fn workspace(self: &Arc<Self>, name_or_path: &Path, options: &str) -> Result<Workspace> {
        let options: WorkspaceOptions = options::parse(options)?;
        let builder = self.with_running(|running| {
            options.into_builder(&running.config, &running.host, name_or_path)
        })?;
        let workspace = builder.open()?;
        let id = self.with_running(|running| {
            running.next_workspace_id += 1;
            running
                .workspaces
                .insert(running.next_workspace_id, workspace);
            Ok(running.next_workspace_id)
        })?;
        Ok(Workspace::new(self.clone(), id))
    }

    /// The part of [`Self::close`] that does not block.
    pub fn refuse_new_work(&self) {
        let _ = self.with_running(|running| {
            running.closed.cancel();
            Ok(())
        });
    }

    /// Refuses new work, and blocks until what was started has ended and the log is synced.
    pub fn close(&self) -> Result<()> {
        // A child inherits its parent's exit handlers, but the host is the parent's to close.
        if self.is_forked() {
            return Ok(());
        }
        let _closing = lock(&self.closing);
        let Some(running) = lock(&self.running).take() else {
            return Ok(());
        };
        running.closed.cancel();
        running.tasks.close();
        let shut_down = running.runtime.block_on(async {
            running.tasks.wait().await;
            running.host.shutdown().await
        });
        // A compilation that nobody waits for any more must not hold this up.
        running.runtime.shutdown_background();
        Ok(shut_down?)
    }

    pub(crate) fn with_running<T>(
        &self,
        work: impl FnOnce(&mut Running) -> Result<T>,
    ) -> Result<T> {
        // Checked before locking: a thread that the child does not have may hold the lock.
        if self.is_forked() {
            return Err(
                "this host was made before the process forked, and its threads stayed in \
                the parent; make a new host in the child"
                    .into(),
            );
        }
        match lock(&self.running).as_mut() {
            Some(running) if !running.closed.is_cancelled() => work(running),
            _ => Err("the host is closed".into()),
        }
    }

    fn is_forked(&self) -> bool {
        std::process::id() != self.process_id
    }
}

impl Running {
    pub fn workspace(&self, id: u64) -> Result<filecell::Workspace> {
        Ok(self
            .workspaces
            .get(&id)
            .ok_or("the workspace is closed")?
            .clone())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let is_forked = self.is_forked();
        let running = self
            .running
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        match running.take() {
            // Dropping it would wait for threads that this process does not have.
            Some(running) if is_forked => std::mem::forget(running),
            Some(running) => running.runtime.shutdown_background(),
            None => {}
        }
    }
}

/// A panic is reported where it happens, and leaves nothing here half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

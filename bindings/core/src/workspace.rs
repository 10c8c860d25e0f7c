//! Calls, ingests and the outbox.

use crate::{CancellationToken, Host, Result, Upload, options, outbox, outcome};
use filecell::ToolError;
use futures_util::FutureExt;
use serde::Serialize;
use serde_json::Value;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio_util::task::task_tracker::TaskTrackerToken;

pub struct Workspace {
    host: Arc<Host>,
    id: u64,
}

impl Workspace {
    pub(crate) fn new(host: Arc<Host>, id: u64) -> Self {
        Self { host, id }
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.inner()?.name().into())
    }

    /// A JSON list.
    pub fn tools(&self) -> Result<String> {
        // Every tool's description is known once the host is built, so this never has to wait.
        let tools = self
            .inner()?
            .tools()
            .now_or_never()
            .ok_or("the tools are not ready")??;
        Ok(serde_json::to_string(&tools)?)
    }

    /// `done` is called exactly once, and before this returns if the call cannot start.
    pub fn call(
        &self,
        caller: String,
        tool: String,
        arguments: String,
        cancel: CancellationToken,
        done: impl FnOnce(String) + Send + 'static,
    ) {
        let started = match self.start() {
            Ok(started) => started,
            Err(error) => return done(outcome::fault(&error)),
        };
        let workspace = started.workspace.clone();
        let call = async move {
            // Both languages can write JSON that is not valid, such as half a surrogate pair. As
            // a string, it is refused and recorded like any other bad arguments.
            let arguments = serde_json::from_str(&arguments).unwrap_or(Value::String(arguments));
            workspace.call(&caller, &tool, arguments).await
        };
        started.spawn(call, cancel, done);
    }

    /// `done` is called as for [`Self::call`].
    pub fn ingest(
        &self,
        caller: String,
        name: String,
        upload: &Upload,
        cancel: CancellationToken,
        done: impl FnOnce(String) + Send + 'static,
    ) {
        // Taken first, so that if nothing starts, the writer finds the upload ended.
        let (parts, started) = match (upload.take_parts(), self.start()) {
            (Ok(parts), Ok(started)) => (parts, started),
            (Err(error), _) | (_, Err(error)) => return done(outcome::fault(&error)),
        };
        let (workspace, source) = (
            started.workspace.clone(),
            parts.into_reader(started.closed.clone()),
        );
        started.spawn(
            async move { workspace.ingest(&caller, &name, source).await },
            cancel,
            done,
        );
    }

    /// `request` is JSON, with an `action`. `done` is called as for [`Self::call`].
    pub fn outbox(&self, request: &str, done: impl FnOnce(String) + Send + 'static) {
        match (options::parse::<outbox::Request>(request), self.start()) {
            (Ok(request), Ok(started)) => {
                let work = request.run(started.workspace.clone());
                started.spawn(work, CancellationToken::new(), done);
            }
            (Err(error), _) | (_, Err(error)) => done(outcome::fault(&error)),
        }
    }

    fn inner(&self) -> Result<filecell::Workspace> {
        self.host.with_running(|running| running.workspace(self.id))
    }

    fn start(&self) -> Result<Started> {
        self.host.with_running(|running| {
            Ok(Started {
                workspace: running.workspace(self.id)?,
                closed: running.closed.clone(),
                runtime: running.runtime.handle().clone(),
                keep_open: (running.tasks.token(), self.host.clone()),
            })
        })
    }
}

/// Work that the host has accepted.
struct Started {
    workspace: filecell::Workspace,
    closed: CancellationToken,
    runtime: Handle,
    /// While this is held, neither closing the host nor garbage collecting it ends its threads.
    keep_open: (TaskTrackerToken, Arc<Host>),
}

impl Started {
    fn spawn<T: Serialize + Send>(
        self,
        work: impl Future<Output = std::result::Result<T, ToolError>> + Send + 'static,
        cancel: CancellationToken,
        done: impl FnOnce(String) + Send + 'static,
    ) {
        let keep_open = self.keep_open;
        self.runtime.spawn(async move {
            done(outcome::of(work, cancel).await);
            drop(keep_open);
        });
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // A closed or forked host has nothing of this process's to free.
        let _ = self
            .host
            .with_running(|running| Ok(running.workspaces.remove(&self.id)));
    }
}

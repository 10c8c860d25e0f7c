//! Opening a workspace.

use super::Workspace;
use super::inner::Inner;
use crate::effects::{Destination, History, Outbox};
use crate::error::Error;
use crate::fs::WorkspaceDir;
use crate::limits::{Limit, Limits, Scope};
use crate::registry::{Tool, is_builtin, is_reserved};
use crate::runtime::Runtime;
use crate::settings::Settings;
use std::path::PathBuf;
use std::sync::Arc;

/// Opens a [`Workspace`].
#[must_use]
pub struct WorkspaceBuilder {
    runtime: Arc<Runtime>,
    settings: Arc<Settings>,
    path: PathBuf,
    name: Option<String>,
    limits: Limits,
    /// A tool is offered only if it is in every list.
    tool_lists: Vec<Vec<String>>,
}

impl WorkspaceBuilder {
    pub(crate) fn new(runtime: Arc<Runtime>, settings: Arc<Settings>, path: PathBuf) -> Self {
        Self {
            runtime,
            settings,
            path,
            name: None,
            limits: Limits::new(),
            tool_lists: Vec::new(),
        }
    }

    /// What records and attachments call it; no other directory may have the same. Default: its path.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    /// Limits that differ from the host's.
    pub fn limits(self, limits: Limits) -> Self {
        Self {
            limits: limits.over(&self.limits),
            ..self
        }
    }

    /// Offers only these of the host's tools. A second list narrows the first. Default: all.
    pub fn tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tool_lists
            .push(names.into_iter().map(Into::into).collect());
        self
    }

    /// Opens the directory, and the audit log if it is not open yet.
    pub fn open(self) -> Result<Workspace, Error> {
        self.limits.check_scope(Scope::Workspace)?;
        let tools = self.offered_tools()?;
        let Self {
            runtime,
            settings,
            path,
            name,
            limits,
            ..
        } = self;
        let cannot_open = |cause| Error::Workspace {
            path: path.clone(),
            cause,
        };
        let dir = WorkspaceDir::open(&path, settings.patterns.clone(), settings.protected.clone())
            .map_err(cannot_open)?;
        let root = dir.current().map_err(cannot_open)?;
        let name = name.unwrap_or_else(|| root.host_path().to_string_lossy().into());
        let limits = settings.limits.with(&limits);
        let destination = match &settings.attachment_sink {
            Some(sink) => Destination::Sink(sink.clone()),
            None => {
                let state = runtime.state_for(root.host_path())?;
                Destination::Outbox(Outbox::new(state, &name, limits.get(Limit::Outbox)))
            }
        };
        let history = if settings.registry.needs_history() {
            Some(History::new(&runtime.state_for(root.host_path())?, &limits))
        } else {
            None
        };
        // A host with sinks for both its log and its attachments may have no state folder.
        let spool_folder = runtime
            .state_for(root.host_path())
            .unwrap_or_else(|_| std::env::temp_dir());
        Ok(Workspace(Arc::new(Inner {
            spool_folder: spool_folder.into(),
            log: runtime.log_for(root.host_path())?,
            queue: runtime.queue_for(&name, &limits),
            name,
            dir,
            tools,
            limits,
            destination,
            history,
            settings,
            runtime,
        })))
    }

    fn offered_tools(&self) -> Result<Vec<Arc<Tool>>, Error> {
        let mut tools = self.settings.registry.tools.clone();
        for name in self.tool_lists.iter().flatten() {
            if tools.iter().all(|tool| tool.name() != name) {
                let hint = if is_reserved(name) {
                    "; it needs --allow-write"
                } else if is_builtin(name) {
                    "; it needs --allow-manage"
                } else {
                    ""
                };
                return Err(Error::setting(
                    format!("the offered tool {name:?}"),
                    format!("the host has no such tool{hint}"),
                ));
            }
        }
        for list in &self.tool_lists {
            tools.retain(|tool| list.iter().any(|name| name == tool.name()));
        }
        Ok(tools)
    }
}

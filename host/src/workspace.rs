//! A directory that tools are confined to.

use crate::admission::Lane;
use crate::audit::Log;
use crate::effects::Outbox;
use crate::limits::{Limit, Scope};
use crate::outcome::{Failure, Voice};
use crate::registry::Tool;
use crate::tree::Root;
use crate::{AttachmentSink, Effect, Error, Host, Limits, ToolError, ToolInfo, state};
use std::path::PathBuf;
use std::sync::Arc;

/// One directory, with the tools and limits that hold in it. Cheap to open and to clone.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub host: Host,
    pub root: Arc<Root>,
    pub log: Arc<Log>,
    pub lane: Arc<Lane>,
    /// What is set on this workspace itself, and that over the host's.
    pub own_limits: Limits,
    pub limits: Limits,
    pub sink: Arc<dyn AttachmentSink>,
    /// `None` if attachments go elsewhere.
    pub outbox: Option<Outbox>,
    name: String,
    /// Places in the host's list.
    offered: Vec<usize>,
}

/// Opens a [`Workspace`].
#[must_use]
pub struct WorkspaceBuilder {
    host: Host,
    root: PathBuf,
    name: Option<String>,
    limits: Limits,
    tools: Vec<Vec<String>>,
}

impl WorkspaceBuilder {
    pub(crate) fn new(host: Host, root: PathBuf) -> Self {
        Self {
            host,
            root,
            name: None,
            limits: Limits::new(),
            tools: Vec::new(),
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
        self.tools.push(names.into_iter().map(Into::into).collect());
        self
    }

    /// Opens the directory, and the audit log if it is not open yet.
    pub fn open(self) -> Result<Workspace, Error> {
        let host = &self.host.0;
        self.limits.check_scope(Scope::Workspace)?;
        let offered = self.offered()?;
        let root = Root::open_ambient(&self.root, host.patterns.clone(), &host.protected);
        let root = root.map_err(|cause| Error::Workspace {
            path: self.root.clone(),
            cause,
        })?;
        let name = self
            .name
            .unwrap_or_else(|| root.host_path.to_string_lossy().into());
        let limits = self.limits.over(&host.limits);
        let state = || {
            let folder = host
                .state
                .clone()
                .or_else(|| state::default_for(&root.host_path));
            folder.ok_or_else(|| {
                Error::setting(
                    "state",
                    "this user has no home directory; name a folder with --state",
                )
            })
        };
        let log = match host.log.get() {
            Some(log) => log.clone(),
            None => host.log_in(&state()?)?,
        };
        if host.state.is_some() {
            // Kept for the host's life, so that a workspace opened for one request does not reopen it.
            host.log.get_or_init(|| log.clone());
        }
        let (sink, outbox) = match &host.attachment_sink {
            Some(sink) => (sink.clone(), None),
            None => {
                let outbox = Outbox {
                    state: state()?,
                    most_bytes: limits.get(Limit::Outbox),
                };
                (
                    Arc::new(outbox.clone()) as Arc<dyn AttachmentSink>,
                    Some(outbox),
                )
            }
        };
        let lane = host
            .lanes
            .get_or_make(name.clone(), || Ok::<_, Error>(Lane::new(&limits)))?;
        let (host, root, own_limits) = (self.host, root.into(), self.limits);
        Ok(Workspace(Arc::new(Shared {
            host,
            root,
            log,
            lane,
            own_limits,
            limits,
            sink,
            outbox,
            name,
            offered,
        })))
    }

    fn offered(&self) -> Result<Vec<usize>, Error> {
        let tools = &self.host.0.registry.tools;
        if let Some(name) = self
            .tools
            .iter()
            .flatten()
            .find(|name| tools.iter().all(|tool| tool.name != **name))
        {
            let hint = if crate::registry::is_builtin(name) {
                "; it needs --allow-write"
            } else {
                ""
            };
            return Err(Error::setting(
                format!("the offered tool {name:?}"),
                format!("the host has no such tool{hint}"),
            ));
        }
        Ok((0..tools.len())
            .filter(|index| {
                self.tools
                    .iter()
                    .all(|names| names.contains(&tools[*index].name))
            })
            .collect())
    }
}

impl std::fmt::Debug for Workspace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Workspace")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

impl Workspace {
    /// What records and attachments call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The tools offered here. The first call on a machine compiles them.
    pub async fn tools(&self) -> Result<Vec<ToolInfo>, Error> {
        let mut tools = Vec::new();
        for tool in self.offered() {
            tools.push(tool.loaded(&self.0.host.0.sandbox).await?.info.clone());
        }
        Ok(tools)
    }

    pub(crate) fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.0
            .offered
            .iter()
            .map(|index| &self.0.host.0.registry.tools[*index])
    }

    pub(crate) fn word(&self, tool: &str, effects: &[Effect], failure: &Failure) -> ToolError {
        let offers = |name: &str| self.offered().any(|tool| tool.name == name);
        let own = self
            .offered()
            .find(|offered| offered.name == tool)
            .map_or(usize::MAX, |tool| self.limits_for(tool).bytes(Limit::Text));
        Voice {
            tool,
            effects,
            offers: &offers,
            most_bytes: own.min(self.0.limits.bytes(Limit::Text)),
        }
        .word(failure)
    }

    pub(crate) fn limits_for(&self, tool: &Tool) -> Limits {
        self.0
            .own_limits
            .and(&tool.limits)
            .over(&self.0.host.0.limits)
    }
}

//! Opening a workspace.

use super::Workspace;
use super::erasure::Grant;
use super::inner::Inner;
use crate::effects::{Destination, History, Outbox};
use crate::error::Error;
use crate::failure::quote;
use crate::limits::{Limit, Limits, Scope};
use crate::registry::{Tool, is_builtin};
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::text_store::TextStore;
use filecell_fs::{IfMissing, MountPoint, PinnedPath, WorkspaceDir, ambient};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// What records call a tenant's workspace starts with this.
pub const TENANT_PREFIX: &str = "tenant:";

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
    mounts: BTreeMap<String, PathBuf>,
    /// If set, `path` is the tenants' root.
    tenant: Option<String>,
    /// When the tenant's token was issued, in Unix seconds.
    granted_at: Option<u64>,
}

/// Such a name means one folder on any volume, and needs no quoting in a log or a shell.
pub fn check_tenant_name(name: &str) -> Result<(), Error> {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    if (1..=64).contains(&name.len())
        && name.bytes().all(is_allowed)
        && !name.starts_with(['_', '-'])
    {
        return Ok(());
    }
    Err(Error::setting(
        format!("tenant {}", quote(name)),
        "its name must be 1 to 64 of a-z, 0-9, _ and -, and start with a letter or a digit",
    ))
}

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Now,
    OnFirstCall,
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
            mounts: BTreeMap::new(),
            tenant: None,
            granted_at: None,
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

    /// As [`HostBuilder::mount`](crate::HostBuilder::mount), for this workspace. It replaces the host's
    /// mount of that name.
    pub fn mount(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.mounts.insert(name.into(), folder.into());
        self
    }

    /// Makes it the workspace of a tenant, whose folder is inside the path and is made on first use.
    #[cfg(feature = "config")]
    pub(crate) fn tenant(self, name: &str) -> Self {
        Self {
            name: Some(format!("{TENANT_PREFIX}{name}")),
            tenant: Some(name.into()),
            ..self
        }
    }

    /// Has its calls fail if the tenant is erased after this time, in Unix seconds.
    #[doc(hidden)]
    pub fn granted_at(self, time: u64) -> Self {
        Self {
            granted_at: Some(time),
            ..self
        }
    }

    /// As [`Self::tools`], for a list that may name tools which the host does not have.
    #[doc(hidden)]
    pub fn tools_among(self, names: &[String]) -> Self {
        let is_known = |name: &&String| {
            self.settings
                .registry
                .tools
                .iter()
                .any(|tool| tool.name() == *name)
        };
        let known = Vec::from_iter(names.iter().filter(is_known));
        self.tools(known)
    }

    /// Opens the directory, and the audit log if it is not open yet.
    pub fn open(self) -> Result<Workspace, Error> {
        self.build(Opening::Now)
    }

    /// As [`Self::open`], but the directory is left to the first call, and only calls fail without it.
    #[doc(hidden)]
    pub fn open_on_first_call(self) -> Result<Workspace, Error> {
        self.build(Opening::OnFirstCall)
    }

    fn build(self, opening: Opening) -> Result<Workspace, Error> {
        self.limits.check_scope(Scope::Workspace)?;
        let (tools, mounts) = (self.offered_tools()?, self.all_mounts()?);
        let Self {
            runtime,
            settings,
            path,
            name,
            limits,
            tenant,
            granted_at,
            ..
        } = self;
        let cannot_open = |cause| Error::Workspace {
            path: path.clone(),
            cause,
        };
        let pinned = PinnedPath::new(&path).map_err(cannot_open)?;
        let (pinned, if_missing) = match &tenant {
            Some(tenant) => {
                check_tenant_name(tenant)?;
                (pinned.join(tenant), IfMissing::Create)
            }
            None => (pinned, IfMissing::Fail),
        };
        let real_path = ambient::real_path(pinned.path())
            .ok_or_else(|| cannot_open(io::ErrorKind::NotFound.into()))?;
        settings.check_outside_ocr_folder(&real_path)?;
        let dir = WorkspaceDir::new(
            pinned,
            if_missing,
            settings.patterns.clone(),
            settings.protected.clone(),
            mounts,
        );
        if opening == Opening::Now {
            dir.current().map_err(cannot_open)?;
        }

        let name = name.unwrap_or_else(|| real_path.to_string_lossy().into());
        let limits = settings.limits.with(&limits);
        // A host with sinks for both its log and its attachments may have no state folder.
        let state = || runtime.state_for(&real_path);
        let outbox = || state().map(|state| Outbox::new(state, &name, limits.get(Limit::Outbox)));
        let destination = match &settings.attachment_sink {
            Some(sink) => Destination::Sink(sink.clone()),
            None => Destination::Outbox(outbox()?),
        };
        let key = match tenant {
            Some(_) => name.as_bytes(),
            None => real_path.as_os_str().as_encoded_bytes(),
        };
        let history = state().map(|state| History::new(&state, key, &limits));
        let text_store = state()
            .ok()
            .map(|state| TextStore::new(&state, key, limits.get(Limit::TextStore)).into());
        let keeps_history = settings.registry.needs_history();
        if let Ok(history) = &history {
            runtime.sweeper.watch(history, keeps_history);
            if opening == Opening::Now {
                history.sweep();
            }
        }
        let history = keeps_history.then_some(history).transpose()?;
        // A folder that the operator names may be a project of any size.
        let is_bounded = tenant.is_some() || limits.is_set(Limit::WorkspaceSize);
        let max_bytes = is_bounded.then(|| limits.get(Limit::WorkspaceSize));
        let grant = match tenant.zip(granted_at) {
            Some((tenant, issued_at)) => Some(Grant {
                state: state()?,
                tenant,
                issued_at,
            }),
            None => None,
        };
        Ok(Workspace(Arc::new(Inner {
            grant,
            spool_folder: state().unwrap_or_else(|_| std::env::temp_dir()).into(),
            outbox: outbox().ok(),
            log: runtime.log_for(&real_path)?,
            quota: runtime.sizes.quota(&name, max_bytes),
            queue: runtime.queue_for(&name, &limits),
            name,
            dir,
            tools,
            limits,
            destination,
            history,
            text_store,
            settings,
            runtime,
        })))
    }

    fn all_mounts(&self) -> Result<Vec<MountPoint>, Error> {
        let mut mounts = self.settings.mounts.clone();
        mounts.retain(|mount| !self.mounts.contains_key(mount.name()));
        for (name, folder) in &self.mounts {
            mounts.push(self.settings.mount_point(name, folder)?);
        }
        Ok(mounts)
    }

    fn offered_tools(&self) -> Result<Vec<Arc<Tool>>, Error> {
        let mut tools = self.settings.registry.tools.clone();
        for name in self.tool_lists.iter().flatten() {
            if tools.iter().all(|tool| tool.name() != name) {
                let hint = if is_builtin(name) {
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

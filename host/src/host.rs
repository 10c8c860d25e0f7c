//! One engine, one set of tools and limits, many workspaces.

use crate::admission::Lane;
use crate::audit::{AuditSink, ChainFile, Log};
use crate::limits::Limit;
use crate::registry::{Builtins, Grants, Registry};
use crate::sandbox::Sandbox;
use crate::tree::Patterns;
use crate::{AttachmentSink, Component, Effect, Error, Limits, WorkspaceBuilder, lock, state};
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::Semaphore;

/// The engine, the tools and the limits. Make one for the process; it is cheap to clone.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub sandbox: Arc<Sandbox>,
    pub registry: Registry,
    pub limits: Limits,
    pub patterns: Arc<Patterns>,
    pub protected: Vec<PathBuf>,
    pub state: Option<PathBuf>,
    pub attachment_sink: Option<Arc<dyn AttachmentSink>>,
    pub slots: Arc<Semaphore>,
    /// By workspace name, so that opening a workspace again does not give it a second share.
    pub lanes: InUse<String, Lane>,
    /// Where all records go, if that is one place.
    pub log: std::sync::OnceLock<Arc<Log>>,
    logs: InUse<PathBuf, Log>,
    audit_key: Option<Vec<u8>>,
}

/// Things that are shared for as long as anyone uses them.
pub(crate) struct InUse<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> InUse<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let mut all = lock(&self.0);
        if let Some(value) = all.get(&key).and_then(Weak::upgrade) {
            return Ok(value);
        }
        if all.len() == all.capacity() {
            all.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(make()?);
        all.insert(key, Arc::downgrade(&value));
        Ok(value)
    }
}

impl Shared {
    pub fn log_in(&self, folder: &Path) -> Result<Arc<Log>, Error> {
        let open = || {
            let chain = ChainFile::open(
                folder.join(state::AUDIT),
                self.audit_key.clone(),
                self.limits.get(Limit::AuditFile),
            );
            chain
                .map(|chain| Log::new(Arc::new(chain)))
                .map_err(|cause| Error::State {
                    path: folder.into(),
                    cause,
                })
        };
        self.logs.get_or_make(folder.into(), open)
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Host").finish_non_exhaustive()
    }
}

impl Host {
    /// Starts with the built-in tools that only read and attach, and the default limits.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }

    /// Begins to open the directory at `root` as a workspace.
    pub fn workspace(&self, root: impl Into<PathBuf>) -> WorkspaceBuilder {
        WorkspaceBuilder::new(self.clone(), root.into())
    }

    /// Waits until no call runs, so that an effect that outlived its caller ends and is recorded.
    pub(crate) async fn settled(&self) {
        let _ = self
            .0
            .slots
            .acquire_many(self.0.limits.get(Limit::Concurrency) as u32)
            .await;
    }
}

/// Makes a [`Host`].
#[derive(Default)]
#[must_use]
pub struct HostBuilder {
    state: Option<PathBuf>,
    cache: Option<PathBuf>,
    limits: Limits,
    pub(crate) builtins: Builtins,
    components: Vec<Component>,
    grants: Grants,
    denied: Vec<String>,
    denied_for_writing: Vec<String>,
    protected: Vec<PathBuf>,
    audit_key: Option<Vec<u8>>,
    audit_sink: Option<Arc<dyn AuditSink>>,
    attachment_sink: Option<Arc<dyn AttachmentSink>>,
}

impl HostBuilder {
    /// One folder for every workspace's audit log and outbox. Default: a folder for each, in the
    /// user's state directory.
    pub fn state(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            state: Some(folder.into()),
            ..self
        }
    }

    /// The folder for compiled code. Default: `filecell` in the user's cache directory.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            cache: Some(folder.into()),
            ..self
        }
    }

    /// Limits that differ from the defaults.
    pub fn limits(self, limits: Limits) -> Self {
        Self {
            limits: limits.over(&self.limits),
            ..self
        }
    }

    /// Whether `write_file` and `edit_file` are offered. It grants nothing to any other tool.
    /// Default: no.
    pub fn allow_write(self, allow_write: bool) -> Self {
        Self {
            builtins: if allow_write {
                Builtins::All
            } else {
                Builtins::WithoutWriters
            },
            ..self
        }
    }

    /// Adds a third party's tool or decoder.
    pub fn component(mut self, component: Component) -> Self {
        self.protected.extend(component.file_path());
        self.components.push(component);
        self
    }

    /// Lets the tool of this name stage an effect.
    pub fn grant(mut self, tool: impl Into<String>, effect: Effect) -> Self {
        self.grants.entry(tool.into()).or_default().push(effect);
        self
    }

    /// Denies paths, in gitignore syntax, after the defaults (`.env`, `.env.*` but for
    /// `.env.example`, `.ssh/`). `!pattern` lifts an earlier one.
    pub fn deny(mut self, pattern: impl Into<String>) -> Self {
        self.denied.push(pattern.into());
        self
    }

    /// Denies paths for writing only, after the default (`.git`).
    pub fn deny_writing(mut self, pattern: impl Into<String>) -> Self {
        self.denied_for_writing.push(pattern.into());
        self
    }

    /// Keeps tools from a host path, such as the gateway's configuration, in any workspace that
    /// holds it. The state, the cache and loaded components are protected already.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.protected.push(path.into());
        self
    }

    /// Chains the audit log with an HMAC under this key. Default: a plain hash.
    pub fn audit_key(self, key: impl Into<Vec<u8>>) -> Self {
        Self {
            audit_key: Some(key.into()),
            ..self
        }
    }

    /// Sends records here instead of to the log in the state folder.
    pub fn audit_sink(self, sink: impl AuditSink) -> Self {
        Self {
            audit_sink: Some(Arc::new(sink)),
            ..self
        }
    }

    /// Sends attachments here instead of to the outbox.
    pub fn attachment_sink(self, sink: impl AttachmentSink) -> Self {
        Self {
            attachment_sink: Some(Arc::new(sink)),
            ..self
        }
    }

    /// Compiles and checks the third parties' components. Built-in ones wait for their first use.
    pub async fn build(mut self) -> Result<Host, Error> {
        let limits = self.limits.settled();
        let patterns = Patterns::new(&self.denied, &self.denied_for_writing)?.into();
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let (state, cache) = (
            self.state.map(absolute),
            self.cache.map(absolute).or_else(state::default_cache),
        );
        self.protected
            .extend(cache.clone().into_iter().chain(state::default_base()));
        self.protected
            .extend(state.as_deref().into_iter().flat_map(state::own_paths));
        let sandbox = Arc::new(Sandbox::new(limits.clone(), cache));
        Ok(Host(Arc::new(Shared {
            registry: Registry::load(
                self.components,
                &self.grants,
                self.builtins,
                &sandbox,
                &limits,
            )
            .await?,
            slots: Semaphore::new(limits.bytes(Limit::Concurrency)).into(),
            protected: self
                .protected
                .iter()
                .filter_map(|path| crate::tree::real_path(path))
                .collect(),
            attachment_sink: self.attachment_sink,
            log: self
                .audit_sink
                .map_or_else(Default::default, |sink| Arc::new(Log::new(sink)).into()),
            audit_key: self.audit_key,
            lanes: InUse::new(),
            logs: InUse::new(),
            sandbox,
            limits,
            patterns,
            state,
        })))
    }
}

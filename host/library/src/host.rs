//! The library's entry point.

use crate::audit::{AuditSink, Record};
use crate::effects::AttachmentSink;
use crate::error::Error;
use crate::grants::Effect;
use crate::limits::{EffectiveLimits, Limits};
use crate::registry::{Component, Loaded};
use crate::runtime::{Runtime, RuntimeOptions};
use crate::sandbox::Decoders;
use crate::settings::{Settings, SettingsOptions};
use crate::workspace::WorkspaceBuilder;
use std::path::PathBuf;
use std::sync::Arc;

/// The engine, the tools and the limits. Make one for the process; it is cheap to clone.
#[derive(Clone)]
pub struct Host {
    runtime: Arc<Runtime>,
    settings: Arc<Settings>,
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
        WorkspaceBuilder::new(self.runtime.clone(), self.settings.clone(), root.into())
    }

    /// Compiles every tool and decoder now, so that no call has to wait for that. The result is
    /// kept in the cache.
    pub async fn prepare(&self) -> Result<(), Error> {
        self.settings.registry.prepare().await
    }

    /// Refuses new calls and ingests as `unavailable`, waits for those that were accepted, and
    /// syncs the audit log.
    ///
    /// It also waits for an effect whose caller has given up. To stop sooner, drop the calls'
    /// futures first. It fails if a record could not be written.
    pub async fn shutdown(&self) -> Result<(), Error> {
        self.runtime
            .shutdown()
            .await
            .map_err(|cause| Error::Audit { cause })
    }

    /// Gives the work of compiling what a model is likely to need, if that is not in the cache. It blocks.
    #[doc(hidden)]
    pub fn compile_ahead(&self) -> impl FnOnce() + Send + 'static {
        let programs = self.runtime.builtins().likely_programs();
        move || programs.iter().for_each(|program| program.compile_ahead())
    }

    /// Whether every open audit log could take a record now.
    #[doc(hidden)]
    pub async fn check_logs(&self) -> Result<(), Error> {
        self.runtime
            .check_logs()
            .await
            .map_err(|cause| Error::Audit { cause })
    }

    /// Whether the tenants' root and the host's mounts are there. Blocks.
    #[doc(hidden)]
    pub fn check_folders(&self) -> std::io::Result<()> {
        self.settings.check_folders()
    }

    #[doc(hidden)]
    pub fn waiting_calls(&self) -> u64 {
        self.runtime.waiting_calls()
    }

    #[doc(hidden)]
    pub fn limits(&self) -> &EffectiveLimits {
        &self.settings.limits
    }

    #[doc(hidden)]
    pub fn decoders(&self) -> &Decoders {
        &self.settings.registry.decoders
    }

    /// Loads a component to look at it, without adding it to this host.
    #[doc(hidden)]
    pub async fn inspect(&self, component: Component) -> Result<Loaded, Error> {
        Loaded::from_component(component, self.runtime.engine(), self.limits()).await
    }
}

/// Makes a [`Host`].
#[derive(Default)]
#[must_use]
pub struct HostBuilder {
    limits: Limits,
    runtime: RuntimeOptions,
    settings: SettingsOptions,
}

impl HostBuilder {
    /// One folder for every workspace's audit log, outbox and history. Default: a folder for each, in the
    /// user's state directory.
    pub fn state(mut self, folder: impl Into<PathBuf>) -> Self {
        self.runtime.state = Some(folder.into());
        self
    }

    /// The folder for compiled code. Default: `filecell` in the user's cache directory.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.runtime.cache = Some(folder.into());
        self
    }

    /// Limits that differ from the defaults.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits.over(&self.limits);
        self
    }

    /// Whether `write_file`, `edit_file` and `copy_file` are offered. It grants nothing to any other tool.
    /// Default: no.
    pub fn allow_write(mut self, allow_write: bool) -> Self {
        self.settings.registry.builtins.allow_write = allow_write;
        self
    }

    /// Whether `move_file`, `delete_file` and `undo_change` are offered. It grants nothing to any
    /// other tool. Default: no.
    pub fn allow_manage(mut self, allow_manage: bool) -> Self {
        self.settings.registry.builtins.allow_manage = allow_manage;
        self
    }

    #[doc(hidden)]
    pub fn without_builtin_tools(mut self) -> Self {
        self.settings.registry.builtins.are_left_out = true;
        self
    }

    /// Adds a third party's tool or decoder.
    pub fn component(mut self, component: Component) -> Self {
        self.settings
            .protected
            .extend(component.file_path().map(PathBuf::from));
        self.settings.registry.components.push(component);
        self
    }

    /// Lets the tool of this name stage an effect.
    pub fn grant(mut self, tool: impl Into<String>, effect: Effect) -> Self {
        self.settings
            .registry
            .grants
            .entry(tool.into())
            .or_default()
            .push(effect);
        self
    }

    /// Denies paths, in gitignore syntax, after the defaults (the usual homes of credentials,
    /// such as `.env` and `.ssh/`). `!pattern` lifts an earlier one. `./x`, `/workspace/x` and a
    /// path on the host work too.
    pub fn deny(mut self, pattern: impl Into<String>) -> Self {
        self.settings.denied.push(pattern.into());
        self
    }

    /// Denies paths for writing only, after the defaults (`.git`, `.bashrc` and the like).
    pub fn deny_writing(mut self, pattern: impl Into<String>) -> Self {
        self.settings.denied_for_writing.push(pattern.into());
        self
    }

    /// Keeps tools from a host path, such as the gateway's configuration, in any workspace that
    /// holds it. The state, the cache and loaded components are protected already.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.protected.push(path.into());
        self
    }

    /// Shows another folder, read-only, as `name/` in every workspace. No link leads into it or out
    /// of it, and a workspace that has an entry of that name is refused.
    pub fn mount(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.settings.mounts.insert(name.into(), folder.into());
        self
    }

    /// Has `read` and `search` recognise the text of scans and photos, with the PP-OCR models in this
    /// folder. No tool can reach the folder. It needs the cargo feature `ocr`. Default: off.
    pub fn ocr(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.settings.ocr = Some(folder.clone());
        self.protect(folder)
    }

    /// For a command that only looks: the host makes no folder and opens no log, so every call fails.
    #[doc(hidden)]
    pub fn only_for_looking(mut self) -> Self {
        struct NoLog;
        impl AuditSink for NoLog {
            fn append(&self, _: &Record) -> std::io::Result<()> {
                Err(std::io::Error::other("this host only looks"))
            }
        }
        self.settings.is_only_for_looking = true;
        self.audit_sink(NoLog)
    }

    #[cfg(feature = "config")]
    pub(crate) fn tenants_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.tenants_root = Some(folder.into());
        self
    }

    /// Chains the audit log with an HMAC under this key. Default: a plain hash.
    pub fn audit_key(mut self, key: impl Into<Vec<u8>>) -> Self {
        self.runtime.audit_key = Some(key.into());
        self
    }

    /// Sends records here instead of to the log in the state folder.
    pub fn audit_sink(mut self, sink: impl AuditSink) -> Self {
        self.runtime.audit_sink = Some(Arc::new(sink));
        self
    }

    /// Sends attachments here instead of to the outbox.
    pub fn attachment_sink(mut self, sink: impl AttachmentSink) -> Self {
        self.settings.attachment_sink = Some(Arc::new(sink));
        self
    }

    /// Compiles and checks the third parties' components. Built-in ones wait for their first use.
    pub async fn build(self) -> Result<Host, Error> {
        let limits = EffectiveLimits::for_host(&self.limits);
        let runtime = Runtime::new(self.runtime, &limits)?;
        let settings = Settings::load(self.settings, limits, &runtime, None).await?;
        Ok(Host {
            runtime: runtime.into(),
            settings: settings.into(),
        })
    }

    /// As [`Self::build`], on the engine, slots and logs of a host that is running. Its calls go on
    /// under the settings that they began with.
    #[doc(hidden)]
    pub async fn build_in_place_of(self, running: &Host) -> Result<Host, Error> {
        let (limits, runtime) = (
            EffectiveLimits::for_host(&self.limits),
            running.runtime.clone(),
        );
        let changed = runtime.changed_settings(&self.runtime, &limits);
        let settings =
            Settings::load(self.settings, limits, &runtime, Some(&running.settings)).await?;
        if !changed.is_empty() {
            tracing::warn!(
                "these settings keep their old values until a restart: {}",
                changed.join(", ")
            );
        }
        Ok(Host {
            runtime,
            settings: settings.into(),
        })
    }
}

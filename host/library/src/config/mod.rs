//! The configuration file, made into a host and its workspaces.

mod blocks;
mod file;
mod limits;
mod secret;

pub use blocks::BlockChoices;
pub use blocks::BlockKind;
pub use file::ConfigFile;
pub use file::HttpSection;
pub use file::TenantsSection;
pub use file::TokenEntry;
pub use file::ToolEntry;
pub use secret::Secret;

use crate::effects::Webhook;
use crate::error::Error;
use crate::host::{Host, HostBuilder};
use crate::registry::Component;
use crate::workspace::{TENANT_PREFIX, WorkspaceBuilder};
use file::{WebhookSection, WorkspaceEntry};
use filecell_fs::ambient;
use std::path::{Path, PathBuf};

const AUDIT_KEY_VARIABLE: &str = "FILECELL_AUDIT_KEY";

/// A configuration file, as `--config` reads it.
///
/// ```no_run
/// # async fn run() -> Result<(), filecell::Error> {
/// let config = filecell::Config::load("filecell.toml")?;
/// let host = config.host()?.build().await?;
/// let workspace = config.workspace(&host, "acme").open()?;
/// # Ok(())
/// # }
/// ```
#[derive(Default)]
pub struct Config {
    #[doc(hidden)]
    pub file: ConfigFile,
    /// Where it was read from.
    path: Option<PathBuf>,
}

impl std::fmt::Debug for Config {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Config")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

impl Config {
    /// Reads and checks a TOML file. Paths in it are relative to its own folder.
    pub fn load(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = path.into();
        match ConfigFile::read(&path) {
            Ok(file) => Ok(Self {
                file,
                path: Some(path),
            }),
            Err(reason) => Err(Error::Config { path, reason }),
        }
    }

    /// A builder with everything that the file sets for the host. Its secrets are read now.
    pub fn host(&self) -> Result<HostBuilder, Error> {
        let mut host = self.host_without_components()?;
        for entry in &self.file.tool {
            let mut component = Component::file(&entry.path).limits(entry.limits.clone());
            if let Some(digest) = &entry.sha256 {
                component = component.sha256(digest);
            }
            host = host.component(component);
        }
        for (tool, effects) in &self.file.grants {
            for effect in effects {
                host = host.grant(tool, *effect);
            }
        }
        if let Some(folder) = &self.file.ocr {
            host = host.ocr(folder);
        }
        if let Some(section) = &self.file.webhook {
            host = host.attachment_sink(webhook(section)?);
        }
        Ok(host)
    }

    /// Begins to open one of the file's `[workspaces]` by its name, or else the directory at that
    /// path. With `[tenants]`, `tenant:NAME` is that tenant's. The file's `offer` applies to all.
    pub fn workspace(&self, host: &Host, name_or_path: impl AsRef<Path>) -> WorkspaceBuilder {
        let name_or_path = name_or_path.as_ref();
        let own_offer = self
            .named(name_or_path)
            .and_then(|(_, entry)| entry.offer.as_ref());
        let mut builder = self.workspace_without_offer(host, name_or_path);
        for offer in [self.file.offer.as_ref(), own_offer].into_iter().flatten() {
            builder = builder.tools(offer);
        }
        builder
    }

    /// The workspace to use when none is named: `workspace`, or the only one under `[workspaces]`.
    pub fn default_workspace(&self) -> Option<&Path> {
        let named = &self.file.workspaces;
        let only = named.keys().next().filter(|_| named.len() == 1);
        self.file.workspace.as_deref().or(only.map(Path::new))
    }

    #[doc(hidden)]
    pub fn workspace_to_serve(&self) -> Result<&Path, Error> {
        let reason = "serve needs --workspace DIR, or a --config that names a workspace; it will not guess which files to expose";
        self.default_workspace()
            .ok_or_else(|| Error::setting("no workspace", reason))
    }

    /// Leaves out what only tool calls need, so that nothing is compiled.
    #[doc(hidden)]
    pub fn host_without_components(&self) -> Result<HostBuilder, Error> {
        let file = &self.file;
        let mut host = Host::builder()
            .limits(file.limits.clone())
            .allow_write(file.allow_write)
            .allow_manage(file.allow_manage);
        if let Some(state) = &file.state {
            host = host.state(state);
        }
        if let Some(cache) = &file.cache {
            host = host.cache(cache);
        }
        if let Some(key) = self.audit_key()? {
            host = host.audit_key(key);
        }
        for pattern in &file.deny {
            host = host.deny(pattern);
        }
        for pattern in &file.deny_writing {
            host = host.deny_writing(pattern);
        }
        for (name, folder) in &file.mounts {
            host = host.mount(name, folder);
        }
        if let Some(tenants) = &file.tenants {
            if file.state.is_none() {
                let reason = "it needs state, so that all tenants share one log and one outbox";
                return Err(Error::setting("[tenants]", reason));
            }
            host = host.tenants_root(&tenants.root);
        }
        // Also in a host that does not load them: it must show the same files as one that does.
        let components = file.tool.iter().map(|entry| &entry.path);
        for path in self
            .path
            .iter()
            .chain(file.key_files())
            .chain(components)
            .chain(&file.ocr)
        {
            host = host.protect(path);
        }
        Ok(host)
    }

    /// Leaves out the lists of tools, which may name some that such a host has not loaded.
    #[doc(hidden)]
    pub fn workspace_without_offer(&self, host: &Host, name_or_path: &Path) -> WorkspaceBuilder {
        let tenant = name_or_path
            .to_str()
            .and_then(|name| name.strip_prefix(TENANT_PREFIX));
        if let Some((tenant, tenants)) = tenant.zip(self.file.tenants.as_ref()) {
            return host.workspace(&tenants.root).tenant(tenant);
        }
        let Some((name, entry)) = self.named(name_or_path) else {
            return host.workspace(name_or_path);
        };
        let mut builder = host
            .workspace(&entry.path)
            .name(name)
            .limits(entry.limits.clone());
        for (name, folder) in &entry.mounts {
            builder = builder.mount(name, folder);
        }
        builder
    }

    #[doc(hidden)]
    pub fn block_choices(&self) -> Result<BlockChoices, Error> {
        BlockChoices::new(&self.file.send, &self.file.omit)
    }

    #[doc(hidden)]
    pub fn is_named(&self, name_or_path: &Path) -> bool {
        self.named(name_or_path).is_some()
    }

    #[doc(hidden)]
    pub fn workspace_path<'a>(&'a self, name_or_path: &'a Path) -> &'a Path {
        self.named(name_or_path)
            .map_or(name_or_path, |(_, entry)| &entry.path)
    }

    #[doc(hidden)]
    pub fn audit_key(&self) -> Result<Option<Vec<u8>>, Error> {
        match &self.file.audit.key {
            Some(secret) => secret.read("audit key").map(Some),
            None if std::env::var_os(AUDIT_KEY_VARIABLE).is_some() => {
                Secret::Env(AUDIT_KEY_VARIABLE.into())
                    .read("audit key")
                    .map(Some)
            }
            None => Ok(None),
        }
    }

    fn named(&self, name: &Path) -> Option<(&String, &WorkspaceEntry)> {
        self.file.workspaces.get_key_value(name.to_str()?)
    }
}

fn webhook(section: &WebhookSection) -> Result<Webhook, Error> {
    let mut webhook = Webhook::new(&section.url, &section.secret.read("webhook secret")?)?;
    if let Some(path) = &section.ca {
        let pem = ambient::read(path, u64::MAX).map_err(|error| {
            Error::setting("webhook ca", format!("cannot read {path:?}: {error}"))
        })?;
        webhook = webhook.ca(&pem)?;
    }
    let Some(timeout) = &section.timeout else {
        return Ok(webhook);
    };
    match humantime::parse_duration(timeout) {
        Ok(timeout) => Ok(webhook.timeout(timeout)),
        Err(_) => Err(Error::setting(
            "webhook timeout",
            "it is not a duration, such as 10s",
        )),
    }
}

//! The flags over the configuration, made into a host and its workspaces.

use super::args::Common;
use crate::config::{Config, Secret};
use crate::{Component, Effect, Host, HostBuilder, Limits, Webhook, Workspace, state};
use anyhow::{Context, bail};
use std::path::{Path, PathBuf};

const AUDIT_KEY: &str = "FILECELL_AUDIT_KEY";

pub(super) struct Settings {
    pub flags: Common,
    pub config: Config,
    pub limits: Limits,
}

/// The workspace that a command is about.
#[derive(Clone, Copy)]
pub(super) enum Choice<'a> {
    Named(&'a str),
    Path(&'a Path),
}

fn pair<'a>(flag: &str, text: &'a str, example: &str) -> anyhow::Result<(&'a str, &'a str)> {
    text.split_once('=')
        .with_context(|| format!("{flag} {text:?} needs an =, as in {flag} {example}"))
}

impl Settings {
    pub fn new(flags: Common) -> anyhow::Result<Self> {
        let config = flags
            .config
            .as_deref()
            .map(Config::read)
            .transpose()?
            .unwrap_or_default();
        let mut limits = config.limits.clone();
        for limit in &flags.limit {
            let (name, value) = pair("--limit", limit, "time=2s")?;
            limits = limits.set(name, value)?;
        }
        Ok(Self {
            flags,
            config,
            limits,
        })
    }

    fn state(&self) -> Option<&PathBuf> {
        self.flags.state.as_ref().or(self.config.state.as_ref())
    }

    pub fn audit_key(&self) -> anyhow::Result<Option<Vec<u8>>> {
        let from_environment = std::env::var_os(AUDIT_KEY).map(|_| Secret::Env(AUDIT_KEY.into()));
        self.config
            .audit
            .key
            .as_ref()
            .or(from_environment.as_ref())
            .map(Secret::read)
            .transpose()
            .context("no audit key")
    }

    fn components(&self) -> impl Iterator<Item = Component> {
        let configured = self.config.tool.iter().map(|entry| {
            let component = Component::file(&entry.path).limits(entry.limits.clone());
            entry
                .sha256
                .iter()
                .fold(component, |component, digest| component.sha256(digest))
        });
        configured.chain(self.flags.tool.iter().map(Component::file))
    }

    /// Everything but what only tool calls need: enough for an ingest, which starts no engine.
    pub fn bare_host(&self) -> anyhow::Result<HostBuilder> {
        let Self { flags, config, .. } = self;
        let mut host = Host::builder()
            .limits(self.limits.clone())
            .allow_write(flags.allow_write || config.allow_write);
        host = self.state().into_iter().fold(host, HostBuilder::state);
        host = config.cache.iter().fold(host, HostBuilder::cache);
        host = self
            .audit_key()?
            .into_iter()
            .fold(host, HostBuilder::audit_key);
        host = config
            .deny
            .iter()
            .chain(&flags.deny)
            .fold(host, HostBuilder::deny);
        host = config
            .deny_writing
            .iter()
            .fold(host, HostBuilder::deny_writing);
        host = self
            .components()
            .filter_map(|component| component.file_path())
            .fold(host, HostBuilder::protect);
        Ok(flags
            .config
            .iter()
            .chain(config.secret_files())
            .fold(host, HostBuilder::protect))
    }

    pub fn full_host(&self) -> anyhow::Result<HostBuilder> {
        let mut host = self
            .components()
            .fold(self.bare_host()?, HostBuilder::component);
        for (tool, effects) in &self.config.grants {
            host = effects
                .iter()
                .fold(host, |host, effect| host.grant(tool, *effect));
        }
        for grant in &self.flags.grant {
            let (tool, effects) = pair("--grant", grant, "ocr=attach,write")?;
            for name in effects.split(',') {
                let effect = Effect::ALL
                    .into_iter()
                    .find(|effect| effect.name() == name.trim());
                host = host.grant(
                    tool,
                    effect.with_context(|| {
                        format!("--grant: there is no effect {name:?}; there are attach and write")
                    })?,
                );
            }
        }
        let Some(entry) = &self.config.webhook else {
            return Ok(host);
        };
        let webhook = Webhook::new(
            &entry.url,
            &entry.secret.read().context("no webhook secret")?,
        )?;
        let timeout = entry
            .timeout
            .as_deref()
            .map(humantime::parse_duration)
            .transpose();
        let timeout = timeout.context("the webhook's timeout is not a duration, such as 10s")?;
        Ok(host.attachment_sink(timeout.into_iter().fold(webhook, Webhook::timeout)))
    }

    /// `None` if nothing says which.
    pub fn stated_choice(&self) -> Option<Choice<'_>> {
        let named = &self.config.workspaces;
        let Some(path) = self
            .flags
            .workspace
            .as_ref()
            .or(self.config.workspace.as_ref())
        else {
            return named
                .keys()
                .next()
                .filter(|_| named.len() == 1)
                .map(|name| Choice::Named(name));
        };
        Some(
            path.to_str()
                .filter(|name| named.contains_key(*name))
                .map_or(Choice::Path(path), Choice::Named),
        )
    }

    pub fn choice(&self) -> anyhow::Result<Choice<'_>> {
        match self.stated_choice() {
            Some(choice) => Ok(choice),
            None if self.config.workspaces.is_empty() => Ok(Choice::Path(Path::new("."))),
            None => {
                bail!("the configuration has several workspaces; name one with --workspace NAME")
            }
        }
    }

    fn path<'a>(&'a self, choice: Choice<'a>) -> &'a Path {
        match choice {
            Choice::Named(name) => &self.config.workspaces[name].path,
            Choice::Path(path) => path,
        }
    }

    pub fn builder(&self, host: &Host, choice: Choice<'_>) -> crate::WorkspaceBuilder {
        let builder = host.workspace(self.path(choice));
        match choice {
            Choice::Named(name) => builder
                .name(name)
                .limits(self.config.workspaces[name].limits.clone()),
            Choice::Path(_) => builder,
        }
    }

    /// Every list of tools to offer can only narrow the others.
    pub fn open(
        &self,
        host: &Host,
        choice: Choice<'_>,
        narrower: Option<&Vec<String>>,
    ) -> anyhow::Result<Workspace> {
        let own = if let Choice::Named(name) = choice {
            self.config.workspaces[name].offer.as_ref()
        } else {
            None
        };
        let lists = [
            self.config.offer.as_ref(),
            self.flags.offer.as_ref(),
            own,
            narrower,
        ];
        Ok(lists
            .into_iter()
            .flatten()
            .fold(self.builder(host, choice), |builder, names| {
                builder.tools(names)
            })
            .open()?)
    }

    pub async fn workspace(&self) -> anyhow::Result<Workspace> {
        self.open(&self.full_host()?.build().await?, self.choice()?, None)
    }

    pub fn audit_folder(&self) -> anyhow::Result<PathBuf> {
        if let Some(state) = self.state() {
            return Ok(state.join(state::AUDIT));
        }
        let path = self.path(self.choice()?);
        let root = path
            .canonicalize()
            .with_context(|| format!("cannot open the workspace {path:?}"))?;
        Ok(state::default_for(&root)
            .context("this user has no home directory; name a folder with --state")?
            .join(state::AUDIT))
    }
}

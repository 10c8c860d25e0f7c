//! The common flags, laid over the configuration.

use crate::args::Common;
use anyhow::{Context, bail, ensure};
use filecell_fs::{ambient, is_foreign_host_path};
use filecell_host::config::{Config, ToolEntry};
use filecell_host::grants::Effect;
use filecell_host::host::{Host, HostBuilder};
use filecell_host::limits::Limits;
use filecell_host::state;
use filecell_host::workspace::{Workspace, WorkspaceBuilder};
use std::path::{Path, PathBuf};

pub(crate) struct Options {
    pub flags: Common,
    /// With the flags applied: they override its values and add to its lists.
    pub config: Config,
}

impl Options {
    pub fn new(flags: Common) -> anyhow::Result<Self> {
        let mut config = match &flags.config {
            Some(path) => Config::load(path)?,
            None => Config::default(),
        };
        let file = &mut config.file;
        file.workspace = flags.workspace.clone().or(file.workspace.take());
        file.state = flags.state.clone().or(file.state.take());
        file.ocr = flags.ocr.clone().or(file.ocr.take());
        file.allow_write |= flags.allow_write;
        file.allow_manage |= flags.allow_manage;
        file.send.retain(|kind| !flags.omit.contains(kind));
        file.omit.retain(|kind| !flags.send.contains(kind));
        file.send.extend_from_slice(&flags.send);
        file.omit.extend_from_slice(&flags.omit);
        file.deny.extend_from_slice(&flags.deny);
        for mount in &flags.mount {
            let (name, folder) = split_pair("--mount", mount, "docs=/srv/docs")?;
            file.mounts.insert(name.into(), folder.into());
        }
        for path in &flags.tool {
            file.tool.push(ToolEntry {
                path: path.clone(),
                sha256: None,
                limits: Limits::new(),
            });
        }
        for limit in &flags.limit {
            let (name, value) = split_pair("--limit", limit, "time=2s")?;
            file.limits = std::mem::take(&mut file.limits).set(name, value)?;
        }
        for grant in &flags.grant {
            let (tool, effects) = split_pair("--grant", grant, "stamp=attach,write")?;
            for name in effects.split(',') {
                file.grants
                    .entry(tool.into())
                    .or_default()
                    .push(parse_effect(name)?);
            }
        }
        Ok(Self { flags, config })
    }

    pub async fn host(&self) -> anyhow::Result<Host> {
        Ok(self.host_builder()?.build().await?)
    }

    /// For changing what is stored, with no tool. It keeps histories, whatever the server offers.
    pub async fn host_for_operator(&self) -> anyhow::Result<Host> {
        Ok(self
            .config
            .host_without_components()?
            .allow_manage(true)
            .build()
            .await?)
    }

    /// One that creates no folder and no log, and so can make no call.
    pub async fn host_for_looking(&self, with_components: bool) -> anyhow::Result<Host> {
        let host = if with_components {
            self.host_builder()?
        } else {
            self.config.host_without_components()?
        };
        Ok(host.only_for_looking().build().await?)
    }

    /// A host with no third party's component, for looking at one.
    pub fn bare_host(&self) -> HostBuilder {
        let file = &self.config.file;
        let host = Host::builder().limits(file.limits.clone());
        match &file.cache {
            Some(cache) => host.cache(cache),
            None => host,
        }
    }

    pub fn host_builder(&self) -> anyhow::Result<HostBuilder> {
        self.check_deny_patterns()?;
        Ok(self.config.host()?)
    }

    /// The library cannot make this check, since it does not know which workspaces will be opened.
    fn check_deny_patterns(&self) -> anyhow::Result<()> {
        let file = &self.config.file;
        let chosen = self
            .chosen_workspace()
            .ok()
            .map(|name| self.config.workspace_path(name));
        let mut paths = Vec::from_iter(chosen);
        paths.extend(file.tenants.iter().map(|tenants| tenants.root.as_path()));
        paths.extend(file.mounts.values().map(PathBuf::as_path));
        for entry in file.workspaces.values() {
            paths.extend(
                [&entry.path]
                    .into_iter()
                    .chain(entry.mounts.values())
                    .map(PathBuf::as_path),
            );
        }
        // A workspace that cannot be opened has an error of its own.
        let Ok(roots) = paths
            .into_iter()
            .map(ambient::canonicalize)
            .collect::<Result<Vec<_>, _>>()
        else {
            return Ok(());
        };
        for pattern in file.deny.iter().chain(&file.deny_writing) {
            ensure!(
                !is_foreign_host_path(pattern, &roots),
                "the deny pattern {pattern:?} is a path on this host that lies below no workspace's top, so it would protect nothing; \
                 if it means a path from the workspace's top, start it with ./"
            );
        }
        Ok(())
    }

    /// The name or path of the workspace that a command is about.
    pub fn chosen_workspace(&self) -> anyhow::Result<&Path> {
        match self.config.default_workspace() {
            Some(workspace) => Ok(workspace),
            None if self.config.file.workspaces.is_empty() => Ok(Path::new(".")),
            None => {
                bail!("the configuration has several workspaces; name one with --workspace NAME")
            }
        }
    }

    /// As the configuration has it, narrowed by `--offer`.
    pub fn workspace(&self, host: &Host, name_or_path: &Path) -> WorkspaceBuilder {
        let builder = self.config.workspace(host, name_or_path);
        match &self.flags.offer {
            Some(offer) => builder.tools(offer),
            None => builder,
        }
    }

    /// The host, and the workspace that a command is about.
    pub async fn open(&self) -> anyhow::Result<(Host, Workspace)> {
        let host = self.host().await?;
        let workspace = self.workspace(&host, self.chosen_workspace()?).open()?;
        Ok((host, workspace))
    }

    pub fn audit_folder(&self) -> anyhow::Result<PathBuf> {
        if let Some(state) = &self.config.file.state {
            return Ok(state.join(state::AUDIT));
        }
        let path = self.config.workspace_path(self.chosen_workspace()?);
        let root = ambient::canonicalize(path)
            .with_context(|| format!("cannot open the workspace {path:?}"))?;
        Ok(state::default_for(&root)?.join(state::AUDIT))
    }
}

fn split_pair<'a>(flag: &str, text: &'a str, example: &str) -> anyhow::Result<(&'a str, &'a str)> {
    text.split_once('=')
        .with_context(|| format!("{flag} {text:?} needs an =, as in {flag} {example}"))
}

fn parse_effect(name: &str) -> anyhow::Result<Effect> {
    let effect = Effect::ALL
        .into_iter()
        .find(|effect| effect.name() == name.trim());
    effect.with_context(|| {
        let all = Effect::names(&Effect::ALL).join(", ");
        format!("--grant: there is no effect {name:?}; there are {all}")
    })
}

//! Which workspaces an operator's command is about. Nothing here creates anything.

use crate::options::Options;
use anyhow::{Context, bail};
use filecell_fs::{FileKind, ambient, path};
use filecell_host::effects::HistoryFolder;
use filecell_host::host::Host;
use filecell_host::state;
use filecell_host::workspace::Workspace;
use filecell_host::workspace::{TENANT_PREFIX, check_tenant_name};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A workspace, and where its records are kept.
#[derive(Clone)]
pub(crate) struct Place {
    /// As `--workspace` takes it.
    pub argument: PathBuf,
    /// What the log and the outbox call it.
    pub name: String,
    /// Its real path. `None` for a tenant, if no configuration says where the tenants are.
    pub folder: Option<PathBuf>,
    pub state: PathBuf,
    pub history: HistoryFolder,
}

impl Place {
    /// Whether a record's `workspace` means this one. A program that embeds filecell may use any name.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.name
            || self.argument == Path::new(name)
            || self.folder.as_deref() == Some(Path::new(name))
    }

    pub fn exists(&self) -> bool {
        let metadata = self.folder.as_deref().map(ambient::metadata);
        metadata.is_some_and(|found| found.is_ok_and(|found| found.kind == FileKind::Directory))
    }

    /// The error for one that has no folder, and of which nothing is stored.
    pub fn unknown(&self, options: &Options) -> anyhow::Error {
        let file = &options.config.file;
        let argument = self.argument.to_string_lossy();
        let hint = match (argument.strip_prefix(TENANT_PREFIX), &file.tenants) {
            (Some(_), Some(_)) => "; `filecell tenant list` shows the tenants".into(),
            (Some(_), None) => "; a tenant needs the --config that has [tenants]".into(),
            (None, Some(_)) => format!("; a tenant is named as {TENANT_PREFIX}{argument}"),
            (None, None) if file.workspaces.is_empty() => String::new(),
            (None, None) => format!(
                "; the configuration has {:?}",
                Vec::from_iter(file.workspaces.keys())
            ),
        };
        anyhow::anyhow!("there is no workspace {argument:?}{hint}")
    }
}

impl Options {
    /// For a host without components. The folder is left to its first use.
    pub fn open_place(&self, host: &Host, place: &Place) -> anyhow::Result<Workspace> {
        Ok(self
            .config
            .workspace_without_offer(host, &place.argument)
            .open_on_first_call()?)
    }

    /// Opens the workspace that a command is about, but makes no tenant's folder.
    pub fn open_existing(&self, host: &Host) -> anyhow::Result<Workspace> {
        let place = self.place(self.chosen_workspace()?)?;
        if !place.exists() && place.name.starts_with(TENANT_PREFIX) {
            return Err(place.unknown(self));
        }
        Ok(self.workspace(host, &place.argument).open()?)
    }

    pub fn place(&self, argument: &Path) -> anyhow::Result<Place> {
        let file = &self.config.file;
        let text = argument.to_string_lossy();
        let real =
            |path: &Path| ambient::real_path(path).with_context(|| format!("cannot find {path:?}"));
        // Without [tenants], a folder may have such a name.
        let tenant = (text.strip_prefix(TENANT_PREFIX))
            .filter(|_| file.tenants.is_some() || ambient::metadata(argument).is_err());
        let (name, folder, key) = if let Some(tenant) = tenant {
            check_tenant_name(tenant)?;
            let root = file
                .tenants
                .as_ref()
                .map(|tenants| real(&tenants.root))
                .transpose()?;
            (
                text.to_string(),
                root.map(|root| root.join(tenant)),
                text.as_bytes().to_vec(),
            )
        } else {
            let folder = real(self.config.workspace_path(argument))?;
            let name = if self.config.is_named(argument) {
                text
            } else {
                folder.to_string_lossy()
            };
            (
                name.into(),
                Some(folder.clone()),
                folder.into_os_string().into_encoded_bytes(),
            )
        };
        let state = match (&file.state, &folder) {
            (Some(state), _) => state.clone(),
            (None, Some(folder)) => state::default_for(folder)?,
            (None, None) => bail!("{name} needs the --config that has [tenants], or its --state"),
        };
        Ok(Place {
            argument: argument.into(),
            history: HistoryFolder::new(&state, &key),
            name,
            folder,
            state,
        })
    }

    /// The one that `--workspace` narrows the command to.
    pub fn narrowed_place(&self) -> anyhow::Result<Option<Place>> {
        (self
            .flags
            .workspace
            .as_deref()
            .map(|argument| self.place(argument)))
        .transpose()
    }

    /// The one that `--workspace` names, or else those of the configuration, or else the current directory.
    fn configured_places(&self) -> anyhow::Result<Vec<Place>> {
        if let Some(place) = self.narrowed_place()? {
            return Ok(vec![place]);
        }
        let file = &self.config.file;
        let mut arguments = Vec::from_iter(file.workspaces.keys().map(Path::new));
        arguments.extend(
            file.workspace
                .as_deref()
                .filter(|default| !self.config.is_named(default)),
        );
        if arguments.is_empty() {
            arguments.push(Path::new("."));
        }
        arguments
            .into_iter()
            .map(|argument| self.place(argument))
            .collect()
    }

    /// The state folders to look in, each with a workspace that uses it.
    pub fn states(&self) -> anyhow::Result<Vec<Place>> {
        let mut places = self.configured_places()?;
        places.sort_by(|a, b| a.state.cmp(&b.state));
        places.dedup_by(|a, b| a.state == b.state);
        Ok(places)
    }

    /// The names of the tenants that have a folder.
    pub fn tenants_with_folders(&self) -> anyhow::Result<Vec<String>> {
        let Some(tenants) = &self.config.file.tenants else {
            return Ok(Vec::new());
        };
        let mut names = ambient::names_in(&tenants.root)
            .with_context(|| format!("cannot read {:?}", tenants.root))?;
        names.retain(|name| check_tenant_name(name).is_ok());
        Ok(names)
    }

    /// Every history that the command covers, with its workspace. That is `None` for one of format
    /// version 1 whose folder the configuration does not name.
    pub fn histories(&self) -> anyhow::Result<Vec<(HistoryFolder, Option<Place>)>> {
        let mut places = self.configured_places()?;
        let (None, Some(state)) = (&self.flags.workspace, &self.config.file.state) else {
            return Ok(Vec::from_iter(
                places
                    .into_iter()
                    .map(|place| (place.history.clone(), Some(place))),
            ));
        };
        for tenant in self.tenants_with_folders()? {
            places.push(self.place(Path::new(&format!("{TENANT_PREFIX}{tenant}")))?);
        }
        let mut known: HashMap<_, _> = places
            .into_iter()
            .map(|place| (place.history.clone(), place))
            .collect();
        let all = HistoryFolder::all_in(state).with_context(|| format!("cannot read {state:?}"))?;
        let with_place = |history: HistoryFolder| {
            let by_key = || self.place(path::from_bytes(&history.key()?)).ok();
            let place = known.remove(&history).or_else(by_key);
            let place = place.filter(|place| place.history == history);
            (history, place)
        };
        Ok(all.into_iter().map(with_place).collect())
    }
}

//! What a host and a workspace can be given, laid over a configuration file.

use crate::Result;
use filecell::{Component, Config, Effect, HostBuilder, Limits, WorkspaceBuilder};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each is a number, or text with a unit.
type LimitValues = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HostOptions {
    config: Option<PathBuf>,
    state: Option<PathBuf>,
    cache: Option<PathBuf>,
    ocr: Option<PathBuf>,
    allow_write: Option<bool>,
    allow_manage: Option<bool>,
    limits: LimitValues,
    deny: Vec<String>,
    deny_writing: Vec<String>,
    mounts: BTreeMap<String, PathBuf>,
    tools: Vec<ToolOptions>,
    grants: BTreeMap<String, Vec<Effect>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolOptions {
    path: PathBuf,
    sha256: Option<String>,
    #[serde(default)]
    limits: LimitValues,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WorkspaceOptions {
    name: Option<String>,
    limits: LimitValues,
    offer: Option<Vec<String>>,
    mounts: BTreeMap<String, PathBuf>,
}

/// Leaves out serde's line and column, which are of JSON that the developer never saw.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_value(serde_json::from_str(json)?)
        .map_err(|error| format!("the options are not valid: {error}").into())
}

impl HostOptions {
    pub fn into_builder(self) -> Result<(Config, HostBuilder)> {
        let config = match self.config {
            Some(path) => Config::load(path)?,
            None => Config::default(),
        };
        let mut host = config.host()?.limits(limits(self.limits)?);
        if let Some(state) = self.state {
            host = host.state(state);
        }
        if let Some(cache) = self.cache {
            host = host.cache(cache);
        }
        if let Some(folder) = self.ocr {
            host = host.ocr(folder);
        }
        if let Some(allow_write) = self.allow_write {
            host = host.allow_write(allow_write);
        }
        if let Some(allow_manage) = self.allow_manage {
            host = host.allow_manage(allow_manage);
        }
        for pattern in self.deny {
            host = host.deny(pattern);
        }
        for pattern in self.deny_writing {
            host = host.deny_writing(pattern);
        }
        for (name, folder) in self.mounts {
            host = host.mount(name, folder);
        }
        for tool in self.tools {
            let mut component = Component::file(tool.path).limits(limits(tool.limits)?);
            if let Some(digest) = tool.sha256 {
                component = component.sha256(digest);
            }
            host = host.component(component);
        }
        for (tool, effects) in self.grants {
            for effect in effects {
                host = host.grant(&tool, effect);
            }
        }
        Ok((config, host))
    }
}

impl WorkspaceOptions {
    pub fn into_builder(
        self,
        config: &Config,
        host: &filecell::Host,
        name_or_path: &Path,
    ) -> Result<WorkspaceBuilder> {
        let mut workspace = config
            .workspace(host, name_or_path)
            .limits(limits(self.limits)?);
        if let Some(name) = self.name {
            workspace = workspace.name(name);
        }
        if let Some(offer) = self.offer {
            workspace = workspace.tools(offer);
        }
        for (name, folder) in self.mounts {
            workspace = workspace.mount(name, folder);
        }
        Ok(workspace)
    }
}

fn limits(values: LimitValues) -> Result<Limits> {
    let mut limits = Limits::new();
    for (name, value) in values {
        limits = match value {
            Value::String(text) => limits.set(&name, &text)?,
            number => limits.set(&name, &number.to_string())?,
        };
    }
    Ok(limits)
}

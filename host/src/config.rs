//! The configuration file. An unknown key is an error, so that a typo cannot drop a rule.

use crate::{Effect, Limits};
use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Deserializer, de};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub workspace: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub allow_write: bool,
    pub offer: Option<Vec<String>>,
    pub deny: Vec<String>,
    pub deny_writing: Vec<String>,
    #[serde(deserialize_with = "limits")]
    pub limits: Limits,
    pub grants: BTreeMap<String, Vec<Effect>>,
    pub tool: Vec<ToolEntry>,
    pub audit: Audit,
    pub webhook: Option<Webhook>,
    pub http: Http,
    pub workspaces: BTreeMap<String, WorkspaceEntry>,
    pub token: Vec<Token>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolEntry {
    pub path: PathBuf,
    pub sha256: Option<String>,
    #[serde(default, deserialize_with = "limits")]
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Audit {
    pub key: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    pub url: String,
    pub secret: Secret,
    pub timeout: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Http {
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkspaceEntry {
    pub path: PathBuf,
    pub offer: Option<Vec<String>>,
    #[serde(default, deserialize_with = "limits")]
    pub limits: Limits,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Token {
    pub sha256: Option<String>,
    pub env: Option<String>,
    pub workspace: Option<String>,
    pub caller: String,
    pub offer: Option<Vec<String>>,
    #[serde(default)]
    pub ingest: bool,
}

/// Where a secret is. The secret itself is never in the file.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Secret {
    Env(String),
    File(PathBuf),
}

impl Secret {
    pub fn read(&self) -> anyhow::Result<Vec<u8>> {
        let secret = match self {
            Self::Env(name) => std::env::var(name)
                .ok()
                .with_context(|| format!("the environment variable {name:?} is not set"))?
                .into(),
            Self::File(path) => std::fs::read(path)
                .with_context(|| format!("cannot read the secret in {path:?}"))?,
        };
        match (secret.trim_ascii(), self) {
            ([], Self::Env(name)) => bail!("the environment variable {name:?} is empty"),
            ([], Self::File(path)) => bail!("the secret in {path:?} is empty"),
            (secret, _) => Ok(secret.into()),
        }
    }
}

fn limits<'de, D: Deserializer<'de>>(table: D) -> Result<Limits, D::Error> {
    /// Sets one limit while the parser still knows the line that it is on.
    struct Setting(String, Limits);
    impl<'de> de::DeserializeSeed<'de> for Setting {
        type Value = Limits;

        fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<Limits, D::Error> {
            let value = toml::Value::deserialize(value)?;
            self.1
                .set(
                    &self.0,
                    &value
                        .as_str()
                        .map_or_else(|| value.to_string(), String::from),
                )
                .map_err(de::Error::custom)
        }
    }
    struct Table;
    impl<'de> de::Visitor<'de> for Table {
        type Value = Limits;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a table of limits")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut table: A) -> Result<Limits, A::Error> {
            let mut limits = Limits::new();
            while let Some(name) = table.next_key()? {
                limits = table.next_value_seed(Setting(name, limits))?;
            }
            Ok(limits)
        }
    }
    table.deserialize_map(Table)
}

impl Config {
    /// Paths in the file are relative to its own folder.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let context = || format!("cannot use the configuration {path:?}");
        let mut config: Self =
            toml::from_str(&std::fs::read_to_string(path).with_context(context)?)
                .with_context(context)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let paths = [&mut config.workspace, &mut config.state, &mut config.cache]
            .into_iter()
            .flatten();
        let paths = paths.chain(config.tool.iter_mut().map(|tool| &mut tool.path));
        let paths = paths.chain(
            config
                .workspaces
                .values_mut()
                .map(|workspace| &mut workspace.path),
        );
        let secrets = config
            .audit
            .key
            .iter_mut()
            .chain(config.webhook.iter_mut().map(|webhook| &mut webhook.secret));
        let secrets = secrets.filter_map(|secret| {
            if let Secret::File(path) = secret {
                Some(path)
            } else {
                None
            }
        });
        for path in paths.chain(secrets) {
            *path = folder.join(&path);
        }
        for Token {
            caller,
            sha256,
            env,
            workspace,
            ..
        } in &config.token
        {
            ensure!(
                sha256.is_some() != env.is_some(),
                "{}: the token of {caller:?} needs sha256 or env, and not both",
                context()
            );
            let unknown = workspace
                .as_ref()
                .filter(|name| !config.workspaces.contains_key(*name));
            ensure!(
                unknown.is_none(),
                "{}: the token of {caller:?} names the workspace {:?}, which is not under [workspaces]",
                context(),
                unknown.unwrap_or(caller)
            );
        }
        Ok(config)
    }

    pub fn secret_files(&self) -> impl Iterator<Item = &PathBuf> {
        let secrets = self
            .audit
            .key
            .iter()
            .chain(self.webhook.iter().map(|webhook| &webhook.secret));
        secrets.filter_map(|secret| {
            if let Secret::File(path) = secret {
                Some(path)
            } else {
                None
            }
        })
    }
}

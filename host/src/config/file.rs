//! What the TOML file holds. An unknown key is an error, so that a typo cannot drop a rule.

use super::secret::Secret;
use crate::fs::ambient;
use crate::grants::Effect;
use crate::limits::Limits;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConfigFile {
    pub workspace: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub allow_write: bool,
    pub allow_manage: bool,
    pub offer: Option<Vec<String>>,
    pub omit: Vec<Omit>,
    pub deny: Vec<String>,
    pub deny_writing: Vec<String>,
    #[serde(deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
    pub grants: BTreeMap<String, Vec<Effect>>,
    pub tool: Vec<ToolEntry>,
    pub audit: AuditSection,
    pub webhook: Option<WebhookSection>,
    pub http: HttpSection,
    pub workspaces: BTreeMap<String, WorkspaceEntry>,
    pub token: Vec<TokenEntry>,
}

/// A kind of block that an MCP client cannot pass on to its model.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Omit {
    Pictures,
    Links,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolEntry {
    pub path: PathBuf,
    pub sha256: Option<String>,
    #[serde(default, deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AuditSection {
    pub key: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebhookSection {
    pub url: String,
    pub secret: Secret,
    pub timeout: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpSection {
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkspaceEntry {
    pub path: PathBuf,
    pub offer: Option<Vec<String>>,
    #[serde(default, deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TokenEntry {
    pub sha256: Option<String>,
    pub env: Option<String>,
    pub workspace: Option<String>,
    pub caller: String,
    pub offer: Option<Vec<String>>,
    #[serde(default)]
    pub ingest: bool,
    #[serde(default)]
    pub omit: Vec<Omit>,
    /// Holds no other limit.
    #[serde(default, deserialize_with = "super::limits::deserialize_text")]
    pub text: Limits,
}

impl ConfigFile {
    /// The error is a reason for the operator.
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let bytes = ambient::read(path, u64::MAX).map_err(|error| error.to_string())?;
        let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
        let mut file: Self = toml::from_str(&text).map_err(|error| error.to_string())?;
        file.resolve_paths(path.parent().unwrap_or(Path::new("")));
        for token in &file.token {
            file.check_token(token)?;
        }
        Ok(file)
    }

    fn resolve_paths(&mut self, folder: &Path) {
        let mut paths = Vec::new();
        paths.extend(
            [&mut self.workspace, &mut self.state, &mut self.cache]
                .into_iter()
                .flatten(),
        );
        paths.extend(self.tool.iter_mut().map(|tool| &mut tool.path));
        paths.extend(
            self.workspaces
                .values_mut()
                .map(|workspace| &mut workspace.path),
        );
        let webhook_secret = self.webhook.as_mut().map(|webhook| &mut webhook.secret);
        for secret in [self.audit.key.as_mut(), webhook_secret] {
            if let Some(Secret::File(path)) = secret {
                paths.push(path);
            }
        }
        for path in paths {
            *path = folder.join(&path);
        }
    }

    fn check_token(&self, token: &TokenEntry) -> Result<(), String> {
        let caller = &token.caller;
        if token.sha256.is_some() == token.env.is_some() {
            return Err(format!(
                "the token of {caller:?} needs sha256 or env, and not both"
            ));
        }
        match &token.workspace {
            Some(name) if !self.workspaces.contains_key(name) => Err(format!(
                "the token of {caller:?} names the workspace {name:?}, which is not under [workspaces]"
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn secret_files(&self) -> impl Iterator<Item = &PathBuf> {
        let webhook_secret = self.webhook.as_ref().map(|webhook| &webhook.secret);
        [self.audit.key.as_ref(), webhook_secret]
            .into_iter()
            .filter_map(|secret| match secret {
                Some(Secret::File(path)) => Some(path),
                _ => None,
            })
    }
}

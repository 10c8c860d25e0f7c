//! What the TOML file holds. An unknown key is an error, so that a typo cannot drop a rule.

use super::blocks::BlockKind;
use super::secret::Secret;
use crate::grants::Effect;
use crate::limits::Limits;
use crate::workspace::TENANT_PREFIX;
use filecell_fs::ambient;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub workspace: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub ocr: Option<PathBuf>,
    pub allow_write: bool,
    pub allow_manage: bool,
    pub offer: Option<Vec<String>>,
    pub send: Vec<BlockKind>,
    pub omit: Vec<BlockKind>,
    pub deny: Vec<String>,
    pub deny_writing: Vec<String>,
    pub mounts: BTreeMap<String, PathBuf>,
    #[serde(deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
    pub grants: BTreeMap<String, Vec<Effect>>,
    pub tool: Vec<ToolEntry>,
    pub audit: AuditSection,
    pub webhook: Option<WebhookSection>,
    pub http: HttpSection,
    pub workspaces: BTreeMap<String, WorkspaceEntry>,
    pub token: Vec<TokenEntry>,
    pub tenants: Option<TenantsSection>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolEntry {
    pub path: PathBuf,
    pub sha256: Option<String>,
    #[serde(default, deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditSection {
    pub key: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookSection {
    pub url: String,
    pub secret: Secret,
    pub timeout: Option<String>,
    pub ca: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TenantsSection {
    pub root: PathBuf,
    /// The first is the one that `filecell token` signs with.
    #[serde(default, deserialize_with = "super::secret::deserialize_one_or_more")]
    pub key: Vec<Secret>,
    pub jwks: Option<PathBuf>,
    #[serde(default = "default_audience")]
    pub audience: String,
    pub issuer: Option<String>,
}

fn default_audience() -> String {
    "filecell".into()
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSection {
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceEntry {
    pub path: PathBuf,
    pub offer: Option<Vec<String>>,
    #[serde(default)]
    pub mounts: BTreeMap<String, PathBuf>,
    #[serde(default, deserialize_with = "super::limits::deserialize")]
    pub limits: Limits,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenEntry {
    pub sha256: Option<String>,
    pub env: Option<String>,
    pub workspace: Option<String>,
    pub caller: String,
    pub offer: Option<Vec<String>>,
    #[serde(default)]
    pub ingest: bool,
    #[serde(default)]
    pub outbox: bool,
    #[serde(default)]
    pub send: Vec<BlockKind>,
    #[serde(default)]
    pub omit: Vec<BlockKind>,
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
        file.check_tenants()?;
        Ok(file)
    }

    fn resolve_paths(&mut self, folder: &Path) {
        let mut paths = Vec::new();
        paths.extend(
            [
                &mut self.workspace,
                &mut self.state,
                &mut self.cache,
                &mut self.ocr,
            ]
            .into_iter()
            .flatten(),
        );
        paths.extend(self.tool.iter_mut().map(|tool| &mut tool.path));
        paths.extend(self.mounts.values_mut());
        for workspace in self.workspaces.values_mut() {
            paths.push(&mut workspace.path);
            paths.extend(workspace.mounts.values_mut());
        }
        let mut secrets = Vec::from_iter(&mut self.audit.key);
        if let Some(webhook) = &mut self.webhook {
            secrets.push(&mut webhook.secret);
            paths.extend(&mut webhook.ca);
        }
        if let Some(tenants) = &mut self.tenants {
            secrets.extend(&mut tenants.key);
            paths.push(&mut tenants.root);
            paths.extend(&mut tenants.jwks);
        }
        for secret in secrets {
            if let Secret::File(path) = secret {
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

    fn check_tenants(&self) -> Result<(), String> {
        let Some(tenants) = &self.tenants else {
            return Ok(());
        };
        if tenants.key.is_empty() && tenants.jwks.is_none() {
            return Err("[tenants] needs a key, or jwks for public keys".into());
        }
        match self
            .workspaces
            .keys()
            .find(|name| name.starts_with(TENANT_PREFIX))
        {
            Some(name) => Err(format!(
                "the workspace {name:?} would pass for a tenant's; give it another name"
            )),
            None => Ok(()),
        }
    }

    /// The secrets, and the files that say whom to trust.
    pub(super) fn key_files(&self) -> Vec<&PathBuf> {
        let (mut secrets, mut files) = (Vec::from_iter(&self.audit.key), Vec::new());
        if let Some(webhook) = &self.webhook {
            secrets.push(&webhook.secret);
            files.extend(&webhook.ca);
        }
        if let Some(tenants) = &self.tenants {
            secrets.extend(&tenants.key);
            files.extend(&tenants.jwks);
        }
        for secret in secrets {
            if let Secret::File(path) = secret {
                files.push(path);
            }
        }
        files
    }
}

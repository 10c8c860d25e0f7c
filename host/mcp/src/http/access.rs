//! What each token gives, under one version of the configuration.

use super::jwt::Keys;
use crate::metrics::Metrics;
use crate::session::Session;
use anyhow::{Context, ensure};
use filecell_host::config::{BlockChoices, Config, Secret, TokenEntry};
use filecell_host::host::Host;
use filecell_host::limits::{Limit, Limits};
use filecell_host::workspace::{Reach, TENANT_PREFIX, Workspace, WorkspaceBuilder};
use filecell_util::sha256;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const TOKEN_VARIABLE: &str = "FILECELL_TOKEN";

/// What a request's token gives.
#[derive(Clone)]
pub(super) struct Bearer {
    pub session: Session,
    pub may_ingest: bool,
    pub may_use_outbox: bool,
}

/// It never changes. A reload makes another, and a request keeps the one that let it in.
pub struct Access {
    pub host: Host,
    pub(super) config: Config,
    /// Narrows every workspace's tools.
    offer: Option<Vec<String>>,
    blocks: BlockChoices,
    metrics: Arc<Metrics>,
    /// By the token's SHA-256 in hex. Looking up a digest says nothing about a token by its timing.
    configured: HashMap<String, Bearer>,
    /// `None` without `[tenants]`.
    keys: Option<Keys>,
    /// The state folders, each of which may have an outbox.
    pub(super) states: BTreeSet<PathBuf>,
}

impl Access {
    /// `caller` is that of the token in the environment, which serves if none is configured.
    pub fn new(
        host: Host,
        config: Config,
        offer: Option<Vec<String>>,
        caller: &str,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let mut access = Self {
            keys: config.file.tenants.as_ref().map(Keys::load).transpose()?,
            blocks: config.block_choices()?,
            configured: HashMap::new(),
            states: BTreeSet::new(),
            host,
            config,
            offer,
            metrics,
        };
        access.configured = access.configured_tokens(caller)?;
        let mut workspaces = Vec::from_iter(
            access
                .configured
                .values()
                .map(|bearer| bearer.session.workspace.clone()),
        );
        if access.keys.is_some() {
            // This makes no folder. It finds a mistake that would otherwise fail every tenant's requests.
            workspaces.push(access.tenant_workspace("any").open_on_first_call()?);
        }
        access.states = workspaces
            .iter()
            .filter_map(Workspace::outbox)
            .map(|outbox| outbox.state().into())
            .collect();
        Ok(access)
    }

    /// Tells the operator what is wrong, but does not stop the server.
    pub fn warn_of_problems(&self) {
        for bearer in self.configured.values() {
            // This logs the cause if the folder cannot be opened.
            let _ = bearer.session.workspace.root();
        }
    }

    /// Whether calls can reach their files. One customer's missing folder must not take the server
    /// from the others, so among configured workspaces one is enough. Blocks.
    pub(super) fn has_folders(&self) -> bool {
        if let Err(error) = self.host.check_folders() {
            tracing::error!("the tenants' root or a mount cannot be opened: {error}");
            return false;
        }
        let opens = |bearer: &Bearer| bearer.session.workspace.root().is_ok();
        self.keys.is_some() || self.configured.values().any(opens)
    }

    /// The error is the cause, for the operator. A tenant's workspace lasts only as long as its request.
    pub(super) fn bearer(&self, token: &str) -> Result<Bearer, String> {
        if let Some(bearer) = self.configured.get(&sha256(token.as_bytes())) {
            return Ok(bearer.clone());
        }
        let claims = self
            .keys
            .as_ref()
            .ok_or("it is not a configured token")?
            .verify(token)?;
        let mut workspace = self
            .tenant_workspace(&claims.workspace)
            .granted_at(claims.issued_at());
        if let Some(offer) = &claims.offer {
            workspace = workspace.tools_among(offer);
        }
        let workspace = workspace
            .open_on_first_call()
            .map_err(|error| error.to_string())?;
        workspace
            .check_not_erased()
            .map_err(|failure| failure.cause())?;
        Ok(Bearer {
            session: Session {
                max_text_bytes: claims.max_text_bytes().map_err(|error| error.to_string())?,
                blocks: (claims.block_choices().map_err(|error| error.to_string())?)
                    .over(self.blocks),
                attachments: if claims.outbox {
                    Reach::All
                } else {
                    Reach::Own
                },
                ..self.session(workspace, &claims.sub)
            },
            may_ingest: claims.ingest,
            may_use_outbox: claims.outbox,
        })
    }

    fn configured_tokens(&self, caller: &str) -> anyhow::Result<HashMap<String, Bearer>> {
        let mut entries = &self.config.file.token[..];
        let from_environment = [TokenEntry {
            sha256: None,
            env: Some(TOKEN_VARIABLE.into()),
            workspace: None,
            caller: caller.into(),
            offer: None,
            ingest: true,
            outbox: true,
            send: Vec::new(),
            omit: Vec::new(),
            text: Limits::new(),
        }];
        if entries.is_empty() && std::env::var_os(TOKEN_VARIABLE).is_some() {
            entries = &from_environment;
        }
        ensure!(
            !entries.is_empty() || self.keys.is_some(),
            "--http needs a bearer token: set {TOKEN_VARIABLE}, or add a [[token]] or [tenants] to the configuration"
        );
        let mut tokens = HashMap::new();
        for entry in entries {
            let context = || format!("cannot use the token of {:?}", entry.caller);
            let mut session = self.session(
                self.open_workspace(entry).with_context(context)?,
                &entry.caller,
            );
            session.max_text_bytes = entry.text.get(Limit::Text);
            let blocks = BlockChoices::new(&entry.send, &entry.omit).with_context(context)?;
            session.blocks = blocks.over(self.blocks);
            let bearer = Bearer {
                session,
                may_ingest: entry.ingest,
                may_use_outbox: entry.outbox,
            };
            let earlier = tokens.insert(digest(entry).with_context(context)?, bearer);
            ensure!(
                earlier.is_none(),
                "{}: another entry has the same token",
                context()
            );
        }
        Ok(tokens)
    }

    fn open_workspace(&self, token: &TokenEntry) -> anyhow::Result<Workspace> {
        let chosen = match &token.workspace {
            Some(name) => Path::new(name),
            None => self.config.workspace_to_serve()?,
        };
        let mut builder = self.workspace(chosen);
        if let Some(offer) = &token.offer {
            builder = builder.tools(offer);
        }
        // One customer's missing folder must not stop the others.
        Ok(if self.config.is_named(chosen) {
            builder.open_on_first_call()?
        } else {
            builder.open()?
        })
    }

    fn tenant_workspace(&self, name: &str) -> WorkspaceBuilder {
        self.workspace(Path::new(&format!("{TENANT_PREFIX}{name}")))
    }

    fn workspace(&self, name_or_path: &Path) -> WorkspaceBuilder {
        let builder = self.config.workspace(&self.host, name_or_path);
        match &self.offer {
            Some(offer) => builder.tools(offer),
            None => builder,
        }
    }

    fn session(&self, workspace: Workspace, caller: &str) -> Session {
        Session {
            blocks: self.blocks,
            metrics: Some(self.metrics.clone()),
            ..Session::new(workspace, caller)
        }
    }
}

fn digest(token: &TokenEntry) -> anyhow::Result<String> {
    if let Some(name) = &token.env {
        return Ok(sha256(&Secret::Env(name.clone()).read("token")?));
    }
    let digest = token.sha256.as_deref().unwrap_or_default().to_lowercase();
    ensure!(
        hex::decode(&digest).is_ok_and(|bytes| bytes.len() == 32),
        "its sha256 is not 64 hex digits"
    );
    Ok(digest)
}

//! `filecell serve`

use super::options::Options;
use super::{print, signals};
use crate::config::{Secret, TokenEntry};
use crate::host::Host;
use crate::limits::{Limit, Limits};
use crate::mcp::http::{self, Bearer, Tokens};
use crate::mcp::{Metrics, Session, stdio};
use crate::util::sha256;
use crate::workspace::Workspace;
use anyhow::{Context, ensure};
use std::path::Path;
use std::sync::Arc;
use tokio::net::TcpListener;

const TOKEN_VARIABLE: &str = "FILECELL_TOKEN";
const NO_WORKSPACE: &str = "serve needs --workspace DIR, or a --config that names a workspace; it will not guess which files to expose";

pub(super) async fn over_stdio(options: &Options, caller: String) -> anyhow::Result<()> {
    let stop = signals::stop_requested()?;
    let chosen = options.config.default_workspace().context(NO_WORKSPACE)?;
    let host = options.host().await?;
    let workspace = options.workspace(&host, chosen).open()?;
    stdio::serve(
        &host,
        Session {
            workspace,
            caller,
            max_text_bytes: None,
            omit: options.config.file.omit.clone(),
            metrics: None,
        },
        stop,
    )
    .await
}

pub(super) async fn over_http(
    options: &Options,
    address: &str,
    caller: String,
) -> anyhow::Result<()> {
    let stop = signals::stop_requested()?;
    let host = options.host().await?;
    let metrics = Arc::new(Metrics::default());
    let tokens = tokens(options, &host, caller, &metrics)?;
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.into(),
    };
    let listener = TcpListener::bind(&address)
        .await
        .with_context(|| format!("cannot listen on {address:?}"))?;
    print::diagnostic(&format!(
        "filecell: listening on http://{}/mcp",
        listener.local_addr()?
    ));
    http::serve(
        listener,
        &host,
        tokens,
        metrics,
        options.config.file.http.clone(),
        stop,
    )
    .await
}

/// The configured tokens, or else the one in the environment, whose caller is `caller`.
fn tokens(
    options: &Options,
    host: &Host,
    caller: String,
    metrics: &Arc<Metrics>,
) -> anyhow::Result<Tokens> {
    let mut entries = &options.config.file.token[..];
    let from_environment = [TokenEntry {
        sha256: None,
        env: Some(TOKEN_VARIABLE.into()),
        workspace: None,
        caller,
        offer: None,
        ingest: true,
        omit: Vec::new(),
        text: Limits::new(),
    }];
    if entries.is_empty() {
        ensure!(
            std::env::var_os(TOKEN_VARIABLE).is_some(),
            "--http needs a bearer token: set {TOKEN_VARIABLE}, or add a [[token]] to the configuration"
        );
        entries = &from_environment;
    }
    let mut tokens = Tokens::new();
    for entry in entries {
        let context = || format!("cannot use the token of {:?}", entry.caller);
        let session = Session {
            workspace: open_workspace(options, host, entry).with_context(context)?,
            caller: entry.caller.clone(),
            max_text_bytes: entry.text.get(Limit::Text),
            omit: [&options.config.file.omit[..], &entry.omit].concat(),
            metrics: Some(metrics.clone()),
        };
        let earlier = tokens.insert(
            digest(entry).with_context(context)?,
            Bearer::new(session, entry.ingest).into(),
        );
        ensure!(
            earlier.is_none(),
            "{}: another entry has the same token",
            context()
        );
    }
    Ok(tokens)
}

fn open_workspace(options: &Options, host: &Host, token: &TokenEntry) -> anyhow::Result<Workspace> {
    let chosen = match &token.workspace {
        Some(name) => Path::new(name),
        None => options.config.default_workspace().context(NO_WORKSPACE)?,
    };
    let mut builder = options.workspace(host, chosen);
    if let Some(offer) = &token.offer {
        builder = builder.tools(offer);
    }
    Ok(builder.open()?)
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

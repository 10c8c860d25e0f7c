//! `filecell serve`

use super::settings::Choice;
use super::{Settings, asked_to_stop, print};
use crate::config::{Secret, Token};
use crate::mcp::http::{self, Bearer, Tokens};
use crate::mcp::{self, Session};
use crate::{Host, Workspace};
use anyhow::{Context, ensure};
use std::sync::Arc;

const TOKEN: &str = "FILECELL_TOKEN";
const NO_WORKSPACE: &str = "serve needs --workspace DIR, or a --config that names a workspace; it will not guess which files to expose";

pub(super) async fn run(
    settings: &Settings,
    address: Option<&str>,
    caller: String,
) -> anyhow::Result<()> {
    let stop = asked_to_stop()?;
    let Some(address) = address else {
        let choice = settings.stated_choice().context(NO_WORKSPACE)?;
        let host = settings.full_host()?.build().await?;
        let session = Session {
            workspace: settings.open(&host, choice, None)?,
            caller,
            metrics: None,
            standby: Some(Default::default()),
        };
        return mcp::stdio::serve(session, stop).await;
    };
    let host = settings.full_host()?.build().await?;
    let metrics = Arc::new(http::Metrics::default());
    let tokens = tokens(settings, &host, caller, &metrics)?;
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.into(),
    };
    let listener = tokio::net::TcpListener::bind(&address)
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
        settings.config.http.clone(),
        stop,
    )
    .await
}

fn tokens(
    settings: &Settings,
    host: &Host,
    caller: String,
    metrics: &Arc<http::Metrics>,
) -> anyhow::Result<Tokens> {
    let from_environment = std::env::var_os(TOKEN).map(|_| Token {
        sha256: None,
        env: Some(TOKEN.into()),
        workspace: None,
        caller,
        offer: None,
        ingest: true,
    });
    let configured = &settings.config.token;
    let mut tokens = Tokens::new();
    for token in configured
        .iter()
        .chain(from_environment.as_ref().filter(|_| configured.is_empty()))
    {
        let context = || format!("cannot use the token of {:?}", token.caller);
        let session = Session {
            workspace: workspace(settings, host, token).with_context(context)?,
            caller: token.caller.clone(),
            metrics: Some(metrics.clone()),
            standby: None,
        };
        let earlier = tokens.insert(
            digest(token).with_context(context)?,
            Bearer::new(session, token.ingest).into(),
        );
        ensure!(
            earlier.is_none(),
            "{}: another entry has the same token",
            context()
        );
    }
    ensure!(
        !tokens.is_empty(),
        "--http needs a bearer token: set {TOKEN}, or add a [[token]] to the configuration"
    );
    Ok(tokens)
}

fn workspace(settings: &Settings, host: &Host, token: &Token) -> anyhow::Result<Workspace> {
    let choice = token
        .workspace
        .as_deref()
        .map(Choice::Named)
        .or_else(|| settings.stated_choice());
    settings.open(host, choice.context(NO_WORKSPACE)?, token.offer.as_ref())
}

fn digest(token: &Token) -> anyhow::Result<String> {
    if let Some(name) = &token.env {
        return Ok(crate::sha256(&Secret::Env(name.clone()).read()?));
    }
    let digest = token.sha256.as_deref().unwrap_or_default().to_lowercase();
    ensure!(
        hex::decode(&digest).is_ok_and(|bytes| bytes.len() == 32),
        "its sha256 is not 64 hex digits"
    );
    Ok(digest)
}

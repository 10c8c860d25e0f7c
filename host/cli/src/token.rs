//! `filecell token`

use crate::options::Options;
use crate::{args, print};
use anyhow::{Context, ensure};
use filecell_host::limits::{Limit, Limits};
use filecell_host::workspace::{TENANT_PREFIX, erased_at};
use filecell_mcp::http::{Claims, sign};

pub(crate) fn run(options: &Options, arguments: args::Token) -> anyhow::Result<()> {
    let tenants = options
        .config
        .file
        .tenants
        .as_ref()
        .context("token needs a --config that has [tenants]")?;
    let name = options
        .flags
        .workspace
        .as_ref()
        .context("token needs --workspace NAME, the tenant's name")?
        .to_string_lossy();
    let claims = Claims {
        workspace: name.strip_prefix(TENANT_PREFIX).unwrap_or(&name).into(),
        sub: arguments.caller,
        offer: options.flags.offer.clone(),
        text: text_limit(&options.flags.limit)?.into(),
        send: options.flags.send.clone(),
        omit: options.flags.omit.clone(),
        ingest: arguments.ingest,
        outbox: arguments.outbox,
        ..Claims::default()
    };
    let token = sign(tenants, &claims, arguments.lifetime)?;
    if let Some(state) = &options.config.file.state
        && let Ok(Some(time)) = erased_at(state, &claims.workspace)
    {
        let time = humantime::format_rfc3339_seconds(time);
        print::diagnostic(&format!(
            "This tenant was erased at {time}. The token is newer, so it is valid."
        ));
    }
    if options.flags.json {
        return Ok(print::json(&serde_json::json!({ "token": token }))?);
    }
    Ok(print::line(token)?)
}

/// The only limit that a token can carry.
fn text_limit(flags: &[String]) -> anyhow::Result<Option<u64>> {
    let mut limits = Limits::new();
    for flag in flags {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        ensure!(
            name == "text",
            "a token cannot carry the limit {name:?}, only text; set the others for the server"
        );
        limits = limits.set(name, value)?;
    }
    Ok(limits.get(Limit::Text))
}

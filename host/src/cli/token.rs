//! `filecell token`

use super::options::Options;
use super::{args, print};
use crate::mcp::http::{Claims, sign};
use crate::workspace::TENANT_PREFIX;
use anyhow::Context;

pub(super) fn run(options: &Options, arguments: args::Token) -> anyhow::Result<()> {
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
        ingest: arguments.ingest,
        outbox: arguments.outbox,
        ..Claims::default()
    };
    let token = sign(tenants, &claims, arguments.lifetime)?;
    if options.flags.json {
        return Ok(print::json(&serde_json::json!({ "token": token }))?);
    }
    Ok(print::line(token)?)
}
